"""The differences that docs/migrating.md lists. Each is named as its row there, and is narrow."""

ALLOWANCES = []


def of_lists(row):
    """For a function that changes Debezium's records or ours, and counts what it changed."""

    def register(function):
        function.row = row
        ALLOWANCES.append(function)
        return function

    return register


def of_each(row, topic):
    """For a function that turns one of Debezium's records on a topic into what we write."""

    def register(function):
        def apply(theirs, _):
            changed = 0
            for record in theirs:
                if record.topic == topic:
                    before = str(record)
                    function(record)
                    changed += str(record) != before
            return changed

        return of_lists(row)(apply)

    return register


def drop(records, unwanted):
    count = len(records)
    records[:] = [record for record in records if not unwanted(record)]
    return count - len(records)


def replace_text(record, old, new):
    for row in record.rows:
        row.update({k: v.replace(old, new) for k, v in row.items() if isinstance(v, str)})


def is_streamed(record):
    return record.payload.get("op") in ("c", "u", "d")


@of_each("Backslash in a label", "shop.case_11.t")
def backslashes(record):
    if is_streamed(record):
        replace_text(record, "\\\\", "\\")


@of_each("Unassigned latin1 bytes", "shop.case_08.t")
def unassigned_bytes(record):
    replace_text(record, "\ufffd" * 5, "\x81\x8d\x8f\x90\x9d")


@of_each("Negative TIME inside JSON", "shop.case_16.t")
def negative_time_in_json(record):
    replace_text(record, "31:0-1:0-1.00000-5", "-30:00:00.5")


def columns_of(record):
    tables = [change["table"] for change in record.payload["tableChanges"] if change["table"]]
    return [column for table in tables for column in table["columns"]]


@of_each("Spelling in streamed DDL", "shop")
def spelled_definitions(record):
    for column in columns_of(record):
        if column["defaultValueExpression"] == "TRUE":
            column["defaultValueExpression"] = "1"
        if column["charsetName"] == "binary":
            column.update(jdbcType=-3, charsetName=None)


@of_lists("Spelling in streamed DDL")
def binary_varchar(theirs, ours):
    """The column is compared in snapshots, where both take it for VARBINARY."""
    records = [r for r in theirs + ours if r.topic == "shop.case_types.words" and is_streamed(r)]
    for record in records:
        for row in record.rows:
            del row["cb"]
        for image in record.value.get("schema", {}).get("fields", [])[:2]:
            image["fields"] = [field for field in image["fields"] if field["field"] != "cb"]
    return len(records) // 2


@of_lists("Schema changes")
def tables_not_captured(theirs, ours):
    """One mode leaves out the only table of this database."""
    if any(record.topic == "shop.case_37.t" for record in ours):
        return 0
    kept = {record.payload.get("ddl") for record in ours if record.source.get("db") == "case_37"}
    return drop(
        theirs,
        lambda r: (
            r.topic == "shop" and r.source["db"] == "case_37" and r.payload["ddl"] not in kept
        ),
    )


@of_lists("Partial JSON updates")
def partial_updates(_, ours):
    return drop(ours, lambda r: r.topic == "shop.case_20.t" and r.payload["op"] == "u")


@of_lists("XA transactions")
def xa(theirs, ours):
    """Row 1 is rolled back, and row 2 has a commit of its own."""
    streamed = [r for r in theirs + ours if r.topic == "shop.case_29.t" and is_streamed(r)]
    for record in streamed:
        if record.payload["after"]["id"] == 2:
            record.source.update(gtid=None, thread=None, ts_ms=0, ts_us=0, ts_ns=0)
    return 2 * drop(theirs, lambda r: r in streamed and r.payload["after"]["id"] == 1)


@of_lists("Time of BEGIN on MariaDB")
def begin_time(theirs, ours):
    if not any(record.source.get("connector") == "mariadb" for record in theirs):
        return 0
    begins = [record for record in theirs + ours if record.payload.get("status") == "BEGIN"]
    for record in begins:
        record.payload["ts_ms"] = 0
    return len(begins) // 2


@of_each("Impossible dates in a MariaDB snapshot", "shop.case_02.t")
def rolled_dates(record):
    """February 31, and one of the ten days that the calendar's reform left out."""
    row = record.payload["after"]
    if record.source["connector"] == "mariadb" and not is_streamed(record) and row["id"] == 4:
        row.update(d=None, req=row["req"] - 10 * 86_400_000)


@of_each("Structured fractions in a MariaDB snapshot", "shop.case_types.times")
def structured_fraction(record):
    if record.source["connector"] == "mariadb" and not is_streamed(record):
        value = record.payload["after"]["dt3"]
        if isinstance(value, dict) and value["nanos"] == 100_000_000:
            value["nanos"] = 1_000_000


def _drop_comments(part):
    for item in part if isinstance(part, list) else part.values() if isinstance(part, dict) else ():
        _drop_comments(item)
    if isinstance(part, dict):
        part.pop("doc", None)
        part.pop("__debezium.source.column.comment", None)
        part.update({"comment": None} if "comment" in part else {})


@of_lists("Comments on MariaDB")
def comments(theirs, ours):
    """Only this case has comments. They are compared on MySQL."""
    records = [
        record
        for record in theirs + ours
        if (record.source.get("connector"), record.source.get("db")) == ("mariadb", "case_masks")
    ]
    for record in records:
        _drop_comments([record.key, record.value])
    return len(records) // 2
