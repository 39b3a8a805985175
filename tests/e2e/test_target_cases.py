"""Every script in tests/cases ends equal in every target, judged by SELECT on both sides."""

import contextlib

import pytest
from harness import CASES
from harness.targets import KINDS, Mirror

MAIN_SOURCES = ("mysql-8.4+gtid", "mariadb")


def pairs(sources, targets, *marks):
    return [pytest.param(source, kind, marks=marks) for source in sources for kind in targets]


@pytest.mark.parametrize(
    ("server", "target"),
    [
        *pairs(MAIN_SOURCES, KINDS),
        ("mysql-8.4+gtid", "mariadb"),
        ("mariadb", "mariadb"),
        *pairs(["mysql-5.7", "mysql-9+gtid"], KINDS, pytest.mark.exhaustive),
        *pairs(["mariadb"], ["mysql-5.7", "mysql-9", "mariadb-11.8"], pytest.mark.exhaustive),
    ],
    indirect=True,
)
def test_all_cases_by_changes_and_by_snapshot(binlane, server, target, cleanup):
    cases = [case for case in CASES.values() if case.suits(server.flavor)]
    prefix = f"cases{server.end().offset}_"
    dbs = []
    for case in cases:
        name = "c65" if case.name.startswith("65") else prefix + case.name[:2]
        server.sql(f"DROP DATABASE IF EXISTS {name}")
        dbs.append(cleanup.enter_context(contextlib.closing(server.database(name))))
    includes = [f"--include={db.glob}" for db in dbs[1:]]
    changes = Mirror(binlane, dbs[0], target, *includes)
    changes.update()
    for db, case in zip(dbs, cases, strict=True):
        db.run_case(case)

    run = changes.update()
    Mirror(binlane, dbs[0], target, *includes, "--to-name=second", "--rename=*=s_*").update()

    assert "may be wrong" not in run.stderr
    assert "row by row" not in run.stderr
    assert "no DDL says why" not in run.stderr
    for db in dbs:
        target.assert_equal(db)
        target.assert_equal(db, f"s_{db.name}")
    assert changes.verify().stdout.startswith("equal: ")
    for db in dbs:
        server.sql(f"DROP DATABASE {db.name}")
