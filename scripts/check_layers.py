"""Checks the order of the folders in src/, as docs/architecture.md describes it.

Usage: check_layers.py [BUILD]. With a build folder, it also checks the calls between object files.
"""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    "base",
    "os",
    "value",
    "wire",
    "binlog",
    "schema",
    "change",
    "client",
    "source",
    "http",
    "transaction",
    "resume",
    "catalog",
    "snapshot",
    "capture",
    "format",
    "debezium",
    "database",
    "copy",
    "verify",
    "undo",
    "sink",
    "pipeline",
    "tools",
    "api",
]
RANKS = {folder: rank for rank, folder in enumerate(LAYERS)}
FRONT_ENDS = ["cli", "python", "examples", "include"]
WITHOUT_IO = {"base", "value", "wire", "binlog", "schema", "change", "format"}
IO_FOLDERS = {"os", "client", "source", "http", "capture"}
IO_HEADERS = {"dirent.h", "fcntl.h", "netdb.h", "poll.h", "sys/socket.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
FORMAT_MENTION = re.compile(r"debezium|config(->|\.)format\b", re.IGNORECASE)


def sources(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*.[ch]")):
        yield path.relative_to(ROOT), path.read_text(encoding="utf-8")


def library_faults(path: Path, text: str) -> Iterator[str]:
    own = path.parts[1]
    if own not in RANKS:
        yield f"{path}: src/{own} is not a known layer"
        return
    if RANKS[own] < RANKS["debezium"] and (mention := FORMAT_MENTION.search(text)):
        yield f"{path}: {mention[0]} belongs to the formats; use bl_needs"
    for header in INCLUDE.findall(text):
        used = header.split("/")[0]
        if used == ".." or RANKS.get(used, 0) > RANKS[own]:
            yield f"{path}: {header} belongs to a later layer"
        elif own in WITHOUT_IO and (header in IO_HEADERS or used in IO_FOLDERS):
            yield f"{path}: {header} does I/O, which this layer must not"


def source_faults() -> Iterator[str]:
    for path, text in sources(ROOT / "src"):
        yield from library_faults(path, text)
    for front_end in FRONT_ENDS:
        for path, text in sources(ROOT / front_end):
            for header in INCLUDE.findall(text):
                if header.split("/")[0] in RANKS or "src/" in header:
                    yield f"{path}: {header} is not a public header"


def symbols(path: Path, which: str) -> set[str]:
    command = ["nm", "--extern-only", "--format=just-symbols", which, str(path)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def call_graph(build: Path) -> dict[Path, set[Path]]:
    """For each source file of the library and the program, the files whose symbols it uses."""
    objects = {}
    for path in (ROOT / "src").rglob("*.c"):
        source = path.relative_to(ROOT)
        objects[source] = build / "CMakeFiles/binlane_objects.dir" / f"{source}.o"
    for path in (ROOT / "cli").glob("*.c"):
        objects[path.relative_to(ROOT)] = build / "cli/CMakeFiles/binlane.dir" / f"{path.name}.o"
    owners = {
        name: source for source, path in objects.items() for name in symbols(path, "--defined-only")
    }
    return {
        source: {owners[name] for name in symbols(path, "--undefined-only") if name in owners}
        for source, path in objects.items()
    }


def call_faults(build: Path) -> Iterator[str]:
    graph = call_graph(build)
    for caller, callees in sorted(graph.items()):
        for callee in sorted(callees):
            if caller.parts[0] == "src" and RANKS[callee.parts[1]] > RANKS[caller.parts[1]]:
                yield f"{caller}: calls {callee}, which belongs to a later layer"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        circle = " -> ".join(str(path) for path in reversed(error.args[1]))
        yield f"these files call each other in a circle: {circle}"


def main() -> int:
    found = list(source_faults())
    if len(sys.argv) > 1:
        found += call_faults(Path(sys.argv[1]))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
