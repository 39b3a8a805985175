"""Every type at its edges and in random places, judged by SELECT."""

import base64
import itertools
import math
import random
import struct

import pytest
from harness import FLAVORS, assert_replays, on, select_rows

NEWER = ("mysql-8.4", "mariadb")
MULTI_BYTE = {"big5", "cp932", "eucjpms", "euckr", "gb18030", "gb2312", "gbk", "sjis", "ujis"}
UNICODE = {"ucs2", "utf16", "utf16le", "utf32", "utf8", "utf8mb3", "utf8mb4"}


def fill(db, table, columns):
    """Make a table from {type: SQL values}. Shorter lists are filled up with NULL."""
    types = ", ".join(f"c{i} {kind} NULL" for i, kind in enumerate(columns))
    rows = itertools.zip_longest(*columns.values(), fillvalue="NULL")
    values = ", ".join(f"({i}, {', '.join(map(str, row))})" for i, row in enumerate(rows))
    db.sql("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'")
    db.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, {types}) ENGINE=MyISAM")
    db.sql(f"INSERT INTO {table} VALUES {values}")


def integer_columns():
    sizes = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}
    columns = {"YEAR": [0, 1901, 2155]}
    for kind, bits in sizes.items():
        half = 2 ** (bits - 1)
        columns[kind] = [-half, -1, 0, half - 1]
        columns[f"{kind} UNSIGNED"] = [0, half, 2 * half - 1]
    return columns | {f"BIT({bits})": [0, 1, 2 ** (bits - 1), 2**bits - 1] for bits in range(1, 65)}


def real_columns(rng):
    def reals(form):
        drawn = (struct.unpack(form, rng.randbytes(struct.calcsize(form))) for _ in range(300))
        return [f"{number:.17e}" for (number,) in drawn if math.isfinite(number)]

    return {
        "FLOAT": ["0.1", "16777217", "3.402823466e38", "1e-45", *reals("<f")],
        "DOUBLE": ["0.1", "1e23", "1.7976931348623157e308", "5e-324", *reals("<d")],
        "FLOAT(7,3) UNSIGNED": ["1234.567"],
        "FLOAT(30)": ["0.1"],
    }


def decimal_columns(rng):
    def number(precision, scale):
        digits = "".join(rng.choice("0001239") for _ in range(precision))
        return f"{rng.choice('+-')}0{digits[scale:]}.{digits[:scale]}"

    shapes = [(p, s) for p in range(1, 66) for s in {0, rng.randint(0, min(p, 30)), min(p, 30)}]
    return {f"DECIMAL({p},{s})": [0, *(number(p, s) for _ in range(8))] for p, s in shapes}


def temporal_columns(rng):
    def clock(hours):
        seconds = f"{rng.randrange(60)}.{rng.randrange(999000):06}"
        return f"{rng.randrange(hours)}:{rng.randrange(60)}:{seconds}"

    def moments(first, last):
        days = [f"{rng.randint(first, last):04}-{rng.randint(1, 12)}-28" for _ in range(30)]
        return ["0000-00-00 00:00:00", *(f"{day} {clock(23)}" for day in days)]

    times = ["-838:59:59", "838:59:59", "0", "-0:0:0.000001", "-0:0:0.5", "-0:0:1", "-0:0:1.11"]
    texts = {"DATE": ["0000-00-00", "2020-00-00", "2021-02-31", "0001-01-01", "9999-12-31"]}
    for digits in range(7):
        texts[f"TIME({digits})"] = times + [sign + clock(838) for sign in ["", "-"] * 15]
        texts[f"DATETIME({digits})"] = ["9999-12-31 23:59:59.4", "2020-00-00", *moments(1, 9999)]
        edges = ["1970-01-01 00:00:01", "2000-02-29", "2038-01-19 03:14:07.4"]
        texts[f"TIMESTAMP({digits})"] = edges + moments(1970, 2037)
    return {kind: [f"'{text}'" for text in values] for kind, values in texts.items()}


