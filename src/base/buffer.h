/*
 * A growable byte buffer. A zeroed struct is empty. It remembers running out of memory, so a series
 * of appends needs only one bl_buffer_check at its end.
 */
#ifndef BL_BASE_BUFFER_H
#define BL_BASE_BUFFER_H

#include "base/error.h"
#include "base/span.h"

typedef struct bl_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} bl_buffer;

void bl_buffer_clear(bl_buffer *buffer);

/* Like bl_buffer_clear, but wipes the memory first. */
void bl_secret_clear(bl_buffer *secret);

/* The slow path of bl_buffer_reserve. */
uint8_t *bl_buffer_grow(bl_buffer *buffer, size_t more);

/* Room for `more` bytes at the end, or NULL. The caller then adds what it wrote to `size`. */
static inline uint8_t *bl_buffer_reserve(bl_buffer *buffer, size_t more)
{
    if (__builtin_expect(buffer->capacity - buffer->size > more, 1))
        return buffer->data + buffer->size;
    return bl_buffer_grow(buffer, more);
}

/* Empties the buffer and keeps its memory. */
static inline void bl_buffer_reset(bl_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline void bl_buffer_append(bl_buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = bl_buffer_reserve(buffer, size);
    if (room && size > 0) {
        memcpy(room, data, size);
        buffer->size += size;
    }
}

static inline void bl_buffer_span(bl_buffer *buffer, bl_span span)
{
    bl_buffer_append(buffer, span.data, span.size);
}

static inline void bl_buffer_text(bl_buffer *buffer, const char *text)
{
    bl_buffer_append(buffer, text, strlen(text));
}

static inline void bl_buffer_byte(bl_buffer *buffer, uint8_t byte)
{
    bl_buffer_append(buffer, &byte, 1);
}

static inline bl_span bl_buffer_view(const bl_buffer *buffer)
{
    return bl_span_of(buffer->data, buffer->size);
}

/* A little-endian number of up to 8 bytes. */
void bl_buffer_le(bl_buffer *buffer, uint64_t number, size_t size);

/* Lower-case hexadecimal, and back. bl_buffer_unhex is false for anything but pairs of digits. */
void bl_buffer_hex(bl_buffer *buffer, bl_span bytes);
bool bl_buffer_unhex(bl_buffer *buffer, bl_span digits);

/* Not for floating point, which printf writes by the locale. */
BL_PRINTF(2, 3) void bl_buffer_printf(bl_buffer *buffer, const char *format, ...);

/* The contents as a C string, valid until the next change. "" after a failure. */
const char *bl_buffer_terminated(bl_buffer *buffer);

BL_MUST_USE static inline bl_status bl_buffer_check(const bl_buffer *buffer, bl_error *err)
{
    return buffer->failed ? bl_fail_memory(err) : BL_OK;
}

#endif
