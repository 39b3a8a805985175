/* Maps column types to Kafka Connect types. */
#include "debezium/field.h"

#include "format/writer.h"

#define MEMBER(type, name) "{\"type\":\"" type "\",\"optional\":true,\"field\":\"" name "\"}"
#define REQUIRED(type, name) "{\"type\":\"" type "\",\"optional\":false,\"field\":\"" name "\"}"
#define STRUCT(members) "struct\",\"fields\":[" members "]"
#define DATE_MEMBERS \
    MEMBER("int32", "year") "," MEMBER("int8", "month") "," MEMBER("int8", "day") ","
#define CLOCK_MEMBERS      \
    MEMBER("int8", "hour") \
    "," MEMBER("int8", "minute") "," MEMBER("int8", "second") "," MEMBER("int32", "nanos") ","
#define LAST_MEMBERS MEMBER("string", "specialValue") "," MEMBER("int32", "precision")
#define TIME_NAME(name) "io.debezium.time." name
#define CONNECT_NAME(name) "org.apache.kafka.connect.data." name

typedef struct shape {
    bl_dbz_kind kind;
    const char *type; /* for a struct or array, followed by its members */
    const char *name;
} shape;

static const shape text = {BL_DBZ_PLAIN, "string", NULL};
static const shape unscaled = {BL_DBZ_UNSCALED, "bytes", CONNECT_NAME("Decimal")};

/* clang-format off */
static const char date_struct[] = STRUCT(DATE_MEMBERS MEMBER("string", "specialValue"));
static const char datetime_struct[] = STRUCT(DATE_MEMBERS CLOCK_MEMBERS LAST_MEMBERS);
static const char timestamp_struct[] = STRUCT(
    DATE_MEMBERS CLOCK_MEMBERS
    MEMBER("int32", "offsetSeconds") "," MEMBER("string", "zoneId") "," LAST_MEMBERS);
static const char duration_struct[] = STRUCT(
    MEMBER("int32", "years") "," MEMBER("int32", "months") "," MEMBER("int32", "days") ","
    MEMBER("int32", "hours") "," MEMBER("int32", "minutes") "," MEMBER("int64", "seconds") ","
    MEMBER("int32", "nanos") "," MEMBER("int32", "precision"));
static const char point_struct[] = STRUCT(
    REQUIRED("double", "x") "," REQUIRED("double", "y") ","
    MEMBER("bytes", "wkb") "," MEMBER("int32", "srid"));
static const char geometry_struct[] = STRUCT(
    REQUIRED("bytes", "wkb") "," MEMBER("int32", "srid") ","
    "{\"type\":\"map\",\"keys\":{\"type\":\"string\",\"optional\":false},"
    "\"values\":{\"type\":\"string\",\"optional\":false},\"optional\":true,\"field\":\"extensions\"}");
/* clang-format on */
static const char float_array[] = "array\",\"items\":{\"type\":\"float\",\"optional\":false}";

static const shape times[] = {
    [BL_TIME_ADAPTIVE] = {BL_DBZ_MICROSECONDS, "int64", TIME_NAME("MicroTime")},
    [BL_TIME_CONNECT] = {BL_DBZ_MILLISECONDS, "int32", CONNECT_NAME("Time")},
    [BL_TIME_MICROSECONDS] = {BL_DBZ_MICROSECONDS, "int64", TIME_NAME("MicroTime")},
    [BL_TIME_NANOSECONDS] = {BL_DBZ_NANOSECONDS, "int64", TIME_NAME("NanoTime")},
    [BL_TIME_ISO] = {BL_DBZ_ISO, "string", TIME_NAME("IsoTime")},
    [BL_TIME_STRUCTURED] = {BL_DBZ_STRUCTURED, duration_struct, TIME_NAME("StructuredDuration")},
};

static const shape datetimes[] = {
    [BL_TIME_ADAPTIVE] = {BL_DBZ_MILLISECONDS, "int64", TIME_NAME("Timestamp")},
    [BL_TIME_CONNECT] = {BL_DBZ_MILLISECONDS, "int64", CONNECT_NAME("Timestamp")},
    [BL_TIME_MICROSECONDS] = {BL_DBZ_MICROSECONDS, "int64", TIME_NAME("MicroTimestamp")},
    [BL_TIME_NANOSECONDS] = {BL_DBZ_NANOSECONDS, "int64", TIME_NAME("NanoTimestamp")},
    [BL_TIME_ISO] = {BL_DBZ_ISO, "string", TIME_NAME("IsoTimestamp")},
    [BL_TIME_STRUCTURED] = {BL_DBZ_STRUCTURED, datetime_struct, TIME_NAME("StructuredTimestamp")},
};

