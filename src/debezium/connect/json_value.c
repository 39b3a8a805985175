#include "debezium/connect/json.h"
#include "debezium/connect/text.h"
#include "format/writer.h"
#include "value/java_number.h"
#include "value/utf8.h"

enum {
    SHORT_TEXT = 256,
    /* For a member's name and any value that put_small takes. */
    SMALL_ROOM = BL_KC_MEMBER_ROOM + SHORT_TEXT * BL_ESCAPE_GROWTH + 2 * BL_ESCAPE_SLACK
};

static uint8_t *put_decimal(uint8_t *out, bl_span digits)
{
    uint8_t room[BL_UNSCALED_ROOM];
    return bl_put_quote(bl_put_base64(bl_put_quote(out), bl_unscaled_bytes(digits, room)));
}

/* NULL for a value that may need more room. */
BL_ALWAYS_INLINE uint8_t *put_small(const bl_kc_json *style, uint8_t *out,
                                    const bl_kc_schema *schema, const bl_kc_value *value)
{
    if (!bl_kc_is_set(value))
        return schema->default_value && style->replaces_nulls ? NULL : BL_PUT_LITERAL(out, "null");
    if (schema->type <= BL_KC_INT64)
        return bl_put_i64(out, value->integer);
    if (schema->type == BL_KC_STRING && value->bytes.size <= SHORT_TEXT)
        return bl_put_quote(bl_put_escaped(bl_put_quote(out), value->bytes));
    if (schema->logical == BL_KC_DECIMAL && !style->numeric_decimals)
        return put_decimal(out, value->bytes);
    if (schema->type == BL_KC_FLOAT64)
        return bl_put_java_double(out, value->real);
    if (schema->type == BL_KC_FLOAT32)
        return bl_put_java_float(out, (float)value->real);
    if (schema->type == BL_KC_BOOLEAN)
        return value->integer ? BL_PUT_LITERAL(out, "true") : BL_PUT_LITERAL(out, "false");
    return NULL;
}

static void write_large(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                        const bl_kc_value *value);

static void write_name(bl_buffer *out, const bl_kc_field *field)
{
    bl_buffer_byte(out, ',');
    bl_write_name(out, field->name);
    bl_buffer_byte(out, ':');
}

/* Each member starts with a comma. */
static void write_members(const bl_kc_json *style, bl_buffer *out, const bl_kc_field *fields,
                          const bl_kc_value *items, size_t count)
{
    for (const bl_kc_field *field = fields; count > 0; count--, field++, items++) {
        if (items->presence == BL_KC_ABSENT)
            continue;
        if (field->member_size == 0)
            write_name(out, field);
        uint8_t *at = bl_buffer_reserve(out, SMALL_ROOM);
        if (!at)
            return;
        memcpy(at, field->member, sizeof field->member);
        at += field->member_size;
        uint8_t *end = put_small(style, at, field->schema, items);
        bl_buffer_commit(out, end ? end : at);
        if (!end)
            write_large(style, out, field->schema, items);
    }
}

/* The brace takes the place of the first member's comma. */
static void close_object(bl_buffer *out, size_t start)
{
    if (out->size > start)
        out->data[start] = '{';
    else
        bl_buffer_byte(out, '{');
    bl_buffer_byte(out, '}');
}

static void encode_shared(const bl_kc_json *style, const bl_kc_schema *schema,
                          const bl_kc_value *value)
{
    bl_kc_encoded *encoded = value->encoded;
    bl_buffer *out = &encoded->bytes;
    size_t varying = encoded->varying_field;
    const bl_kc_field *field = &schema->fields[varying];
    bl_buffer_reset(out);
    write_members(style, out, schema->fields, value->items, varying);
    bl_buffer_append(out, field->member, field->member_size);
    encoded->gap = out->size;
    write_members(style, out, field + 1, value->items + varying + 1,
                  schema->field_count - varying - 1);
    close_object(out, 0);
    encoded->schema = out->failed ? NULL : schema;
    encoded->encoder = style;
}

static void write_shared(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                         const bl_kc_value *value)
{
    const bl_kc_encoded *encoded = value->encoded;
    if (encoded->schema != schema || encoded->encoder != style)
        encode_shared(style, schema, value);
    bl_kc_encoded_write(encoded, value->items[encoded->varying_field].integer, bl_put_i64, out);
}

static void write_struct(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                         const bl_kc_value *value)
{
    size_t start = out->size;
    if (value->encoded) {
        write_shared(style, out, schema, value);
        return;
    }
    write_members(style, out, schema->fields, value->items, schema->field_count);
    close_object(out, start);
}

static void write_array(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                        const bl_kc_value *value)
{
    bl_buffer_byte(out, '[');
    for (size_t i = 0; i < value->count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        bl_kc_json_write(style, out, schema->items, &value->items[i]);
    }
    bl_buffer_byte(out, ']');
}

static void write_large(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                        const bl_kc_value *value)
{
    if (!bl_kc_is_set(value))
        bl_kc_json_write(style, out, schema, schema->default_value);
    else if (schema->type == BL_KC_STRUCT)
        write_struct(style, out, schema, value);
    else if (schema->type == BL_KC_STRING)
        bl_json_string(out, value->bytes);
    else if (schema->logical == BL_KC_DECIMAL)
        bl_kc_write_decimal(out, value->bytes);
    else if (schema->type == BL_KC_BYTES)
        bl_write_json_value(out, &(bl_value){.type = BL_VALUE_BINARY, .bytes = value->bytes},
                            false);
    else if (schema->type == BL_KC_ARRAY)
        write_array(style, out, schema, value);
    else
        bl_buffer_text(out, "{}");
}

void bl_kc_json_write(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                      const bl_kc_value *value)
{
    uint8_t *at = bl_buffer_reserve(out, SMALL_ROOM);
    uint8_t *end = at ? put_small(style, at, schema, value) : NULL;
    if (end)
        bl_buffer_commit(out, end);
    else
        write_large(style, out, schema, value);
}

static void write_escape(bl_buffer *out, uint32_t unit)
{
    bl_buffer_printf(out, "\\u%04" PRIX32, unit);
}

static void respell_next(bl_span *rest, bl_buffer *out)
{
    const uint8_t *start = rest->data;
    uint32_t point = bl_utf8_take(rest);
    if (point > 0xffff) {
        write_escape(out, bl_high_surrogate(point));
        write_escape(out, bl_low_surrogate(point));
    } else if (point == '\\' && bl_utf8_take(rest) == 'u') {
        uint32_t unit = 0;
        for (int i = 0; i < 4; i++)
            unit = unit * 16 + (uint32_t)bl_hex_digit((uint8_t)bl_utf8_take(rest));
        write_escape(out, unit);
    } else {
        bl_buffer_append(out, start, (size_t)(rest->data - start));
    }
}

void bl_kc_json_respell(bl_buffer *json, bl_kc_scope *scratch)
{
    bl_span text = bl_buffer_view(json);
    if (text.size == 0 || (bl_is_ascii(text) && !memchr(text.data, '\\', text.size)))
        return;
    bl_buffer *out = bl_kc_text_start(scratch);
    while (text.size > 0)
        respell_next(&text, out);
    json->size = 0;
    bl_buffer_text(json, bl_buffer_terminated(out));
    json->failed |= out->failed;
}
