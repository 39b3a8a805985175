"""Fixtures for the end-to-end tests.

BINLANE names the program, and BINLANE_RELEASE an optimised build of it; both default to
build/binlane. BINLANE_TEST_ALL=1 adds the tests that are marked exhaustive.
"""

import contextlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Binlane, Proxy, Server  # noqa: E402
from harness.flavors import default_flavor  # noqa: E402
from harness.kafka import Broker  # noqa: E402
from harness.postgres import Postgres  # noqa: E402
from harness.targets import Mirror, MysqlTarget, PostgresTarget, SqliteTarget  # noqa: E402
from harness.web import Receiver, Registry  # noqa: E402


def pytest_collection_modifyitems(config, items):
    if os.environ.get("BINLANE_TEST_ALL") != "1":
        rare = [item for item in items if item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=rare)
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


def _program(variable, folder):
    path = Path(os.environ.get(variable, ROOT / "build" / "binlane")).resolve()
    assert path.exists(), f"{path} is not built: run make, or set {variable}"
    return contextlib.closing(Binlane(path, folder))


@pytest.fixture
def binlane(tmp_path):
    """The program, which `make test` builds with sanitizers. It runs in tmp_path."""
    with _program("BINLANE", tmp_path) as program:
        yield program


@pytest.fixture
def release_binlane(tmp_path):
    """The optimised program, for tests of memory and of many gigabytes."""
    with _program("BINLANE_RELEASE", tmp_path) as program:
        yield program


def _start(stack, name, **settings):
    flavor, _, extra = (name or default_flavor()).partition("+")
    settings.setdefault("gtid", extra == "gtid")
    server = Server(flavor, **settings)
    stack.callback(server.remove)
    return server.start()


@pytest.fixture(scope="session")
def shared_server():
    """shared_server("mysql-8.0+gtid", options=[...]) starts each such server once per worker.

    Other tests use it afterwards, so do not stop it, purge its log or change its settings.
    Their leavings can stop a stream, so read its log only from `db.start` or from a new file.
    """
    started = {}
    with contextlib.ExitStack() as stack:

        def get(name=None, options=()):
            key = (name or default_flavor(), *options)
            if key not in started:
                started[key] = _start(stack, name, options=options)
            return started[key]

        yield get


@pytest.fixture
def fresh_server(cleanup):
    """fresh_server("mariadb", ...) starts a Server for this test alone."""
    return lambda name=None, **settings: _start(cleanup, name, **settings)


@pytest.fixture(scope="module")
def module_server():
    """Like fresh_server, for fixtures that prepare one server for a whole module."""
    with contextlib.ExitStack() as stack:
        yield lambda name=None, **settings: _start(stack, name, **settings)


@pytest.fixture
def server(request, shared_server):
    """The shared server that @on(...) names. Without that, MySQL 8.4, or else MariaDB."""
    return shared_server(getattr(request, "param", None))


@pytest.fixture
def db(server):
    """A new database on `server`."""
    with contextlib.closing(server.database()) as database:
        yield database


@pytest.fixture
def proxy(cleanup):
    """proxy(server.port) starts a Proxy. Connect through it with server.url_for(port=...)."""
    return lambda *arguments: cleanup.enter_context(contextlib.closing(Proxy(*arguments)))


@pytest.fixture
def receiver(cleanup):
    return cleanup.enter_context(contextlib.closing(Receiver()))


@pytest.fixture
def registry(cleanup):
    return cleanup.enter_context(contextlib.closing(Registry()))


@pytest.fixture(scope="module")
def broker():
    """A real Kafka broker. Each test uses a topic prefix of its own."""
    with contextlib.ExitStack() as stack:
        node = Broker()
        stack.callback(node.remove)
        yield node.start()


@pytest.fixture(scope="session")
def postgres():
    with contextlib.ExitStack() as stack:
        node = Postgres()
        stack.callback(node.remove)
        yield node.start()


@pytest.fixture
def target(request, shared_server, tmp_path):
    """The empty database that @into(...) names."""
    kind = getattr(request, "param", "sqlite")
    if kind == "sqlite":
        return SqliteTarget(tmp_path / "copy.db")
    if kind == "postgres":
        made = PostgresTarget(request.getfixturevalue("postgres"))
        request.addfinalizer(lambda: made.server.drop(made.database))
        return made
    return MysqlTarget(shared_server(None if kind == "mysql" else kind, ["--skip-log-bin"]))


@pytest.fixture
def mirror(binlane, db, target):
    return Mirror(binlane, db, target)
