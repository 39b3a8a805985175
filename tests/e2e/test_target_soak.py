"""Random kills of binlane, the source and the target under steady writes and DDL.

The ledger has no key, so a change that was lost or applied twice stays visible.
"""

import collections
import os
import random
import signal
import threading
import time

import pymysql
import pytest
from harness.targets import Mirror, into

FAULTS = int(os.environ.get("BINLANE_FAULTS", "0")) // 10
SEED = int(os.environ.get("BINLANE_SEED", "1"))
WEIGHTS = {"kill": 40, "terminate": 10, "take_over": 10, "cut": 25, "crash": 3, "crash_source": 1}
TABLES = """CREATE TABLE accounts (id INT PRIMARY KEY, a INT, b INT);
    CREATE TABLE cards (id INT PRIMARY KEY, account INT,
        FOREIGN KEY (account) REFERENCES accounts (id) ON DELETE CASCADE);
    CREATE TABLE ledger (n INT); CREATE TABLE archive LIKE ledger"""
DDL = [
    "ALTER TABLE accounts CHANGE a b INT, CHANGE b a INT",
    "RENAME TABLE ledger TO spare, archive TO ledger, spare TO archive",
    "ALTER TABLE cards ADD flag INT NOT NULL DEFAULT 1, ADD KEY (flag)",
    "ALTER TABLE cards DROP flag",
]


def write(db, done):
    chance, session = random.Random(SEED), None
    for number in range(2**30):
        if done.wait(0.005):
            break
        account = chance.randrange(50)
        work = f"""BEGIN; INSERT INTO ledger VALUES ({number});
            INSERT INTO accounts VALUES ({account}, 0, 0) ON DUPLICATE KEY UPDATE a = a + 1;
            INSERT INTO cards (id, account) VALUES ({number}, {account});
            DELETE FROM accounts WHERE id = {chance.randrange(500)}; COMMIT"""
        try:
            session = session or db.connect()
            session.sql(chance.choice(DDL) if chance.random() < 0.01 else work)
        except pymysql.MySQLError:
            session = None


class Soak:
    def __init__(self, mirror, link):
        self.mirror, self.link = mirror, link
        self.chance = random.Random(SEED)
        self.run = mirror.start()

    def _restart(self, number):
        self.run.send_signal(number)
        assert self.run.wait(None).status in (0, 1, -number), self.run.stderr
        self.run = self.mirror.start()

    def kill(self):
        self._restart(signal.SIGKILL)

    def terminate(self):
        self._restart(signal.SIGTERM)

    def take_over(self):
        """Both write for a moment. Either may have claimed the target last."""
        runs = self.run, self.mirror.start()
        time.sleep(0.2)
        for run in runs:
            run.kill()
        self.run = self.mirror.start()

    def cut(self):
        if self.link:
            self.link.cut_after(self.chance.randrange(1, 500))

    def crash(self):
        if self.link:
            self.mirror.target.server.kill()
            self.mirror.target.server.start()

    def crash_source(self):
        self.mirror.db.server.kill()
        self.mirror.db.server.start()

    def inflict(self, fault):
        """A run that loses a server while it starts asks for a restart."""
        if self.run.status is not None:
            assert self.run.status == 1, self.run.stderr
            self.run = self.mirror.start()
        getattr(self, fault)()


@pytest.mark.timeout(600 + FAULTS)
@into("postgres", "mariadb", "sqlite")
def test_the_target_ends_equal(binlane, fresh_server, target, proxy):
    options = ["--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1"]
    db = fresh_server(options=options).database()
    db.sql(TABLES)
    direct, link = Mirror(binlane, db, target), None
    if target.kind != "sqlite":
        link = proxy(target.server.port)
        target.url = target.url_for(port=link.port)
    done = threading.Event()
    writer = threading.Thread(target=write, args=(db, done), daemon=True)
    writer.start()
    soak = Soak(Mirror(binlane, db, target, "--snapshot-threads=3", "--snapshot-chunk=10"), link)
    faults = [*WEIGHTS, *soak.chance.choices([*WEIGHTS], [*WEIGHTS.values()], k=FAULTS or 30)]
    soak.chance.shuffle(faults)
    try:
        for fault in faults:
            time.sleep(soak.chance.expovariate(1 / 0.2))
            soak.inflict(fault)
    finally:
        done.set()
        writer.join()
    soak.run.kill()

    direct.update()

    target.assert_equal(db)
    rows = target.count(db, "ledger") + target.count(db, "archive")
    assert rows > len(faults)
    print(f"{target.kind}: {rows} transactions, {dict(collections.Counter(faults))}")
