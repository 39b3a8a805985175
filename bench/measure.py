"""Times whole processes, and checks what each of them saw."""

import mmap
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from . import say

Command = Sequence[object]


class Figures(TypedDict):
    """Medians. Times are in seconds."""

    wall: float
    cpu: float
    peak_mib: float
    written: int  # bytes
    runs: int


def count_lines(output: Path) -> int:
    with output.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))


def printed_count(output: Path) -> int:
    return int(output.read_text())


@dataclass
class Reader:
    """A command that runs in an empty folder, with its standard output in the file `out` there.

    `check` is given that file and must return `expected`. Without one, the output is discarded.
    `prepare` runs before the command, and is not timed.
    """

    name: str
    command: Command
    expected: int = 0
    check: Callable[[Path], int] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[], object] = lambda: None


def _touch_memory(size: int) -> None:
    """A virtual machine may give free memory back to its host, which makes its next use slow."""
    if size > 0:
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def run(reader: Reader, folder: Path, room: int = 0) -> Figures:
    """`room` is the size of the output that is expected."""
    output = folder / "out" if reader.check else Path(os.devnull)
    # A child of this process would inherit its peak memory, so a small parent stands between.
    command = ["time", "--format=%M", "--output=peak", *map(str, reader.command)]
    environment = os.environ | reader.environment
    reader.prepare()
    _touch_memory(room if reader.check else 0)
    with output.open("wb") as out, (folder / "log").open("wb") as log:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise RuntimeError(f"{reader.name} failed:\n{(folder / 'log').read_text()[-3000:]}")
    if reader.check and (seen := reader.check(output)) != reader.expected:
        raise RuntimeError(f"{reader.name} gave {seen} where {reader.expected} was expected")
    peak = int((folder / "peak").read_text()) / 1024
    written = sum(file.stat().st_size for file in folder.iterdir())
    for file in folder.iterdir():
        file.unlink()
    cpu = usage.ru_utime + usage.ru_stime
    return Figures(wall=wall, cpu=cpu, peak_mib=peak, written=written, runs=1)


def _medians(runs: list[Figures]) -> Figures:
    return Figures(
        wall=statistics.median(each["wall"] for each in runs),
        cpu=statistics.median(each["cpu"] for each in runs),
        peak_mib=statistics.median(each["peak_mib"] for each in runs),
        written=max(each["written"] for each in runs),
        runs=len(runs),
    )


@dataclass
class Stopwatch:
    folder: Path
    repeats: int
    patience: float  # a reader that has had this many seconds is not run again

    def compare(self, readers: Sequence[Reader], room: int = 0) -> dict[str, Figures]:
        """The readers take turns, so that a slow minute of the machine touches them alike.

        `room` is the output to expect of the first run. Later ones expect the largest so far.
        """
        runs: dict[str, list[Figures]] = {reader.name: [] for reader in readers}
        for turn in range(self.repeats):
            # Every other round runs backwards, since a reader's time depends on the one before it.
            for reader in readers[:: -1 if turn % 2 else 1]:
                if sum(each["wall"] for each in runs[reader.name]) < self.patience:
                    runs[reader.name].append(run(reader, self.folder, room))
                    room = max(room, runs[reader.name][-1]["written"])
        medians = {name: _medians(each) for name, each in runs.items()}
        for name, each in medians.items():
            say(f"  {name}: {each['wall']:.3f} s, {each['cpu']:.3f} s of CPU, {each['runs']} runs")
        return medians
