"""Drives pg_chameleon from the database `tenth` into PostgreSQL, with its sample settings.

Usage: FOLDER PORT URL copy | FOLDER PORT URL follow QUERY RESULT
FOLDER has pg_chameleon in `venv`, and its owner runs it. `follow` ends once QUERY gives RESULT.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psycopg


def start(folder: Path, command: str) -> subprocess.Popen[bytes]:
    owner = folder.stat()
    source = [] if command == "create_replica_schema" else ["--source=mysql"]
    return subprocess.Popen(
        [folder / "venv" / "bin" / "chameleon", command, *source],
        env={"HOME": str(folder), "PATH": os.environ["PATH"], "PYTHONWARNINGS": "ignore"},
        cwd=folder,
        user=owner.st_uid,
        group=owner.st_gid,
        stdout=sys.stderr,
        start_new_session=True,
    )


def settings(folder: Path, port: int, url: str) -> dict[str, object]:
    target = urlsplit(url)
    account = {"host": "127.0.0.1", "password": "bench", "charset": "utf8"}
    source = {
        "type": "mysql",
        "db_conn": account | {"port": port, "user": "bench", "connect_timeout": 10},
        "schema_mappings": {"tenth": "tenth"},
        "limit_tables": ["tenth.orders"],
        **dict.fromkeys(["skip_tables", "grant_select_to"]),
        **dict.fromkeys(["replica_batch_size", "replay_max_rows"], 10000),
        **dict.fromkeys(["on_error_replay", "on_error_read"], "exit"),
        "lock_timeout": "120s",
        "my_server_id": 100,
        "batch_retention": "1 day",
        "copy_max_memory": "300M",
        "copy_mode": "file",
        "out_dir": str(folder),
        "sleep_loop": 1,
        "auto_maintenance": "disabled",
        "gtid_enable": False,
        "keep_existing_schema": False,
        "net_read_timeout": 600,
    }
    return {
        **dict.fromkeys(["pid_dir", "log_dir"], str(folder)),
        **dict.fromkeys(["rollbar_key", "rollbar_env"], ""),
        **dict.fromkeys(["type_override", "fillfactor"]),
        "log_dest": "stdout",  # which keeps it in the foreground
        "log_level": "error",
        "log_days_keep": 1,
        "pg_conn": account | {"port": target.port, "user": "postgres", "database": target.path[1:]},
        "sources": {"mysql": source},
    }


def copy(folder: Path, port: int, url: str) -> None:
    start(folder, "set_configuration_files").wait()
    file = folder / ".pg_chameleon" / "configuration" / "default.yml"
    file.write_text(json.dumps(settings(folder, port, url)))
    for command in ("create_replica_schema", "add_source", "init_replica", "enable_replica"):
        if start(folder, command).wait() != 0:
            sys.exit(f"chameleon {command} failed")


def follow(folder: Path, url: str, query: str, result: int) -> None:
    replica = start(folder, "start_replica")
    try:
        with psycopg.connect(url, autocommit=True) as session:
            while session.execute(query.encode()).fetchone() != (result,):
                if replica.poll() is not None:
                    sys.exit("chameleon has ended")
                time.sleep(0.25)
    finally:
        os.killpg(replica.pid, signal.SIGKILL)
        replica.wait()


if __name__ == "__main__":
    home, source_port, target_url, action, *until = sys.argv[1:]
    if action == "copy":
        copy(Path(home), int(source_port), target_url)
    else:
        follow(Path(home), target_url, until[0], int(until[1]))
