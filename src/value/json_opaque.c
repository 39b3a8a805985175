#include "value/json_opaque.h"

#include "value/binary_json.h"
#include "value/escape.h"
#include "value/number.h"
#include "value/temporal.h"

/* The column types that an opaque value is printed as. All others are printed in base64. */
enum {
    OPAQUE_TIMESTAMP = 7,
    OPAQUE_DATE = 10,
    OPAQUE_TIME = 11,
    OPAQUE_DATETIME = 12,
    OPAQUE_VARBINARY = 15,
    OPAQUE_DECIMAL = 246,
    BASE64_LINE_BYTES = 57
};

static uint8_t *put_opaque_decimal(uint8_t *out, bl_reader *in)
{
    unsigned precision = bl_reader_u8(in);
    unsigned scale = bl_reader_u8(in);
    if (bl_decimal_is_possible(precision, scale))
        return bl_put_decimal(out, in, precision, scale);
    bl_reader_invalidate(in);
    return out;
}

static uint8_t *put_opaque_time(uint8_t *out, bl_value_type type, bl_reader *in)
{
    bl_time time;
    bl_packed_time_decode(in, type, &time);
    return BL_PUT_LITERAL(bl_put_time(BL_PUT_LITERAL(out, "\""), type, &time), "\"");
}

static uint8_t *put_opaque_bytes(uint8_t *out, uint8_t type, bl_reader *in)
{
    out = BL_PUT_LITERAL(bl_put_u64(BL_PUT_LITERAL(out, "\"base64:type"), type), ":");
    while (bl_reader_left(in) > BASE64_LINE_BYTES)
        out = BL_PUT_LITERAL(bl_put_base64(out, bl_reader_bytes(in, BASE64_LINE_BYTES)), "\\n");
    return BL_PUT_LITERAL(bl_put_base64(out, bl_reader_rest(in)), "\"");
}

static uint8_t *put_opaque(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case OPAQUE_DECIMAL:
        return put_opaque_decimal(out, in);
    case OPAQUE_DATE:
        return put_opaque_time(out, BL_VALUE_DATE, in);
    case OPAQUE_TIME:
        return put_opaque_time(out, BL_VALUE_TIME, in);
    case OPAQUE_DATETIME:
    case OPAQUE_TIMESTAMP:
        return put_opaque_time(out, BL_VALUE_DATETIME, in);
    default:
        return put_opaque_bytes(out, type, in);
    }
}

static uint8_t *put_opaque_java_style(uint8_t *out, uint8_t type, bl_reader *in)
{
    if (type == OPAQUE_DECIMAL || type == OPAQUE_DATE)
        return put_opaque(out, type, in);
    out = BL_PUT_LITERAL(out, "\"");
    if (type != OPAQUE_TIME && type != OPAQUE_DATETIME && type != OPAQUE_TIMESTAMP)
        return BL_PUT_LITERAL(bl_put_base64(out, bl_reader_rest(in)), "\"");
    bl_value_type kind = type == OPAQUE_TIME ? BL_VALUE_TIME : BL_VALUE_DATETIME;
    bl_time time;
    bl_packed_time_decode(in, kind, &time);
    bl_time_trim_fraction(&time);
    return BL_PUT_LITERAL(bl_put_time(out, kind, &time), "\"");
}

static uint8_t *put_type_mark(uint8_t *out, uint8_t letter)
{
    *out++ = BL_JSON_TYPED;
    *out++ = letter;
    return out;
}

static uint8_t *put_typed_time(uint8_t *out, uint8_t letter, bl_value_type type, bl_reader *in)
{
    bl_time time;
    bl_packed_time_decode(in, type, &time);
    uint8_t *end = bl_put_time(put_type_mark(out, letter), type, &time);
    uint8_t *space = memchr(out, ' ', (size_t)(end - out));
    if (space)
        *space = 'T';
    return end;
}

static uint8_t *put_opaque_typed(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case OPAQUE_DECIMAL:
        return put_opaque_decimal(put_type_mark(out, BL_JSON_TYPED_DECIMAL), in);
    case OPAQUE_DATE:
        return put_typed_time(out, BL_JSON_TYPED_DATE, BL_VALUE_DATE, in);
    case OPAQUE_TIME:
        return put_typed_time(out, BL_JSON_TYPED_TIME, BL_VALUE_TIME, in);
    case OPAQUE_DATETIME:
    case OPAQUE_TIMESTAMP:
        return put_typed_time(out, BL_JSON_TYPED_DATETIME, BL_VALUE_DATETIME, in);
    case OPAQUE_VARBINARY:
        return bl_put_base64(put_type_mark(out, BL_JSON_TYPED_BYTES), bl_reader_rest(in));
    default:
        return put_opaque_bytes(out, type, in);
    }
}

uint8_t *bl_put_json_opaque(uint8_t *out, bl_json_spelling spelling, uint8_t type, bl_reader *in)
{
    if (spelling == BL_SPELL_AS_JAVA)
        return put_opaque_java_style(out, type, in);
    return spelling == BL_SPELL_TYPED ? put_opaque_typed(out, type, in) : put_opaque(out, type, in);
}
