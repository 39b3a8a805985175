"""Figures as Markdown tables, and the goals that they meet or miss."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import copies as c
from . import readers as r
from .parts import AGAINST_RELEASE, BINDING, DUMP, FLASHBACK, RELEASED, REPLICATION, SNAPSHOT, UNDO

Results = dict[str, Any]

TITLES = {
    "bulk": "Bulk",
    "one_row": "One-row transactions",
    "wide": "Wide text and JSON",
    "huge": "One huge transaction",
    "tenth": "A tenth of bulk",
    "release_bulk": "Bulk, beside the last release",
    "release_one_row": "One-row transactions, beside the last release",
    "release_huge": "One huge transaction, beside the last release",
    "tables": "Few and many tables",
    "snapshot": "Snapshot",
    "python": "Python, on bulk",
    "undo": "Undoing a DELETE of a million rows, on MariaDB",
    "bulk_into_mysql": "Bulk, into MySQL",
    "one_row_into_mysql": "A tenth of the one-row transactions, into MySQL",
    "snapshot_into_postgres": "A snapshot into PostgreSQL",
    "changes_into_postgres": "A tenth of bulk, into PostgreSQL",
}
LOGS = ("bulk", "one_row", "wide")
LOAD = "snapshot_into_postgres"
RELEASE_PARTS = ("release_bulk", "release_one_row")
# Logins, queries and the rows after the target.
RESUME_ALLOWANCE = 64 * 1024


class Goal(NamedTuple):
    measure: str
    limit: float
    is_ceiling: bool
    by_workload: Callable[[Results, str], float]
    workloads: tuple[str, ...]


def _ratio(over: str, under: str, figure: str = "wall") -> Callable[[Results, str], float]:
    return lambda results, part: results[part][over][figure] / results[part][under][figure]


def _against_libraries(results: Results, part: str) -> float:
    figures = results[part]
    if not any(name in figures for name in r.LIBRARIES):
        raise KeyError(part)
    fastest = min(figures[name]["wall"] for name in r.LIBRARIES if name in figures)
    return float(fastest / figures[r.DISCARDED]["wall"])


def _against_debezium(results: Results, part: str) -> float:
    """Debezium's start-up is left out, and binlane's is not."""
    working = results[part][r.DEBEZIUM]["wall"] - results["tenth"][r.DEBEZIUM_START]["wall"]
    return float(working / results[part][r.ENVELOPES]["wall"])


def _peak(results: Results, part: str) -> float:
    ours = [each for name, each in results[part].items() if name.startswith("binlane")]
    return float(max(each["peak_mib"] for each in ours))


def _many_against_few(results: Results, part: str) -> float:
    few, many = (
        results[part][name]["wall"] - results[part][f"{name}, start-up"]["wall"]
        for name in ("few_tables", "many_tables")
    )
    return float(many / few)


def _allocations_per_change(results: Results, part: str) -> float:
    """For each 1,000 changes that the workload has more than the smallest."""
    calls, sizes = results["allocations"], results["workloads"]
    more = sizes[part]["changes"] - sizes["tenth"]["changes"]
    return float(1000 * (calls[part] - calls["tenth"]) / more)


def _resume_excess(results: Results, part: str) -> float:
    figures = results[part]
    return float(figures["received"] - figures["past_wrap"] - figures["event_before"])


def _worst_p99(results: Results, part: str) -> float:
    return float(max(ms for name, ms in results[part].items() if name.endswith("p99_ms")))


def _at_most(measure: str, limit: float, by: Callable[[Results, str], float], *on: str) -> Goal:
    return Goal(measure, limit, True, by, on)


def _at_least(measure: str, limit: float, by: Callable[[Results, str], float], *on: str) -> Goal:
    return Goal(measure, limit, False, by, on)


GOALS = [
    _at_most("`stream` ÷ raw copy", 1.5, _ratio(r.STREAM, r.RAW), "bulk", "one_row"),
    _at_least("`mysqlbinlog -v` ÷ `stream`", 5, _ratio(r.VERBOSE, r.STREAM), "bulk"),
    _at_least("`mysqlbinlog -v` ÷ `read`", 15, _ratio(r.VERBOSE, r.READ), *LOGS),
    _at_least("Fastest other library ÷ `stream`", 2, _against_libraries, *LOGS, "huge"),
    _at_least("Debezium ÷ `--format debezium`", 20, _against_debezium, *LOGS),
    _at_least("The same for memory", 20, _ratio(r.DEBEZIUM, r.ENVELOPES, "peak_mib"), *LOGS),
    _at_most(
        "Unwrap and route ÷ `--format debezium`", 1.2, _ratio(r.UNWRAPPED, r.ENVELOPES), "formats"
    ),
    _at_most("Avro ÷ JSON, both with keys", 1, _ratio(r.AVRO, r.KEYED), "formats"),
    _at_most("File sink with state ÷ stdout", 1.15, _ratio(r.FILE_SINK, r.STREAM), *LOGS),
    _at_most("Peak memory, MiB", 32, _peak, "tenth", *LOGS, "huge"),
    _at_most("Commit to output, 99th percentile, ms", 2, lambda x, p: x[p]["p99_ms"], "latency"),
    _at_most("Time per change, many tables ÷ few", 1.5, _many_against_few, "tables"),
    _at_most("Snapshot ÷ `mysqldump`", 1, _ratio(SNAPSHOT, DUMP), "snapshot"),
    _at_most("Snapshot's peak memory, MiB", 64, _peak, "snapshot"),
    _at_least("python-mysql-replication ÷ binding", 30, _ratio(REPLICATION, BINDING), "python"),
    _at_least("`read` ÷ `stats`", 3, _ratio(r.READ, r.STATS), *LOGS),
    _at_least("`--flashback` ÷ `undo`", 3, _ratio(FLASHBACK, UNDO), "undo"),
    _at_most("`undo`'s peak memory, MiB", 64, _peak, "undo"),
    _at_most("Allocations per 1,000 more changes", 1, _allocations_per_change, "bulk", "one_row"),
    _at_most("Other bytes that a resume reads", RESUME_ALLOWANCE, _resume_excess, "resume"),
    _at_least("Native replica ÷ `--to`", 1, _ratio(c.REPLICA, c.COPY), "bulk_into_mysql"),
    _at_least("Native replica ÷ `--to`", 3, _ratio(c.REPLICA, c.COPY), "one_row_into_mysql"),
    _at_least("pgloader ÷ `--to`", 1, _ratio(c.PGLOADER, c.COPY), LOAD),
    _at_most("`--to` ÷ `COPY`", 1.3, _ratio(c.COPY, c.BARE_COPY), LOAD),
    _at_most("`--to` ÷ `COPY` and the key", 1.3, _ratio(c.COPY, c.KEYED_COPY), LOAD),
    _at_most("`verify` ÷ `--to`", 1, _ratio(c.VERIFY, c.COPY), LOAD),
    _at_least("pg_chameleon ÷ `--to`", 10, _ratio(c.CHAMELEON, c.COPY), "changes_into_postgres"),
    _at_most("Commit to target, worst 99th percentile, ms", 50, _worst_p99, "target_latency"),
    *(
        _at_most(f"`{name}` ÷ {RELEASED}", 1, _ratio(name, f"{name}, {RELEASED}"), *RELEASE_PARTS)
        for name in AGAINST_RELEASE
    ),
]


def _row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}".removesuffix(".00")


def _goals(results: Results) -> Iterator[str]:
    yield _row("Measure", "Part", "Goal", "Measured", "")
    yield "|---|---|--:|--:|---|"
    for goal in GOALS:
        for part in goal.workloads:
            with contextlib.suppress(KeyError):  # that part or peer did not run
                value = goal.by_workload(results, part)
                met = value <= goal.limit if goal.is_ceiling else value >= goal.limit
                limit = f"{'≤' if goal.is_ceiling else '≥'} {goal.limit:,g}"
                yield _row(
                    goal.measure, part, limit, _number(value), "met" if met else "**missed**"
                )


def _timings(results: Results, part: str) -> Iterator[str]:
    yield f"\n### {TITLES[part]}\n"
    if size := results["workloads"].get(part):
        yield f"{size['changes']:,} changes in {size['bytes'] / 1e6:,.0f} MB of binlog.\n"
    yield _row("Reader", "Wall, s", "CPU, s", "Peak, MiB", "Runs")
    yield "|---|--:|--:|--:|--:|"
    for name, each in results[part].items():
        times = f"{each['wall']:.2f}", f"{each['cpu']:.2f}"
        yield _row(name, *times, f"{each['peak_mib']:,.0f}", each["runs"])


def markdown(results: Results) -> str:
    lines = list(_goals(results))
    for part in filter(results.__contains__, TITLES):
        lines += _timings(results, part)
    for part in filter(
        results.__contains__, ("latency", "target_latency", "allocations", "resume")
    ):
        figures = ", ".join(f"{name} {_number(value)}" for name, value in results[part].items())
        lines.append(f"\n{part}: {figures}")
    lines += [f"\nSkipped {what}" for what in results["skipped"]]
    return "\n".join(lines)
