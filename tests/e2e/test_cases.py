"""Every script in tests/cases, judged by SELECT and by the claim on its first line."""

import base64
import contextlib
import json
from collections import Counter

import pytest
from harness import CASES, FLAVORS, assert_replays, assert_table, replay
from harness.flavors import UNPACKED_MARIADBS

FULL_METADATA = ["--binlog-row-metadata=FULL"]
JUDGES = {}


def judge(number):
    return lambda function: JUDGES.setdefault(number, function)


def changes(records, op="cudt", table="t"):
    wanted = set(op)
    return [r for r in records if r["op"] in wanted and r["source"]["table"] == table]


def column(records, name, op="c"):
    return [record["after"][name] for record in changes(records, op)]


def ops(records, table="t"):
    return "".join(record["op"] for record in changes(records, table=table))


def encoded(digits):
    return base64.b64encode(bytes.fromhex(digits)).decode()


@judge("01")
def negative_times(records):
    assert column(records, "t2") == ["-00:00:00.07", "-27:15:42.99", "-838:59:59.00", "24:00:00.01"]


@judge("02")
def zero_dates(records):
    assert column(records, "d") == ["0000-00-00", "2019-00-07", None, "2021-02-31"]
    assert column(records, "ts")[:2] == ["0000-00-00T00:00:00.000Z", "1970-01-01T00:00:01.000Z"]


@judge("03")
def years(records):
    assert column(records, "y", "cu") == [0, 1901, 2000, 2155, None, 0]


@judge("04")
def unsigned_widths(records):
    largest = [2**bits - 1 for bits in (64, 8, 16, 24, 32)]
    assert list(changes(records)[0]["after"].values()) == [*largest, *[-1] * 5, 2**32 - 1]


@judge("06")
def decimals(records):
    assert column(records, "a") == ["-83.0419", "-0.0001", "0.0000", "9999999.9999"]
    assert column(records, "e")[1] == "-" + "9" * 35 + "." + "9" * 30


@judge("07")
def binary_padding(records):
    assert changes(records, "d")[0]["before"] == {
        "id": encoded("A1B2C3D4E5F60718293A4B5C6D7E0000"),
        "fixed": encoded("7F00000000"),
        "vari": encoded("7F0000"),
        "txt": "ab",
    }


@judge("08")
def latin1(records):
    assert column(records, "v") == ["crème", "€ 99", "\x81\x8d\x8f\x90\x9d"]
    assert column(records, "c")[2] == "Ã©"


@judge("10")
def wide_sets(records):
    assert list(changes(records)[1]["after"].values()) == [2, "Ωж語", "𝄞 clef", "🌍x", "🌍Ω", "Ġ†"]


@judge("11")
def odd_labels(records):
    labels = ["red,green", "o'clock", "c:\\tmp", 'say "hi"', "", "(x)", "2", "1", "end\\"]
    assert column(records, "e") == labels
    assert column(records, "s")[4] == "a'b,c\\d,e f,)"


@judge("12")
def enum_zero(records):
    assert column(records, "state", "cu") == ["", None, "sent", "", None, "sent", "paid"]


@judge("14")
def time_zones(records):
    assert column(records, "ts") == ["2024-03-10T07:30:00.25Z"] * 3
    assert [text[11:16] for text in column(records, "dt")] == ["02:30", "13:15", "07:30"]


@judge("15")
def geometry(records):
    assert [shape["srid"] for shape in column(records, "p")] == [4326, 4326]
    assert [shape["srid"] for shape in column(records, "g", "cu")] == [0, 0, 3857]


@judge("16")
def opaque_json(records):
    assert column(records, "j")[:2] == ["4.5", "[-0.05, 123456789012345678901234.5000]"]


@judge("18")
def empty_json(records):
    assert changes(records)[0]["after"] == {"id": 1, "req": "null", "opt": None}
    assert changes(records, "d")[0]["before"]["late"] == "null"


@judge("20")
def partial_json(records):
    steps = [json.loads(text) for text in column(records, "a", "u")]
    assert [(step.get("x"), step["list"]) for step in steps] == [
        *[("1st", ["p", "q", "r"])] * 3,
        (None, ["q", "r"]),
        (None, ["q", "r", 8]),
    ]


@judge("21")
def hidden_columns(records):
    first = {"id": 1, "a": 5, "secret": "unseen", "twice": 10, "tag": "n5", "z": 4000000000}
    assert changes(records)[0]["after"] == first


@judge("22")
def invisible_key(records):
    assert column(records, "my_row_id", "cu") == [1, 2, 3, 1]


@judge("24")
def online_swap(records):
    assert [record["after"] for record in changes(records, "cu")[1:]] == [
        {"id": 2, "name": "two"},
        {"id": 3, "score": 4000000000, "name": "three"},
        {"id": 1, "score": 6, "name": "one"},
    ]