def string_columns():
    def labels(count):
        return ", ".join(f"'l{i}'" for i in range(count))

    every_ascii = f"x'{bytes(range(128)).hex()}'"
    columns = {
        "CHAR(0)": ["''"],
        "CHAR(255)": ["REPEAT('🌍', 255)", "' a '", every_ascii],
        "VARCHAR(255) CHARSET latin1": ["REPEAT('é', 255)", "'a '"],
        "VARCHAR(256) CHARSET latin1": ["REPEAT('é', 256)", "''"],
        "BINARY(255)": ["''", "x'0020'", "REPEAT(x'ff', 255)"],
        "LONGTEXT": [f"REPEAT({every_ascii}, 3000)", "REPEAT(x'01', 70000)"],
        f"ENUM({labels(255)})": [1, 255],
        f"ENUM({labels(300)})": [0, 256, 300],
        "SET('', 'a', 'b')": [1, 3, 6, 7],
        "SET('a', '', 'b')": [2, 3, 7],
        "ENUM('é', '語') CHARSET utf16": [1, 2],
        "GEOMETRY": ["ST_GeomFromText('POLYGON((0 0,4 0,4 4,0 0))', 3857)", "POINT(1, 2)"],
    }
    for count in (8, 9, 24, 32, 33, 64):
        columns[f"SET({labels(count)})"] = [0, 5, f"'l0,l{count - 1}'"]
    for size in ("TINY", "", "MEDIUM", "LONG"):
        columns[f"{size}BLOB"] = ["''", "REPEAT(x'00fffe', 85)"]
    return columns


def assert_snapshot_agrees(binlane, db, records):
    """Each row of a snapshot is written as its last change wrote it."""
    latest = {(r["source"]["table"], abs(r["after"]["id"])): r["after"] for r in records}
    read = binlane.run("stream", db.server.url, "--include", db.glob, "--snapshot=only").records
    assert len(read) == len(latest)
    for record in read:
        streamed = latest[record["source"]["table"], abs(record["after"]["id"])]
        assert {k: v for k, v in record["after"].items() if repr(v) != repr(streamed[k])} == {}


@pytest.mark.parametrize(
    ("flavor", "options"),
    [(flavor, []) for flavor in FLAVORS]
    + [(flavor, ["--binlog-row-metadata=FULL"]) for flavor in NEWER],
)
def test_every_type_at_its_edges(binlane, shared_server, cleanup, flavor, options):
    db = shared_server(flavor, options).database()
    cleanup.callback(db.close)
    rng = random.Random(1)
    fill(db, "integers", integer_columns())
    fill(db, "reals", real_columns(rng))
    fill(db, "decimals", decimal_columns(rng))
    fill(db, "times", temporal_columns(rng))
    fill(db, "strings", string_columns())
    for table in db.tables():
        db.sql(f"UPDATE {table} SET id = -id WHERE id % 2")
    records = binlane.changes(db, env={"TZ": "Asia/Kathmandu", "LC_ALL": "C.UTF-8"})
    assert_replays(db, records)
    assert_snapshot_agrees(binlane, db, records)


def test_old_temporal_formats(binlane, fresh_server):
    db = fresh_server("mariadb", options=["--mysql56-temporal-format=OFF"]).database()
    fill(db, "times", temporal_columns(random.Random(2)))
    db.sql("UPDATE times SET id = -id WHERE id % 2")
    assert "mariadb-5.3" in db.sql("SHOW CREATE TABLE times")[0][1]
    records = binlane.changes(db)
    assert_replays(db, records)
    assert_snapshot_agrees(binlane, db, records)

    db.server.rotate()
    db.sql("DELETE FROM times")
    run = binlane.run("read", db.server.binlogs()[-1], status=3)
    assert "--schema" in run.stderr


def candidates(charset):
    """Byte sequences among which are all of the set's characters."""
    leads, digits, high = range(0x81, 0xFF), range(0x30, 0x3A), range(0xA1, 0xFF)
    shapes = [[range(256)]]
    if charset in MULTI_BYTE:
        shapes.append([leads, range(0x40, 0xFF)])
    if charset in ("ujis", "eucjpms"):
        # CONVERT accepts a lone high byte here, but a column does not.
        shapes = [[range(128)], shapes[1], [[0x8F], high, high]]
    if charset == "gb18030":
        shapes.append([range(0x81, 0x85), digits, leads, digits])
        shapes.append([[0x85, 0x90, 0x95, 0xE3, 0xE4, 0xFE], [0x30, 0x32], leads, digits])
    return [bytes(parts) for shape in shapes for parts in itertools.product(*shape)]


def store_every_character(db, charset):
    db.sql(f"CREATE TABLE t_{charset} (t MEDIUMTEXT CHARSET {charset})")
    if charset in UNICODE:
        points = [*range(0xD800), *range(0xE000, 0x10000), *range(0x10000, 0x110000, 257)]
        db.sql(f"INSERT INTO t_{charset} VALUES (%s)", ["".join(map(chr, points))])
        return
    rows = ", ".join(f"(x'{sequence.hex()}')" for sequence in candidates(charset))
    converted = f"CONVERT(b USING {charset})"
    db.sql(f"""SET sql_log_bin = 0; CREATE TEMPORARY TABLE bytes (b VARBINARY(4)) ENGINE=MEMORY;
               INSERT INTO bytes VALUES {rows}""")
    text = db.value(f"""SELECT HEX(GROUP_CONCAT(b SEPARATOR '')) FROM bytes
                        WHERE HEX({converted}) = HEX(b) AND CHAR_LENGTH({converted}) = 1""")
    db.sql("DROP TEMPORARY TABLE bytes; SET sql_log_bin = 1")
    db.sql(f"INSERT INTO t_{charset} VALUES (x'{text}')")


