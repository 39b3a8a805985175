"""Random DDL and rows from a seed, and the catalogue that a definition must agree with.

The generator knows no rules about what is allowed: the server refuses what is not.
"""

import json
import random
import re

COLUMNS = ["a", "b", "c", "d", "e", "é", "ж", "f g", "h`i", "select", "2x", "comment", "period"]
KEYS = ["k", "K2", "a", "a_2", "b"]
CHARSETS = ["utf8mb4", "utf8mb3", "latin1", "greek", "ascii", "binary", "ucs2", "utf16", "gbk"]
COLLATIONS = ["utf8mb4_bin", "latin1_german1_ci", "cp1251_general_ci", "utf32_bin"]
LABELS = ["'x'", "'o''k'", "'y  '", "''", r"'\\z'", "'é'", "'α'", '"q"', "'7'", "'(a)'"]
INTEGERS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
INTEGER_NAMES = [*INTEGERS, "INTEGER", "int1", "int3", "int8", "middleint", "int(5)"]
TEXT_NAMES = [
    "char(5)",
    "char",
    "varchar(20)",
    "character varying(300)",
    "tinytext",
    "text",
    "long",
]
OTHER_NAMES = [
    *["bool", "bit(9)", "bit(64)", "float", "float(30)", "real", "double precision", "year"],
    *["decimal(12,3)", "numeric(30,10) unsigned", "dec", "date", "time", "time(3)", "datetime"],
    *["datetime(6)", "timestamp", "timestamp(2)", "binary(4)", "varbinary(9)", "blob", "json"],
    *["long varbinary", "nchar(3)", "national varchar(9)", "char(3) byte", "char(4) ascii"],
]
MARIADB_NAMES = ["uuid", "inet4", "inet6", "text compressed", "varchar(200) compressed"]
TEXT_TYPES = {"char", "varchar", "tinytext", "text", "mediumtext", "longtext"}
BINARY_TYPES = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}


def quote(name):
    return "`" + name.replace("`", "``") + "`"


