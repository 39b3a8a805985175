"""The last release, built from this repository's history."""

import os
import subprocess

from .installed import need, run
from .support import ROOT, cached, missing

COMMIT = (ROOT / "tests" / "released" / "commit").read_text().strip()
TREES = ROOT / "build" / "released"


def _build(folder, *options):
    need("git", "tar", "cmake")
    archive = folder / "source.tar"
    export = ["git", "-C", ROOT, "archive", "--output", archive, COMMIT]
    done = subprocess.run(export, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        missing(f"the released commit {COMMIT} (git said: {done.stderr.strip()})")
    run("tar", "-xf", archive, "-C", folder)
    archive.unlink()
    run("cmake", "-S", folder, "-B", folder / "build", *options)
    jobs = os.environ.get("JOBS", os.cpu_count())
    targets = ["binlane", "binlane_shared"]
    run("cmake", "--build", folder / "build", "--parallel", jobs, "--target", *targets)


def released_tree():
    """Its sources, with the program and the shared library in build/. Unoptimised is quicker."""
    return cached(
        COMMIT, lambda folder: _build(folder, "-DCMAKE_C_FLAGS_RELEASE=-O0"), parent=TREES
    )


def optimised_released_program():
    """For benchmarks."""
    return cached(f"{COMMIT}-optimised", _build, parent=TREES) / "build" / "binlane"
