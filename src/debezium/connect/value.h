/* A value of Kafka Connect. Its schema tells which member holds it. It owns nothing. */
#ifndef BL_DEBEZIUM_CONNECT_VALUE_H
#define BL_DEBEZIUM_CONNECT_VALUE_H

#include "value/escape.h"
#include "value/number.h"

typedef enum bl_kc_presence {
    BL_KC_NULL,
    BL_KC_ABSENT, /* a column that the server did not log */
    BL_KC_SET
} bl_kc_presence;

/*
 * The encoded form of a struct that many records share, but for one required integer. Whoever
 * changes another field sets `schema` to NULL.
 */
typedef struct bl_kc_encoded {
    size_t varying_field;
    const void *schema; /* this and `encoder` tell what `bytes` was made for */
    const void *encoder;
    bl_buffer bytes;
    size_t gap; /* where the varying field's value goes */
} bl_kc_encoded;

/* Appends it, with `number` in the gap. */
static inline void bl_kc_encoded_write(const bl_kc_encoded *encoded, int64_t number,
                                       uint8_t *(*put)(uint8_t *, int64_t), bl_buffer *out)
{
    const bl_buffer *bytes = &encoded->bytes;
    uint8_t *at = bl_buffer_reserve(out, bytes->size + BL_NUMBER_ROOM);
    out->failed |= bytes->failed;
    if (!at || bytes->failed)
        return;
    at = put(bl_put_bytes(at, bytes->data, encoded->gap), number);
    bl_buffer_commit(out, bl_put_bytes(at, bytes->data + encoded->gap, bytes->size - encoded->gap));
}

typedef struct bl_kc_value {
    bl_kc_presence presence;
    uint32_t count; /* of an array's items */
    union {
        int64_t integer; /* also a boolean, a date or a time */
        double real;
        bl_span
            bytes; /* also a string, in UTF-8, or a decimal, as digits with its schema's scale */
        struct {
            const struct bl_kc_value *items; /* of an array, or one for each field of a struct */
            bl_kc_encoded *encoded;          /* may be NULL */
        };
    };
} bl_kc_value;

extern const bl_kc_value bl_kc_null;

static inline bool bl_kc_is_set(const bl_kc_value *value)
{
    return value->presence == BL_KC_SET;
}

static inline bl_kc_value bl_kc_integer(int64_t number)
{
    return (bl_kc_value){.presence = BL_KC_SET, .integer = number};
}

static inline bl_kc_value bl_kc_real(double number)
{
    return (bl_kc_value){.presence = BL_KC_SET, .real = number};
}

static inline bl_kc_value bl_kc_bytes(bl_span bytes)
{
    return (bl_kc_value){.presence = BL_KC_SET, .bytes = bytes};
}

/* Null for NULL. */
static inline bl_kc_value bl_kc_text(const char *text)
{
    return text ? bl_kc_bytes(bl_span_text(text)) : bl_kc_null;
}

/* Null for NULL, as after running out of memory. */
static inline bl_kc_value bl_kc_struct(const bl_kc_value *items)
{
    return items ? (bl_kc_value){.presence = BL_KC_SET, .items = items} : bl_kc_null;
}

static inline bl_kc_value bl_kc_array(const bl_kc_value *items, size_t count)
{
    bl_kc_value array = bl_kc_struct(items);
    array.count = (uint32_t)count;
    return array;
}

#endif