static bool is_spelled(const bl_column_def *def, const char *start)
{
    return def->type_name && bl_span_starts_with(bl_span_text(def->type_name), start);
}

static shape integer_shape(const bl_column_def *def, const bl_dbz_modes *modes)
{
    static const char *const types[][2] = {
        [BL_SQL_TINYINT] = {"int8", "int16"},    [BL_SQL_SMALLINT] = {"int16", "int32"},
        [BL_SQL_MEDIUMINT] = {"int32", "int32"}, [BL_SQL_INT] = {"int32", "int64"},
        [BL_SQL_BIGINT] = {"int64", "int64"},
    };
    if (is_spelled(def, "BOOL") && !modes->lossless)
        return (shape){BL_DBZ_BOOLEAN, "boolean", NULL};
    if (def->type == BL_SQL_BIGINT && def->is_unsigned)
        return modes->precise_unsigned ? unscaled : (shape){BL_DBZ_WRAPPED, "int64", NULL};
    return (shape){BL_DBZ_PLAIN, types[def->type][def->is_unsigned], NULL};
}

static shape fraction_shape(const bl_column_def *def, const bl_dbz_modes *modes)
{
    if (def->type == BL_SQL_DECIMAL && modes->decimals != BL_DECIMAL_DOUBLE)
        return modes->decimals == BL_DECIMAL_STRING ? text : unscaled;
    bool single =
        is_spelled(def, "REAL") ? !modes->lossless : def->type == BL_SQL_FLOAT && def->scale < 0;
    return single ? (shape){BL_DBZ_FLOAT, "float", NULL} : (shape){BL_DBZ_DOUBLE, "double", NULL};
}

static shape time_shape(const bl_column_def *def, bl_time_mode mode)
{
    if (def->type == BL_SQL_TIME)
        return times[mode];
    if (def->type == BL_SQL_DATETIME)
        return datetimes[mode == BL_TIME_ADAPTIVE && def->length > 3 ? BL_TIME_MICROSECONDS : mode];
    if (def->type == BL_SQL_TIMESTAMP && mode == BL_TIME_STRUCTURED)
        return (shape){BL_DBZ_STRUCTURED, timestamp_struct, TIME_NAME("StructuredZonedTimestamp")};
    if (def->type == BL_SQL_TIMESTAMP)
        return (shape){BL_DBZ_ZONED, "string", TIME_NAME("ZonedTimestamp")};
    if (mode == BL_TIME_STRUCTURED)
        return (shape){BL_DBZ_STRUCTURED, date_struct, TIME_NAME("StructuredDate")};
    if (mode == BL_TIME_ISO)
        return (shape){BL_DBZ_ISO, "string", TIME_NAME("IsoDate")};
    return (shape){BL_DBZ_DAYS, "int32",
                   mode == BL_TIME_CONNECT ? CONNECT_NAME("Date") : TIME_NAME("Date")};
}

static shape string_shape(const bl_column_def *def, bl_binary_mode mode)
{
    static const shape binaries[] = {
        [BL_BINARY_BYTES] = {BL_DBZ_PLAIN, "bytes", NULL},
        [BL_BINARY_BASE64] = {BL_DBZ_PLAIN, "string", NULL},
        [BL_BINARY_URL_SAFE] = {BL_DBZ_URL_SAFE, "string", NULL},
        [BL_BINARY_HEX] = {BL_DBZ_HEX, "string", NULL},
    };
    if (is_spelled(def, "JSON")) /* MariaDB's JSON, which is stored as text */
        return (shape){BL_DBZ_PLAIN, "string", "io.debezium.data.Json"};
    return def->charset && bl_charset_is_binary(def->charset) ? binaries[mode] : text;
}

static shape shape_of(const bl_column_def *def, const bl_dbz_modes *modes)
{
    switch (def->type) {
    case BL_SQL_BIT:
        return def->length > 1 ? (shape){BL_DBZ_BITS, "bytes", "io.debezium.data.Bits"}
                               : (shape){BL_DBZ_BOOLEAN, "boolean", NULL};
    case BL_SQL_FLOAT:
    case BL_SQL_DOUBLE:
    case BL_SQL_DECIMAL:
        return fraction_shape(def, modes);
    case BL_SQL_YEAR:
        return (shape){modes->lossless ? BL_DBZ_PLAIN : BL_DBZ_YEAR, "int32", TIME_NAME("Year")};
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
        return (shape){BL_DBZ_PLAIN, "string", "io.debezium.data.Enum"};
    case BL_SQL_SET:
        return (shape){BL_DBZ_PLAIN, "string", "io.debezium.data.EnumSet"};
    case BL_SQL_JSON:
        return (shape){modes->lossless ? BL_DBZ_PLAIN : BL_DBZ_JSON, "string",
                       "io.debezium.data.Json"};
    case BL_SQL_GEOMETRY:
        if (is_spelled(def, "POINT"))
            return (shape){BL_DBZ_POINT, point_struct, "io.debezium.data.geometry.Point"};
        return (shape){BL_DBZ_GEOMETRY, geometry_struct, "io.debezium.data.geometry.Geometry"};
    case BL_SQL_VECTOR:
        return (shape){BL_DBZ_VECTOR, float_array, "io.debezium.data.FloatVector"};
    case BL_SQL_UUID:
        return (shape){BL_DBZ_PLAIN, "string", "io.debezium.data.Uuid"};
    case BL_SQL_INET4:
    case BL_SQL_INET6:
        return text;
    default:
        return integer_shape(def, modes);
    }
}

