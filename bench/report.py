"""Figures as Markdown tables, and the goals that they meet or miss."""

import contextlib
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import copies as c
from . import kafka as k
from . import readers as r
from .parts import AGAINST_RELEASE, BINDING, FLASHBACK, RELEASED, REPLICATION, THREADS, UNDO
from .snapshots import DUMP, MYDUMPER, SNAPSHOT

Results = dict[str, Any]
Measure = Callable[[Results, str], float]

TITLES = {
    "bulk": "Bulk",
    "one_row": "One-row transactions",
    "wide": "Wide text and JSON",
    "huge": "One huge transaction",
    "tenth": "A tenth of bulk",
    "formats": "Formats and transforms, on bulk",
    "release_bulk": "Bulk, beside the last release",
    "release_one_row": "One-row transactions, beside the last release",
    "release_huge": "One huge transaction, beside the last release",
    "threads": "`read` with one thread and two, output discarded",
    "kafka": "Bulk, into Kafka",
    "tables": "Few and many tables",
    "snapshot": "Snapshot",
    "growth": "`read` and a snapshot, as rows and tables grow",
    "python": "Python, on bulk",
    "undo": "Undoing a DELETE of a million rows, on MariaDB",
    "bulk_into_mysql": "Bulk, into MySQL",
    "one_row_into_mysql": "A tenth of the one-row transactions, into MySQL",
    "snapshot_into_postgres": "A snapshot into PostgreSQL",
    "changes_into_postgres": "A tenth of bulk, into PostgreSQL",
}
UNTIMED = ("latency", "target_latency", "instructions", "allocations", "resume")
LOGS = ("bulk", "one_row", "wide")
LOAD = "snapshot_into_postgres"
RELEASE_PARTS = ("release_bulk", "release_one_row")
# Logins, queries and the rows after the target.
RESUME_ALLOWANCE = 64 * 1024
SIGNS = {"≤": operator.le, "≥": operator.ge, ">": operator.gt}


class Goal(NamedTuple):
    """Without a sign, the figure is only reported."""

    measure: str
    by_workload: Measure
    workloads: tuple[str, ...]
    sign: str = ""
    limit: float = 0


def _ratio(over: str, under: str, figure: str = "wall") -> Measure:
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


def _peak_of(name: str) -> Measure:
    return lambda results, part: results[part][name]["peak_mib"]


def _time_per_change(results: Results, part: str, workload: str) -> float:
    working = results[part][workload]["wall"] - results[part][r.start_up(workload)]["wall"]
    return float(working / results["workloads"][workload]["changes"])


def _start_up_per_table(results: Results, part: str, workload: str) -> float:
    tables = results["workloads"][workload]["tables"]
    return float(results[part][r.start_up(workload)]["wall"] / tables)


def _growth(cost: Callable[[Results, str, str], float], larger: str, smaller: str) -> Measure:
    return lambda results, part: cost(results, part, larger) / cost(results, part, smaller)


def _gain_of_two_threads(results: Results, workload: str) -> float:
    return _ratio(r.with_threads(workload, 1), r.with_threads(workload, 2))(results, "threads")


def _against_connect(results: Results, part: str) -> float:
    """Debezium's start-up is left out, and binlane's is not."""
    working = results[part][k.CONNECT]["wall"] - results[part][k.CONNECT_START]["wall"]
    return float(working / results[part][k.ENVELOPES]["wall"])


def _against_mydumper(threads: int) -> Goal:
    ratio = _ratio(r.with_threads(SNAPSHOT, threads), r.with_threads(MYDUMPER, threads))
    return _at_most(r.with_threads("Snapshot ÷ mydumper", threads), 1, ratio, "snapshot")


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


def _at_most(measure: str, limit: float, by: Measure, *on: str) -> Goal:
    return Goal(measure, by, on, "≤", limit)


def _at_least(measure: str, limit: float, by: Measure, *on: str) -> Goal:
    return Goal(measure, by, on, "≥", limit)


def _over(measure: str, limit: float, by: Measure, *on: str) -> Goal:
    return Goal(measure, by, on, ">", limit)


def _reported(measure: str, by: Measure, *on: str) -> Goal:
    return Goal(measure, by, on)


