"""From commit to output, at a steady rate of one-row transactions."""

import json
import multiprocessing
import statistics
import subprocess
import time
from pathlib import Path

from harness import Server
from harness.database import Session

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