@judge("25")
def create_as_select(records):
    about_dst = [record["op"] for record in records if record["source"]["table"] == "dst"]
    assert about_dst == ["ddl", "c", "c", "u"]


@judge("26")
def conditional_ddl(records):
    names = [" ".join(record["after"]) for record in changes(records)]
    assert names == ["id a b", "id a b c", "id d a b c", "id only_col"]


@judge("27")
def truncation(records):
    assert ops(records) == "cctc"
    announced = [record["sql"] for record in records if record.get("unlogged_rows")]
    assert announced == ["ALTER TABLE p TRUNCATE PARTITION p0", "ALTER TABLE p DROP PARTITION p1"]


@judge("29")
def xa(records):
    assert column(records, "id") == [2, 3, 4]


@judge("30")
def minimal_images(records):
    images = [(record["before"], record["after"]) for record in changes(records)[2:]]
    assert images[0][1]["c9"] == 4000000000
    assert "c4" not in images[0][1]
    assert images[1:] == [
        ({"id": 1}, {"c9": 3000000000}),
        ({"id": 1}, {"c4": None}),
        ({"id": 2}, {"id": 20}),
        ({"id": 3}, None),
    ]


@judge("32")
def compressed_transaction(records):
    assert ops(records) == "c" * 200 + "u" * 10 + "d" * 5 + "c"
    assert column(records, "id") == [*range(1, 201), 1000]


@judge("33")
def addresses(records):
    assert changes(records)[1]["after"] == {
        "id": 2,
        "u": "d3b07384-d9a0-4c9b-8a00-000000000000",
        "v6": "2001:db8::",
        "v4": "198.51.100.0",
        "raw": encoded("01" + "00" * 15),
    }


@judge("35")
def system_versioning(records):
    assert ops(records) == "ccud"
    assert changes(records, "d")[0]["before"] == {"id": 2, "v": 20}


@judge("37")
def myisam(records):
    assert ops(records) == "cccud"


@judge("38")
def huge_event(records):
    assert ops(records) == "cuc"
    assert base64.b64decode(changes(records, "u")[0]["before"]["b"]) == b"xyz" * 3000000


@judge("39")
def long_transaction(records):
    assert Counter(ops(records)) == {"c": 601, "u": 300}


@judge("40")
def tagged_gtid(records):
    assert column(records, "v") == ["untagged", "tagged", "untagged"]


@judge("65")
def qualified_column_names(records):
    assert [r["after"] for r in changes(records)] == [{"id": 1, "qty": 4000000000, "note": "a"}]


def assert_rebuilds(number, db, records):
    if number == "24":
        # The swap puts the shadow table's rows under the name t.
        later = changes(records, table="_t_gho") + changes(records)[2:]
        renamed = [{**record, "source": {"table": "t"}} for record in later]
        assert_table(db, "t", replay(renamed, "t", ["id"]))
    elif number == "26":
        assert_table(db, "t", [changes(records)[-1]["after"]])  # CREATE OR REPLACE emptied it
    elif number == "27":
        assert_replays(db, records, ["t"])
        assert_table(db, "p", [row for row in replay(records, "p", ["id"]) if row["id"] >= 20])
    else:
        assert_replays(db, with_added_columns(number, records))


def with_added_columns(number, records):
    """ADD COLUMN changes rows without logging them."""
    added = {"18": {"late": "null"}, "33": {"u2": None}, "65": {"later": None}}.get(number, {})
    return [{**r, "after": added | r["after"]} if r["op"] == "c" else r for r in records]


def is_rare(flavor, metadata, number):
    if flavor == "mariadb-10.5":
        return True
    if flavor in ("mysql-8.4", "mariadb"):
        return number == "38" and metadata == "full"
    return number == "38" or metadata == "full"


def runs():
    for flavor in (*FLAVORS, *UNPACKED_MARIADBS):
        for metadata in ["default"] if flavor == "mysql-5.7" else ["default", "full"]:
            for name, case in CASES.items():
                marks = [pytest.mark.exhaustive] * is_rare(flavor, metadata, name[:2])
                if case.suits(flavor):
                    yield pytest.param(flavor, metadata, name, marks=marks)


@pytest.mark.parametrize(("flavor", "metadata", "name"), list(runs()))
def test_case(binlane, shared_server, fresh_server, flavor, metadata, name):
    number = name[:2]
    options = FULL_METADATA * (metadata == "full")
    if number == "40":  # its tag would stay in a shared server's GTIDs
        server = fresh_server(f"{flavor}+gtid", options=options)
    else:
        server = shared_server(flavor, options)
    with contextlib.closing(server.database("c65" if number == "65" else None)) as db:
        db.run_case(CASES[name])
        records = binlane.changes(db, "--ddl", "--state", "state")
        JUDGES[number](records)
        assert_rebuilds(number, db, records)
        assert len({record["source"]["cursor"] for record in records}) == len(records)
        assert binlane.changes(db, "--ddl", "--state", "state") == []
