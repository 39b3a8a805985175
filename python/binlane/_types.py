import json
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(slots=True, kw_only=True)
class Change:
    """One committed change. It owns its values, so it outlives the stream."""

    # The extension fills these slots itself, without calling __init__.
    op: Literal["c", "u", "d", "r", "t", "ddl", "begin", "commit"]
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
