"""What tests of positions, resuming and snapshots share."""

import json

from .server import Position


def ids(records):
    """The `id` of each row record."""
    return [(r["after"] or r["before"])["id"] for r in records if r["op"] in ("c", "u", "d", "r")]


def cursor_key(cursor):
    file, offset, index = cursor.split(":")
    return int(file.rsplit(".", 1)[1]), int(offset), int(index)


def assert_ordered(records):
    """No cursor comes twice, and those of streamed changes rise."""
    cursors = [record["source"]["cursor"] for record in records]
    assert len(set(cursors)) == len(cursors)
    keys = [cursor_key(cursor) for cursor in cursors if not cursor.startswith("snapshot:")]
    assert keys == sorted(keys)


def state(binlane, path="state"):
    """What `state show` says, or {} while there is no state yet."""
    run = binlane.run("state", "show", path, "--json", status=None)
    return json.loads(run.stdout) if run.status == 0 else {}


def saved(binlane, path="state"):
    shown = state(binlane, path)
    return Position(shown.get("file"), shown.get("pos"))
