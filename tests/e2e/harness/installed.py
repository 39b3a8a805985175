"""The project as a user gets it: from a checkout of its own, which is then removed."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .support import ROOT, missing

UNWANTED = shutil.ignore_patterns("build", ".git", "target", "tests", "__pycache__", ".*_cache")


def run(*command, env=None, **options):
    """The output of a command that must succeed. Nothing of an outer make reaches it."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
    inherited["CCACHE_DISABLE"] = "1"  # each scratch checkout would only fill the cache
    done = subprocess.run(
        [str(part) for part in command],
        env={**inherited, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert done.returncode == 0, f"{command}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(program)


@contextlib.contextmanager
def scratch_checkout():
    """The working tree, committed to a new repository."""
    need("git")
    with tempfile.TemporaryDirectory(prefix="binlane-checkout-") as parent:
        folder = Path(parent) / "binlane"
        shutil.copytree(ROOT, folder, ignore=UNWANTED)
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        run(*git, "init", "-q")
        run(*git, "add", "-A")
        run(*git, "-c", "commit.gpgsign=false", "commit", "-q", "-m", "Copy the tree")
        yield folder


def pip_install(target):
    """Installs the Python package from a git URL. It is built unoptimised, which is quicker."""
    with scratch_checkout() as checkout:
        quick = "--config-settings=cmake.define.CMAKE_C_FLAGS_RELEASE=-O0"
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", quick]
        run(*pip, "--target", target, f"git+file://{checkout}")
