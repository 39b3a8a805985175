"""Walks a binlog file by counting bytes, which gives offsets that cannot wrap."""

import os
import struct
from typing import NamedTuple

MAGIC = b"\xfebin"
HEADER = struct.Struct("<IBIIIH")  # time, type, server id, size, log_pos, flags

QUERY = 2
STOP = 3
ROTATE = 4
FORMAT_DESCRIPTION = 15
XID = 16
TABLE_MAP = 19
IGNORABLE = 28
XA_PREPARE = 38
PAYLOAD = 40
ROWS = frozenset({23, 24, 25, 30, 31, 32, 39, *range(166, 172)})
GTIDS = frozenset({33, 34, 42, 162})  # one of these starts every transaction


class Event(NamedTuple):
    start: int
    end: int
    type: int
    log_pos: int  # the header's 32 bits
    flags: int
    timestamp: int
    server_id: int

    @property
    def is_rows(self):
        return self.type in ROWS

    @property
    def starts_transaction(self):
        return self.type in GTIDS


def walk(path):
    """The file's whole events. Only headers are read, so a huge file is quick."""
    events = []
    with open(path, "rb", buffering=0) as file:
        assert file.read(len(MAGIC)) == MAGIC, f"{path} is not a binlog"
        at, length = len(MAGIC), os.fstat(file.fileno()).st_size
        while at + HEADER.size <= length:
            header = os.pread(file.fileno(), HEADER.size, at)
            timestamp, kind, server_id, size, log_pos, flags = HEADER.unpack(header)
            assert size >= HEADER.size, f"no event starts at {path}:{at}"
            if at + size > length:
                break
            events.append(Event(at, at + size, kind, log_pos, flags, timestamp, server_id))
            at += size
    return events
