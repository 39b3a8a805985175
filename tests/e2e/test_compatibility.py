"""What was released stays usable: the shared library's ABI, and state files."""

import re
import shutil

import pytest
from harness import ROOT, walk
from harness.installed import need, run

RELEASED = ROOT / "tests" / "released"


def test_the_abi_has_only_grown():
    need("abidw", "abidiff", "gcc")
    run("make", "-C", ROOT, "abi")


def test_the_abi_baseline_has_the_public_types_alone():
    baseline = (RELEASED / "libbinlane.abi").read_text()
    headers = "".join(path.read_text() for path in (ROOT / "include" / "binlane").glob("*.h"))
    laid_out = set(re.findall(r"<class-decl name='(\w+)' size-in-bits", baseline))
    assert {"bl_error", "bl_time"} <= laid_out <= set(re.findall(r"struct (\w+) \{", headers))
    assert "path='/" not in baseline


@pytest.mark.parametrize("name", ["state-1/mysql-8.4", "state-1/mariadb"])
def test_a_released_state_is_resumed(binlane, tmp_path, name):
    shutil.copytree(RELEASED / name, tmp_path, dirs_exist_ok=True)
    records = binlane.run("read", "bin.000002", "--state", "state").records
    assert [(record["op"], record["after"]) for record in records] == [
        ("c", {"id": 3, "name": "Zoë", "state": "new"}),
        ("u", {"id": 1, "name": "a", "state": "paid"}),
        ("c", {"id": 4000000000, "name": "held", "state": "paid"}),
        ("c", {"id": 5, "name": "e", "state": "new", "total": "9.50"}),
    ]
    write_rows = (23, 30)
    first = next(event for event in walk(tmp_path / "bin.000002") if event.type in write_rows)
    assert records[0]["source"]["cursor"] == f"bin.000002:{first.start}:2"
    assert binlane.run("read", "bin.000002", "--state", "state").records == []
