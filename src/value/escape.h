/*
 * Bytes inside JSON strings. A bl_put_ function writes without checking, into room that the caller
 * reserved, and returns the end of what it wrote.
 */
#ifndef BL_VALUE_ESCAPE_H
#define BL_VALUE_ESCAPE_H

#include "base/buffer.h"
#include "value/short_text.h"

enum {
    BL_ESCAPE_GROWTH = 6, /* a control character becomes \u00XX */
    BL_ESCAPE_SLACK = 32  /* may be overwritten past the end of the result */
};

static inline size_t bl_escaped_room(size_t size)
{
    return size * BL_ESCAPE_GROWTH + BL_ESCAPE_SLACK;
}

static inline size_t bl_base64_size(size_t size)
{
    return (size + 2) / 3 * 4;
}

uint8_t *bl_put_escaped_any(uint8_t *out, bl_span text);

/* Escapes UTF-8 as the servers do, without quotes. Short text such as a key is handled inline. */
BL_ALWAYS_INLINE uint8_t *bl_put_escaped(uint8_t *out, bl_span text)
{
    return bl_copy_if_plain(out, text) ? out + text.size : bl_put_escaped_any(out, text);
}

uint8_t *bl_put_base64(uint8_t *out, bl_span bytes);

/* Appends escaped text. Long text goes piece by piece, so that little room is left unused. */
void bl_json_escape(bl_buffer *out, bl_span text);

/* The same in quotes. */
void bl_json_string(bl_buffer *out, bl_span text);

/* Sets the buffer's size to include what bl_put_ functions wrote, up to `end`. */
static inline void bl_buffer_commit(bl_buffer *out, const uint8_t *end)
{
    out->size = (size_t)(end - out->data);
}

static inline uint8_t *bl_put_bytes(uint8_t *out, const void *data, size_t size)
{
    memcpy(out, data, size);
    return out + size;
}

#define BL_PUT_LITERAL(out, literal) bl_put_bytes((out), "" literal, sizeof(literal) - 1)

#endif