class Generator:
    def __init__(self, seed, mariadb):
        self.random = random.Random(seed)
        self.mariadb = mariadb

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, text, chance=0.2):
        return text if self.random.random() < chance else ""

    def condition(self, text):
        return self.maybe(text, 0.25 if self.mariadb else 0)

    def spell(self, name):
        name = name.upper() if self.maybe("upper") else name
        bare = name.lower() not in ("f g", "h`i", "select") and self.maybe("bare", 0.6)
        return name if bare else quote(name)

    def old(self, names):
        return self.spell(self.pick(*names) if self.maybe("old", 0.93) else self.pick(*COLUMNS))

    def new(self, names):
        unused = [name for name in COLUMNS if name not in [used.lower() for used in names]]
        return self.spell(self.pick(*(unused if unused and self.maybe("new", 0.8) else COLUMNS)))

    def charset(self, chance):
        stated = self.pick(
            f" CHARACTER SET {self.pick(*CHARSETS)}",
            f" charset '{self.pick(*CHARSETS)}'",
            f" COLLATE {self.pick(*COLLATIONS)}",
        )
        return self.maybe(stated, chance)

    def type(self):
        labels = ",".join(self.random.sample(LABELS, self.random.randint(1, 4)))
        return self.pick(
            self.pick(*INTEGER_NAMES) + self.pick("", " unsigned", " signed", " zerofill"),
            self.pick(*INTEGER_NAMES) + self.pick("", " unsigned"),
            self.pick(*TEXT_NAMES) + self.charset(0.4),
            self.pick("enum", "set") + f"({labels})" + self.charset(0.4),
            self.pick(*OTHER_NAMES),
            self.pick(*OTHER_NAMES, *(MARIADB_NAMES * 2 if self.mariadb else [])),
        )

    def definition(self):
        if self.maybe("generated", 0.05):
            return f"int as (1 + (2)) {self.pick('', 'virtual', 'stored')}"
        attributes = [
            self.pick("", "", " NULL", " NOT NULL", " DEFAULT NULL"),
            self.maybe(self.pick(" UNIQUE", " unique key", " PRIMARY KEY", " key"), 0.08),
            self.maybe(" COMMENT 'a, (b'"),
            self.maybe(" /*! INVISIBLE */", 0.04),
            self.maybe(" /* , z int */", 0.05),
        ]
        self.random.shuffle(attributes)
        return self.type() + "".join(attributes)

    def key(self, names):
        parts = ",".join(
            self.old(names) + self.maybe("(2)", 0.1) + self.maybe(" DESC", 0.1)
            for _ in range(self.pick(1, 1, 2))
        )
        named = self.condition("IF NOT EXISTS ") + self.maybe(self.pick(*KEYS), 0.4)
        return self.pick(
            f"PRIMARY KEY ({parts})",
            f"UNIQUE {named} ({parts})",
            f"CONSTRAINT {self.pick(*KEYS)} UNIQUE KEY ({parts})",
            f"INDEX {named} USING BTREE ({parts})",
            f"KEY ({parts})" if self.mariadb else f"KEY ((length({self.old(names)})))",
        )

    def place(self, names):
        return self.pick("", "", " FIRST", f" AFTER {self.old(names)}")

    def clause(self, names, keys):
        column = self.maybe("COLUMN ", 0.5)
        exists, absent = self.condition("IF EXISTS "), self.condition("IF NOT EXISTS ")
        old, new, other = self.old(names), self.new(names), self.old(names)
        key = quote(self.pick(*keys, *keys, "k"))
        added = f"ADD {column}{absent}{new} {self.definition()}{self.place(names)}"
        return self.pick(
            added,
            added,
            f"ADD {absent}({new} {self.definition()}, {self.new(names)} {self.definition()})",
            f"DROP {column}{exists}{old}",
            f"DROP {column}{exists}{old}",
            f"DROP {old}, ADD {absent}{old} {self.definition()}",
            f"MODIFY {column}{exists}{old} {self.definition()}{self.place(names)}",
            f"CHANGE {column}{exists}{old} {new} {self.definition()}{self.place(names)}",
            f"CHANGE {old} {other} {self.type()}, CHANGE {other} {old} {self.type()}",
            f"RENAME COLUMN {exists}{old} TO {new}",
            f"RENAME COLUMN {old} TO {other}, RENAME COLUMN {other} TO {old}",
            f"ALTER {column}{old} {self.pick('SET DEFAULT 1', 'DROP DEFAULT', 'SET VISIBLE')}",
            f"ADD {self.key(names)}",
            f"ADD {self.key(names)}",
            f"DROP KEY {key}, ADD UNIQUE {absent}{key} ({old})",
            f"DROP {self.pick('KEY', 'INDEX')} {exists}{key}",
            self.pick("DROP PRIMARY KEY", f"RENAME INDEX {key} TO {self.pick(*KEYS)}"),
            self.pick(f"DEFAULT{self.charset(1)}", f"CONVERT TO CHARSET {self.pick(*CHARSETS)}"),
            self.pick("ENGINE=InnoDB", "FORCE", "COMMENT 'x' AUTO_INCREMENT=7", "ALGORITHM=COPY"),
        )

    def create(self, table):
        names = self.random.sample(COLUMNS, self.random.randint(1, 7))
        elements = [f"{self.spell(name)} {self.definition()}" for name in names]
        elements += [self.key(names) for _ in range(self.pick(0, 0, 1, 2))]
        return f"CREATE TABLE {table} ({', '.join(elements)}){self.charset(0.4)}"

    def alter(self, table, names, keys):
        clauses = [self.clause(names, keys) for _ in range(self.pick(1, 1, 1, 2, 2, 3))]
        return f"ALTER TABLE {table} {', '.join(clauses)}"

    def integer(self, column):
        bits = INTEGERS[column["type"]]
        least = 0 if column["unsigned"] else -(2 ** (bits - 1))
        return least + self.pick(0, 2**bits - 1, self.random.getrandbits(bits))

    def value(self, column):
        """A literal for a column of the catalogue. Outside strict mode, the server makes it fit."""
        kind, number = column["type"], self.random.randint
        if column["nullable"] and self.maybe("null", 0.1):
            return "NULL"
        if kind in INTEGERS:
            return str(self.integer(column))
        if kind == "longtext" or kind == "json":
            return "'" + json.dumps([number(0, 9), {"k": None}]) + "'"
        if kind in TEXT_TYPES:
            return "'" + "".join(self.random.choices("ab é€αж語😀", k=number(0, 6))) + "'"
        if kind in BINARY_TYPES:
            return f"x'{self.random.randbytes(number(0, 5)).hex()}'"
        clock = f"{number(0, 23)}:{number(0, 59)}:{number(0, 59)}.{number(0, 999999):06}"
        moment = f"'{number(1971, 2037)}-{number(1, 12)}-{number(1, 28)} {clock}'"
        return {
            "enum": str(number(1, len(column["labels"] or [0]))),
            "set": str(self.random.getrandbits(len(column["labels"] or [0]))),
            "bit": str(self.random.getrandbits(self.pick(9, 64))),
            "year": str(number(1901, 2155)),
            "date": moment,
            "datetime": moment,
            "timestamp": moment,
            "time": f"'{self.pick('', '-')}{clock}'",
            "uuid": f"'{number(0, 2**32 - 1):08x}-3b7d-41ee-9a41-0242ac110000'",
            "inet4": f"'10.{number(0, 255)}.0.0'",
            "inet6": f"'2001:db8::{number(0, 65535):x}:0'",
        }.get(kind, str(number(-8000, 8000) / 8))

    def insert(self, table, columns):
        stored = [column for column in columns if not column["generated"]]
        names = ", ".join(quote(column["name"]) for column in stored)
        values = ", ".join(self.value(column) for column in stored)
        return f"INSERT INTO {table} ({names}) VALUES ({values})"


