"""Random faults of every kind under steady writes: each committed row arrives exactly once.

BINLANE_FAULTS sets how many there are for each kind of server. `make soak` runs 10,000 in all.
"""

import collections
import contextlib
import os
import random
import shutil
import signal
import threading
import time

import pymysql
import pytest
from harness import parse_lines

FAULTS = int(os.environ.get("BINLANE_FAULTS", "0"))
SEED = int(os.environ.get("BINLANE_SEED", "1"))
WEIGHTS = {
    "kill": 400,
    "terminate": 100,
    "cut": 250,
    "cut_inside_an_event": 150,
    "rotate": 60,
    "fail_over": 25,
    "purge_into_the_archive": 6,
    "promote": 5,
    "crash": 4,
}


class Writer(threading.Thread):
    """Mostly small transactions, some rolled back, a few long or too large to buffer, and DDL."""

    def __init__(self, server):
        super().__init__(daemon=True)
        self.server = server
        self.pause = threading.Lock()
        self.done = threading.Event()

    def _write(self, session, chance, number):
        count, size = (6, 2**20) if chance.random() < 0.002 else (chance.randint(1, 3), 20)
        if chance.random() < 0.01:  # enough to keep several threads busy
            count, size = 400, 1000
        rows = ",".join(f"({1000 * number + n}, REPEAT('x', {size}))" for n in range(count))
        ending = "ROLLBACK" if chance.random() < 0.1 else "COMMIT"
        session.sql(f"BEGIN; INSERT INTO t (id, v) VALUES {rows}; {ending}")
        if chance.random() < 0.005:
            session.sql(f"ALTER TABLE t MODIFY n INT COMMENT '{number}'")

    def run(self):
        chance, session, server = random.Random(SEED), None, None
        for number in range(1, 2**27):
            if self.done.wait(0.01):
                break
            with self.pause:
                try:
                    if server is not self.server:
                        session, server = self.server.connect("shop"), self.server
                    self._write(session, chance, number)
                except pymysql.MySQLError:
                    server = None


class Soak:
    """Two servers that replicate each other. One takes the writes, and binlane reads either."""

    def __init__(self, binlane, servers, link):
        self.binlane, self.servers, self.link = binlane, servers, link
        self.chance = random.Random(SEED)
        self.writer = Writer(servers[0])
        self.source = servers[0]
        self.arguments = ["stream", servers[0].url_for(port=link.port, ssl_mode="disabled")]
        self.arguments += ["--state=state", "--to=out", "--exclude-column=*.v", "--archive=archive"]
        self.archive = binlane.folder / "archive"
        self.archive.mkdir()
        self.run = None

    def other(self, server):
        return self.servers[server is self.servers[0]]

    def start(self):
        threads = self.chance.choice([1, 2, 8])
        self.run = self.binlane.start(*self.arguments, "--threads", threads)

    def _check_ending(self, *expected):
        """A run that loses its server, or meets another, while it starts asks for a restart."""
        status, said = self.run.wait(None).status, self.run.stderr
        is_between_servers = status == 3 and "a different server answers" in said
        assert status in (1, *expected) or is_between_servers, said

    def _restart(self, number):
        self.run.send_signal(number)
        self._check_ending(0, -number)  # a signal can come before its handler is installed
        self.start()

    def kill(self):
        self._restart(signal.SIGKILL)

    def terminate(self):
        self._restart(signal.SIGTERM)

    def cut(self):
        self.link.cut()

    def cut_inside_an_event(self):
        self.link.cut_after(self.chance.randrange(1, 2000))

    def rotate(self):
        self.source.rotate()

    def fail_over(self):
        self.source = self.other(self.source)
        self.link.target_port = self.source.port
        self.link.cut()

    def _finish_on(self, server):
        self.link.target_port = server.port
        self.link.cut_after(2**62)
        self.binlane.run(*self.arguments, "--until=end")

    def purge_into_the_archive(self):
        """The archive is one server's, so the stream has passed it before the next failover."""
        self.run.kill()
        self._finish_on(self.source)
        time.sleep(0.1)
        with self.writer.pause:
            self._settle()
            self.source.rotate()
            *closed, _ = self.source.binlogs()
            for path in closed:
                shutil.copy(path, self.archive)
            self.source.sql(f"PURGE BINARY LOGS TO '{self.source.end().file}'")
        self._finish_on(self.source)
        for path in self.archive.iterdir():
            path.unlink()
        self.start()

    def _settle(self):
        self.other(self.writer.server).catch_up_with(self.writer.server)

    def promote(self):
        with self.writer.pause:
            self._settle()
            self.writer.server = self.other(self.writer.server)

    def crash(self):
        self.source.kill()
        self.source.start()

    def inflict(self, fault):
        if self.run.status is not None:
            self._check_ending()
            self.start()
        getattr(self, fault)()

    def finish(self):
        self.writer.done.set()
        self.writer.join()
        self._settle()
        self.run.kill()
        self._finish_on(self.source)


@pytest.mark.timeout(600 + FAULTS)
@pytest.mark.parametrize("flavor", ["mysql-8.4+gtid", "mariadb"])
def test_nothing_is_lost_or_repeated(binlane, fresh_server, proxy, flavor):
    options = ["--log-slave-updates", "--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1"]
    options += ["--relay-log=relay", "--relay-log-recovery=1"]
    servers = [fresh_server(flavor, server_id=n, options=options, gigabytes=2) for n in (1, 2)]
    with contextlib.closing(servers[0].database("shop")) as db:
        db.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, v LONGTEXT, n INT)")
    servers[1].replicate_from(servers[0])
    servers[0].replicate_from(servers[1])
    soak = Soak(binlane, servers, proxy(servers[0].port))
    binlane.run(*soak.arguments, "--until=end")
    faults = [*WEIGHTS, *soak.chance.choices([*WEIGHTS], [*WEIGHTS.values()], k=FAULTS or 60)]
    soak.chance.shuffle(faults)
    soak.writer.start()
    soak.start()
    for fault in faults:
        time.sleep(soak.chance.expovariate(1 / 0.03))
        soak.inflict(fault)
    soak.finish()

    rows = [it["after"]["id"] for it in parse_lines((binlane.folder / "out").read_bytes())]
    assert rows == [row[0] for row in soak.source.sql("SELECT id FROM shop.t ORDER BY id")]
    assert len(rows) > len(faults)
    print(f"{flavor}: {len(rows)} rows, {dict(collections.Counter(faults))}")
