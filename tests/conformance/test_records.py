"""The same servers feed Debezium and binlane, and every record must be the same."""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from uuid import uuid4

import pytest
from allowances import ALLOWANCES
from compare import Record, compare
from harness import CASES, ROOT, on
from harness.cases import read_cases

from debezium import connector

ALL_CASES = CASES | read_cases(Path(__file__).with_name("cases"))
SERVERS = on("mysql-8.4", "mysql-8.4+gtid", "mariadb")

MODES = {
    "defaults": {},
    "transactions": {
        "provide.transaction.metadata": True,
        "include.query": True,
        "skipped.operations": "none",
        "time.precision.mode": "microseconds",
        "enable.time.adjuster": False,
        "table.exclude.list": "case_37\\.t",
    },
    "connect": {
        "time.precision.mode": "connect",
        "decimal.handling.mode": "string",
        "binary.handling.mode": "hex",
        "bigint.unsigned.handling.mode": "precise",
    },
    "isostring": {
        "time.precision.mode": "isostring",
        "decimal.handling.mode": "double",
        "binary.handling.mode": "base64-url-safe",
    },
    "nanoseconds": {
        "time.precision.mode": "nanoseconds",
        "binary.handling.mode": "base64",
        "value.converter.replace.null.with.default": False,
    },
    "structured": {
        "time.precision.mode": "structured",
        # In this mode, Debezium stops at a date or time column with a default.
        "database.exclude.list": "case_defaults",
        "schema.history.internal.store.only.captured.databases.ddl": True,
        "schema.history.internal.store.only.captured.tables.ddl": True,
        "include.schema.changes": False,
    },
    "filters": {
        "key.converter.schemas.enable": False,
        "include.schema.changes": False,
        "table.include.list": "CASE_(keys|types|0[4-8]{1\\,2})\\..*, marks.t",
        "column.exclude.list": "case_keys.pair.v,.*\\.u[12]",
        "column.mask.with.3.chars": "case_types.words.(tt|id)",
        "column.truncate.to.2.chars": "case_types.words.(mt|b),case_08.t.[cu]",
        "message.key.columns": "case_keys.keyless:b,a;case_06.t:f",
        "skip.messages.without.change": True,
        "tombstones.on.delete": False,
        "extended.headers.enabled": False,
    },
    "names": {
        "topic.delimiter": "-",
        "topic.naming.strategy": "io.debezium.schema.DefaultUnicodeTopicNamingStrategy",
        "schema.name.adjustment.mode": "avro",
        "field.name.adjustment.mode": "avro_unicode",
        "provide.transaction.metadata": True,
        "table.include.list": "case_(keys|masks|types)\\.(?!words).*, marks.t",
        "column.propagate.source.type": "case_types.numbers.*,case_masks.t.(id|e|note)",
        "datatype.propagate.source.type": ".*\\.(DATETIME|TIME|VARBINARY)",
        "column.mask.hash.SHA-256.with.salt.Cz.QMA": "case_masks.t.(mail|long|short|n)",
        "column.mask.hash.v2.MD5.with.salt.é": "case_masks.t.(name|code)",
        "converters": "yes",
        "yes.type": "io.debezium.connector.binlog.converters.TinyIntOneToBooleanConverter",
        "yes.selector": "case_masks.t.f.*",
        "include.schema.comments": True,
        "snapshot.select.statement.overrides": "case_masks.t",
        "snapshot.select.statement.overrides.case_masks.t": "SELECT * FROM case_masks.t WHERE id>1",
        "schema.history.internal.store.only.captured.tables.ddl": True,
        "include.schema.changes": False,
    },
    "shards": {
        "topic.naming.strategy": "io.debezium.schema.DefaultRegexTopicNamingStrategy",
        "topic.regex": "(.*)\\.case_keys\\.(pair|typed)",
        "topic.replacement": "$1.all",
        "topic.key.field.name": "shard",
        "schema.name.adjustment.mode": "avro_unicode",
        "field.name.adjustment.mode": "avro",
        "table.include.list": "case_(keys|masks)\\..*, marks.t",
        "include.schema.changes": False,
    },
    "bare": {
        "key.converter.schemas.enable": False,
        "value.converter.schemas.enable": False,
        "provide.transaction.metadata": True,
        "topic.transaction": "tx",
        "skipped.operations": "u,t",
        "snapshot.include.collection.list": "case_(keys|1.)\\..*",
    },
}

# When a snapshot fails at a row, the errors of closing its connection can hide the first one.
ANY_ERROR = "An exception occurred in the change event producer"
# Where Debezium stops with an error: the phase, the kind of server and words of the error.
STOPS = {
    "02": {"stream": "Invalid date 'FEBRUARY 31'", "mysql snapshot": ANY_ERROR},
    "03": {"mariadb snapshot": ANY_ERROR},
    "26": {"stream": "Trying to change column absent"},
    "30": {"stream": "internal schema size 10, but row size"},
    "33": {"stream": "couldn't be parsed", "snapshot": "couldn't be parsed"},
    "35": {"stream": "internal schema size 2, but row size 4"},
}
# How the first statement starts that Debezium cannot get past.
STOPS_AT = {
    "02": "INSERT",
    "03": "INSERT",
    "26": "ALTER",
    "30": "SET SESSION binlog_row_image='MINIMAL'",
    "33": "CREATE",
    "35": "INSERT",
}
# For a case that is cut short, and so may have no table or no row.
ONE_ROW = "CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (1)"
# These run alone, in one mode: Debezium stops or loses changes in them, or they are very large.
ALONE = {*STOPS, "20", "29", "38"}


def number(case):
    return case.name.split("-")[0]


