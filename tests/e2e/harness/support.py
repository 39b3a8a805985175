"""Paths, ports, waiting, and what to do when a tool is missing."""

import contextlib
import fcntl
import os
import random
import re
import shutil
import socket
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("BINLANE_CACHE", Path.home() / ".cache" / "binlane"))
IN_CI = os.environ.get("CI", "").lower() in ("true", "1")


def missing(what):
    """Skip the test and say why. In CI, where everything is installed, fail it."""
    if IN_CI:
        pytest.fail(f"{what} is missing, and CI skips nothing")
    pytest.skip(f"{what} is missing")


def wait_until(condition, what="the condition", timeout=60):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return value


def free_port():
    """A loopback port below the ephemeral range, so that no client takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def scratch_folder(gigabytes=1):
    """A new folder with a short path: in memory if that leaves room to spare, else on disk."""
    memory = Path("/dev/shm")
    unused = int(re.search(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[1]) * 1024
    room = min(shutil.disk_usage(memory).free, unused) if memory.is_dir() else 0
    fits = room > (gigabytes + 6) * 2**30
    return Path(tempfile.mkdtemp(prefix="binlane-", dir=memory if fits else None))


def cached(name, make, parent=CACHE):
    """The folder parent/name. `make(folder)` fills it once, also among parallel workers."""
    folder = parent / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            make(draft)
            draft.rename(folder)
    return folder
