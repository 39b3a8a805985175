"""From commit to output or to a target, at a steady rate of one-row transactions."""

import contextlib
import json
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import Server
from harness.database import Session
from harness.targets import MysqlTarget, PostgresTarget, SqliteTarget, Target

from . import BUILD
from .copies import mysql_target, postgres_target
from .readers import url

RATE = 1000
WARM_UP = 200


def _write(socket: Path, count: int) -> None:
    """Each row holds the time just before it was sent, so the commit itself is counted too."""
    with Session(socket, "latency") as session:
        started = time.monotonic()
        for number in range(count):
            time.sleep(max(started + number / RATE - time.monotonic(), 0))
            session.sql(f"INSERT INTO t VALUES ({number}, {time.monotonic_ns()})")


def measure(program: Path, server: Server, seconds: float) -> dict[str, float]:
    count = WARM_UP + int(seconds * RATE)
    server.sql("DROP DATABASE IF EXISTS latency; CREATE DATABASE latency")
    command = [str(program), "stream", url(server.port), "--from", str(server.end())]
    command += ["--include=latency.*", "--log-level=error"]
    server.sql("CREATE TABLE latency.t (id INT PRIMARY KEY, sent BIGINT)")
    spawn = multiprocessing.get_context("spawn")
    writer = spawn.Process(target=_write, args=(server.socket, count))
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        assert reader.stdout
        try:
            writer.start()
            arrivals = [(reader.stdout.readline(), time.monotonic_ns()) for _ in range(count)]
        finally:
            reader.terminate()
            writer.join()
    timed = arrivals[WARM_UP:]
    delays = [(at - json.loads(line)["after"]["sent"]) / 1e6 for line, at in timed]
    return {
        "rate": (len(timed) - 1) / (timed[-1][1] - timed[0][1]) * 1e9,
        "median_ms": statistics.median(delays),
        "p99_ms": statistics.quantiles(delays, n=100)[98],
    }


def _watch(target: Target, count: int) -> list[float]:
    """Each row's delay in ms. The wait between two looks is part of it."""
    delays: list[float] = []
    query = f"SELECT sent FROM {target.name('latency', 't')} WHERE id >= "
    with contextlib.closing(target.connect()) as session:
        while len(delays) < count:
            rows = target.run(session, f"{query}{len(delays)} ORDER BY id")
            now = time.monotonic_ns()
            delays += [(now - sent) / 1e6 for (sent,) in rows]
            time.sleep(0.002)
    return delays


def _measure_target(program: Path, server: Server, target: Target, count: int) -> list[float]:
    server.sql("""DROP DATABASE IF EXISTS latency; CREATE DATABASE latency;
                  CREATE TABLE latency.t (id INT PRIMARY KEY, sent BIGINT)""")
    command = [str(program), "stream", url(server.port), "--to", target.url]
    command += ["--include=latency.*", "--log-level=error"]
    subprocess.run([*command, "--until=end"], check=True)
    spawn = multiprocessing.get_context("spawn")
    writer = spawn.Process(target=_write, args=(server.socket, count))
    with subprocess.Popen(command) as reader:
        try:
            writer.start()
            return _watch(target, count)[WARM_UP:]
        finally:
            reader.terminate()
            writer.join()


def measure_targets(program: Path, server: Server, seconds: float) -> dict[str, float]:
    figures = {}
    with (
        postgres_target() as postgres,
        mysql_target() as mysql,
        tempfile.TemporaryDirectory(dir=BUILD) as folder,
    ):
        targets = PostgresTarget(postgres), MysqlTarget(mysql), SqliteTarget(Path(folder, "copy"))
        for target in targets:
            delays = _measure_target(program, server, target, WARM_UP + int(seconds * RATE))
            figures[f"{target.kind}_median_ms"] = statistics.median(delays)
            figures[f"{target.kind}_p99_ms"] = statistics.quantiles(delays, n=100)[98]
    return figures
