"""Runs SQL scripts with the servers' own client, and reads tables back bit for bit."""

import subprocess

from .database import Session, quoted
from .flavors import find_tool, tool
from .oracle import column_types

# A session in which unguarded literals would mean something else.
UNUSUAL_SESSION = [
    "--default-character-set=sjis",
    "--init-command=SET time_zone = '-07:30', sql_safe_updates = 1, foreign_key_checks = 0, "
    "sql_mode = 'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'",
]


def client_command(server):
    client = find_tool(server.flavor, "mysql") or tool("mariadb", "mysql")
    return [client, "--no-defaults", "-uroot", f"--socket={server.socket}"]


def run_script(server, script, *options, fails=False):
    """Returns what the client printed. `fails` says whether that has an error; None allows both."""
    command = client_command(server)
    data = script.encode() if isinstance(script, str) else script
    done = subprocess.run(
        [*command, *UNUSUAL_SESSION, *options], input=data, capture_output=True, check=False
    )
    output = (done.stdout + done.stderr).decode(errors="replace")
    assert fails is None or ("ERROR" in output) == fails, output[-2000:]
    return output


def _exact(name, kind):
    if kind in ("enum", "set", "bit", "year"):
        return f"CAST({name} AS UNSIGNED)"
    if kind in ("float", "double"):
        return f"{name} * 1e0"
    return f"SHA2({name}, 256)" if kind == "longblob" else f"CAST({name} AS BINARY)"


def exact_rows(db, table):
    """The stored bytes and numbers, which differ even where the text of two values is the same."""
    cells = [_exact(quoted(name), kind) for name, kind in column_types(db, table).items()]
    with Session(db.server.socket, db.name, conv={}, use_unicode=False) as session:
        session.sql("SET time_zone = '+00:00', sql_mode = ''")
        return sorted(session.sql(f"SELECT {', '.join(cells)} FROM {quoted(table)}"), key=repr)


def exact_tables(db):
    return {table: exact_rows(db, table) for table in db.tables()}


def undo(binlane, db, start, *options, **settings):
    """The run of `binlane undo` for everything in the database since `start`."""
    arguments = [db.server.url, "--from", start, "--include", db.glob]
    return binlane.run("undo", *arguments, *options, **settings)
