"""Connector properties for the comparison of transforms. Between them they use every option."""

KAFKA = "org.apache.kafka.connect.transforms."
DEBEZIUM = "io.debezium.transforms."
STRINGS = "org.apache.kafka.connect.storage.StringConverter"
AVRO = "io.confluent.connect.avro.AvroConverter"
PREDICATES = {
    "tombstone": {"type": "RecordIsTombstone"},
    "moved": {"type": "HasHeaderKey", "name": "__debezium.newkey"},
    "rows": {"type": "TopicNameMatches", "pattern": r"shop\.s\..*"},
    "outbox": {"type": "TopicNameMatches", "pattern": r".*\.outbox"},
    "orders": {"type": "TopicNameMatches", "pattern": r".*\.orders"},
}


def step(kind, **options):
    """In a keyword, _ stands for a dot."""
    package = "" if "." in kind else DEBEZIUM if kind.startswith("+") else KAFKA
    return {"type": package + kind.lstrip("+")} | dotted(options)


def dotted(options):
    return {name.replace("_", "."): value for name, value in options.items()}


def chain(*steps, **properties):
    config = {"transforms": ", ".join(f"t{n}" for n in range(len(steps)))} if steps else {}
    used = {name: PREDICATES[name] for one in steps if (name := one.get("predicate"))}
    config |= {"predicates": ",".join(used)} if used else {}
    for n, one in enumerate(steps):
        config |= {f"transforms.t{n}.{name}": value for name, value in one.items()}
    for alias, one in used.items():
        config |= {f"predicates.{alias}.{name}": value for name, value in one.items()}
        config[f"predicates.{alias}.type"] = f"{KAFKA}predicates.{one['type']}"
    return config | dotted(properties)


def only(predicate):
    return step("Filter", predicate=predicate, negate=True)


def unwrap(mode="drop", **options):
    return step("+ExtractNewRecordState", delete_tombstone_handling_mode=mode, **options)


def on_orders(*steps, **properties):
    return chain(only("orders"), unwrap(), *steps, **properties)


def cast(spec, **options):
    return step("Cast$Value", spec=spec, **options)


def cast_all(kind, *fields):
    return on_orders(cast(",".join(f"{field}:{kind}" for field in fields)))


def convert(field, target, **options):
    return step("TimestampConverter$Value", field=field, target_type=target, **options)


def outbox(**options):
    return step(f"{DEBEZIUM}outbox.EventRouter", predicate="outbox", **options)


def zone(name, **options):
    return chain(step("+TimezoneConverter", converted_timezone=name, **options))


def router(kind="+ByLogicalTableRouter", **options):
    return step(kind, topic_regex=r"(.*)\.s\.(o.*)", topic_replacement="$1.all-$2", **options)


NUMBERS = "id", "small", "big", "total", "ratio", "single", "paid", "day", "made"
CHANGED = step("+ExtractChangedRecordState", header_changed_name="new", header_unchanged_name="old")
META = "op, table:from, source.ts_ms, ts_ms, snapshot, id, total_order, source.row, lsn, gtid"
PATTERN = "EEE, d MMM yy MMMM EEEE D u w YYYY 'at''s' h K k a:mm:ss.S z Z XXX"
KEEP_NULLS = {"value_converter_replace_null_with_default": False}
AS_AVRO = {"key_converter": AVRO, "value_converter": AVRO}
# In Avro's bytes the times of processing cannot be masked.
NO_CLOCKS = step("ReplaceField$Value", exclude="ts_ms,ts_us,ts_ns")
EXTRAS = "type:header:eventType,made:header,part:partition,type:envelope:kind,part:envelope"

