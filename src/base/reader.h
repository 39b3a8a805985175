/*
 * A bounds-checked reader for all untrusted bytes. It remembers an overrun and yields zeros after
 * it. Check bl_reader_overran before a value sizes an allocation, drives a loop or is returned.
 */
#ifndef BL_BASE_READER_H
#define BL_BASE_READER_H

#include <endian.h>

#include "base/span.h"

typedef struct bl_reader {
    const uint8_t *at;
    size_t left;
    bool overran;
} bl_reader;

static inline bl_reader bl_reader_over(bl_span bytes)
{
    return (bl_reader){bytes.data ? bytes.data : (const uint8_t *)"", bytes.size, false};
}

static inline bool bl_reader_overran(const bl_reader *in)
{
    return in->overran;
}

static inline size_t bl_reader_left(const bl_reader *in)
{
    return in->left;
}

/* Marks the input as malformed, as an overrun does. */
static inline void bl_reader_invalidate(bl_reader *in)
{
    in->left = 0;
    in->overran = true;
}

/* The next `size` bytes, or an empty span on overrun. */
static inline bl_span bl_reader_bytes(bl_reader *in, uint64_t size)
{
    if (__builtin_expect(size > in->left, 0)) {
        bl_reader_invalidate(in);
        return bl_span_of(in->at, 0);
    }
    bl_span bytes = bl_span_of(in->at, (size_t)size);
    in->at += size;
    in->left -= (size_t)size;
    return bytes;
}

/* For a format with offsets: `size` bytes at `offset` in `whole`. False if they are not inside. */
static inline bool bl_read_at(bl_span whole, uint32_t offset, uint32_t size, bl_span *bytes)
{
    if (__builtin_expect((uint64_t)offset + size > whole.size, 0))
        return false;
    *bytes = bl_span_of(whole.data + offset, size);
    return true;
}

static inline void bl_reader_skip(bl_reader *in, uint64_t size)
{
    bl_reader_bytes(in, size);
}

static inline bl_span bl_reader_rest(bl_reader *in)
{
    return bl_reader_bytes(in, in->left);
}

/* The bytes that are left, without taking them. */
static inline bl_span bl_reader_view(const bl_reader *in)
{
    return bl_span_of(in->at, in->left);
}

/* The next byte without taking it, or 0 at the end. */
static inline uint8_t bl_reader_peek(const bl_reader *in)
{
    return in->left > 0 ? in->at[0] : 0;
}

/* A little-endian number of 0 to 8 bytes. The result's higher bytes are garbage. */
static inline uint64_t bl_reader_low_bytes(bl_reader *in, size_t size)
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
        bl_reader_invalidate(in);
        return 0;
    }
    in->at += size;
    in->left -= size;
    return number;
}

/* A little-endian number of 0 to 8 bytes. */
static inline uint64_t bl_reader_le(bl_reader *in, size_t size)
{
    static const uint64_t masks[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX};
    return bl_reader_low_bytes(in, size) & masks[size % 16];
}

/* A little-endian number of 1 to 8 bytes, in two's complement. */
static inline int64_t bl_reader_signed(bl_reader *in, size_t size)
{
    size_t unused = (64 - 8 * size) % 64;
    return (int64_t)(bl_reader_low_bytes(in, size) << unused) >> unused;
}

/* A big-endian number of 0 to 8 bytes. */
static inline uint64_t bl_reader_be(bl_reader *in, size_t size)
{
    uint64_t swapped = __builtin_bswap64(bl_reader_low_bytes(in, size));
    return size == 0 ? 0 : swapped >> (64 - 8 * size) % 64;
}

static inline uint8_t bl_reader_u8(bl_reader *in)
{
    if (__builtin_expect(in->left == 0, 0)) {
        bl_reader_invalidate(in);
        return 0;
    }
    in->left--;
    return *in->at++;
}

/* For a constant size of 2, 4 or 8, which compiles to one load. */
static inline uint64_t bl_reader_word(bl_reader *in, size_t size)
{
    uint64_t number = 0;
    if (__builtin_expect(size > in->left, 0)) {
        bl_reader_invalidate(in);
        return 0;
    }
    memcpy(&number, in->at, size);
    in->at += size;
    in->left -= size;
    return le64toh(number);
}

static inline uint16_t bl_reader_u16(bl_reader *in)
{
    return (uint16_t)bl_reader_word(in, 2);
}

static inline uint32_t bl_reader_u24(bl_reader *in)
{
    return (uint32_t)bl_reader_le(in, 3);
}

static inline uint32_t bl_reader_u32(bl_reader *in)
{
    return (uint32_t)bl_reader_word(in, 4);
}

static inline uint64_t bl_reader_u48(bl_reader *in)
{
    return bl_reader_le(in, 6);
}

static inline uint64_t bl_reader_u64(bl_reader *in)
{
    return bl_reader_word(in, 8);
}

/* The protocol's length-encoded integer. 0xfb (NULL) and 0xff invalidate the reader. */
static inline uint64_t bl_reader_lenenc(bl_reader *in)
{
    uint8_t first = bl_reader_u8(in);
    switch (first) {
    case 0xfc:
        return bl_reader_u16(in);
    case 0xfd:
        return bl_reader_u24(in);
    case 0xfe:
        return bl_reader_u64(in);
    case 0xfb:
    case 0xff:
        bl_reader_invalidate(in);
        return 0;
    default:
        return first;
    }
}

static inline bl_span bl_reader_lenenc_bytes(bl_reader *in)
{
    return bl_reader_bytes(in, bl_reader_lenenc(in));
}

/* A NUL-terminated string, without the NUL, which is consumed too. */
static inline bl_span bl_reader_terminated(bl_reader *in)
{
    const uint8_t *zero = memchr(in->at, 0, in->left);
    bl_span text = bl_reader_bytes(in, zero ? (uint64_t)(zero - in->at) : UINT64_MAX);
    bl_reader_skip(in, 1);
    return text;
}

#endif
