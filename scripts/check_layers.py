"""Checks that each folder includes only the layers before it, and that the core does no I/O."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    {"base"},
    {"value"},
    {"wire"},
    {"binlog"},
    {"schema"},
    {"client"},
    {"source"},
    {"capture"},
    {"format"},
    {"state", "sink"},
    {"pipeline"},
]
RANKS = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}
FRONT_ENDS = ["cli", "python", "examples", "include"]
WITHOUT_IO = {"base", "value", "wire", "binlog", "schema", "format"}
IO_HEADERS = {"client/clock.h", "dirent.h", "fcntl.h", "netdb.h", "poll.h", "sys/socket.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*.[ch]")):
        for header in INCLUDE.findall(path.read_text(encoding="utf-8")):
            yield path.relative_to(ROOT), header


def faults() -> Iterator[str]:
    for path, header in includes(ROOT / "src"):
        own, used = path.parts[1], header.split("/")[0]
        if own not in RANKS:
            yield f"{path}: src/{own} is not a known layer"
        elif used == ".." or RANKS.get(used, 0) > RANKS[own]:
            yield f"{path}: {header} belongs to a later layer"
        elif own in WITHOUT_IO and header in IO_HEADERS:
            yield f"{path}: {header} does I/O, which this layer must not"
    for front_end in FRONT_ENDS:
        for path, header in includes(ROOT / front_end):
            if header.split("/")[0] in RANKS or "src/" in header:
                yield f"{path}: {header} is not a public header"


def main() -> int:
    found = list(faults())
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