@on(*NEWER, exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
def test_every_character_of_every_set(binlane, db):
    db.sql("SET sql_mode = '', group_concat_max_len = 1000000")
    charsets = [row[0] for row in db.sql("SHOW CHARACTER SET") if row[0] != "binary"]
    for charset in charsets:
        store_every_character(db, charset)
    ours = {record["source"]["table"]: record["after"]["t"] for record in binlane.changes(db)}
    for charset in charsets:
        theirs = db.value(f"SELECT CONVERT(t USING utf8mb4) FROM t_{charset}")
        assert len(theirs) >= (7000 if charset in MULTI_BYTE else 128), charset
        pairs = itertools.zip_longest(ours[f"t_{charset}"], theirs)
        assert [pair for pair in pairs if pair[0] != pair[1]][:5] == [], charset


@pytest.mark.parametrize("flavor", NEWER)
def test_every_collation_is_known_from_the_log_alone(binlane, shared_server, cleanup, flavor):
    db = shared_server(flavor, ["--binlog-row-metadata=FULL"]).database()
    cleanup.callback(db.close)
    name = "full_collation_name" if flavor == "mariadb" else "collation_name"
    names = db.sql(f"SELECT {name} FROM information_schema.collation_character_set_applicability")
    tables = [names[first : first + 300] for first in range(0, len(names), 300)]
    for number, part in enumerate(tables):
        columns = ", ".join(f"`{name}` VARCHAR(3) COLLATE `{name}`" for (name,) in part)
        db.sql(f"CREATE TABLE t{number} ({columns}) ENGINE=MyISAM")
    db.server.rotate()
    for number, part in enumerate(tables):
        db.sql(
            f"INSERT IGNORE INTO t{number} VALUES ({', '.join(['%s'] * len(part))})",
            ["éЖ語"] * len(part),
        )
    assert_replays(db, binlane.run("read", db.server.binlogs()[-1]).records)


@on(*NEWER)
def test_surrogates_never_give_invalid_json(binlane, db):
    db.sql("CREATE TABLE t (v VARCHAR(9) CHARSET ucs2); INSERT INTO t VALUES (x'D83CDF0D0020D800')")
    assert [record["after"] for record in binlane.changes(db)] == [{"v": "🌍 \ufffd"}]


@on(*NEWER)
def test_char_has_no_padding_in_any_mode(binlane, db):
    db.sql("CREATE TABLE t (a CHAR(5), b CHAR(5) CHARSET utf16)")
    db.sql("SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'; INSERT INTO t VALUES ('a', ' é')")
    assert_replays(db, binlane.changes(db))


@on(*NEWER, "mysql-5.7")
def test_generated_columns_are_in_every_image(binlane, db):
    db.sql("""CREATE TABLE t (n INT, v INT AS (n * 2) VIRTUAL, s TEXT AS (HEX(n)) STORED);
              INSERT INTO t (n) VALUES (1), (2); UPDATE t SET n = n + 5;
              DELETE FROM t WHERE n = 6""")
    assert_replays(db, binlane.changes(db))


@on("mysql-9")
def test_vectors(binlane, db):
    vectors = ["[0.1]", "[1, -2.5, 3.4e38]", str([1.2345678e-15] * 300)]
    columns = {"VECTOR(300)": [f"TO_VECTOR('{vector}')" for vector in vectors]}
    fill(db, "t", columns | {"CHAR(1) CHARSET latin1": ["'é'"]})
    assert_replays(db, binlane.changes(db))


@on("mariadb")
def test_addresses(binlane, db):
    rng = random.Random(3)
    words = itertools.product(["0000", "ffff"], repeat=8)
    inet6 = [f"x'{''.join(eight)}'" for eight in words] + ["'::1'", "'1:20:300:4000::'"]
    uuids = [f"'{rng.getrandbits(128) & ~(1 << 79):032x}'" for _ in range(200)]
    fill(db, "t", {"INET6": inet6, "UUID": uuids, "INET4": ["'0.0.0.0'", "'255.10.1.0'"]})
    assert_replays(db, binlane.changes(db))


@on("mariadb")
@pytest.mark.parametrize("wrapped", ["ON", "OFF"])
def test_compressed_columns(binlane, db, wrapped):
    values = ["''", "'é'", "REPEAT('é', 127)", "REPEAT('aé', 5000)"]
    kinds = ["VARCHAR(255) COMPRESSED CHARSET latin1", "VARBINARY(254) COMPRESSED"]
    kinds += ["TEXT COMPRESSED", "LONGBLOB COMPRESSED", "MEDIUMTEXT COMPRESSED CHARSET utf16"]
    db.sql(f"SET column_compression_zlib_wrap = {wrapped}")
    fill(db, "t", dict.fromkeys(kinds, values))
    db.sql("UPDATE t SET id = id + 10")
    assert db.sql("SHOW STATUS LIKE 'Column_compressions'")[0][1] != "0"
    assert_replays(db, binlane.changes(db))


@on("mariadb")
def test_the_hash_behind_a_long_unique_key_never_shows(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, a TEXT, b BLOB, UNIQUE (a), UNIQUE (b));
              INSERT INTO t VALUES (1, 'a', 'b'); ALTER TABLE t ADD later INT;
              UPDATE t SET later = 5;
              CREATE TABLE v (id INT PRIMARY KEY, a TEXT, UNIQUE (a)) WITH SYSTEM VERSIONING;
              INSERT INTO v VALUES (1, 'a'), (2, 'b'); DELETE FROM v WHERE id = 1""")
    assert_replays(db, binlane.changes(db))


@on("mariadb")
@pytest.mark.parametrize("image", ["FULL", "MINIMAL"])
def test_declared_period_columns_are_shown(binlane, db, image):
    db.sql(f"""SET binlog_row_image = {image};
               CREATE TABLE t (id INT PRIMARY KEY, v INT, since TIMESTAMP(6) AS ROW START,
                   till TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (since, till))
                   WITH SYSTEM VERSIONING;
               INSERT INTO t (id, v) VALUES (1, 1), (2, 2); UPDATE t SET v = 3;
               DELETE FROM t WHERE id = 2; DELETE HISTORY FROM t""")
    records = binlane.changes(db)
    assert "".join(record["op"] for record in records) == "ccuud"
    assert_replays(db, records)


@on(*NEWER)
def test_noblob_leaves_out_unchanged_blobs(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, b BLOB, n INT, t TEXT);
              INSERT INTO t VALUES (1, 'b', 1, 't'); SET binlog_row_image = NOBLOB;
              UPDATE t SET n = 2, t = NULL""")
    update = binlane.changes(db)[1]
    assert (update["before"], update["after"]) == ({"id": 1, "n": 1}, {"id": 1, "n": 2, "t": None})


