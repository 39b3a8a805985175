/*
 * The one way to read outside bytes. A cursor remembers an overrun and yields zeros after it.
 * Check bl_cursor_overran before a value sizes an allocation, drives a loop or is returned.
 */
#ifndef BL_BASE_CURSOR_H
#define BL_BASE_CURSOR_H

#include <endian.h>

#include "base/span.h"

typedef struct bl_cursor {
    const uint8_t *at;
    size_t left;
    bool overran;
} bl_cursor;

static inline bl_cursor bl_cursor_over(bl_span bytes)
{
    return (bl_cursor){bytes.data ? bytes.data : (const uint8_t *)"", bytes.size, false};
}

static inline bool bl_cursor_overran(const bl_cursor *in)
{
    return in->overran;
}

static inline size_t bl_cursor_left(const bl_cursor *in)
{
    return in->left;
}

/* Marks the input as malformed, as an overrun does. */
static inline void bl_cursor_spoil(bl_cursor *in)
{
    in->left = 0;
    in->overran = true;
}

/* The next `size` bytes, or an empty span on overrun. */
static inline bl_span bl_cursor_bytes(bl_cursor *in, uint64_t size)
{
    if (__builtin_expect(size > in->left, 0)) {
        bl_cursor_spoil(in);
        return bl_span_of(in->at, 0);
    }
    bl_span bytes = bl_span_of(in->at, (size_t)size);
    in->at += size;
    in->left -= (size_t)size;
    return bytes;
}

static inline void bl_cursor_skip(bl_cursor *in, uint64_t size)
{
    bl_cursor_bytes(in, size);
}

static inline bl_span bl_cursor_rest(bl_cursor *in)
{
    return bl_cursor_bytes(in, in->left);
}

/* The next byte without taking it, or 0 at the end. */
static inline uint8_t bl_cursor_peek(const bl_cursor *in)
{
    return in->left > 0 ? in->at[0] : 0;
}

/* A number of 0 to 8 bytes, in the low bytes of a word whose others mean nothing. */
static inline uint64_t bl_cursor_low_bytes(bl_cursor *in, size_t size)
{
    uint64_t number = 0;
    /* One whole load is faster than a copy of odd length. */
    if (__builtin_expect(in->left >= 8 && size <= 8, 1)) {
        memcpy(&number, in->at, 8);
        number = le64toh(number);
    } else if (size <= in->left && size <= 8) {
        for (size_t i = 0; i < size; i++)
            number |= (uint64_t)in->at[i] << (8 * i);
    } else {
        bl_cursor_spoil(in);
        return 0;
    }
    in->at += size;
    in->left -= size;
    return number;
}

/* A little-endian number of 0 to 8 bytes. */
static inline uint64_t bl_cursor_le(bl_cursor *in, size_t size)
{
    static const uint64_t masks[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX};
    return bl_cursor_low_bytes(in, size) & masks[size % 16];
}

/* A little-endian number of 1 to 8 bytes, in two's complement. */
static inline int64_t bl_cursor_signed(bl_cursor *in, size_t size)
{
    size_t unused = (64 - 8 * size) % 64;
    return (int64_t)(bl_cursor_low_bytes(in, size) << unused) >> unused;
}

/* A big-endian number of 0 to 8 bytes. */
static inline uint64_t bl_cursor_be(bl_cursor *in, size_t size)
{
    uint64_t swapped = __builtin_bswap64(bl_cursor_low_bytes(in, size));
    return size == 0 ? 0 : swapped >> (64 - 8 * size) % 64;
}

static inline uint8_t bl_cursor_u8(bl_cursor *in)
{
    if (__builtin_expect(in->left == 0, 0)) {
        bl_cursor_spoil(in);
        return 0;
    }
    in->left--;
    return *in->at++;
}

/* For a size that is known when compiling, and is that of one load. */
static inline uint64_t bl_cursor_word(bl_cursor *in, size_t size)
{
    uint64_t number = 0;
    if (__builtin_expect(size > in->left, 0)) {
        bl_cursor_spoil(in);
        return 0;
    }
    memcpy(&number, in->at, size);
    in->at += size;
    in->left -= size;
    return le64toh(number);
}

static inline uint16_t bl_cursor_u16(bl_cursor *in)
{
    return (uint16_t)bl_cursor_word(in, 2);
}

static inline uint32_t bl_cursor_u24(bl_cursor *in)
{
    return (uint32_t)bl_cursor_le(in, 3);
}

static inline uint32_t bl_cursor_u32(bl_cursor *in)
{
    return (uint32_t)bl_cursor_word(in, 4);
}

static inline uint64_t bl_cursor_u48(bl_cursor *in)
{
    return bl_cursor_le(in, 6);
}

static inline uint64_t bl_cursor_u64(bl_cursor *in)
{
    return bl_cursor_word(in, 8);
}

/* The protocol's length-encoded integer. The NULL mark (0xfb) and 0xff spoil the cursor. */
static inline uint64_t bl_cursor_lenenc(bl_cursor *in)
{
    uint8_t first = bl_cursor_u8(in);
    switch (first) {
    case 0xfc:
        return bl_cursor_u16(in);
    case 0xfd:
        return bl_cursor_u24(in);
    case 0xfe:
        return bl_cursor_u64(in);
    case 0xfb:
    case 0xff:
        bl_cursor_spoil(in);
        return 0;
    default:
        return first;
    }
}

static inline bl_span bl_cursor_lenenc_bytes(bl_cursor *in)
{
    return bl_cursor_bytes(in, bl_cursor_lenenc(in));
}

/* The bytes before the next zero byte, which is taken too. */
static inline bl_span bl_cursor_terminated(bl_cursor *in)
{
    const uint8_t *zero = memchr(in->at, 0, in->left);
    bl_span text = bl_cursor_bytes(in, zero ? (uint64_t)(zero - in->at) : UINT64_MAX);
    bl_cursor_skip(in, 1);
    return text;
}

#endif