def suitable_cases(server):
    tags_gtids = CASES["40-tagged-gtid"]
    cases = [case for case in ALL_CASES.values() if case.suits(server.flavor)]
    # Case 65 runs only in a database of the name that it spells out.
    cases = [case for case in cases if number(case) != "65"]
    return [case for case in cases if server.gtid or case != tags_gtids]


class Trial:
    """Runs cases, each in a database of its own, and then both tools."""

    def __init__(self, server, debezium, binlane, tally):
        self.server, self.debezium, self.binlane, self.tally = server, debezium, binlane, tally
        self.mark = str(uuid4())
        self.databases = []
        self.primed = debezium.prime(server)
        self.start = server.end()

    def run_cases(self, cases, before=None):
        for case in cases:
            self.databases.append(self.server.database(f"case_{number(case)}"))
            self.databases[-1].run_case(case, before)
            if before:
                self.databases[-1].sql(ONE_ROW)
        self.server.sql("INSERT INTO marks.t VALUES (%s)", [self.mark])

    def start_debezium(self, phase, mode, until=None):
        snapshot_mode = "no_data" if phase == "stream" else "initial_only"
        config = connector(self.server, snapshot_mode=snapshot_mode) | MODES[mode]
        if phase == "stream":
            return config, self.debezium.start(config, until or self.mark, after=self.primed)
        return config, self.debezium.start(config, until or '"snapshot":"last"')

    def run_binlane(self, phase, config):
        (self.binlane.folder / "connector.json").write_text(json.dumps(config))
        span = ["--from", self.start, "--until", "end"] if phase == "stream" else []
        run = self.binlane.run("stream", "--config", "connector.json", "--with-keys", *span)
        records = [Record.of_binlane(line) for line in run.stdout.split("\n")[:-1]]
        # Debezium is stopped at the mark, before the end of the mark's transaction.
        ends = phase == "stream" and records[-1].payload.get("status") == "END"
        return records[:-1] if ends else records

    def compare(self, phase, config, job):
        theirs = [Record.of_debezium(line) for line in job.records()]
        names = {database.name for database in self.databases}
        assert any(record.source.get("db") in names for record in theirs), "no case was captured"
        return compare(theirs, self.run_binlane(phase, config), ALLOWANCES, self.tally)

    def close(self):
        for database in self.databases:
            self.server.sql(f"DROP DATABASE {database.name}")


@pytest.fixture
def trial(server, debezium, binlane, tally):
    made = Trial(server, debezium, binlane, tally)
    yield made
    made.close()


def assert_none(differences):
    assert not differences, "\n".join(list(dict.fromkeys(differences))[:60])


@SERVERS
def test_every_mode(server, trial):
    alone = ALONE if server.is_mariadb else ALONE - {"03"}
    trial.run_cases(case for case in suitable_cases(server) if number(case) not in alone)
    differences = []
    for phase in ("stream", "snapshot"):
        jobs = {mode: trial.start_debezium(phase, mode) for mode in MODES}
        for mode, (config, job) in jobs.items():
            differences += [f"{phase} {mode}: {line}" for line in trial.compare(phase, config, job)]
    assert_none(differences)


@SERVERS
def test_cases_that_run_alone(server, debezium, binlane, tally):
    cases = [case for case in suitable_cases(server) if number(case) in ALONE]
    assert cases
    new_trial = partial(Trial, server, debezium, binlane, tally)
    assert_none([line for case in cases for line in compare_alone(new_trial, case)])


def compare_alone(new_trial, case):
    """Where Debezium stops, the case is run again without the statements from there on.

    Its error overtakes the records in its queue, so a run that stops may give none to compare.
    """
    differences, stopped = [], []

    def compare_phase(trial, phase):
        found = trial.compare(phase, *trial.start_debezium(phase, "defaults"))
        differences.extend(f"{case.name} {phase}: {line}" for line in found)

    with closing(new_trial()) as trial:
        trial.run_cases([case])
        stops = STOPS.get(number(case), {})
        for phase in ("stream", "snapshot"):
            if error := stops.get(phase) or stops.get(
                f"{trial.server.flavor.split('-')[0]} {phase}"
            ):
                assert_only_debezium_stops(trial, phase, error)
                stopped.append(phase)
            else:
                compare_phase(trial, phase)
    if stopped:
        with closing(new_trial()) as trial:
            trial.run_cases([case], before=STOPS_AT[number(case)])
            for phase in stopped:
                compare_phase(trial, phase)
    return differences


def assert_only_debezium_stops(trial, phase, error):
    config, job = trial.start_debezium(phase, "defaults", until="its error")
    assert error in (job.error or "")
    last = trial.run_binlane(phase, config)[-1]
    assert last.topic == "shop.marks.t", "binlane goes on to the end"
    trial.tally["runs in which Debezium stops, compared up to there"] += 1


@on("mysql-8.4")
def test_heartbeats(server, debezium, binlane, tally):
    theirs = debezium.prime(server).records()[-1:]
    config = connector(server, snapshot_mode="no_data", heartbeat_interval_ms=100)
    (binlane.folder / "connector.json").write_text(json.dumps(config))
    run = binlane.start("stream", "--config", "connector.json", "--with-keys")
    run.wait_for_records(1)
    ours = run.stop().stdout.split("\n")[:1]
    assert_none(compare([Record.of_debezium(theirs[0])], [Record.of_binlane(ours[0])], [], tally))


def test_each_allowance_is_in_the_manual():
    manual = (ROOT / "docs" / "migrating.md").read_text(encoding="utf-8")
    assert ALLOWANCES
    assert [a.row for a in ALLOWANCES if f"\n| {a.row} |" not in manual] == []
