/* Maps column types to Kafka Connect types. */
#include "debezium/field.h"

#include "debezium/columns.h"

#define TIME_NAME(name) "io.debezium.time." name
#define DATA_NAME(name) "io.debezium.data." name
#define DATE_FIELDS \
    BL_KC_OPTIONAL(INT32, "year"), BL_KC_OPTIONAL(INT8, "month"), BL_KC_OPTIONAL(INT8, "day")
#define CLOCK_FIELDS                                                                              \
    BL_KC_OPTIONAL(INT8, "hour"), BL_KC_OPTIONAL(INT8, "minute"), BL_KC_OPTIONAL(INT8, "second"), \
        BL_KC_OPTIONAL(INT32, "nanos")
#define LAST_FIELDS BL_KC_OPTIONAL(STRING, "specialValue"), BL_KC_OPTIONAL(INT32, "precision")

typedef struct shape {
    bl_dbz_kind kind;
    bl_kc_schema schema;
} shape;

#define PLAIN(kind, storage)        \
    {                               \
        (kind),                     \
        {                           \
            .type = BL_KC_##storage \
        }                           \
    }
#define NAMED(kind, storage, text)                                \
    {                                                             \
        (kind),                                                   \
        {                                                         \
            .type = BL_KC_##storage, .name = (text), .version = 1 \
        }                                                         \
    }
#define LOGICAL(kind, storage, which, text)                                                \
    {                                                                                      \
        (kind),                                                                            \
        {                                                                                  \
            .type = BL_KC_##storage, .logical = (which), .name = BL_KC_LOGICAL_NAME(text), \
            .version = 1                                                                   \
        }                                                                                  \
    }
#define STRUCTURED(list, text)                                           \
    {                                                                    \
        BL_DBZ_STRUCTURED,                                               \
        {                                                                \
            BL_KC_STRUCT_OF(list), .name = TIME_NAME(text), .version = 1 \
        }                                                                \
    }

static const shape text = PLAIN(BL_DBZ_PLAIN, STRING);
static const shape boolean = PLAIN(BL_DBZ_BOOLEAN, BOOLEAN);
static const shape unscaled = LOGICAL(BL_DBZ_UNSCALED, BYTES, BL_KC_DECIMAL, "Decimal");

static const bl_kc_field date_fields[] = {DATE_FIELDS, BL_KC_OPTIONAL(STRING, "specialValue")};
static const bl_kc_field datetime_fields[] = {DATE_FIELDS, CLOCK_FIELDS, LAST_FIELDS};
static const bl_kc_field timestamp_fields[] = {DATE_FIELDS, CLOCK_FIELDS,
                                               BL_KC_OPTIONAL(INT32, "offsetSeconds"),
                                               BL_KC_OPTIONAL(STRING, "zoneId"), LAST_FIELDS};
static const bl_kc_field duration_fields[] = {
    BL_KC_OPTIONAL(INT32, "years"),   BL_KC_OPTIONAL(INT32, "months"),
    BL_KC_OPTIONAL(INT32, "days"),    BL_KC_OPTIONAL(INT32, "hours"),
    BL_KC_OPTIONAL(INT32, "minutes"), BL_KC_OPTIONAL(INT64, "seconds"),
    BL_KC_OPTIONAL(INT32, "nanos"),   BL_KC_OPTIONAL(INT32, "precision"),
};

static const bl_kc_schema extensions = {
    .type = BL_KC_MAP, .optional = true, .items = &bl_kc_plain[BL_KC_STRING][false]};
static const bl_kc_field point_fields[] = {
    BL_KC_REQUIRED(FLOAT64, "x"), BL_KC_REQUIRED(FLOAT64, "y"), BL_KC_OPTIONAL(BYTES, "wkb"),
    BL_KC_OPTIONAL(INT32, "srid")};
static const bl_kc_field geometry_fields[] = {BL_KC_REQUIRED(BYTES, "wkb"),
                                              BL_KC_OPTIONAL(INT32, "srid"),
                                              BL_KC_FIELD("extensions", &extensions)};
static const shape point = {BL_DBZ_POINT,
                            {BL_KC_STRUCT_OF(point_fields), .name = DATA_NAME("geometry.Point"),
                             .version = 1, .doc = "Geometry (POINT)"}};
