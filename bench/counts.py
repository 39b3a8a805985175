"""What is counted and not timed: instructions, allocations, and the bytes that a resume reads."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import Proxy, Server
from harness.wrapped import WRAP, WrappedLog

from . import MissingError
from .measure import Command, Reader, run


def instructions(reader: Reader, folder: Path) -> int:
    """Of the whole process, outside the kernel."""
    if not shutil.which("valgrind"):
        raise MissingError("valgrind is not installed")
    with tempfile.NamedTemporaryFile("r") as counts:
        options = ["--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        # A script in the program's place is followed into the program.
        command = ["valgrind", *options, "--trace-children=yes", *reader.command]
        run(replace(reader, command=command), folder)
        (total,) = re.findall(r"^summary: (\d+)", counts.read(), re.MULTILINE)
    return int(total)


def allocations(command: Command) -> int:
    """Calls of malloc, calloc and realloc in the whole process, as glibc's libmemusage counts."""
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | {"LD_PRELOAD": "libmemusage.so"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    )
    calls = re.findall(r"(?:malloc|calloc|realloc)\|\S*\s+(\d+)", done.stderr)
    if not calls:
        raise MissingError("glibc's libmemusage.so is not installed")
    return sum(map(int, calls))


def _records(program: Path, arguments: Command) -> int:
    command = [str(program), *map(str, arguments), "--log-level=error"]
    return subprocess.check_output(command).count(b"\n")


def resume(program: Path) -> dict[str, float]:
    """Stops 32 MiB past 2^32, on a server that cannot seek there, and resumes through a proxy."""
    with contextlib.ExitStack() as stack:
        server = Server("mysql-8.4")
        stack.callback(server.remove)
        log = WrappedLog(server.start())
        proxy = stack.enter_context(contextlib.closing(Proxy(server.port)))
        state = ["--state", server.folder / "state"]
        target = log.start[30]
        _records(program, log.stream(*state, "--from", log.db.start, "--until", log.at(target)))
        if _records(program, log.stream(*state, "--until", "end", port=proxy.port)) != 2:
            raise RuntimeError("the resume did not give the two rows that were left")
        anchor = max(offset for offset in log.boundaries if offset < WRAP)
        return {
            "target": target,
            "past_wrap": target - WRAP,
            "event_before": WRAP - anchor,
            "received": proxy.received,
        }
