"""The benchmark behind `make bench`. It starts its servers with the end-to-end tests' harness."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HERE = ROOT / "bench"
BUILD = ROOT / "build" / "bench"

sys.path.insert(0, str(ROOT / "tests" / "e2e"))


class MissingError(Exception):
    """A tool is not installed, so what needs it is skipped by name."""


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)
