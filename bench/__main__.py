"""Runs binlane beside its peers, and prints the figures and goals as Markdown."""

import argparse
import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from harness.flavors import find_tool
from harness.support import scratch_folder

from . import BUILD, ROOT, MissingError, chart, report, say
from .measure import Stopwatch
from .parts import PARTS, Bench
from .workloads import Data


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"by default all of: {', '.join(PARTS)}")
    add("--scale", type=float, default=1, help="multiplies the size of every workload")
    add("--repeats", type=int, default=9, help="the most runs of each reader")
    add("--patience", type=float, default=15, help="repeat no reader that has had so many seconds")
    add("--data", type=Path, help="keep the workloads in this folder, and use those that are there")
    add("--program", type=Path, default=ROOT / "build" / "binlane", help="the binlane to measure")
    add("--merge", action="store_true", help="keep the last run's figures for the other parts")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    if arguments.scale < 0.001 or arguments.repeats < 1 or arguments.patience <= 0:
        parser.error("the least scale is 0.001, and repeats and patience must be positive")
    if not find_tool("mysql-8.4", "mysqld"):
        parser.exit(1, "bench: MySQL 8.4 is missing. With micromamba, `make bench` installs it\n")
    return arguments


def measure(bench: Bench, parts: list[str], results: report.Results) -> None:
    for part in parts:
        say(f"measuring {part}")
        try:
            results[part] = PARTS[part](bench)
        except MissingError as why:
            bench.skip(part, why)
        results["skipped"] = sorted(set(bench.skipped))
        results.setdefault("workloads", {}).update(bench.data.sizes())
        (BUILD / "results.json").write_text(json.dumps(results, indent=1) + "\n")


def main() -> None:
    arguments = parse_arguments()
    BUILD.mkdir(parents=True, exist_ok=True)
    results = json.loads((BUILD / "results.json").read_text()) if arguments.merge else {}
    with contextlib.ExitStack() as stack:
        outputs = scratch_folder(5 * arguments.scale)
        stack.callback(shutil.rmtree, outputs)
        folder = arguments.data or Path(stack.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))
        data = stack.enter_context(Data(folder.resolve(), arguments.scale))
        stopwatch = Stopwatch(outputs, arguments.repeats, arguments.patience)
        bench = Bench(arguments.program.resolve(), data, stopwatch)
        measure(bench, arguments.parts or list(PARTS), results)
    print(report.markdown(results))
    if "bulk" in results:
        (BUILD / "performance.svg").write_text(chart.draw(results))
    say(f"the results are in {BUILD}")


if __name__ == "__main__":
    main()
