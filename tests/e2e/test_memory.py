"""Memory does not grow with the number of dropped tables or prepared transactions, and
grows little with the number of tables in use."""

import subprocess

from harness import on
from harness.streams import ids

BUDGET = 32 * 2**20


@on("mariadb")
def test_tables_that_come_and_go(release_binlane, server, fresh_server):
    """On a shared server, a first start with a state also pays for what other tests wrote."""
    db = fresh_server(server.flavor).database()
    columns = ",".join(f"column_{number} VARCHAR(20)" for number in range(40))
    for table in (f"job_{number}" for number in range(6000)):
        db.sql(f"""CREATE TABLE {table} (id INT PRIMARY KEY, {columns}) ENGINE=MyISAM;
                   INSERT INTO {table} (id) VALUES (1); DROP TABLE {table}""")
    options = ["--until=end", "--describe", "--on-unlogged=reread", "--mask-column=*.column_1"]
    for state in ([], ["--state=state"]):
        run = release_binlane.run(*db.stream_arguments(), *options, *state)
        assert [record["op"] for record in run.records] == ["schema", "c", "t"] * 6000
        assert run.peak_rss < BUDGET


@on("mariadb")
def test_a_table_in_use_costs_little(release_binlane, server, fresh_server):
    """Compares two runs, so that the program's fixed needs do not count."""
    db = fresh_server(server.flavor).database()
    columns = "(id INT PRIMARY KEY, total DECIMAL(12,2), created DATETIME, name VARCHAR(64))"
    few, many = 4000, 12000
    creates = [f"CREATE TABLE t{number} {columns} ENGINE=MyISAM;" for number in range(many)]
    for create in creates:
        db.sql(create)

    def peak_with(count):
        db.server.rotate()
        db.sql(";".join(f"INSERT INTO t{number} (id) VALUES ({count})" for number in range(count)))
        # These fill the output's buffers, and leave time to see the peak.
        db.sql(f"INSERT INTO t0 (id) SELECT {count} * 100 + seq FROM seq_1_to_200000")
        dump = release_binlane.folder / "schema.sql"
        dump.write_text("\n".join([f"USE {db.name};", *creates[:count]]))
        run = release_binlane.run("read", db.server.rotate(), "--schema", dump, "--threads=2")
        assert run.stdout.count("\n") == count + 200000
        return run.peak_rss

    assert (peak_with(many) - peak_with(few)) / (many - few) < 2000


@on("mariadb")
def test_prepared_transactions_share_one_budget(release_binlane, binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    sizes = [5000000, 10, *[2500000] * 48]
    for number, size in enumerate(sizes):
        with db.connect() as session:
            session.sql(
                f"XA START '{number}'; INSERT INTO t VALUES ({number}, REPEAT('x', {size}))"
            )
            session.sql(f"XA END '{number}'; XA PREPARE '{number}'")
    stream = [*db.stream_arguments(), "--until=end"]
    for _ in ("read from the log", "restored from the state"):
        assert release_binlane.run(*stream, "--state=state").peak_rss < BUDGET
    for number in reversed(range(len(sizes))):
        db.sql(f"XA COMMIT '{number}'")
    for state in ([], ["--state=state"]):
        run = binlane.start(*stream, *state, stdout=subprocess.PIPE)
        rows = [(*ids([it]), it["after"]["v"].count("x")) for it in run.each_record()]
        assert rows == list(enumerate(sizes))[::-1]
        run.wait()


def test_a_schema_file_is_refused_by_its_size(release_binlane, db):
    binlane = release_binlane
    with (binlane.folder / "huge.sql").open("wb") as file:
        file.truncate(2**40)
    limited = ["-c", 'ulimit -v 100000; exec "$@"', "-"]
    command = ["read", db.server.binlogs()[-1], "--schema", binlane.folder / "huge.sql"]
    done = subprocess.run(
        ["sh", *limited, binlane.path, *command], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "limit of 256 MiB" in done.stderr) == (2, True)
