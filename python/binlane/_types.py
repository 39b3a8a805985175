import json
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(slots=True, kw_only=True)
class Change:
    """One committed change. It owns its values, so it outlives the stream."""

    # The extension fills these slots itself, without calling __init__.
    op: Literal[
        "c",
        "u",
        "d",
        "r",
        "t",
        "ddl",
        "begin",
        "commit",
        "schema",
        "snapshot_begin",
        "snapshot_end",
    ]
    db: str | None
    table: str | None
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    key_columns: tuple[str, ...]
    sql: str | None
    file: str
    pos: int
    row: int
    cursor: str
    gtid: str | None
    server_id: int
    ts_ms: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    """A column in a schema record. `default` is as the json format writes it."""

    name: str
    type: str
    nullable: bool
    old_name: str | None = None
    default: Any = None
    masked: bool = False


@dataclass(slots=True, kw_only=True)
class DescribedChange(Change):
    """A change of a stream with describe=True. Only a schema record has `key` and `columns`."""

    seq: int
    tx: str | None
    key: tuple[str, ...]
    columns: tuple[Column, ...]


@dataclass(slots=True, kw_only=True)
class ChangeWithOrigin(Change):
    """A change of a stream with origin=True. A field is None where the server does not log it."""

    thread: int | None
    query: str | None


@dataclass(slots=True, kw_only=True)
class DescribedChangeWithOrigin(DescribedChange):
    """A change of a stream with both describe=True and origin=True."""

    thread: int | None
    query: str | None


def parse_schema(text: str) -> tuple[tuple[str, ...], tuple[Column, ...]]:
    record = json.loads(text)
    return tuple(record["key"]), tuple(Column(**column) for column in record["columns"])


@dataclass(frozen=True, slots=True)
class Geometry:
    """A spatial value, with its well-known binary as the server stores it."""

    srid: int
    wkb: bytes


@dataclass(frozen=True, slots=True)
class JsonDiff:
    """Edits to a JSON document that was not logged. Each has `op`, `path` and maybe `value`."""

    edits: list[dict[str, Any]]


def parse_json_diff(text: str) -> JsonDiff:
    return JsonDiff(json.loads(text))