def labels_of(column_type):
    if not column_type.startswith(("enum(", "set(")):
        return None
    quoted = re.findall(r"'((?:[^']|'')*)'", column_type)
    return [label.replace("''", "'").replace("\\\\", "\\") for label in quoted]


def charset_of(kind, listed):
    if listed is None and kind in {*BINARY_TYPES, "enum", "set"}:
        return "binary"
    return "utf8mb3" if listed == "utf8" else listed


def read_catalogue(query, db, table):
    """A table's columns and keys from information_schema. `query` runs SQL and returns its rows."""
    where = f"WHERE TABLE_SCHEMA = '{db}' AND TABLE_NAME = '{table}'"
    columns = [
        {
            "name": name,
            "type": kind,
            "unsigned": kind in INTEGERS and "unsigned" in column_type,
            "nullable": nullable == "YES",
            "charset": charset_of(kind, charset),
            "labels": labels_of(column_type),
            "generated": "VIRTUAL" in extra or "STORED" in extra,
        }
        for name, kind, column_type, nullable, charset, extra in query(
            "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, IS_NULLABLE, CHARACTER_SET_NAME, EXTRA"
            f" FROM information_schema.COLUMNS {where} ORDER BY ORDINAL_POSITION"
        )
    ]
    keys = {}
    for name, shared, column in query(
        "SELECT INDEX_NAME, NON_UNIQUE, COLUMN_NAME"
        f" FROM information_schema.STATISTICS {where} ORDER BY SEQ_IN_INDEX"
    ):
        key = keys.setdefault(name, {"unique": not int(shared), "columns": []})
        key["columns"] += [column] if column else []
    return columns, keys


def family(kind):
    """The name that a stored definition has for a type of the catalogue."""
    if kind.endswith(("text", "blob")):
        return "text"
    return {"binary": "char", "varbinary": "varchar"}.get(kind, kind)


def from_stored(entry):
    """A stored definition in the form of read_catalogue, but with families for types."""
    columns = [
        {
            "name": column["name"],
            "type": column["type"],
            "unsigned": column["type"] in INTEGERS and column.get("unsigned", False),
            "nullable": column.get("nullable", False),
            "charset": column.get("charset"),
            "labels": column.get("labels"),
            "generated": column.get("generated", False),
        }
        for column in entry["columns"]
    ]
    keys = {
        key["name"]: {"unique": key.get("unique", False), "columns": key["columns"]}
        for key in entry["keys"]
    }
    return columns, keys
