/* Numbers as text, in any locale. See escape.h for how bl_put_ functions work. */
#ifndef BL_VALUE_NUMBER_H
#define BL_VALUE_NUMBER_H

#include <endian.h>

#include "base/span.h"

enum {
    BL_NUMBER_ROOM = 48 /* for any one number, and the bytes that may be overwritten after it */
};

extern const uint8_t bl_digit_pairs[201];
extern const uint64_t bl_powers_of_ten[20];

/* `number` must be under 100. */
static inline uint8_t *bl_put_two_digits(uint8_t *out, uint64_t number)
{
    memcpy(out, &bl_digit_pairs[2 * number], 2);
    return out + 2;
}

static inline uint8_t *bl_put_four_digits(uint8_t *out, uint32_t number)
{
    return bl_put_two_digits(bl_put_two_digits(out, number / 100), number % 100);
}

/*
 * `count` digits, from 1 to 8, with leading zeros. It writes eight bytes. The number is split in
 * halves three times within one word, by multiplications that stand for ÷ 100 and ÷ 10.
 */
static inline uint8_t *bl_put_few_digits(uint8_t *out, uint32_t number, size_t count)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    uint64_t ones = tens | (twos - 10 * tens) << 8;
    uint64_t text = htole64((ones | 0x3030303030303030) >> (64 - 8 * count));
    memcpy(out, &text, sizeof text);
    return out + count;
}

uint8_t *bl_put_many_digits(uint8_t *out, uint64_t number, size_t count);

/* `count` digits, which must hold the number, with leading zeros. It may write 16 bytes. */
static inline uint8_t *bl_put_digits(uint8_t *out, uint64_t number, size_t count)
{
    return count <= 8 ? bl_put_few_digits(out, (uint32_t)number, count)
                      : bl_put_many_digits(out, number, count);
}

/* `number` must be under 10,000. */
static inline uint8_t *bl_put_small(uint8_t *out, uint32_t number)
{
    if (number >= 1000)
        return bl_put_four_digits(out, number);
    if (number >= 10 && number < 100)
        return bl_put_two_digits(out, number);
    *out = (uint8_t)('0' + (number < 10 ? number : number / 100));
    return number < 10 ? out + 1 : bl_put_two_digits(out + 1, number % 100);
}

/* `number` must be under 10^8. */
static inline uint8_t *bl_put_medium(uint8_t *out, uint32_t number)
{
    if (number < 10000)
        return bl_put_small(out, number);
    return bl_put_four_digits(bl_put_small(out, number / 10000), number % 10000);
}

/* `number` must be at least 10^8. */
uint8_t *bl_put_large(uint8_t *out, uint64_t number);

/* Values in a column have similar lengths, so well-predicted branches beat counting digits. */
static inline uint8_t *bl_put_u64(uint8_t *out, uint64_t number)
{
    return number < 100000000 ? bl_put_medium(out, (uint32_t)number) : bl_put_large(out, number);
}

static inline uint8_t *bl_put_i64(uint8_t *out, int64_t number)
{
    uint64_t magnitude = (uint64_t)number;
    if (number < 0) {
        *out++ = '-';
        magnitude = 0 - magnitude;
    }
    return bl_put_u64(out, magnitude);
}

/*
 * The shortest digits that read back the same, laid out as the servers do: 0.00015, 1500, 1.5e15.
 * What is not finite is written NaN, Infinity or -Infinity.
 */
uint8_t *bl_put_double(uint8_t *out, double number);
uint8_t *bl_put_float(uint8_t *out, float number);

#endif
