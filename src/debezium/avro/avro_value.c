#include <endian.h>

#include "debezium/avro/avro.h"
#include "value/escape.h"
#include "value/java_number.h"

enum {
    SHORT_TEXT = 1024,
    SMALL_ROOM = SHORT_TEXT + 32 /* with a union's branch and a length */
};

typedef struct encoder {
    const bl_avro_style *style;
    bl_buffer *out;
    const char *missing; /* the name of a required field without a value */
} encoder;

/* Zigzag, and then seven bits to a byte. */
static inline uint8_t *put_long(uint8_t *out, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7)
        *out++ = (uint8_t)(bits | 0x80);
    *out = (uint8_t)bits;
    return out + 1;
}

static inline uint8_t *put_sized(uint8_t *out, bl_span bytes)
{
    out = put_long(out, (int64_t)bytes.size);
    return bytes.size > 0 ? bl_put_bytes(out, bytes.data, bytes.size) : out;
}

static uint8_t *put_real(uint8_t *out, bl_kc_type type, double number)
{
    float single = (float)number;
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &number, sizeof wide);
    wide = htole64(type == BL_KC_FLOAT32 ? narrow : wide);
    return bl_put_bytes(out, &wide, type == BL_KC_FLOAT32 ? sizeof narrow : sizeof wide);
}

static uint8_t *put_decimal(uint8_t *out, bl_span digits)
{
    uint8_t room[BL_UNSCALED_ROOM];
    return put_sized(out, bl_unscaled_bytes(digits, room));
}

/* NULL for a value that may need more room. */
BL_ALWAYS_INLINE uint8_t *put_small(uint8_t *out, const bl_kc_schema *schema,
                                    const bl_kc_value *value)
{
    if (schema->type <= BL_KC_INT64)
        return put_long(out, value->integer);
    if (schema->logical == BL_KC_DECIMAL)
        return put_decimal(out, value->bytes);
    if (schema->type == BL_KC_STRING || schema->type == BL_KC_BYTES)
        return value->bytes.size <= SHORT_TEXT ? put_sized(out, value->bytes) : NULL;
    if (schema->type <= BL_KC_FLOAT64)
        return put_real(out, schema->type, value->real);
    if (schema->type != BL_KC_BOOLEAN)
        return NULL;
    *out = value->integer != 0;
    return out + 1;
}

static void write_large(encoder *self, const bl_kc_schema *schema, const bl_kc_value *value);

BL_ALWAYS_INLINE void write_value(encoder *self, const char *name, const bl_kc_schema *schema,
                                  const bl_kc_value *value)
{
    uint8_t *at = bl_buffer_reserve(self->out, SMALL_ROOM);
    if (!at)
        return;
    /* A column that was not logged must not pass for one that has its default. */
    if (value->presence == BL_KC_NULL && (self->style->replaces_nulls || !schema->optional))
        value = bl_kc_or_default(schema, value);
    bool is_set = bl_kc_is_set(value);
    if (schema->optional)
        *at++ = is_set == bl_avro_null_is_first(schema) ? 2 : 0;
    else if (!is_set)
        self->missing = name;
    uint8_t *end = is_set ? put_small(at, schema, value) : at;
    bl_buffer_commit(self->out, end ? end : at);
    if (!end)
        write_large(self, schema, value);
}

static void write_fields(encoder *self, const bl_kc_field *fields, const bl_kc_value *items,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_value(self, fields[i].name, fields[i].schema, &items[i]);
}

static void write_shared(encoder *self, const bl_kc_schema *schema, const bl_kc_value *value)
{
    bl_kc_encoded *encoded = value->encoded;
    bl_buffer *bytes = &encoded->bytes;
    size_t varying = encoded->varying_field;
    if (encoded->schema != schema || encoded->encoder != self->style) {
        encoder inner = {.style = self->style, .out = bytes};
        bl_buffer_reset(bytes);
        write_fields(&inner, schema->fields, value->items, varying);
        encoded->gap = bytes->size;
        write_fields(&inner, schema->fields + varying + 1, value->items + varying + 1,
                     schema->field_count - varying - 1);
        encoded->schema = bytes->failed ? NULL : schema;
        encoded->encoder = self->style;
    }
    bl_kc_encoded_write(encoded, value->items[varying].integer, put_long, self->out);
}

static void write_long(encoder *self, size_t number)
{
    uint8_t *at = bl_buffer_reserve(self->out, SMALL_ROOM);
    if (at)
        bl_buffer_commit(self->out, put_long(at, (int64_t)number));
}

static void write_large(encoder *self, const bl_kc_schema *schema, const bl_kc_value *value)
{
    if (schema->type == BL_KC_STRUCT && value->encoded) {
        write_shared(self, schema, value);
    } else if (schema->type == BL_KC_STRUCT) {
        write_fields(self, schema->fields, value->items, schema->field_count);
    } else if (schema->type <= BL_KC_BYTES) {
        write_long(self, value->bytes.size);
        bl_buffer_span(self->out, value->bytes);
    } else {
        if (value->count > 0)
            write_long(self, value->count);
        for (size_t i = 0; i < value->count; i++)
            write_value(self, "an array's item", schema->items, &value->items[i]);
        write_long(self, 0);
    }
}

bl_status bl_avro_write(const bl_avro_style *style, const bl_kc_schema *schema,
                        const bl_kc_value *value, bl_buffer *out, bl_error *err)
{
    encoder self = {.style = style, .out = out};
    /* Confluent's serializer writes bytes at the top without their length. */
    if (schema->type == BL_KC_BYTES && !schema->optional && !schema->logical)
        bl_buffer_span(out, value->bytes);
    else
        write_value(&self, "the whole", schema, value);
    if (!self.missing)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "\"%s\" has no value, and Avro needs one, as it is not optional. If the server "
                   "did not log it, read this change with --format debezium, and set "
                   "binlog_row_image=FULL",
                   self.missing);
}
