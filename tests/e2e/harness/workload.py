"""Writers in the background, for tests that disturb a running stream."""

import concurrent.futures
import contextlib
import random
import threading

import pymysql

TABLE = "CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY AUTO_INCREMENT, n INT, pad VARCHAR(200))"


def _write_counting(db, done):
    chance = random.Random(1)
    changes = 0
    with db.connect() as session:
        while not done.wait(0.005):
            key = chance.randrange(1, changes + 2)
            session.sql("BEGIN")
            for statement in (
                "INSERT INTO t (n, pad) VALUES " + ", ".join(["(0, REPEAT('x', 200))"] * 5),
                f"UPDATE t SET n = n + 1 WHERE id BETWEEN {key} AND {key + 2}",
                f"DELETE FROM t WHERE id = {key}",
            ):
                session.sql(statement)
                changes += session.value("SELECT ROW_COUNT()")
            session.sql("COMMIT")
    return changes


@contextlib.contextmanager
def writing(db):
    """Changes the table t inside the block. Yields a future of the number of row changes."""
    db.sql(TABLE)
    done = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(_write_counting, db, done)
        finally:
            done.set()


def _statement(chance, table, keys):
    key = chance.randrange(keys)
    return chance.choice(
        [
            f"INSERT IGNORE INTO {table} VALUES ({key}, 0, REPEAT('v', {chance.randrange(400)}))",
            f"INSERT IGNORE INTO {table} VALUES ({key}, 0, 'one'), ({key + 1}, 0, 'two')",
            f"UPDATE {table} SET n = n + 1 WHERE id BETWEEN {key} AND {key + 5}",
            f"UPDATE IGNORE {table} SET id = {chance.randrange(keys)} WHERE id = {key}",
            f"DELETE FROM {table} WHERE id = {key}",
        ]
    )


def _write(db, tables, keys, seed, stop):
    chance = random.Random(seed)
    while not stop.is_set():
        # Deadlocks and restarts of the server are part of the load.
        with (
            contextlib.suppress(pymysql.OperationalError, pymysql.InterfaceError),
            db.connect() as session,
        ):
            while not stop.wait(0.002):
                session.sql("BEGIN")
                for _ in range(chance.randrange(1, 5)):
                    session.sql(_statement(chance, chance.choice(tables), keys))
                session.sql("COMMIT" if chance.random() < 0.9 else "ROLLBACK")
        stop.wait(0.02)


@contextlib.contextmanager
def workload(db, tables, keys=200, writers=3):
    """Concurrent random transactions on tables of (id, n, v), for the length of the block."""
    stop = threading.Event()
    threads = [
        threading.Thread(target=_write, args=(db, tables, keys, seed, stop))
        for seed in range(writers)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
