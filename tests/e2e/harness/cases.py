"""The scripts in tests/cases. Line 1 says what must hold, and line 2 on which servers."""

from pathlib import Path
from typing import NamedTuple

from .support import ROOT

# Older servers lack what these use. MySQL 5.7 prints the double 1.0 in JSON as 1.
NOT_ON = {
    "mysql-5.7": {"15", "16", "20", "21", "22", "32", "39", "40"},
    "mysql-8.0": {"40"},
    "mariadb-10.5": {"33"},
}


class Case(NamedTuple):
    name: str
    path: Path
    server: str  # any, mysql or mariadb

    def suits(self, flavor):
        if self.name[:2] in NOT_ON.get(flavor, ()):
            return False
        return self.server == "any" or flavor.startswith(self.server)


def _read(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    named = [line.split()[2] for line in lines if line.startswith("-- server:")]
    return Case(path.stem, path, named[0] if named else "any")


def read_cases(folder):
    return {path.stem: _read(path) for path in sorted(folder.glob("*.sql"))}


CASES = read_cases(ROOT / "tests" / "cases")