static const shape geometry = {BL_DBZ_GEOMETRY,
                               {BL_KC_STRUCT_OF(geometry_fields),
                                .name = DATA_NAME("geometry.Geometry"), .version = 2,
                                .doc = "Geometry"}};
static const shape vector = {BL_DBZ_VECTOR,
                             {.type = BL_KC_ARRAY,
                              .items = &bl_kc_plain[BL_KC_FLOAT32][false],
                              .name = DATA_NAME("FloatVector"),
                              .version = 1}};

static const shape times[] = {
    [BL_TIME_ADAPTIVE] = NAMED(BL_DBZ_MICROSECONDS, INT64, TIME_NAME("MicroTime")),
    [BL_TIME_CONNECT] = LOGICAL(BL_DBZ_MILLISECONDS, INT32, BL_KC_TIME, "Time"),
    [BL_TIME_MICROSECONDS] = NAMED(BL_DBZ_MICROSECONDS, INT64, TIME_NAME("MicroTime")),
    [BL_TIME_NANOSECONDS] = NAMED(BL_DBZ_NANOSECONDS, INT64, TIME_NAME("NanoTime")),
    [BL_TIME_ISO] = NAMED(BL_DBZ_ISO, STRING, TIME_NAME("IsoTime")),
    [BL_TIME_STRUCTURED] = STRUCTURED(duration_fields, "StructuredDuration"),
};

static const shape datetimes[] = {
    [BL_TIME_ADAPTIVE] = NAMED(BL_DBZ_MILLISECONDS, INT64, TIME_NAME("Timestamp")),
    [BL_TIME_CONNECT] = LOGICAL(BL_DBZ_MILLISECONDS, INT64, BL_KC_TIMESTAMP, "Timestamp"),
    [BL_TIME_MICROSECONDS] = NAMED(BL_DBZ_MICROSECONDS, INT64, TIME_NAME("MicroTimestamp")),
    [BL_TIME_NANOSECONDS] = NAMED(BL_DBZ_NANOSECONDS, INT64, TIME_NAME("NanoTimestamp")),
    [BL_TIME_ISO] = NAMED(BL_DBZ_ISO, STRING, TIME_NAME("IsoTimestamp")),
    [BL_TIME_STRUCTURED] = STRUCTURED(datetime_fields, "StructuredTimestamp"),
};

static bool is_spelled(const bl_column_def *def, const char *start)
{
    return def->type_name && bl_span_starts_with(bl_span_text(def->type_name), start);
}

static shape integer_shape(const bl_column_def *def, const bl_dbz_modes *modes)
{
    static const bl_kc_type types[][2] = {
        [BL_SQL_TINYINT] = {BL_KC_INT8, BL_KC_INT16},
        [BL_SQL_SMALLINT] = {BL_KC_INT16, BL_KC_INT32},
        [BL_SQL_MEDIUMINT] = {BL_KC_INT32, BL_KC_INT32},
        [BL_SQL_INT] = {BL_KC_INT32, BL_KC_INT64},
        [BL_SQL_BIGINT] = {BL_KC_INT64, BL_KC_INT64},
    };
    if (is_spelled(def, "BOOL") && !modes->lossless)
        return boolean;
    if (def->type == BL_SQL_BIGINT && def->is_unsigned)
        return modes->precise_unsigned ? unscaled : (shape)PLAIN(BL_DBZ_WRAPPED, INT64);
    return (shape){BL_DBZ_PLAIN, {.type = types[def->type][def->is_unsigned]}};
}

static shape fraction_shape(const bl_column_def *def, const bl_dbz_modes *modes)
{
    if (def->type == BL_SQL_DECIMAL && modes->decimals != BL_DECIMAL_DOUBLE)
        return modes->decimals == BL_DECIMAL_STRING ? text : unscaled;
    bool single =
        is_spelled(def, "REAL") ? !modes->lossless : def->type == BL_SQL_FLOAT && def->scale < 0;
    return single ? (shape)PLAIN(BL_DBZ_FLOAT, FLOAT32) : (shape)PLAIN(BL_DBZ_DOUBLE, FLOAT64);
}

