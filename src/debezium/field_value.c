/* Converts a column's values as Debezium does. */
#include <float.h>

#include "base/reader.h"
#include "debezium/field.h"
#include "value/decimal.h"
#include "value/java_number.h"
#include "value/text.h"

static bl_kc_value text_of(const bl_value *value, bl_kc_scope *scope)
{
    uint8_t *text = bl_kc_take(scope, bl_value_text_room(value));
    if (!text)
        return bl_kc_null;
    return bl_kc_bytes(bl_span_of(text, (size_t)(bl_put_value_text(text, value) - text)));
}

static bl_kc_value bits_of(const bl_column_def *def, uint64_t number, bl_kc_scope *scope)
{
    uint8_t *bytes = bl_kc_take(scope, sizeof number);
    if (!bytes)
        return bl_kc_null;
    for (size_t i = 0; i < sizeof number; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
    return bl_kc_bytes(bl_span_of(bytes, def->length < 64 ? (size_t)(def->length + 7) / 8 : 8));
}

static bl_dbz_loss convert_integer(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                                   bl_kc_scope *scope, bl_kc_value *out)
{
    uint64_t number = value->natural;
    *out = bl_kc_integer(value->integer);
    switch (field->kind) {
    case BL_DBZ_WRAPPED:
        return number > INT64_MAX ? BL_LOSS_WRAPPED : BL_LOSS_NONE;
    case BL_DBZ_BOOLEAN:
        out->integer = number != 0;
        return number > 1 ? BL_LOSS_BOOLEAN : BL_LOSS_NONE;
    case BL_DBZ_BITS:
        *out = bits_of(field->def, number, scope);
        return BL_LOSS_NONE;
    case BL_DBZ_YEAR:
        if (number == 0)
            out->integer = snapshot ? 2000 : 1900;
        return number != 0 ? BL_LOSS_NONE : BL_LOSS_YEAR;
    default:
        if (field->schema->type == BL_KC_STRING || field->kind == BL_DBZ_UNSCALED)
            *out = text_of(value, scope);
        else if (field->schema->type > BL_KC_INT64)
            return BL_LOSS_UNREPRESENTABLE;
        return BL_LOSS_NONE;
    }
}

static bl_dbz_loss convert_real(const bl_dbz_field *field, double number, bl_kc_value *out)
{
    *out = bl_kc_real(field->kind == BL_DBZ_FLOAT ? (float)number : number);
    return field->kind == BL_DBZ_FLOAT && out->real != number ? BL_LOSS_DIGITS : BL_LOSS_NONE;
}

static bl_dbz_loss convert_fraction(const bl_dbz_field *field, const bl_value *value,
                                    bl_kc_value *out)
{
    double number = 0;
    if (value->type == BL_VALUE_FLOAT || value->type == BL_VALUE_DOUBLE)
        return convert_real(field, value->type == BL_VALUE_FLOAT ? value->single : value->real,
                            out);
    if (value->type != BL_VALUE_DECIMAL || !bl_double_parse(value->bytes, &number))
        return BL_LOSS_UNREPRESENTABLE;
    *out = bl_kc_real(number);
    return bl_decimal_significant_digits(value->bytes) > DBL_DIG ? BL_LOSS_DIGITS : BL_LOSS_NONE;
}

static bl_kc_value encode_binary(const bl_dbz_field *field, const bl_value *value,
                                 bl_kc_scope *scope)
{
    if (field->kind == BL_DBZ_HEX) {
        bl_buffer_hex(bl_kc_text_start(scope), value->bytes);
        return bl_kc_bytes(bl_kc_text_end(scope));
    }
    bl_kc_value base64 = text_of(value, scope);
    uint8_t *text = (uint8_t *)base64.bytes.data;
    for (size_t i = 0; field->kind == BL_DBZ_URL_SAFE && i < base64.bytes.size; i++) {
        if (text[i] == '+' || text[i] == '/')
            text[i] = text[i] == '+' ? '-' : '_';
    }
    return base64;
}

static bl_dbz_loss convert_string(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                                  bl_kc_scope *scope, bl_kc_value *out)
{
    bool is_empty_json = value->type == BL_VALUE_JSON && value->bytes.size == 0 &&
                         field->kind == BL_DBZ_JSON && !snapshot;
    if (is_empty_json && field->schema->optional)
        return bl_dbz_null_value(field, out);
    if (is_empty_json)
        *out = bl_kc_text("{}");
    else if (value->type == BL_VALUE_TEXT || value->type == BL_VALUE_JSON ||
             value->type == BL_VALUE_DECIMAL)
        *out = bl_kc_bytes(value->bytes);
    else if (value->type == BL_VALUE_BINARY || value->type == BL_VALUE_RAW)
        *out = encode_binary(field, value, scope);
    else
        *out = text_of(value, scope);
    return BL_LOSS_NONE;
}

static bl_kc_value take_coordinate(bl_reader *in, bool little_endian)
{
    uint64_t bits = bl_reader_u64(in);
    double number;
    bits = little_endian ? bits : __builtin_bswap64(bits);
    memcpy(&number, &bits, sizeof number);
    return bl_kc_real(number);
}

static bl_kc_value geometry_of(const bl_dbz_field *field, bl_span bytes, bl_kc_scope *scope)
{
    bl_reader in = bl_reader_over(bytes);
    int32_t number = (int32_t)bl_reader_u32(&in);
    bl_kc_value srid = number != 0 ? bl_kc_integer(number) : bl_kc_null;
    bl_kc_value wkb = bl_kc_bytes(bl_reader_rest(&in));
    if (field->kind == BL_DBZ_GEOMETRY)
        return bl_kc_struct_copy(scope, (bl_kc_value[]){wkb, srid, bl_kc_null}, 3);
    in = bl_reader_over(wkb.bytes);
    bool little_endian = bl_reader_u8(&in) == 1;
    bl_reader_skip(&in, 4);
    bl_kc_value x = take_coordinate(&in, little_endian);
    bl_kc_value y = take_coordinate(&in, little_endian);
    return bl_kc_struct_copy(scope, (bl_kc_value[]){x, y, wkb, srid}, 4);
}

static bl_kc_value vector_of(bl_span bytes, bl_kc_scope *scope)
{
    bl_reader in = bl_reader_over(bytes);
    size_t count = bytes.size / sizeof(float);
    bl_kc_value *items = bl_kc_take(scope, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        uint32_t bits = bl_reader_u32(&in);
        float number;
        memcpy(&number, &bits, sizeof number);
        items[i] = bl_kc_real(number);
    }
    return bl_kc_array(items, count);
}

static bl_dbz_loss convert_bytes(const bl_dbz_field *field, const bl_value *value,
                                 bl_kc_scope *scope, bl_kc_value *out)
{
    if (!bl_value_has_bytes(value))
        return BL_LOSS_UNREPRESENTABLE;
    if (field->kind == BL_DBZ_POINT || field->kind == BL_DBZ_GEOMETRY)
        *out = geometry_of(field, value->bytes, scope);
    else if (field->kind == BL_DBZ_VECTOR)
        *out = vector_of(value->bytes, scope);
    else if (field->schema->type == BL_KC_BYTES)
        *out = bl_kc_bytes(value->bytes);
    else
        return BL_LOSS_UNREPRESENTABLE;
    return BL_LOSS_NONE;
}

bl_dbz_loss bl_dbz_field_value(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                               bl_kc_scope *scope, bl_kc_value *out)
{
    bl_value_type type = value->type;
    *out = (bl_kc_value){.presence = BL_KC_ABSENT};
    if (type == BL_VALUE_ABSENT || type == BL_VALUE_JSON_DIFF)
        return type == BL_VALUE_ABSENT ? BL_LOSS_UNLOGGED : BL_LOSS_UNREPRESENTABLE;
    if (type == BL_VALUE_NULL)
        return bl_dbz_null_value(field, out);
    if (type == BL_VALUE_INT || type == BL_VALUE_UINT)
        return convert_integer(field, value, snapshot, scope, out);
    if (field->kind >= BL_DBZ_DAYS && type >= BL_VALUE_DATE && type <= BL_VALUE_TIMESTAMP)
        return bl_dbz_time_value(field, value, snapshot, scope, out);
    if (field->kind == BL_DBZ_FLOAT || field->kind == BL_DBZ_DOUBLE)
        return convert_fraction(field, value, out);
    if (field->schema->type == BL_KC_STRING)
        return convert_string(field, value, snapshot, scope, out);
    return convert_bytes(field, value, scope, out);
}
