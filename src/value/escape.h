/*
 * Bytes inside JSON strings. A bl_put_ function writes without checking, into room that the caller
 * reserved, and returns the end of what it wrote.
 */
#ifndef BL_VALUE_ESCAPE_H
#define BL_VALUE_ESCAPE_H

#include "base/buffer.h"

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

/* Whether one of the eight bytes is a control character, a quote or a backslash. */
static inline bool bl_word_needs_escape(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    /* Flipping one bit turns a quote into 0x20, the first byte after the control characters. */
    uint64_t controls = (word ^ ones * 0x02) - ones * 0x21;
    uint64_t backslashes = (word ^ ones * '\\') - ones;
    return ((controls | backslashes) & ~word & ones * 0x80) != 0;
}

/* Copies 1 to 8 bytes, as pieces that may overlap. Returns a word made of all of them. */
static inline uint64_t bl_copy_word(uint8_t *out, const uint8_t *bytes, size_t size)
{
    uint32_t head;
    uint32_t tail;
    if (size >= sizeof head) {
        memcpy(&head, bytes, sizeof head);
        memcpy(&tail, bytes + size - sizeof tail, sizeof tail);
        memcpy(out, &head, sizeof head);
        memcpy(out + size - sizeof tail, &tail, sizeof tail);
        return (uint64_t)head << 32 | tail;
    }
    uint64_t first = out[0] = bytes[0];
    uint64_t middle = out[size / 2] = bytes[size / 2];
    uint64_t last = out[size - 1] = bytes[size - 1];
    return UINT64_C(0x2020202020000000) | first << 16 | middle << 8 | last;
}

uint8_t *bl_put_escaped_any(uint8_t *out, bl_span text);

/* Escapes UTF-8 as the servers do, without quotes. Short text such as a key is handled inline. */
static inline uint8_t *bl_put_escaped(uint8_t *out, bl_span text)
{
    if (text.size >= 1 && text.size <= 8 &&
        !bl_word_needs_escape(bl_copy_word(out, text.data, text.size)))
        return out + text.size;
    return bl_put_escaped_any(out, text);
}

uint8_t *bl_put_base64(uint8_t *out, bl_span bytes);

/* Appends a quoted string. Long text goes piece by piece, so that little room is left unused. */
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