static shape time_shape(const bl_column_def *def, bl_time_mode mode)
{
    if (def->type == BL_SQL_TIME)
        return times[mode];
    if (def->type == BL_SQL_DATETIME)
        return datetimes[mode == BL_TIME_ADAPTIVE && def->length > 3 ? BL_TIME_MICROSECONDS : mode];
    if (def->type == BL_SQL_TIMESTAMP && mode == BL_TIME_STRUCTURED)
        return (shape)STRUCTURED(timestamp_fields, "StructuredZonedTimestamp");
    if (def->type == BL_SQL_TIMESTAMP)
        return (shape)NAMED(BL_DBZ_ZONED, STRING, TIME_NAME("ZonedTimestamp"));
    if (mode == BL_TIME_STRUCTURED)
        return (shape)STRUCTURED(date_fields, "StructuredDate");
    if (mode == BL_TIME_ISO)
        return (shape)NAMED(BL_DBZ_ISO, STRING, TIME_NAME("IsoDate"));
    if (mode == BL_TIME_CONNECT)
        return (shape)LOGICAL(BL_DBZ_DAYS, INT32, BL_KC_DATE, "Date");
    return (shape)NAMED(BL_DBZ_DAYS, INT32, TIME_NAME("Date"));
}

static shape string_shape(const bl_column_def *def, bl_binary_mode mode)
{
    static const shape binaries[] = {
        [BL_BINARY_BYTES] = PLAIN(BL_DBZ_PLAIN, BYTES),
        [BL_BINARY_BASE64] = PLAIN(BL_DBZ_PLAIN, STRING),
        [BL_BINARY_URL_SAFE] = PLAIN(BL_DBZ_URL_SAFE, STRING),
        [BL_BINARY_HEX] = PLAIN(BL_DBZ_HEX, STRING),
    };
    if (is_spelled(def, "JSON")) /* MariaDB's JSON, which is stored as text */
        return (shape)NAMED(BL_DBZ_PLAIN, STRING, DATA_NAME("Json"));
    return def->charset && bl_charset_is_binary(def->charset) ? binaries[mode] : text;
}

static shape shape_of(const bl_column_def *def, const bl_dbz_modes *modes)
{
    switch (def->type) {
    case BL_SQL_BIT:
        return def->length > 1 ? (shape)NAMED(BL_DBZ_BITS, BYTES, DATA_NAME("Bits")) : boolean;
    case BL_SQL_FLOAT:
    case BL_SQL_DOUBLE:
    case BL_SQL_DECIMAL:
        return fraction_shape(def, modes);
    case BL_SQL_YEAR:
        return (shape)NAMED(modes->lossless ? BL_DBZ_PLAIN : BL_DBZ_YEAR, INT32, TIME_NAME("Year"));
    case BL_SQL_DATE:
    case BL_SQL_TIME:
    case BL_SQL_DATETIME:
    case BL_SQL_TIMESTAMP:
        return modes->lossless ? text : time_shape(def, modes->times);
    case BL_SQL_CHAR:
    case BL_SQL_VARCHAR:
    case BL_SQL_TEXT:
        return string_shape(def, modes->binaries);
    case BL_SQL_ENUM:
        return (shape)NAMED(BL_DBZ_PLAIN, STRING, DATA_NAME("Enum"));
    case BL_SQL_SET:
        return (shape)NAMED(BL_DBZ_PLAIN, STRING, DATA_NAME("EnumSet"));
    case BL_SQL_JSON:
        return (shape)NAMED(modes->lossless ? BL_DBZ_PLAIN : BL_DBZ_JSON, STRING,
                            DATA_NAME("Json"));
    case BL_SQL_GEOMETRY:
        return is_spelled(def, "POINT") ? point : geometry;
    case BL_SQL_VECTOR:
        return vector;
    case BL_SQL_UUID:
        return (shape)NAMED(BL_DBZ_PLAIN, STRING, DATA_NAME("Uuid"));
    case BL_SQL_INET4:
    case BL_SQL_INET6:
        return text;
    default:
        return integer_shape(def, modes);
    }
}

/* Debezium escapes the labels as DDL spells them, so a backslash is doubled twice. */
static const char *allowed_labels(const bl_column_def *def, bl_kc_scope *scope)
{
    bl_buffer list = {0};
    for (size_t i = 0; i < def->label_count; i++) {
        bl_buffer_text(&list, i > 0 ? "," : "");
        for (const char *at = def->labels[i].text; *at; at++) {
            bl_buffer_text(&list, *at == '\\' ? "\\\\\\" : *at == ',' ? "\\" : "");
            bl_buffer_byte(&list, (uint8_t)*at);
        }
    }
    const char *labels = bl_kc_copy_text(scope, bl_buffer_view(&list));
    scope->failed |= list.failed;
    bl_buffer_clear(&list);
    return labels;
}

