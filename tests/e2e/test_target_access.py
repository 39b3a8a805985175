"""Passwords, TLS and privileges of a target, and `binlane check --to`."""

import json
import shutil
from pathlib import Path

import pytest
from harness.certificates import issue_certificates
from harness.postgres import Postgres
from harness.targets import Mirror, MysqlTarget, PostgresTarget, into

PASSWORD = "p@ss/w#rd"
TABLE = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"


@pytest.fixture
def user(target):
    """An account that may log in, and no more."""
    drop = (
        "DROP USER IF EXISTS app" if target.kind == "mysql" else "DROP OWNED BY app; DROP USER app"
    )
    secret = "IDENTIFIED BY" if target.kind == "mysql" else "PASSWORD"
    target.sql(f"CREATE USER app {secret} '{PASSWORD}'")
    yield "app"
    target.sql(drop)


def findings(binlane, db, url, *options, status):
    command = ["check", db.server.url, "--include", db.glob, "--to", url, "--json", *options]
    lines = binlane.run(*command, status=status).stdout.splitlines()
    return [it for it in map(json.loads, lines) if it["name"].startswith("target")]


@into("postgres", "mysql", "mariadb")
def test_check_gives_the_grants_that_a_stream_needs(binlane, db, target, user):
    db.sql(TABLE)
    url = target.url_for(f"{user}:{PASSWORD}")
    errors = [it for it in findings(binlane, db, url, status=3) if it["severity"] == "error"]
    assert [it["name"] for it in errors] == ["target-privileges"] * 2

    target.sql(*(it["fix"] for it in errors))

    assert {it["severity"] for it in findings(binlane, db, url, status=0)} == {"ok"}
    assert target.tables("_binlane") == target.tables(db.name) == []
    target.url = url
    mirror = Mirror(binlane, db, target)
    mirror.check()
    db.sql("ALTER TABLE t ADD n INT, ADD KEY (n); RENAME TABLE t TO u; CREATE TABLE v (n INT)")
    db.sql("TRUNCATE u; DROP TABLE v")
    mirror.check()


@into()
def test_check_finds_rows_of_others(binlane, db, target):
    db.sql(TABLE)
    assert {it["severity"] for it in findings(binlane, db, target.url, status=0)} == {"ok"}
    target.create_schema(db.name)
    target.sql(f"CREATE TABLE {target.name(db.name, 't')} AS SELECT 1 AS id")

    assert "did not write" in findings(binlane, db, target.url, status=3)[-1]["message"]
    findings(binlane, db, target.url, "--replace", status=0)


@into("postgres", "mysql")
def test_passwords_are_taken_and_never_shown(binlane, db, target, user):
    db.sql(TABLE)
    target.sql("GRANT ALL ON *.* TO app" if target.kind == "mysql" else "ALTER USER app SUPERUSER")
    command = ["stream", db.server.url, "--include", db.glob, "--log-level=debug", "--to"]
    (binlane.folder / "secret").write_bytes(PASSWORD.encode() + b"\r\n")

    run = binlane.start(*command, target.url_for(f"{user}:{PASSWORD}"))
    run.wait_for(lambda: target.count(db, "t"), "the row")
    title = Path(f"/proc/{run.pid}/cmdline").read_text()
    run.stop()
    binlane.run(*command, target.url_for(user), "--to-password-file=secret", "--until=end")
    lacking = binlane.run(*command, target.url_for(user), status=3)
    wrong = binlane.run(*command, target.url_for(f"{user}:wrong{PASSWORD}"), status=3)

    assert "--to-password-file" in lacking.stderr
    state = target.sql("SELECT value FROM _binlane.state")
    assert "w#rd" not in title + run.stderr + wrong.stderr + str(state)


@pytest.fixture
def certificates(tmp_path):
    return issue_certificates(tmp_path)


@pytest.fixture
def secure_target(request, certificates, fresh_server, cleanup):
    files = {"cert": certificates / "server.pem", "key": certificates / "server.key"}
    if request.param == "mysql":
        options = [f"--ssl-{name}={path}" for name, path in files.items()]
        return MysqlTarget(fresh_server("mariadb", options=options, server_id=2))
    server = Postgres()
    cleanup.callback(server.remove)
    for name, path in files.items():
        own = Path(shutil.copy(path, server.folder))
        server.give(own)
        server.settings.append(f"ssl_{name}_file={own}")
    server.settings.append("ssl=on")
    return PostgresTarget(server.start())


@pytest.mark.parametrize("secure_target", ["postgres", "mysql"], indirect=True)
def test_tls_takes_the_parameters_of_a_source(binlane, db, secure_target):
    db.sql(TABLE)
    command = ["stream", db.server.url, "--include", db.glob, "--until=end", "--to"]

    refused = binlane.run(*command, f"{secure_target.url}?ssl-ca=stranger.pem", status=3)
    binlane.run(*command, f"{secure_target.url}?ssl-mode=verify_identity&ssl-ca=ca.pem")

    assert "certificate" in refused.stderr
    secure_target.assert_equal(db)