@on(*NEWER)
def test_a_minimal_row_of_defaults_is_not_lost(binlane, db):
    db.sql("CREATE TABLE t (n INT DEFAULT 1); SET binlog_row_image = MINIMAL")
    db.sql("INSERT INTO t VALUES ()")
    assert [record["op"] for record in binlane.changes(db)] == ["c"]


def test_columns_are_excluded_and_masked(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, Card BIGINT, note TEXT, `a"\\b` INT);
              INSERT INTO t VALUES (1, 4111, 'secret', 1), (2, NULL, NULL, 2);
              DELETE FROM t WHERE id = 1""")
    records = binlane.changes(db, "--mask-column", "*.t.card", "--exclude-column", "*.no*")
    first, second = {"id": 1, "Card": "****", 'a"\\b': 1}, {"id": 2, "Card": None, 'a"\\b': 2}
    assert [record["after"] or record["before"] for record in records] == [first, second, first]
    for option in ("--mask-column", "--exclude-column"):
        run = binlane.run(*db.stream_arguments(), "--until", "end", option, "*.id", status=2)
        assert f"{option} matches {db.name}.t.id" in run.stderr
        assert run.records == []


@on("mysql-5.7", "mysql-8.4")
def test_a_table_with_no_definition_is_read_as_logged(binlane, db):
    db.sql("CREATE TABLE t (u TINYINT UNSIGNED, e ENUM('a', 'b'), t TEXT, l TEXT CHARSET latin1)")
    db.server.rotate()
    db.sql("INSERT INTO t VALUES (255, 'b', 'é', 'é')")
    run = binlane.run("read", db.server.binlogs()[-1])
    row = select_rows(db, "t")[0]
    expected = {"@1": row["u"], "@2": 2, "@3": row["t"], "@4": row["l"]}
    if db.server.flavor == "mysql-5.7":
        expected |= {"@1": -1, "@4": {"base64": base64.b64encode(b"\xe9").decode()}}
    assert [record["after"] for record in run.records] == [expected]
    assert run.stderr.count("--schema") == 1
