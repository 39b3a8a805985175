/* Pieces of JSON and of Kafka messages that every format needs. */
#ifndef BL_FORMAT_WRITER_H
#define BL_FORMAT_WRITER_H

#include <math.h>

#include "change/change.h"
#include "value/escape.h"
#include "value/number.h"
#include "value/temporal.h"

enum {
    BL_MAX_TOPIC_SIZE = 249,
    BL_JSON_SCALAR_ROOM = 2 * BL_NUMBER_ROOM, /* a number, a time, or the wrapper around bytes */
    BL_JSON_GROWTH = 7,        /* the worst case: 4 bytes of a vector may become 28 */
    BL_MEASURED_FROM = 1 << 16 /* longer values are scanned to size their output */
};

/* A quoted string, or null for NULL. Names come from outside, so bad UTF-8 is repaired. */
void bl_write_name(bl_buffer *out, const char *text);

void bl_write_number(bl_buffer *out, uint64_t number);

static inline const char *bl_cursor_file(const bl_change *change)
{
    return change->op == BL_OP_READ ? BL_SNAPSHOT_CURSOR_FILE : change->cursor_file;
}

/* The cursor's text, not escaped. */
void bl_write_cursor(bl_buffer *out, const bl_change *change);

/* The members of --origin, each after a comma. */
void bl_write_origin(bl_buffer *out, const bl_change *change);

/* Replaces `out` with PREFIX.FIRST.SECOND as a legal topic name. `second` may be NULL. */
void bl_set_topic(bl_buffer *out, const char *prefix, const char *first, const char *second);

/* The same, but appends a checksum if a name was altered, so that tables do not collide. */
void bl_set_table_topic(bl_buffer *out, const char *prefix, const char *db, const char *table);

static inline uint8_t *bl_put_quote(uint8_t *out)
{
    *out = '"';
    return out + 1;
}

uint8_t *bl_put_json_value_slow(uint8_t *out, const bl_value *value);

/* A value as the json format writes it. See escape.h for how bl_put_ functions work. */
BL_ALWAYS_INLINE uint8_t *bl_put_json_value(uint8_t *out, const bl_value *value, bool nest_json)
{
    switch (value->type) {
    case BL_VALUE_INT:
        return bl_put_i64(out, value->integer);
    case BL_VALUE_UINT:
        return bl_put_u64(out, value->natural);
    case BL_VALUE_DOUBLE:
        if (!isfinite(value->real))
            break;
        return bl_put_double(out, value->real);
    case BL_VALUE_DECIMAL:
        return bl_put_quote(bl_put_bytes(bl_put_quote(out), value->bytes.data, value->bytes.size));
    case BL_VALUE_DATE:
    case BL_VALUE_TIME:
    case BL_VALUE_DATETIME:
    case BL_VALUE_TIMESTAMP:
        return bl_put_quote(bl_put_time(bl_put_quote(out), value->type, &value->time));
    case BL_VALUE_TEXT:
    case BL_VALUE_JSON:
        if (nest_json && value->type == BL_VALUE_JSON)
            break;
        return bl_put_quote(bl_put_escaped(bl_put_quote(out), value->bytes));
    default:
        break;
    }
    return bl_put_json_value_slow(out, value);
}

void bl_write_json_value(bl_buffer *out, const bl_value *value, bool nest_json);

size_t bl_json_bytes_room(const bl_value *value);

static inline size_t bl_json_value_room(const bl_value *value)
{
    if (!bl_value_has_bytes(value))
        return BL_JSON_SCALAR_ROOM;
    if (value->bytes.size < BL_MEASURED_FROM)
        return BL_JSON_SCALAR_ROOM + BL_JSON_GROWTH * value->bytes.size;
    return bl_json_bytes_room(value);
}

#endif
