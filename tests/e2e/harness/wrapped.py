"""A server whose log has a sparse file of over 4 GiB, with rows at telling offsets.

The file has one transaction for each group of ids:

    1       early; it starts at the low 32 bits of the start of 30
    2       its rows event starts exactly on 2^31
    3       after DDL between 2^31 and 2^32; its commit ends on 2^32, so that its header says 0
    10..12  just past the wrap, with a rows event for each id
    20      after DDL past the wrap
    30      32 MiB past the wrap, or with `far` past 2^33

and 50 is in the next file.
"""

from .binlog import XID, walk
from .sparse import Place, rewrite
from .streams import assert_ordered, ids

WRAP = 2**32
IDS = [1, 2, 3, 10, 11, 12, 20, 30, 50]
EARLY = 32 * 2**20


class WrappedLog:
    """`pos` and `start` are each id's rows event and transaction, by a byte count of the file."""

    def __init__(self, server, *, far=False, zero_inner_positions=False):
        self.server = server
        self.db = server.database()
        self.gtids = {}
        self._write()
        self.path = server.rotate()
        self.db.sql("INSERT INTO t (id) VALUES (50)")
        with server.stopped():
            self._stretch(2 * WRAP if far else WRAP, zero_inner_positions)
        events = walk(self.path)
        rows = [event for event in events if event.is_rows]
        starts = [event.start for event in events if event.starts_transaction]
        self.pos = {number: event.start for number, event in zip(IDS[:-1], rows, strict=True)}
        self.start = {n: max(s for s in starts if s < pos) for n, pos in self.pos.items()}
        self.size = events[-1].end
        self.boundaries = [event.start for event in events]

    def _write(self):
        self.db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
        for group in ([1], [2], "middle", [3], [10, 11, 12], "late", [20], [30]):
            if isinstance(group, str):
                self.db.sql(f"ALTER TABLE t ADD {group} INT FIRST")
                continue
            inserts = "".join(f"INSERT INTO t (id) VALUES ({number});" for number in group)
            self.db.sql(f"BEGIN; {inserts} COMMIT")
            self.gtids[group[-1]] = self.server.gtids()

    def _stretch(self, last_wrap, zero_inner_positions):
        events = walk(self.path)
        rows = dict(zip(IDS[:-1], [event for event in events if event.is_rows], strict=True))

        def first_of(number):
            return [e for e in events if e.starts_transaction and e.start < rows[number].start][-1]

        commit = next(e for e in events if e.type == XID and e.start > rows[3].start)
        places = [
            Place(first_of(1), start=EARLY),
            Place(rows[2], start=2**31),
            Place(commit, end=WRAP),
            Place(first_of(30), start=last_wrap + EARLY),
        ]
        rewrite(self.path, places, zero_inner_positions=zero_inner_positions)

    @property
    def seeks(self):
        return self.server.gtid and not self.server.is_mariadb

    def at(self, offset):
        return f"{self.path.name}:{offset}"

    def stream(self, *arguments, port=None):
        url = self.server.url_for(port=port, ssl_mode="disabled")
        return ["stream", url, "--include", self.db.glob, *arguments]

    def assert_true(self, records, expected):
        """The records are those ids, at their counted offsets, with the columns of their time."""
        assert ids(records) == expected
        assert_ordered(records)
        for record in records:
            number = record["after"]["id"]
            assert ("middle" in record["after"]) == (number >= 3)
            assert ("late" in record["after"]) == (number >= 20)
            if number in self.pos:
                assert record["source"]["pos"] == self.pos[number]
                assert record["source"]["cursor"] == f"{self.at(self.pos[number])}:0"
