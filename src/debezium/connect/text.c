#include "debezium/connect/text.h"

#include <math.h>

#include "debezium/connect/date_format.h"
#include "value/escape.h"
#include "value/java_number.h"
#include "value/number.h"
#include "value/text.h"

void bl_kc_write_decimal(bl_buffer *out, bl_span digits)
{
    const size_t most_zeros = 6;
    size_t sign = bl_span_starts_with(digits, "-");
    size_t first = sign + strlen("0.");
    bool is_fraction = digits.size > first && digits.data[sign] == '0';
    while (is_fraction && first + 1 < digits.size && digits.data[first] == '0')
        first++;
    size_t exponent = first - sign - 1;
    if (!is_fraction || exponent <= most_zeros) {
        bl_buffer_span(out, digits);
        return;
    }
    bl_span rest = bl_span_of(digits.data + first + 1, digits.size - first - 1);
    bl_buffer_printf(out, "%s%c%s%.*sE-%zu", sign ? "-" : "", digits.data[first],
                     rest.size > 0 ? "." : "", BL_SPAN_ARGS(rest), exponent);
}

static void write_number(bl_buffer *out, bl_kc_type type, const bl_kc_value *value)
{
    uint8_t *at = bl_buffer_reserve(out, BL_NUMBER_ROOM);
    if (!at)
        return;
    if (type <= BL_KC_INT64)
        at = bl_put_i64(at, value->integer);
    else if (!isfinite(value->real))
        at = bl_put_double(at, value->real);
    else if (type == BL_KC_FLOAT32)
        at = bl_put_java_float(at, (float)value->real);
    else
        at = bl_put_java_double(at, value->real);
    bl_buffer_commit(out, at);
}

static void write_scalar(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value)
{
    if (!bl_kc_is_set(value))
        bl_buffer_text(out, "null");
    else if (schema->type <= BL_KC_FLOAT64)
        write_number(out, schema->type, value);
    else if (schema->type == BL_KC_BOOLEAN)
        bl_buffer_text(out, value->integer ? "true" : "false");
    else if (schema->type == BL_KC_STRING)
        bl_buffer_span(out, value->bytes);
    else if (schema->logical == BL_KC_DECIMAL)
        bl_kc_write_decimal(out, value->bytes);
    else if (schema->type == BL_KC_BYTES)
        bl_value_write_text(&(bl_value){.type = BL_VALUE_BINARY, .bytes = value->bytes}, out);
    else
        bl_buffer_text(out, "{}");
}

/* Kafka Connect picks the format by the value, not by its type. */
static void write_time(bl_buffer *out, int64_t time_ms)
{
    const char *pattern = "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'";
    if (time_ms < BL_KC_DAY_MS)
        pattern = "HH:mm:ss.SSS'Z'";
    else if (time_ms % BL_KC_DAY_MS == 0)
        pattern = "yyyy-MM-dd";
    bl_kc_date_write(out, pattern, time_ms);
}

static void write_quoted(bl_buffer *out, bl_span text)
{
    bl_buffer_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            bl_buffer_byte(out, '\\');
        bl_buffer_byte(out, text.data[i]);
    }
    bl_buffer_byte(out, '"');
}

static void write_embedded(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value)
{
    bool is_binary = bl_kc_is_set(value) && schema->type == BL_KC_BYTES && !schema->logical;
    bl_buffer_text(out, is_binary ? "\"" : "");
    if (bl_kc_is_set(value) && schema->type == BL_KC_STRING)
        write_quoted(out, value->bytes);
    else
        bl_kc_write_text(out, schema, value);
    bl_buffer_text(out, is_binary ? "\"" : "");
}

static void write_struct(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *items)
{
    const char *separator = "";
    bl_buffer_byte(out, '{');
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        if (items[i].presence == BL_KC_ABSENT)
            continue;
        bl_buffer_text(out, separator);
        write_quoted(out, bl_span_text(field->name));
        bl_buffer_byte(out, ':');
        write_embedded(out, field->schema, bl_kc_or_default(field->schema, &items[i]));
        separator = ",";
    }
    bl_buffer_byte(out, '}');
}

typedef void item_writer(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value);

static void write_array(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value,
                        const char *separator, item_writer *write_item)
{
    bl_buffer_byte(out, '[');
    for (size_t i = 0; i < value->count; i++) {
        bl_buffer_text(out, i > 0 ? separator : "");
        write_item(out, schema->items, &value->items[i]);
    }
    bl_buffer_byte(out, ']');
}

void bl_kc_write_text(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value)
{
    bool is_set = bl_kc_is_set(value);
    if (is_set && schema->type == BL_KC_STRUCT)
        write_struct(out, schema, value->items);
    else if (is_set && schema->type == BL_KC_ARRAY)
        write_array(out, schema, value, ",", write_embedded);
    else if (is_set && schema->logical >= BL_KC_DATE)
        write_time(out, bl_kc_milliseconds(schema, value));
    else
        write_scalar(out, schema, value);
}

static void write_java_struct(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *items)
{
    const char *separator = "";
    bl_buffer_text(out, "Struct{");
    for (size_t i = 0; i < schema->field_count; i++) {
        if (!bl_kc_is_set(&items[i]))
            continue;
        bl_buffer_text(out, separator);
        bl_buffer_text(out, schema->fields[i].name);
        bl_buffer_byte(out, '=');
        bl_kc_write_java_text(out, schema->fields[i].schema, &items[i]);
        separator = ",";
    }
    bl_buffer_byte(out, '}');
}

void bl_kc_write_java_text(bl_buffer *out, const bl_kc_schema *schema, const bl_kc_value *value)
{
    bool is_set = bl_kc_is_set(value);
    if (is_set && schema->type == BL_KC_STRUCT)
        write_java_struct(out, schema, value->items);
    else if (is_set && schema->type == BL_KC_ARRAY)
        write_array(out, schema, value, ", ", bl_kc_write_java_text);
    else if (is_set && schema->logical >= BL_KC_DATE)
        bl_kc_date_write(out, "EEE MMM dd HH:mm:ss z y", bl_kc_milliseconds(schema, value));
    else
        write_scalar(out, schema, value);
}
