"""Newer MariaDB, proxies and managed services.

RDS, Azure, Alibaba's RDS and MariaDB 12 cannot run here. Their tables, names and events are
imitated on other servers, from their documentation.
"""

import contextlib
import socket
import ssl
import struct
import threading
import zlib

import pytest
from harness import on, walk
from harness.certificates import issue_certificates
from harness.streams import ids


@contextlib.contextmanager
def relay(port, serve):
    """Calls serve(client, server) for each connection, and then passes bytes both ways."""

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            socket.socket.shutdown(sink, socket.SHUT_RDWR)

    def handle(client):
        server = socket.create_connection(("127.0.0.1", port))
        with client, server, contextlib.suppress(OSError):
            near, far = serve(client, server)
            with near, far:
                upward = threading.Thread(target=pump, args=(near, far))
                upward.start()
                pump(far, near)
                upward.join()

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=handle, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def read_packet(peer):
    header = peer.recv(4, socket.MSG_WAITALL)
    return header + peer.recv(int.from_bytes(header[:3], "little"), socket.MSG_WAITALL)


@on("mysql-8.4", "mysql-5.7", "mariadb")
def test_the_greeting_does_not_decide_the_kind_of_server(binlane, db):
    claimed = b"8.4.0" if db.server.is_mariadb else b"5.5.5-10.6.0-MariaDB"

    def greet_falsely(client, server):
        greeting = read_packet(server)[4:]
        greeting = greeting[:1] + claimed + greeting[greeting.index(0) :]
        client.sendall(struct.pack("<I", len(greeting)) + greeting)
        return client, server

    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    with relay(db.server.port, greet_falsely) as port:
        url = db.server.url_for(port=port)
        run = binlane.run(*db.stream_arguments(url), "--until=end")
        assert ids(run.records) == [1]
        binlane.run("check", url, "--include", db.glob)


def make_account(db, how):
    db.sql(f"CREATE USER {db.name} {how}; GRANT ALL ON *.* TO {db.name}")
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")


@on("mariadb-11.8")
@pytest.mark.parametrize("plugin", ["mysql_native_password", "ed25519"])
def test_the_certificate_that_mariadb_makes_is_verified_by_the_password(
    binlane, db, tmp_path, plugin
):
    db.sql("INSTALL SONAME 'auth_ed25519'")
    make_account(db, f"IDENTIFIED VIA {plugin} USING PASSWORD('secret')")
    certificates = issue_certificates(tmp_path)

    def stream(user=db.name, password="secret", status=3, **settings):
        url = db.server.url_for(user, password, ssl_mode="verify_identity", **settings)
        return binlane.run(*db.stream_arguments(url), "--until=end", status=status)

    def intercept(client, server):
        client.sendall(read_packet(server))
        server.sendall(read_packet(client))
        own = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        own.load_cert_chain(certificates / "stranger.pem", certificates / "stranger.key")
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        near, far = own.wrap_socket(client, server_side=True), trusting.wrap_socket(server)
        with near, far:
            while data := near.recv(2**16):  # a login goes back and forth in turn
                far.sendall(data)
                near.sendall(far.recv(2**16))
        raise ConnectionError

    assert ids(stream(status=0).records) == [1]
    assert "not trusted" in stream("root", None).stderr
    assert "not trusted" in stream(ssl_ca=certificates / "ca.pem").stderr
    with relay(db.server.port, intercept) as port:
        assert "may be intercepted" in stream(port=port).stderr


def retention(binlane, server):
    lines = binlane.run("check", server.url).stdout.splitlines()
    found = [n for n, line in enumerate(lines) if " retention: " in line]
    fixes = [lines[n + 1].strip() for n in found if lines[n + 1].strip().startswith("fix:")]
    return "\n".join([lines[n] for n in found] + fixes)


def test_retention_by_size_and_on_rds(binlane, fresh_server):
    server = fresh_server("mariadb-11.8")
    assert "warning" not in retention(binlane, server)
    server.sql("SET GLOBAL max_binlog_total_size = 1 << 30")
    server.sql(retention(binlane, server).partition("fix: ")[2])
    assert "warning" not in retention(binlane, server)

    server.sql("CREATE TABLE mysql.rds_configuration (name TEXT, value TEXT)")
    server.sql("INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL)")
    assert "as soon as no reader" in retention(binlane, server)
    server.sql("UPDATE mysql.rds_configuration SET value = 2")
    assert "after 7200 seconds" in retention(binlane, server)
    assert "fix: CALL mysql.rds_set_configuration" in retention(binlane, server)
    server.sql("UPDATE mysql.rds_configuration SET value = 48")
    assert retention(binlane, server).endswith("kept for 48 hours")


@on("mariadb")
def test_retention_on_azure(binlane, server, tmp_path):
    """There, 0 seconds means at once. The socket's name stands in for the host's."""
    (tmp_path / "db.mysql.database.azure.com").symlink_to(server.socket)
    run = binlane.run("check", server.url, "--socket=db.mysql.database.azure.com", "--include=a.*")
    assert "binlog_expire_logs_seconds to 604800 in Azure" in run.stdout


@pytest.mark.parametrize("metadata", ["MINIMAL", "FULL"])
def test_the_hidden_key_of_alibabas_rds(binlane, shared_server, cleanup, metadata):
    server = shared_server("mysql-8.4", ["--binlog-row-metadata=FULL"] * (metadata == "FULL"))
    db = cleanup.enter_context(contextlib.closing(server.database()))
    db.sql("CREATE TABLE t (id INT); SET sql_log_bin = 0")
    db.sql("ALTER TABLE t ADD `__#alibaba_rds_row_id#__` BIGINT DEFAULT 7; SET sql_log_bin = 1")
    db.sql("INSERT INTO t (id) VALUES (1)")
    if metadata == "FULL":
        assert [record["after"] for record in binlane.changes(db)] == [{"id": 1}]
    else:
        assert "Alibaba" in binlane.run(*db.stream_arguments(), "--until=end", status=3).stderr


@on("mariadb")
def test_the_new_log_formats_of_mariadb_12_are_named(binlane, db, tmp_path):
    db.server.rotate()
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    log = db.server.rotate()
    (row,) = [event for event in walk(log) if event.is_rows]
    content = bytearray(log.read_bytes())
    content[row.start + 4] = 172
    struct.pack_into("<I", content, row.end - 4, zlib.crc32(content[row.start : row.end - 4]))
    (tmp_path / log.name).write_bytes(content)
    assert "binlog_row_event_fragment_threshold" in binlane.run("read", log.name, status=3).stderr
    (tmp_path / "binlog-000000.ibb").write_bytes(bytes(4096))
    assert "InnoDB-based" in binlane.run("read", "binlog-000000.ibb", status=3).stderr
