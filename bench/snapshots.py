"""The readers of a table at rest: binlane's snapshot, mysqldump and mydumper."""

import shutil
from functools import partial
from pathlib import Path

from harness import Server

from . import MissingError
from . import readers as r
from .measure import Reader, count_lines
from .workloads import Workload

DUMP = "mysqldump"
MYDUMPER = "mydumper"
SNAPSHOT = "binlane stream --snapshot only"
# Enough for the threads to finish together.
MYDUMPER_CHUNKS = 20


def _count_dumped(output: Path) -> int:
    """Rows are joined by commas within each statement, and these hold no brackets."""
    with output.open("rb") as lines:
        return sum(line.count(b"),(") + 1 for line in lines if line.startswith(b"INSERT INTO"))


def _count_in_chunks(threads: int, output: Path) -> int:
    """mydumper writes a file for each chunk, and a line for each row."""
    chunks = list(output.parent.glob("*.orders.*sql"))
    if len(chunks) < threads:
        raise RuntimeError(f"mydumper did not split the table among its {threads} threads")
    return sum(r.count_matches(r"^(INSERT .* VALUES|,)?\(", chunk) for chunk in chunks)


class Snapshots:
    def __init__(self, program: Path, server: Server, workload: Workload) -> None:
        self.program = program
        self.server = server
        self.database = workload.name
        self.rows = workload.changes

    def warm_up(self) -> None:
        """Fills the buffer pool, and renews the estimate of the rows by which a table is split."""
        table = f"{self.database}.orders"
        self.server.sql(f"SELECT COUNT(note) FROM {table}; ANALYZE LOCAL TABLE {table}")

    def binlane(self, name: str, *options: object) -> Reader:
        command = [self.program, "stream", r.url(self.server.port), "--snapshot", "only"]
        command += ["--include", f"{self.database}.*", *options]
        return Reader(name, command, self.rows, count_lines)

    def mysqldump(self) -> Reader:
        command = [*r.client(self.server, "mysqldump"), "--single-transaction", self.database]
        return Reader(DUMP, command, self.rows, _count_dumped)

    def mydumper(self, name: str, threads: int) -> Reader:
        if not shutil.which("mydumper"):
            raise MissingError("mydumper is not installed")
        command = ["mydumper", "--defaults-file=/dev/null", "--host=127.0.0.1"]
        command += [f"--port={self.server.port}", "--user=bench", "--password=bench"]
        command += [f"--database={self.database}", "--outputdir=.", f"--threads={threads}"]
        command.append(f"--rows={self.rows // MYDUMPER_CHUNKS}")
        return Reader(name, command, self.rows, partial(_count_in_chunks, threads))
