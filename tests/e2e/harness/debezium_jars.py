"""Debezium's jars, which the conformance tests and the benchmark share."""

import zlib

from .support import ROOT, cached

POM = ROOT / "tests" / "conformance" / "driver" / "pom.xml"
GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def debezium_jars(run):
    """Their folder. `run(*command)` runs Maven if they are not cached yet."""
    return cached(
        f"debezium-{zlib.crc32(POM.read_bytes()):08x}",
        lambda folder: run("mvn", "-q", "-B", "-f", POM, GOAL, f"-DoutputDirectory={folder}"),
    )
