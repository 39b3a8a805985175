"""Starts, restarts, reconnects and GTID skips past 4 GiB, on every server."""

import shutil
import subprocess

import pytest
from harness import binlog, wait_until, walk
from harness.streams import ids, saved, state
from harness.wrapped import EARLY, IDS, WRAP, WrappedLog

SPREAD = ["mysql-8.4", "mysql-8.4+gtid", "mysql-5.7+gtid", "mariadb"]
REST = ["mysql-5.7", "mysql-8.0", "mysql-8.0+gtid", "mysql-9", "mysql-9+gtid"]


@pytest.fixture(
    scope="module",
    params=[*SPREAD, *[pytest.param(name, marks=pytest.mark.exhaustive) for name in REST]],
)
def log(request, module_server):
    server = module_server(request.param)
    yield WrappedLog(server)
    server.remove()


def test_stream_stop_restart_and_reconnect(release_binlane, log, proxy):
    """One pass over the file, which is stopped between 2^31 and 2^32 and again past the wrap."""
    binlane = release_binlane
    first = ["--from", "earliest", "--state", "state", "--until", log.at(log.start[2] + 1)]
    records = binlane.run(*log.stream(*first)).records
    assert 2**31 < saved(binlane).offset < WRAP
    run = binlane.run(*log.stream("--state", "state", "--until", log.at(log.start[20])))
    assert run.stderr.count("has crossed 4 GiB") == 1
    records += run.records
    assert saved(binlane) == (log.path.name, log.start[20])
    assert state(binlane)["anchor"] == max(a for a in log.boundaries if a < WRAP)

    link = proxy(log.server.port)
    link.cut_after(EARLY // 2)
    run = binlane.run(*log.stream("--state", "state", "--until", "end", port=link.port))
    log.assert_true(records + run.records, IDS)
    assert link.cuts == 1
    assert run.stderr.count("direct 64-bit seek" if log.seeks else "read from the anchor") == 2
    assert link.received < 2 * EARLY


def test_start_past_the_wrap_with_a_snapshot(release_binlane, log):
    run = release_binlane.run(*log.stream("--from", log.at(log.start[30]), "--snapshot=only"))
    log.assert_true(run.records[:2], [30, 50])
    assert [(r["op"], r["after"]["id"]) for r in run.records[2:]] == [("r", n) for n in IDS]
    assert ("direct 64-bit seek" if log.seeks else "read from the file's start") in run.stderr


def test_what_the_server_and_its_own_tool_make_of_such_a_file(log):
    """The facts that the resume plans rest on."""
    on_the_wrap = next(event for event in walk(log.path) if event.end == WRAP)
    assert (on_the_wrap.log_pos, on_the_wrap.type) == (0, binlog.XID)
    listed = log.server.sql(f"SHOW BINLOG EVENTS IN '{log.path.name}' FROM {log.start[30]} LIMIT 1")
    assert listed[0][1] == log.start[30]
    assert log.size in [row[1] for row in log.server.sql("SHOW BINARY LOGS")]

    def copy_from(offset):
        source = ["--no-defaults", "-R", "-uroot", f"--socket={log.server.socket}", log.path.name]
        command = [log.server.tool("mysqlbinlog"), *source, f"--start-position={offset}"]
        return subprocess.run(command, capture_output=True, check=False)

    assert copy_from(log.start[20] - WRAP).returncode != 0
    assert copy_from(log.start[20]).returncode != 0


def test_gtid_skip_of_over_4_gib(release_binlane, log):
    if not log.server.gtid and not log.server.is_mariadb:
        run = release_binlane.run(*log.stream("--from", "gtid:"), status=3)
        assert "gtid_mode=ON" in run.stderr
        return
    run = release_binlane.run(*log.stream("--from", f"gtid:{log.gtids[20]}", "--until", "end"))
    log.assert_true(run.records, [30, 50])
    has_whole_heartbeats = log.server.flavor not in ("mysql-5.7", "mariadb")
    assert ("is read in full" not in run.stderr) == has_whole_heartbeats


@pytest.fixture(scope="module")
def plain(module_server):
    return WrappedLog(module_server())


def test_locate_lists_both_meanings_of_an_offset(release_binlane, plain):
    run = release_binlane.run("locate", plain.server.url, plain.at(EARLY), "--json")
    assert [(found["pos"], found["transaction_start"]) for found in run.records] == [
        (plain.start[1], plain.start[1]),
        (plain.start[30], plain.start[30]),
    ]
    assert "several positions fit" in run.stderr
    run = release_binlane.run("locate", plain.path, plain.at(plain.pos[11] - WRAP))
    assert run.stdout.startswith(plain.at(plain.pos[11]))
    inside = f"inside the transaction that starts at {plain.start[11]}"
    assert f"{inside}\n" in run.stdout or f"{inside}, GTID " in run.stdout
    assert "several" not in run.stderr
    assert release_binlane.run("locate", plain.path, plain.at(EARLY + 1), status=3).stdout == ""


def test_a_wrapped_start_is_refused_with_its_candidates(release_binlane, plain):
    wrapped = plain.at(plain.start[20] - WRAP)
    run = release_binlane.run(*plain.stream("--from", wrapped, "--state", "state"), status=3)
    assert f"{wrapped} is not an event boundary" in run.stderr
    assert f"it can mean {plain.at(plain.start[20])}." in run.stderr
    assert run.records == []
    assert saved(release_binlane) == (None, None)


def test_fail_stops_at_the_wrap_and_hold_saves_nothing_past_it(release_binlane, plain):
    binlane = release_binlane
    arguments = plain.stream("--from", "earliest", "--state", "state")
    run = binlane.run(*arguments, "--past-4gib", "fail", status=3)
    assert "passes 4 GiB" in run.stderr
    assert ids(run.records) == [1, 2]
    before = saved(binlane)
    assert before.offset == plain.start[3]

    hold = [*arguments, "--past-4gib", "hold", "--to", "out.jsonl"]
    binlane.run(*hold, "--until", plain.at(plain.size - 1000))
    assert saved(binlane) == before
    binlane.run(*hold, "--until", "end")
    assert saved(binlane) == plain.server.end()
    assert (binlane.folder / "out.jsonl").read_text().count("\n") == len(IDS) - 2


def test_read_resumes_inside_a_transaction_past_the_wrap(release_binlane, plain):
    arguments = ["read", *plain.server.binlogs(), "--state", "state"]
    start = ["--from", plain.at(plain.pos[11]), "--until", plain.at(plain.start[20])]
    records = release_binlane.run(*arguments, *start).records
    records += release_binlane.run(*arguments).records
    plain.assert_true(records, [11, 12, 20, 30, 50])


@pytest.mark.parametrize(
    "flavor",
    [
        "mariadb",
        *[
            pytest.param(name, marks=pytest.mark.exhaustive)
            for name in ("mysql-5.7", "mysql-9+gtid")
        ],
    ],
)
def test_past_2_to_the_33(release_binlane, fresh_server, flavor):
    """On MariaDB, with the zero positions that 11.4 and later write."""
    log = WrappedLog(fresh_server(flavor), far=True, zero_inner_positions=flavor == "mariadb")
    run = release_binlane.start(*log.stream("--from", "earliest", "--state", "state"))
    log.assert_true(run.wait_for_records(len(IDS), timeout=180), IDS)
    assert log.pos[30] > 2 * WRAP
    wait_until(lambda: saved(release_binlane) == log.server.end(), "the checkpoint")
    run.stop()


def test_cursors_keep_their_order_past_file_999999(binlane, fresh_server):
    server = fresh_server()
    with server.stopped():
        last = server.binlogs()[-1]
        shutil.copy(last, last.with_name("bin.999998"))
        (server.datadir / "bin.index").write_text("./bin.999998\n")
    db = server.database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); FLUSH BINARY LOGS")
    db.sql("ALTER TABLE t ADD v INT; INSERT INTO t VALUES (2, 2)")
    records = binlane.changes(db, "--state", "state")
    assert [r["source"]["file"] for r in records] == ["bin.999999", "bin.1000000"]
    assert binlane.run("read", *sorted(server.binlogs())).records == records
    binlane.run("state", "set", "state", f"bin.999999:{records[0]['source']['pos']}")
    assert binlane.changes(db, "--state", "state") == records
