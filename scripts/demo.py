"""Shows a real server's changes, resumes past 4 GiB after a kill, and verifies a live mirror."""

import contextlib
import json
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from harness import ROOT, Place, Server, rewrite, wait_until, walk
from harness.flavors import default_flavor

BINLANE = ROOT / "build" / "binlane"
WRAP = 2**32
STATEMENTS = [
    "INSERT INTO orders VALUES (1, 'Zoë', 9.50, '2026-01-31 09:00:00')",
    "UPDATE orders SET total = total + 1 WHERE id = 1",
    "DELETE FROM orders WHERE id = 1",
]
MIRRORED_STATEMENTS = [
    "UPDATE orders SET customer = 'Zoë', total = 9.50 WHERE id = 1",
    "ALTER TABLE orders DROP at",
    "DELETE FROM orders WHERE id = 2",
]


def say(text: str) -> None:
    print(text, flush=True)


def start(stack: contextlib.ExitStack, *arguments: object) -> "subprocess.Popen[str]":
    words = [str(argument) for argument in arguments]
    say(f"$ binlane {' '.join(words)}")
    process = stack.enter_context(
        subprocess.Popen([BINLANE, *words], stdout=subprocess.PIPE, encoding="utf-8")
    )
    stack.callback(process.kill)
    return process


def show_changes(stack: contextlib.ExitStack, db: Any) -> None:
    say(f"\n== Following a throwaway server, {db.value('SELECT VERSION()')}\n")
    db.sql(
        "CREATE TABLE orders (id INT PRIMARY KEY, customer TEXT, total DECIMAL(8,2), at DATETIME)"
    )
    process = start(
        stack, "stream", db.server.url, "--from", db.server.end(), "--log-level=warning"
    )
    assert process.stdout
    for statement in STATEMENTS:
        say(f"\nsql> {statement}")
        db.sql(statement)
        record = process.stdout.readline()
        if not record:
            sys.exit("binlane stopped")
        say(record.rstrip())
    process.terminate()


def make_huge_file(db: Any) -> Path:
    say("\n== A binlog file of 6 GiB")
    say("Six orders are logged. The file is then stretched with padding events, which take no")
    say("disk space, so that the server sends gigabytes as it would after one huge transaction.\n")
    db.server.rotate()
    for number in range(1, 7):
        db.sql("INSERT INTO orders (id) VALUES (%s)", [number])
    path: Path = db.server.rotate()
    with db.server.stopped():
        rows = [event for event in walk(path) if event.is_rows]
        rewrite(path, [Place(rows[1], start=WRAP - 200), Place(rows[4], start=WRAP + 2**31)])
    return path


def checkpoint(state: Path) -> int:
    shown = subprocess.run(
        [BINLANE, "state", "show", state, "--json"], capture_output=True, check=False
    )
    return (json.loads(shown.stdout)["pos"] or 0) if shown.returncode == 0 else 0


def kill_and_resume(stack: contextlib.ExitStack, db: Any, path: Path) -> list[Any]:
    state, output = db.server.folder / "demo.state", db.server.folder / "demo.jsonl"
    command = ["stream", db.server.url, "--state", state, "--to", output]
    process = start(stack, *command, "--from", f"{path.name}:4")
    while checkpoint(state) < WRAP and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.wait()
    saved = checkpoint(state)
    say(f"\n$ kill -9   # the checkpoint is {path.name}:{saved}; in 32 bits, {saved % WRAP}\n")
    if start(stack, *command, "--until", "end").wait() != 0:
        sys.exit("binlane did not resume")
    return [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]


def compare(path: Path, records: list[Any]) -> None:
    rows = [event for event in walk(path) if event.is_rows]
    say(f"\n{'order':>5}  {'by the event header':>20}  {'by binlane':>12}  {'by byte count':>14}")
    for record, event in zip(records, rows, strict=True):
        wrapped = (event.log_pos - (event.end - event.start)) % WRAP
        position = record["source"]["pos"]
        say(f"{record['after']['id']:>5}  {wrapped:>20}  {position:>12}  {event.start:>14}")
        if position != event.start:
            sys.exit("that position is wrong")
    say("\nEvery order came once, with its true position.")


def mirrored_orders(path: Path) -> list[Any]:
    with (
        contextlib.suppress(sqlite3.OperationalError),
        contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as mirror,
    ):
        return mirror.execute('SELECT * FROM "shop.orders" WHERE id <= 2').fetchall()
    return []


def mirror_and_verify(stack: contextlib.ExitStack, db: Any) -> None:
    say("\n== A live mirror in SQLite\n")
    db.server.rotate()
    path = db.server.folder / "mirror.db"
    both = [db.server.url, "--to", f"sqlite://{path}", "--log-level=warning"]
    start(stack, "stream", *both)
    shown = wait_until(lambda: mirrored_orders(path), "the mirror")
    say(f"sqlite: {shown}")
    for statement in MIRRORED_STATEMENTS:
        say(f"\nsql> {statement}")
        db.sql(statement)
        wait_until(lambda old=shown: mirrored_orders(path) != old, "the mirror to follow")
        shown = mirrored_orders(path)
        say(f"sqlite: {shown}")
    say("")
    verify = start(stack, "verify", *both)
    say(verify.communicate()[0].rstrip())
    if verify.returncode != 0:
        sys.exit("the mirror is wrong")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    with contextlib.ExitStack() as stack:
        server = Server(default_flavor())
        stack.callback(server.remove)
        db = server.start().database("shop")
        show_changes(stack, db)
        path = make_huge_file(db)
        compare(path, kill_and_resume(stack, db, path))
        mirror_and_verify(stack, db)


if __name__ == "__main__":
    main()
