"""Reaching a server and logging in: methods, transports, TLS, passwords and refusals."""

import contextlib
import re
import socket
import threading
from pathlib import Path

import pytest
from harness import FLAVORS, assert_replays, free_port, missing, on
from harness.certificates import issue_certificates

PASSWORD = "hush p@ss:/?#%é"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def secure_servers(module_server, certificates):
    started = {}

    def get(flavor):
        options = [f"--ssl-ca={certificates}/ca.pem", f"--ssl-cert={certificates}/server.pem"]
        options += [f"--ssl-key={certificates}/server.key"]
        options += ["--mysql-native-password=ON"] * (flavor == "mysql-8.4")
        if flavor not in started:
            started[flavor] = module_server(flavor, options=options)
        return started[flavor]

    return get


@pytest.fixture
def mysql(secure_servers):
    return secure_servers("mysql-8.4")


@pytest.fixture(params=["mysql-8.4", "mariadb"])
def secure(request, secure_servers):
    return secure_servers(request.param)


class Account:
    """A new user, and a database with one row for it to stream."""

    def __init__(self, server, how="IDENTIFIED BY %s", password=PASSWORD, grant=True):
        self.server = server
        self.db = server.database()
        self.name = f"user_{self.db.name}"
        self.password = password
        self.db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
        server.sql(f"CREATE USER {self.name} {how}", (password,))
        server.sql(f"GRANT SELECT, REPLICATION CLIENT ON *.* TO {self.name}")
        if grant:
            server.sql(f"GRANT REPLICATION SLAVE ON *.* TO {self.name}")

    def url(self, **query):
        return self.server.url_for(self.name, self.password, **query)

    def stream(self, binlane, url, *arguments, **options):
        run = binlane.run(*self.db.stream_arguments(url), "--until", "end", *arguments, **options)
        assert [record["after"] for record in run.records] == (
            [{"id": 1}] if not run.status else []
        )
        assert "hush" not in run.stderr
        return run


def used_tls(account, binlane, url):
    """As the server sees it: the account is refused without TLS."""
    account.stream(binlane, url)
    account.server.sql(f"ALTER USER {account.name} REQUIRE SSL")
    return account.stream(binlane, url, status=None).status == 0


@on(*FLAVORS)
def test_a_default_account_logs_in(binlane, server):
    account = Account(server)
    account.stream(binlane, account.url())


@pytest.mark.parametrize("transport", ["tls", "socket", "fetched key", "pinned key"])
@pytest.mark.parametrize("method", ["mysql_native", "caching_sha2", "sha256"])
def test_each_method_on_each_transport(binlane, mysql, method, transport):
    account = Account(mysql, f"IDENTIFIED WITH {method}_password BY %s")
    query = {
        "tls": {"ssl_mode": "required"},
        "socket": {"socket": mysql.socket, "port": free_port()},
        "fetched key": {"ssl_mode": "disabled", "get_server_public_key": "true"},
        "pinned key": {
            "ssl_mode": "disabled",
            "server_public_key": mysql.datadir / "public_key.pem",
        },
    }
    account.stream(binlane, account.url(**query[transport]))


@pytest.mark.parametrize("method", ["mysql_native", "caching_sha2", "sha256"])
def test_an_empty_password(binlane, mysql, method):
    account = Account(mysql, f"IDENTIFIED WITH {method}_password BY %s", password="")
    account.stream(binlane, account.url(ssl_mode="disabled"))


def test_the_key_is_not_fetched_unasked_and_a_cached_login_needs_none(binlane, mysql):
    account = Account(mysql)
    plain = account.url(ssl_mode="disabled")
    assert "--get-server-public-key" in account.stream(binlane, plain, status=3).stderr
    account.stream(binlane, account.url(ssl_mode="required"))
    account.stream(binlane, plain)


def test_ed25519(binlane, secure_servers):
    server = secure_servers("mariadb")
    if not Path(server.value("SELECT @@plugin_dir"), "auth_ed25519.so").exists():
        missing("MariaDB's ed25519 plugin")
    server.sql("INSTALL SONAME 'auth_ed25519'")
    account = Account(server, "IDENTIFIED VIA ed25519 USING PASSWORD(%s)")
    account.stream(binlane, account.url(ssl_mode="disabled"))
    assert "denied" in account.stream(binlane, server.url_for(account.name, "x"), status=3).stderr


