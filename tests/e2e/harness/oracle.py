"""What the json format must say of a table, worked out from SELECT alone."""

import base64
import json
import struct
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from .database import Session, quoted

INTEGERS = {"tinyint", "smallint", "mediumint", "int", "bigint", "year"}
BINARIES = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}
SHAPES = {"point", "linestring", "polygon"}
GEOMETRIES = {"geometry", "geomcollection", "geometrycollection", *SHAPES}
GEOMETRIES |= {"multi" + shape for shape in SHAPES}


def _as_float32(number):
    try:
        return struct.unpack("<f", struct.pack("<f", number))[0]
    except OverflowError:
        return None


def shortest_float32(exact):
    """The number with the fewest digits that reads back as this 32-bit float."""
    for digits in range(1, 10):
        for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING):
            candidate = float(Context(digits, rounding).plus(Decimal(exact)))
            if _as_float32(candidate) == exact:
                return candidate
    raise ValueError(f"{exact} is not a 32-bit float")


def _base64(data):
    return base64.b64encode(data).decode()


def render(kind, raw):
    """The record's value for the bytes that SELECT sent for a column of this type."""
    if raw is None:
        return None
    if kind in INTEGERS:
        return int(raw)
    if kind in BINARIES:
        return _base64(raw)
    if kind in GEOMETRIES:
        return {"srid": int.from_bytes(raw[:4], "little"), "wkb": _base64(raw[4:])}
    special = {
        "bit": lambda: int.from_bytes(raw, "big"),
        "float": lambda: shortest_float32(float(raw)),
        "double": lambda: float(raw),
        "decimal": lambda: format(Decimal(raw.decode()), "f"),  # without ZEROFILL's zeros
        "timestamp": lambda: raw.decode().replace(" ", "T") + "Z",
        "vector": lambda: [shortest_float32(x) for (x,) in struct.iter_unpack("<f", raw)],
    }
    return special.get(kind, raw.decode)()


def column_types(db, table):
    """Column names with their types, in order, invisible columns included."""
    query = """SELECT column_name, data_type FROM information_schema.columns
               WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position"""
    types = dict(db.server.sql(query, (db.name, table)))
    assert types, f"there is no table {db.name}.{table}"
    return types


def primary_key(db, table):
    """The names of the key's columns; empty for a keyless table."""
    query = """SELECT column_name FROM information_schema.statistics
               WHERE table_schema = %s AND table_name = %s AND index_name = 'PRIMARY'
               ORDER BY seq_in_index"""
    return [name for (name,) in db.server.sql(query, (db.name, table))]


def select_rows(db, table):
    """The table's rows as a record's `after` must hold them, in key order."""
    types = column_types(db, table)
    # As text a FLOAT has six digits, and a DOUBLE(M,D) is rounded. The sum has all of them.
    cells = [
        quoted(name) + " + 0e0" * (kind in ("float", "double")) for name, kind in types.items()
    ]
    order = ", ".join(map(quoted, primary_key(db, table))) or "NULL"
    with Session(db.server.socket, db.name, conv={}, use_unicode=False) as session:
        session.sql("SET time_zone = '+00:00', sql_mode = ''")
        rows = session.sql(f"SELECT {', '.join(cells)} FROM {quoted(table)} ORDER BY {order}")
    return [
        {name: render(kind, raw) for (name, kind), raw in zip(types.items(), row, strict=True)}
        for row in rows
    ]


def _by_value(kind, value):
    """JSON does not tell 1 from 1.0."""
    if kind == "vector" and isinstance(value, list):
        return [_by_value("float", item) for item in value]
    is_real = kind in ("float", "double") and isinstance(value, int | float)
    return float(value) + 0.0 if is_real else value


def assert_table(db, table, rows):
    """Assert that `rows`, in any order, are exactly what SELECT returns."""
    types = column_types(db, table)

    def canonical(some_rows):
        plain = [{k: _by_value(types.get(k), v) for k, v in row.items()} for row in some_rows]
        return sorted(json.dumps(row, sort_keys=True, ensure_ascii=False) for row in plain)

    actual, expected = canonical(rows), canonical(select_rows(db, table))
    if actual != expected:
        extra = [row[:1000] for row in sorted(set(actual) - set(expected))[:3]]
        lacking = [row[:1000] for row in sorted(set(expected) - set(actual))[:3]]
        raise AssertionError(
            f"{table}: {len(actual)} rows against SELECT's {len(expected)}\n"
            f"only in the records: {extra}\nonly in SELECT:      {lacking}"
        )
