#include "value/text.h"

#include <math.h>

#include "value/escape.h"
#include "value/number.h"
#include "value/temporal.h"

enum {
    FLOAT_SIZE = 4,
    FLOAT_TEXT_SIZE = 28
};

uint8_t *bl_put_json_float(uint8_t *out, float number)
{
    if (isfinite(number))
        return bl_put_float(out, number);
    return BL_PUT_LITERAL(bl_put_float(BL_PUT_LITERAL(out, "\""), number), "\"");
}

static uint8_t *put_geometry(uint8_t *out, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    out = bl_put_u64(BL_PUT_LITERAL(out, "{\"srid\":"), bl_reader_u32(&in));
    out = bl_put_base64(BL_PUT_LITERAL(out, ",\"wkb\":\""), bl_reader_rest(&in));
    return BL_PUT_LITERAL(out, "\"}");
}

static uint8_t *put_vector(uint8_t *out, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    *out++ = '[';
    while (bl_reader_left(&in) >= FLOAT_SIZE) {
        uint32_t bits = bl_reader_u32(&in);
        float number;
        memcpy(&number, &bits, sizeof number);
        out = bl_put_json_float(out, number);
        if (bl_reader_left(&in) >= FLOAT_SIZE)
            *out++ = ',';
    }
    return BL_PUT_LITERAL(out, "]");
}

size_t bl_value_text_room(const bl_value *value)
{
    switch (value->type) {
    case BL_VALUE_DECIMAL:
    case BL_VALUE_TEXT:
    case BL_VALUE_JSON:
    case BL_VALUE_JSON_DIFF:
        return value->bytes.size;
    case BL_VALUE_BINARY:
    case BL_VALUE_RAW:
    case BL_VALUE_GEOMETRY:
        return BL_NUMBER_ROOM + bl_base64_size(value->bytes.size);
    case BL_VALUE_VECTOR:
        return BL_NUMBER_ROOM + value->bytes.size / FLOAT_SIZE * FLOAT_TEXT_SIZE;
    default:
        return BL_NUMBER_ROOM;
    }
}

uint8_t *bl_put_value_text(uint8_t *out, const bl_value *value)
{
    switch (value->type) {
    case BL_VALUE_ABSENT:
    case BL_VALUE_NULL:
        return out;
    case BL_VALUE_INT:
        return bl_put_i64(out, value->integer);
    case BL_VALUE_UINT:
        return bl_put_u64(out, value->natural);
    case BL_VALUE_FLOAT:
        return bl_put_float(out, value->single);
    case BL_VALUE_DOUBLE:
        return bl_put_double(out, value->real);
    case BL_VALUE_DATE:
    case BL_VALUE_TIME:
    case BL_VALUE_DATETIME:
    case BL_VALUE_TIMESTAMP:
        return bl_put_time(out, value->type, &value->time);
    case BL_VALUE_BINARY:
    case BL_VALUE_RAW:
        return bl_put_base64(out, value->bytes);
    case BL_VALUE_GEOMETRY:
        return put_geometry(out, value->bytes);
    case BL_VALUE_VECTOR:
        return put_vector(out, value->bytes);
    default:
        return value->bytes.size ? bl_put_bytes(out, value->bytes.data, value->bytes.size) : out;
    }
}

void bl_value_write_text(const bl_value *value, bl_buffer *out)
{
    uint8_t *room = bl_buffer_reserve(out, bl_value_text_room(value));
    if (room)
        bl_buffer_commit(out, bl_put_value_text(room, value));
}