/* Debezium escapes the labels as DDL spells them, so a backslash is doubled twice. */
static void write_allowed(bl_buffer *out, const bl_column_def *def)
{
    bl_buffer list = {0};
    for (size_t i = 0; i < def->label_count; i++) {
        bl_buffer_text(&list, i > 0 ? "," : "");
        for (const char *at = def->labels[i].text; *at; at++) {
            bl_buffer_text(&list, *at == '\\' ? "\\\\\\" : *at == ',' ? "\\" : "");
            bl_buffer_byte(&list, (uint8_t)*at);
        }
    }
    bl_buffer_text(out, ",\"allowed\":");
    bl_write_name(out, bl_buffer_terminated(&list));
    out->failed |= list.failed;
    bl_buffer_clear(&list);
}

static void write_parameters(bl_buffer *out, const bl_dbz_field *field, const shape *chosen)
{
    const bl_column_def *def = field->def;
    bl_buffer list = {0};
    int64_t precision = def->length > 0 ? def->length : 10;
    if (field->kind == BL_DBZ_UNSCALED)
        bl_buffer_printf(&list, ",\"scale\":\"%d\",\"connect.decimal.precision\":\"%" PRId64 "\"",
                         def->scale > 0 ? def->scale : 0,
                         def->type == BL_SQL_DECIMAL ? precision : 20);
    if (field->kind == BL_DBZ_BITS)
        bl_buffer_printf(&list, ",\"length\":\"%" PRId64 "\"", def->length);
    if (chosen->name && (def->type == BL_SQL_ENUM || def->type == BL_SQL_SET))
        write_allowed(&list, def);
    if (field->rule.max_length != BL_NO_LENGTH)
        bl_buffer_printf(&list, ",\"truncateLength\":\"%" PRId64 "\"", field->rule.max_length);
    if (field->rule.mask_length != BL_NO_LENGTH)
        bl_buffer_text(&list, ",\"masked\":\"true\"");
    if (list.size > 0)
        bl_buffer_printf(out, ",\"parameters\":{%s}", bl_buffer_terminated(&list) + 1);
    out->failed |= list.failed;
    bl_buffer_clear(&list);
}

static void write_schema(bl_dbz_field *field, const shape *chosen)
{
    bl_buffer *out = &field->schema;
    bl_buffer_printf(out, "{\"type\":\"%s%s,\"optional\":%s", chosen->type,
                     strchr(chosen->type, '"') ? "" : "\"", field->optional ? "true" : "false");
    if (chosen->name)
        bl_buffer_printf(out, ",\"name\":\"%s\",\"version\":%d", chosen->name,
                         field->kind == BL_DBZ_GEOMETRY ? 2 : 1);
    if (field->kind == BL_DBZ_POINT || field->kind == BL_DBZ_GEOMETRY)
        bl_buffer_printf(out, ",\"doc\":\"Geometry%s\"",
                         field->kind == BL_DBZ_POINT ? " (POINT)" : "");
    write_parameters(out, field, chosen);
    if (field->default_json.size > 0)
        bl_buffer_printf(out, ",\"default\":%s", bl_buffer_terminated(&field->default_json));
    bl_buffer_text(out, ",\"field\":");
    bl_write_name(out, field->def->name);
    bl_buffer_byte(out, '}');
}

bool bl_dbz_field_prepare(bl_dbz_field *field)
{
    shape chosen = field->rule.masked ? text : shape_of(field->def, field->modes);
    field->kind = chosen.kind;
    field->optional = field->def->nullable;
    if (!field->rule.masked)
        bl_dbz_find_default(field);
    write_schema(field, &chosen);
    bl_buffer_byte(&field->member, ',');
    bl_write_name(&field->member, field->def->name);
    bl_buffer_byte(&field->member, ':');
    return !field->member.failed && !field->schema.failed && !field->default_json.failed;
}

void bl_dbz_field_clear(bl_dbz_field *field)
{
    bl_buffer_clear(&field->member);
    bl_buffer_clear(&field->schema);
    bl_buffer_clear(&field->default_json);
}
