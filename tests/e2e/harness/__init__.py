"""Real servers, the program under test and independent oracles. conftest.py has the fixtures."""

from .binlog import Event, walk
from .cases import CASES, Case
from .database import Database
from .flavors import FLAVORS, MYSQL_FLAVORS, on
from .oracle import assert_table, select_rows
from .program import Binlane, Run, parse_lines
from .proxy import Proxy
from .replay import assert_replays, replay
from .server import Position, Server
from .sparse import Place, rewrite
from .support import ROOT, free_port, missing, wait_until

__all__ = [
    "CASES",
    "FLAVORS",
    "MYSQL_FLAVORS",
    "ROOT",
    "Binlane",
    "Case",
    "Database",
    "Event",
    "Place",
    "Position",
    "Proxy",
    "Run",
    "Server",
    "assert_replays",
    "assert_table",
    "free_port",
    "missing",
    "on",
    "parse_lines",
    "replay",
    "rewrite",
    "select_rows",
    "wait_until",
    "walk",
]