/* Adds nothing for a negative number. */
static void add_number(bl_kc_scope *scope, bl_kc_schema *schema, const char *name, int64_t number)
{
    if (number >= 0)
        bl_kc_add_parameter(scope, schema, name, bl_kc_printf(scope, "%" PRId64, number));
}

static void add_type_parameters(const bl_dbz_field *field, bl_kc_schema *schema, bl_kc_scope *scope)
{
    const bl_column_def *def = field->def;
    int64_t precision = def->length > 0 ? def->length : 10;
    if (field->kind == BL_DBZ_UNSCALED) {
        add_number(scope, schema, "scale", def->scale > 0 ? def->scale : 0);
        add_number(scope, schema, "connect.decimal.precision",
                   def->type == BL_SQL_DECIMAL ? precision : 20);
    }
    if (field->kind == BL_DBZ_BITS)
        add_number(scope, schema, "length", def->length);
    if (schema->name && (def->type == BL_SQL_ENUM || def->type == BL_SQL_SET))
        bl_kc_add_parameter(scope, schema, "allowed", allowed_labels(def, scope));
}

static void add_source_type(const bl_dbz_field *field, bl_kc_schema *schema, bl_kc_scope *scope)
{
    const bl_column_def *def = field->def;
    bl_kc_add_parameter(scope, schema, "__debezium.source.column.type",
                        bl_dbz_type_name(def, scope));
    add_number(scope, schema, "__debezium.source.column.length", bl_dbz_column_length(def));
    add_number(scope, schema, "__debezium.source.column.scale", bl_dbz_column_scale(def));
    if (field->modes->has_comments && def->comment && def->comment[0])
        bl_kc_add_parameter(scope, schema, "__debezium.source.column.comment", def->comment);
    bl_kc_add_parameter(scope, schema, "__debezium.source.column.name", def->name);
}

static void add_rule_parameters(const bl_dbz_field *field, const bl_dbz_field_options *options,
                                bl_kc_schema *schema, bl_kc_scope *scope)
{
    const bl_column_rule *rule = &options->rule;
    add_number(scope, schema, "truncateLength", rule->max_length);
    if (rule->mask_length != BL_NO_LENGTH)
        bl_kc_add_parameter(scope, schema, "masked", "true");
    else if (options->shows_type && rule->max_length == BL_NO_LENGTH)
        add_source_type(field, schema, scope);
}

static bl_value_type direct_type(const bl_dbz_field *field, bl_kc_type type)
{
    if (field->kind != BL_DBZ_PLAIN)
        return field->kind == BL_DBZ_UNSCALED ? BL_VALUE_DECIMAL : BL_DBZ_NO_TYPE;
    if (type <= BL_KC_INT64)
        return field->def->is_unsigned ? BL_VALUE_UINT : BL_VALUE_INT;
    return type == BL_KC_STRING ? BL_VALUE_TEXT : BL_VALUE_BINARY;
}

void bl_dbz_field_prepare(bl_dbz_field *field, const bl_dbz_field_options *options,
                          bl_kc_scope *scope)
{
    shape chosen = options->as_boolean ? boolean : shape_of(field->def, field->modes);
    if (options->rule.masked)
        chosen = text;
    bl_kc_schema *schema = &chosen.schema;
    schema->optional = field->def->nullable;
    if (field->modes->has_comments && field->def->comment)
        schema->doc = field->def->comment;
    field->kind = chosen.kind;
    field->direct_type = direct_type(field, schema->type);
    field->schema = schema;
    if (!options->rule.masked)
        schema->default_value = bl_dbz_find_default(field, &options->rule, scope);
    add_type_parameters(field, schema, scope);
    add_rule_parameters(field, options, schema, scope);
    bool is_plain =
        !schema->name && !schema->doc && !schema->default_value && schema->parameter_count == 0;
    field->schema =
        is_plain ? &bl_kc_plain[schema->type][schema->optional] : bl_kc_schema_copy(scope, schema);
}
