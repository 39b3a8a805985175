"""The HTTP sink, against a receiver on loopback."""

import contextlib
import json
import threading
from pathlib import Path

import pytest
from harness import free_port, parse_lines
from harness.certificates import issue_certificates
from harness.web import Receiver, Reply
from harness.workload import writing


def post(binlane, db, url, *arguments, status=0):
    return binlane.run(
        *db.stream_arguments(), "--until=end", "--to", url, *arguments, status=status
    )


def without_repeats(receiver):
    """The records of a receiver that drops each request whose key it knows."""
    bodies = {}
    for request in receiver.accepted:
        bodies.setdefault(request.headers["Idempotency-Key"], request.body)
    return parse_lines(b"".join(bodies.values()))


@pytest.fixture
def rows(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (4), (5)")
    return binlane.changes(db)


def test_batches_come_in_order_with_the_given_headers(binlane, db, receiver, rows):
    more = ["--http-batch=2", "--http-header", "Authorization: Bearer hush"]
    run = binlane.start(*db.stream_arguments(), "--to", f"{receiver.url}/in?token=hush", *more)
    run.wait_for(lambda: without_repeats(receiver) == rows)
    assert b"hush" not in Path(f"/proc/{run.pid}/cmdline").read_bytes()
    run.stop()
    assert [request.body.count(b"\n") for request in receiver.requests] == [2, 2, 1]
    request = receiver.requests[0]
    assert request.path == "/in?token=hush"
    assert request.headers["Authorization"] == "Bearer hush"
    assert request.headers["Content-Type"] == "application/x-ndjson"


def test_it_backs_off_and_honours_retry_after(binlane, db, receiver, rows):
    receiver.script += [None, Reply(502), Reply(429, headers=[("Retry-After", 1)])]
    post(binlane, db, receiver.url)
    assert without_repeats(receiver) == rows
    assert len({request.headers["Idempotency-Key"] for request in receiver.requests}) == 1
    assert receiver.requests[-1].time - receiver.requests[-2].time >= 1


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        (Reply(400, "no such \x1b[31mtenant"), 3, "answers 400: no such "),
        (Reply(413), 3, "Lower --http-batch"),
        (Reply(307, headers=[("Location", "/elsewhere")]), 3, "Redirects are not followed"),
        (Reply(503, headers=[("Retry-After", 86400)]), 1, "outlasts --retry-for"),
    ],
)
def test_a_lasting_refusal_stops_and_loses_nothing(
    binlane, db, receiver, rows, reply, status, words
):
    receiver.script += [reply]
    run = post(binlane, db, f"{receiver.url}/hush", "--state=s", status=status)
    assert words in run.stderr
    assert rows[0]["source"]["cursor"] in run.stderr
    assert "hush" not in run.stderr
    assert "\x1b" not in run.stderr
    assert len(receiver.requests) == 1
    post(binlane, db, receiver.url, "--state=s", "--http-batch=3")
    assert without_repeats(receiver) == rows
    assert len(receiver.accepted) == (2 if status == 3 else 1)


def test_a_refused_record_can_be_skipped(binlane, db, receiver, rows):
    receiver.script += [Reply(422)]
    post(binlane, db, receiver.url, "--state=s", "--http-batch=1", status=3)
    binlane.run("state", "skip", "s")
    post(binlane, db, receiver.url, "--state=s", "--http-batch=1")
    assert without_repeats(receiver) == rows[1:]


class Killer(Receiver):
    """Kills the sender after accepting a request, before it can learn of that."""

    def __init__(self):
        self.victim, self.requests_left, self.killed = None, -1, threading.Event()
        super().__init__()

    def accept(self, request):
        self.requests_left -= 1
        if self.requests_left == 0:
            self.victim.process.kill()
            self.killed.set()
        return super().accept(request)


@pytest.mark.parametrize("form", ["json", "debezium"])
def test_after_kills_each_repeat_has_the_key_that_it_had(binlane, db, cleanup, form):
    receiver = cleanup.enter_context(contextlib.closing(Killer()))
    flags = ["--state=s", f"--format={form}"]
    with writing(db):
        for round_ in range(5):
            receiver.killed.clear()
            size = f"--http-batch={7 + 4 * round_}"
            receiver.victim = binlane.start(
                *db.stream_arguments(), "--to", receiver.url, *flags, size
            )
            receiver.requests_left = 12 + 9 * round_
            assert receiver.killed.wait(60)
            receiver.victim.wait(status=None)
    post(binlane, db, receiver.url, *flags)

    def identities(records):
        payloads = [record.get("payload", record) for record in records]
        return [(it["op"], it.get("before"), it.get("after")) for it in payloads]

    assert identities(without_repeats(receiver)) == identities(binlane.changes(db, flags[1]))
    assert len({it.headers["Idempotency-Key"] for it in receiver.accepted}) < len(receiver.accepted)


def test_a_snapshot_and_an_outage(binlane, db, receiver, rows):
    command = ["stream", db.server.url, "--include", db.glob, "--snapshot=only", "--state=s"]
    absent = f"http://127.0.0.1:{free_port()}"
    waiting = binlane.start(*command, "--to", absent)
    waiting.wait_for_log("reconnecting")
    waiting.stop()
    binlane.run(*command, "--to", receiver.url)
    assert [it["after"] for it in without_repeats(receiver)] == [it["after"] for it in rows]


def test_tls(binlane, db, rows, tmp_path):
    issue_certificates(tmp_path)
    with contextlib.closing(Receiver(tmp_path)) as receiver:
        post(binlane, db, receiver.url, "--http-ca=stranger.pem", status=1)
        post(binlane, db, receiver.url, "--http-ca=ca.pem")
        assert without_repeats(receiver) == rows


def test_debezium_servers_http_sink(binlane, db, receiver, rows, tmp_path):
    (tmp_path / "application.properties").write_text(
        f"""
        debezium.sink.type=http
        debezium.sink.http.url={receiver.url}
        debezium.source.connector.class=io.debezium.connector.mysql.MySqlConnector
        debezium.source.topic.prefix=shop
        debezium.source.snapshot.mode=no_data
        debezium.source.include.schema.changes=false
        debezium.format.value=json
        debezium.format.schemas.enable=false
        debezium.transforms=unwrap
        debezium.transforms.unwrap.type=io.debezium.transforms.ExtractNewRecordState
        quarkus.log.level=INFO
        """
    )
    binlane.run(*db.stream_arguments(), "--until=end", "--config=application.properties")
    assert [json.loads(it.body) for it in receiver.requests] == [it["after"] for it in rows]
    assert receiver.requests[0].headers["Content-Type"] == "application/json"


@pytest.mark.parametrize("header", ["hush", "A: hush\r\nB: c", "Content-Length: 1", "A:"])
def test_a_malformed_header_is_refused(binlane, db, receiver, header):
    run = post(binlane, db, receiver.url, "--http-header", header, status=2)
    assert "--http-header" in run.stderr
    assert "hush" not in run.stderr
