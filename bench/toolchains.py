"""Builds the peers in peers/, each from its registry. Each function gives the command's start."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from harness.debezium_jars import debezium_jars

from . import BUILD, HERE, ROOT, MissingError, say

PEERS = HERE / "peers"


def _build(*command: object, folder: Path = ROOT) -> None:
    if not shutil.which(str(command[0])):
        raise MissingError(f"{command[0]} is not installed")
    say(f"running {Path(str(command[0])).name} for {folder.relative_to(ROOT)}")
    subprocess.run(list(map(str, command)), cwd=folder, stdout=sys.stderr, check=True)


@functools.cache
def go() -> list[object]:
    _build("go", "build", "-buildvcs=false", "-o", BUILD / "go-peer", folder=PEERS / "go")
    return [BUILD / "go-peer"]


@functools.cache
def rust() -> list[object]:
    options = ["--quiet", "--release", "--locked", "--target-dir", BUILD / "rust"]
    _build("cargo", "build", *options, folder=PEERS / "rust")
    return [BUILD / "rust" / "release" / "peer"]


@functools.cache
def kafka_producer() -> list[object]:
    if subprocess.run(["pkg-config", "--exists", "rdkafka"], check=False).returncode != 0:
        raise MissingError("librdkafka's header is not installed")
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "rdkafka"], text=True)
    program = BUILD / "kafka-producer"
    _build("cc", "-O2", "-o", program, "producer.c", *flags.split(), folder=PEERS / "c")
    return [program]


@functools.cache
def java() -> list[object]:
    """The jars are those that the conformance tests name. Debezium brings the Java client."""
    jars = debezium_jars(_build)
    sources = sorted((PEERS / "java").glob("*.java"))
    options = ["-proc:none", "-cp", jars / "*", "-d", BUILD / "java"]
    _build("javac", *options, *sources, folder=PEERS / "java")
    # The collector that is made for throughput; heap sizes are the JVM's own choice.
    return ["java", "-XX:+UseParallelGC", "-cp", f"{BUILD / 'java'}:{jars}/*"]


@functools.cache
def python() -> list[object]:
    """An interpreter that has python-mysql-replication and this checkout's binding."""
    interpreter = BUILD / "venv" / "bin" / "python"
    if not interpreter.exists():
        _build(sys.executable, "-m", "venv", BUILD / "venv")
    options = ["--quiet", "--disable-pip-version-check", "--requirement", "requirements.txt"]
    options.append(f"--config-settings=build-dir={BUILD / 'wheel'}")
    _build(interpreter, "-m", "pip", "install", *options, ROOT, folder=PEERS / "python")
    return [interpreter]


def chameleon(folder: Path) -> Path:
    """It refuses to run as root, so PostgreSQL's account must be able to read it and its Python."""
    _build("/usr/bin/python3", "-m", "venv", "--without-pip", folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv"]
    options = ["--quiet", "--disable-pip-version-check", "--requirement", "chameleon.txt"]
    _build(*pip, "install", *options, folder=PEERS / "python")
    return folder
