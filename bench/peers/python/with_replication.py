"""Turns every row of one binlog file into a dict with python-mysql-replication.

Arguments: PORT FILE. Prints how many changes it saw.
"""

import sys

from pymysqlreplication import BinLogStreamReader
from pymysqlreplication.event import RotateEvent
from pymysqlreplication.row_event import DeleteRowsEvent, UpdateRowsEvent, WriteRowsEvent


def main(port: str, file: str) -> None:
    account = {"user": "bench", "password": "bench", "ssl_disabled": True}
    stream = BinLogStreamReader(
        {"host": "127.0.0.1", "port": int(port), **account},
        server_id=7004,
        log_file=file,
        log_pos=4,
        resume_stream=True,
        only_events=[WriteRowsEvent, UpdateRowsEvent, DeleteRowsEvent, RotateEvent],
    )
    changes = 0
    for event in stream:
        if not isinstance(event, RotateEvent):
            changes += len(event.rows)
        elif event.next_binlog != file:
            break
    print(changes)


if __name__ == "__main__":
    main(*sys.argv[1:])