def test_a_clear_password_is_sent_only_where_it_is_safe(binlane, fresh_server):
    server = fresh_server("mysql-5.7", options=["--plugin-load-add=auth_test_plugin.so"])
    account = Account(server, "IDENTIFIED WITH cleartext_plugin_server AS %s", password="hush")
    account.stream(binlane, account.url(socket=server.socket))
    run = account.stream(binlane, account.url(ssl_mode="disabled"), status=3)
    assert "clear text" in run.stderr


def test_ipv6(binlane, server, proxy):
    try:
        link = proxy(server.port, "::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    account = Account(server)
    account.stream(binlane, account.url(host="[::1]", port=link.port))


@pytest.mark.parametrize("mode", [None, "DISABLED", "Preferred", "required"])
def test_modes_without_verification(binlane, secure, mode):
    account = Account(secure)
    url = account.url(get_server_public_key=1, **({"ssl_mode": mode} if mode else {}))
    assert used_tls(account, binlane, url) == (mode != "DISABLED")


@pytest.mark.parametrize(
    ("mode", "authority", "host", "complaint"),
    [
        ("verify_ca", "ca", "localhost", None),
        ("VERIFY-CA", "stranger", "127.0.0.1", "not trusted"),
        ("verify_identity", "ca", "127.0.0.1", None),
        ("verify_identity", "ca", "localhost", "hostname mismatch"),
        ("verify_identity", "stranger", "127.0.0.1", "not trusted"),
    ],
)
def test_modes_with_verification(binlane, secure, certificates, mode, authority, host, complaint):
    account = Account(secure)
    url = account.url(host=host, ssl_mode=mode, ssl_ca=certificates / f"{authority}.pem")
    run = account.stream(binlane, url, status=3 if complaint else 0)
    assert not complaint or complaint in run.stderr


def test_client_certificates(binlane, secure, certificates):
    account = Account(secure, "IDENTIFIED BY %s REQUIRE SUBJECT '/CN=client'")

    def stream(certificate, key, status):
        files = ["--ssl-cert", certificates / certificate, "--ssl-key", certificates / key]
        return account.stream(binlane, account.url(ssl_mode="required"), *files, status=status)

    stream("client.pem", "client.key", 0)
    assert "ssl-key" in stream("client.pem", "stranger.key", 2).stderr
    assert "No such file" in stream("absent.pem", "client.key", 2).stderr
    assert stream("stranger.pem", "stranger.key", None).status != 0
    assert "client certificate" in account.stream(binlane, account.url(), status=3).stderr


@on("mariadb")
@pytest.mark.parametrize("mode", ["required", "verify_ca", "verify_identity"])
def test_required_tls_never_downgrades(binlane, server, certificates, mode):
    if server.value("SELECT @@have_ssl") == "YES":
        pytest.skip("this MariaDB makes itself a certificate")
    account = Account(server)
    url = account.url(ssl_mode=mode, ssl_ca=certificates / "ca.pem")
    assert "does not offer" in account.stream(binlane, url, status=3).stderr


@pytest.mark.parametrize("source", ["environment", "password file", "option file", "home"])
def test_password_sources(binlane, server, tmp_path, source):
    account = Account(server)
    options = f'\ufeff[mysqld]\r\nquick\r\n[client]\r\npassword = "{PASSWORD}" # ours\r\n'
    (tmp_path / "secret").write_text(PASSWORD + "\r\n", encoding="utf-16")
    (tmp_path / (".my.cnf" if source == "home" else "my.cnf")).write_bytes(options.encode())
    arguments = {
        "password file": ["--password-file", "secret"],
        "option file": ["--defaults-file", "my.cnf"],
    }
    env = {"MYSQL_PWD": PASSWORD} if source == "environment" else {}
    account.stream(binlane, server.url_for(account.name), *arguments.get(source, []), env=env)


def test_the_password_is_in_no_log_record_state_or_title(binlane, server, tmp_path):
    account = Account(server)
    arguments = ["--state", "state", "--log-level", "debug", "--ddl"]
    run = binlane.start(*account.db.stream_arguments(account.url()), *arguments)
    run.wait_for(lambda: '"op":"c"' in run.stdout)
    assert b"hush" not in Path(f"/proc/{run.pid}/cmdline").read_bytes()
    run.stop()
    assert "hush" not in run.stdout + run.stderr
    assert b"hush" not in b"".join(path.read_bytes() for path in tmp_path.glob("state*"))


def test_a_wrong_password_names_its_source(binlane, secure):
    account = Account(secure)
    url = secure.url_for(account.name)
    run = account.stream(binlane, url, env={"MYSQL_PWD": "hush, wrong"}, status=3)
    assert re.search("Access denied.*MYSQL_PWD", run.stderr)
    assert "No password was given" in account.stream(binlane, url, status=3).stderr


def test_a_missing_privilege_is_named(binlane, secure):
    account = Account(secure, grant=False)
    assert "REPLICATION SLAVE" in account.stream(binlane, account.url(), status=3).stderr


def test_a_server_without_a_binary_log(binlane, fresh_server):
    server = fresh_server(options=["--skip-log-bin"])
    assert re.search("log.bin", binlane.run("stream", server.url, status=3).stderr)


def test_a_closed_port(binlane):
    port = free_port()
    run = binlane.run("stream", f"mysql://u:hush@127.0.0.1:{port}", status=1, timeout=30)
    assert f"127.0.0.1:{port}: Connection refused" in run.stderr


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-OpenSSH_9.2\r\n", b"\5\0\0\0\x0b\x08\5\x1a\0"])
def test_something_else_on_the_port(binlane, greeting):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def greet():
            with contextlib.suppress(OSError), listener.accept()[0] as peer:
                peer.sendall(greeting)
                peer.recv(1)

        threading.Thread(target=greet, daemon=True).start()
        url = f"mysql://u@127.0.0.1:{listener.getsockname()[1]}"
        run = binlane.run("stream", url, "--connect-timeout", "300ms", status=None, timeout=30)
    assert run.status in (1, 3)
    assert "MySQL or MariaDB server" in run.stderr


def test_a_stalled_connection_is_replaced(binlane, db, proxy):
    link = proxy(db.server.port)
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    url = db.server.url_for(port=link.port)
    run = binlane.start(*db.stream_arguments(url), "--heartbeat", "200ms", "--read-timeout", "2s")
    run.wait_for_records(1)
    link.stall()
    db.sql("INSERT INTO t VALUES (2)")
    run.wait_for_log("sent nothing for")
    link.resume()
    db.sql("INSERT INTO t VALUES (3)")
    run.wait_for_records(3)
    assert [record["after"]["id"] for record in run.stop().records] == [1, 2, 3]


def test_a_stop_ends_a_stalled_login(binlane, server, proxy):
    link = proxy(server.port)
    link.stall()
    run = binlane.start("stream", server.url_for(port=link.port), "--connect-timeout", "10m")
    run.wait_for(lambda: link.connections)
    assert run.stop().records == []


@on("mysql-8.4", "mariadb")
def test_two_copies_do_not_evict_each_other(binlane, db, proxy):
    link = proxy(db.server.port)
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    runs = [binlane.start(*db.stream_arguments(db.server.url_for(port=link.port))) for _ in "ab"]
    for run in runs:
        run.wait_for_records(1)
    connections = link.connections
    db.sql("INSERT INTO t VALUES (2)")
    for run in runs:
        assert_replays(db, run.wait_for_records(2))
    assert link.connections == connections


@pytest.mark.parametrize("mode", ["disabled", "required"])
def test_events_that_fill_a_packet_exactly(binlane, mysql, mode):
    db = mysql.database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (0, '')")
    events = mysql.sql(f"SHOW BINLOG EVENTS IN '{db.start.file}' FROM {db.start.offset}")
    (empty,) = [end - start for _, start, kind, _, end, _ in events if kind == "Write_rows"]
    filling = 2**24 - 1 - empty - 1  # a byte goes before each event
    for extra in (-1, 0, 1):
        db.sql("INSERT INTO t VALUES (%s, REPEAT('x', %s))", (extra + 2, filling + extra))
    assert_replays(db, binlane.changes(db, "--ssl-mode", mode))