CHAINS = {
    "plain": chain(),
    "numeric decimals": chain(value_converter_decimal_format="NUMERIC", **KEEP_NULLS),
    "string converter": chain(
        only("orders"),
        unwrap("tombstone"),
        step("ReplaceField$Value", exclude="photo"),
        key_converter=STRINGS,
        value_converter=STRINGS,
    ),
    "json headers": chain(
        unwrap(add_headers=META), header_converter="org.apache.kafka.connect.json.JsonConverter"
    ),
    "unwrap": chain(step("+ExtractNewRecordState")),
    **{
        f"unwrap {mode}": chain(unwrap(mode, add_fields=META, add_headers=META), **KEEP_NULLS)
        for mode in (
            "drop",
            "tombstone",
            "delete-to-tombstone",
            "rewrite",
            "rewrite-with-tombstone",
        )
    },
    "unwrap prefixes": chain(
        unwrap("rewrite", add_fields="op,db", add_fields_prefix="", add_headers="op:o"),
        step("+ExtractNewRecordState", add_headers_prefix="x-", add_headers="op"),
        value_converter_schemas_enable=False,
    ),
    "unwrap nulls": chain(unwrap("rewrite", replace_null_with_default=False), **KEEP_NULLS),
    "unwrap route": chain(only("orders"), unwrap("tombstone", route_by_field="region")),
    "unwrap drop fields": chain(CHANGED, unwrap("rewrite", drop_fields_header_name="old")),
    "unwrap drop all": chain(
        CHANGED,
        unwrap(
            add_fields="op",
            drop_fields_header_name="old",
            drop_fields_from_key=True,
            drop_fields_keep_schema_compatible=False,
        ),
    ),
    "changed state": chain(CHANGED),
    "read to insert": chain(step("io.debezium.connector.mysql.transforms.ReadToInsertEvent")),
    "table router": chain(router()),
    "topic router": chain(router("+ToLogicalTopicRouter", schema_name_adjustment_mode="avro")),
    "table router key": chain(
        router(key_field_name="shard", key_field_regex=r".*\.(ord).*", key_field_replacement="$1"),
        unwrap("tombstone"),
    ),
    "table router all": chain(
        step(
            "+ByLogicalTableRouter",
            topic_regex="(.*)",
            topic_replacement="é_$1",
            key_enforce_uniqueness=False,
            schema_name_adjustment_mode="avro_unicode",
        )
    ),
    "outbox": chain(outbox()),
    "outbox strings": chain(
        only("outbox"), outbox(), key_converter=STRINGS, value_converter=STRINGS
    ),
    "outbox options": chain(
        outbox(
            table_field_event_id="type",
            table_field_event_key="part",
            table_field_event_timestamp="made",
            route_by_field="type",
            route_topic_regex="(?<a>.)(.*)",
            route_topic_replacement=r"${a}.$2\$",
            route_tombstone_on_empty_payload=True,
        ),
    ),
    "outbox envelope": chain(
        only("outbox"),
        outbox(table_fields_additional_placement=EXTRAS, table_field_event_timestamp="made"),
        step("InsertField$Value", timestamp_field="at!", partition_field="p"),
        step("TimestampRouter"),
    ),
    "outbox missing": chain(
        outbox(
            table_fields_additional_placement="none:header,type:envelope",
            table_field_additional_missing="ignore",
            table_field_event_schema_version="id",
        )
    ),
    "outbox json": chain(outbox(table_expand_json_payload=True)),
    "outbox json nulls": chain(
        outbox(
            table_expand_json_payload=True,
            table_json_payload_null_behavior="optional_bytes",
            table_json_payload_empty_array_behavior="optional_string",
        )
    ),
    "zone offset": zone("-03:30"),
    "zone named": zone("Europe/Berlin"),
    "zone include": zone(
        "America/New_York", include_list="source:orders:made,orders:after.seen,topic:shop.s.outbox"
    ),
    "zone exclude": zone("+08:00", exclude_list="orders:made,shop.s.outbox"),
    "regex router": chain(
        step("RegexRouter", regex=r"([^.]+)\.([^.]+)\.([^.]+)", replacement="$3"),
        step("RegexRouter", regex="o|orders", replacement="$0$0x"),
    ),
    "extract key": chain(step("ExtractField$Key", field="id", predicate="rows")),
    "extract after": chain(step("ExtractField$Value", field="after", predicate="rows")),
    "extract nested": chain(
        only("orders"), step("ExtractField$Value", field="after.`note`", field_syntax_version="V2")
    ),
    "value to key": on_orders(step("ValueToKey", fields="note, total,id")),
    "value to key nulls": on_orders(
        step("ValueToKey", fields="note", replace_null_with_default=False),
        key_converter_replace_null_with_default=False,
    ),
    "insert field": chain(
        step("InsertField$Value", topic_field="t!", static_field="s?", static_value="é"),
        step("InsertField$Key", topic_field="t", timestamp_field="at"),
        **KEEP_NULLS,
    ),
    "replace field": chain(
        unwrap("tombstone"),
        step("ReplaceField$Value", exclude="photo,place", renames="id:key,note:remark"),
        step("ReplaceField$Key", include="id", renames="id:n"),
        **KEEP_NULLS,
    ),
    "mask field": on_orders(step("MaskField$Value", fields="id,ratio,paid,note,day,made")),
    "mask with text": on_orders(step("MaskField$Value", fields="small,ratio,note", replacement=7)),
    **{f"cast {kind}": cast_all(kind, *NUMBERS, "digits") for kind in ("int8", "int32", "int64")},
    "cast float64": cast_all("float64", *NUMBERS, "digits"),
    # Before version 19, Java prints some floats with a digit too many.
    "cast float32": cast_all("float32", *NUMBERS[:-1], "digits"),
    "cast boolean": cast_all("boolean", *NUMBERS, "note"),
    "cast string": cast_all("string", *NUMBERS, "tiny", "photo", "clock"),
    "cast whole": on_orders(step("ExtractField$Key", field="id"), step("Cast$Key", spec="string")),
    "flatten": chain(only("orders"), step("Flatten$Value", delimiter="_"), **KEEP_NULLS),
    "timestamps": on_orders(
        convert("made", "string", format="yyyy-MM-dd HH:mm:ss.SSS"),
        convert("exact", "Timestamp", unix_precision="microseconds"),
        convert("seen", "unix", format="yyyy-MM-dd'T'HH:mm:ssX", unix_precision="seconds"),
        convert("none", "Date"),
    ),
    "timestamps back": on_orders(
        convert("made", "string", format="yyyyMMdd hh:mm a MMM Z"),
        convert("made", "Time", format="yyyyMMdd hh:mm a MMM Z"),
        convert("exact", "Date"),
    ),
    "timestamp letters": on_orders(convert("made", "string", format=PATTERN)),
    "filter": chain(step("Filter", predicate="tombstone"), step("Filter", predicate="moved")),
    "avro": chain(NO_CLOCKS, **AS_AVRO),
    "avro unwrapped": chain(
        unwrap("rewrite", add_fields="op,snapshot"), NO_CLOCKS, router(), **AS_AVRO
    ),
    "avro fields": on_orders(
        step("ValueToKey", fields="id,note"), step("ExtractField$Value", field="total"), **AS_AVRO
    ),
    "avro outbox": chain(only("outbox"), outbox(table_expand_json_payload=True), **AS_AVRO),
}

# Both must stop at the same record.
FAILING = {
    "no such field": chain(step("ExtractField$Key", field="id")),
    "key of a tombstone": chain(only("orders"), step("ValueToKey", fields="op")),
    "text is no number": cast_all("int32", "note"),
    "bytes are no number": cast_all("int32", "photo"),
    "mask of bytes": on_orders(step("MaskField$Value", fields="photo")),
    "no date": on_orders(convert("note", "unix", format="yyyy")),
    "field twice": on_orders(step("InsertField$Value", topic_field="id")),
    "outbox update": chain(outbox(table_op_invalid_behavior="fatal")),
    "no outbox": chain(outbox() | {"predicate": "rows"}),
}
