#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 128
};

void bl_buffer_clear(bl_buffer *buffer)
{
    free(buffer->data);
    *buffer = (bl_buffer){0};
}

void bl_secret_clear(bl_buffer *secret)
{
    if (secret->data)
        explicit_bzero(secret->data, secret->capacity);
    bl_buffer_clear(secret);
}

uint8_t *bl_buffer_grow(bl_buffer *buffer, size_t more)
{
    if (more > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t capacity = buffer->capacity + buffer->capacity / 2;
    if (capacity < buffer->size + more + FIRST_CAPACITY)
        capacity = buffer->size + more + FIRST_CAPACITY;
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void bl_buffer_le(bl_buffer *buffer, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bl_buffer_byte(buffer, (uint8_t)(number >> (8 * i)));
}

void bl_buffer_hex(bl_buffer *buffer, bl_span bytes)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *out = bl_buffer_reserve(buffer, 2 * bytes.size);
    if (!out)
        return;
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = digits[bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 0x0f];
    }
    buffer->size += 2 * bytes.size;
}

bool bl_buffer_unhex(bl_buffer *buffer, bl_span digits)
{
    if (digits.size % 2 != 0)
        return false;
    for (size_t i = 0; i < digits.size; i += 2) {
        int high = bl_hex_digit(digits.data[i]);
        int low = bl_hex_digit(digits.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        bl_buffer_byte(buffer, (uint8_t)(high << 4 | low));
    }
    return true;
}

void bl_buffer_printf(bl_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *room = size < 0 ? NULL : (char *)bl_buffer_reserve(buffer, (size_t)size + 1);
    if (!room) {
        buffer->failed = true;
        return;
    }
    va_start(args, format);
    (void)vsnprintf(room, (size_t)size + 1, format, args);
    va_end(args);
    buffer->size += (size_t)size;
}

const char *bl_buffer_terminated(bl_buffer *buffer)
{
    uint8_t *room = bl_buffer_reserve(buffer, 1);
    if (!room || buffer->failed)
        return "";
    *room = 0;
    return (const char *)buffer->data;
}