GOALS = [
    _at_most("Instructions per change", 3000, lambda x, p: x[p]["for_each_change"], "instructions"),
    _at_most("Discarded `stream` ÷ raw copy", 1.1, _ratio(r.DISCARDED, r.RAW), "bulk", "one_row"),
    _at_most("`stream` ÷ raw copy", 1.5, _ratio(r.STREAM, r.RAW), "bulk", "one_row"),
    _at_most("File sink with state ÷ raw copy", 1.5, _ratio(r.FILE_SINK, r.RAW), "bulk", "one_row"),
    _at_most("`stream` without `--schema` ÷ with", 1.2, _ratio(r.LOOKED_UP, r.STREAM), *LOGS),
    _at_least("`mysqlbinlog -v` ÷ `stream`", 5, _ratio(r.VERBOSE, r.STREAM), "bulk"),
    _at_least("`mysqlbinlog -v` ÷ `read`", 20, _ratio(r.VERBOSE, r.READ), *LOGS),
    _at_least("`read`, one thread ÷ two", 1.6, _gain_of_two_threads, "bulk"),
    _reported("`read`, one thread ÷ two", _gain_of_two_threads, "one_row", "wide", "huge"),
    _at_least("Fastest other library ÷ `stream`", 2, _against_libraries, "bulk", "one_row"),
    _over("Fastest other library ÷ `stream`", 1, _against_libraries, "wide", "huge"),
    _at_least("Debezium ÷ `--format debezium`", 20, _against_debezium, *LOGS),
    _at_least("The same for memory", 20, _ratio(r.DEBEZIUM, r.ENVELOPES, "peak_mib"), *LOGS),
    _at_most("Into Kafka ÷ a bare producer", 1.2, _ratio(k.INTO_KAFKA, k.BARE_PRODUCER), "kafka"),
    _at_least("Into Kafka, Debezium ÷ `--format debezium`", 10, _against_connect, "kafka"),
    _at_most(
        "Unwrap and route ÷ `--format debezium`", 1.2, _ratio(r.UNWRAPPED, r.ENVELOPES), "formats"
    ),
    _at_most("Avro ÷ JSON, both with keys", 1, _ratio(r.AVRO, r.KEYED), "formats"),
    _at_most("File sink with state ÷ stdout", 1.15, _ratio(r.FILE_SINK, r.STREAM), *LOGS),
    _at_most("Peak memory, MiB", 32, _peak, "tenth", *LOGS, "huge"),
    _at_most("Commit to output, 99th percentile, ms", 2, lambda x, p: x[p]["p99_ms"], "latency"),
    _at_most(
        "Time per change, many tables ÷ few",
        1.5,
        _growth(_time_per_change, "many_tables", "few_tables"),
        "tables",
    ),
    _at_most("Peak memory with many tables, MiB", 32, _peak_of("many_tables"), "tables"),
    _at_most(
        "Time per change, ten times the rows",
        1.1,
        _growth(_time_per_change, "bulk", "tenth"),
        "growth",
    ),
    _at_most("Peak memory, ten times the rows", 1.1, _ratio("bulk", "tenth", "peak_mib"), "growth"),
    _at_most(
        "Snapshot's peak memory, ten times the rows",
        1.1,
        _ratio("at_rest", "tenth_at_rest", "peak_mib"),
        "growth",
    ),
    _at_most(
        "Time per change, five times the tables",
        1.5,
        _growth(_time_per_change, "most_tables", "many_tables"),
        "growth",
    ),
    _at_most(
        "Start-up per table, five times the tables",
        1.2,
        _growth(_start_up_per_table, "most_tables", "many_tables"),
        "growth",
    ),
    _reported("Peak memory with five times the tables, MiB", _peak_of("most_tables"), "growth"),
    _at_most("Snapshot ÷ `mysqldump`", 1, _ratio(SNAPSHOT, DUMP), "snapshot"),
    *map(_against_mydumper, THREADS),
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


def _judged(goal: Goal, value: float) -> tuple[str, str, str]:
    if not goal.sign:
        return "", _number(value), ""
    verdict = "met" if SIGNS[goal.sign](value, goal.limit) else "**missed**"
    return f"{goal.sign} {goal.limit:,g}", _number(value), verdict


def _goals(results: Results) -> Iterator[str]:
    yield _row("Measure", "Part", "Goal", "Measured", "")
    yield "|---|---|--:|--:|---|"
    for goal in GOALS:
        for part in goal.workloads:
            with contextlib.suppress(KeyError):  # that part or peer did not run
                yield _row(goal.measure, part, *_judged(goal, goal.by_workload(results, part)))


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
    for part in filter(results.__contains__, UNTIMED):
        figures = ", ".join(f"{name} {_number(value)}" for name, value in results[part].items())
        lines.append(f"\n{part}: {figures}")
    lines += [f"\nSkipped {what}" for what in results["skipped"]]
    return "\n".join(lines)
