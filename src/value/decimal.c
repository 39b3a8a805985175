#include "value/decimal.h"

#include "value/number.h"

enum {
    GROUP_DIGITS = 9
};

static const uint8_t group_sizes[GROUP_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

typedef struct group_reader {
    bl_reader in; /* a copy, which writes of digits cannot alias */
    uint64_t invert;
    uint64_t sign_bit; /* of the next byte: only the first has one */
    uint64_t seen;
} group_reader;

static size_t part_size(unsigned digits)
{
    return (size_t)(digits / GROUP_DIGITS) * 4 + group_sizes[digits % GROUP_DIGITS];
}

size_t bl_decimal_size(unsigned precision, unsigned scale)
{
    return part_size(precision - scale) + part_size(scale);
}

static inline uint64_t next_group(group_reader *reader, unsigned digits)
{
    unsigned bits = 8U * group_sizes[digits];
    uint64_t group = bl_reader_be(&reader->in, group_sizes[digits]);
    group ^= (reader->invert >> (64 - bits)) ^ (reader->sign_bit << (bits - 8));
    reader->sign_bit = 0;
    reader->seen |= group;
    if (group < bl_powers_of_ten[digits])
        return group;
    bl_reader_invalidate(&reader->in);
    return 0;
}

static uint8_t *put_whole_part(uint8_t *out, group_reader *reader, unsigned left)
{
    const uint8_t *start = out;
    while (left > 0) {
        unsigned digits = (left - 1) % GROUP_DIGITS + 1;
        uint64_t group = next_group(reader, digits);
        if (out > start)
            out = bl_put_digits(out, group, digits);
        else if (group > 0)
            out = bl_put_u64(out, group);
        left -= digits;
    }
    if (out == start)
        *out++ = '0';
    return out;
}

static uint8_t *put_by_groups(uint8_t *out, bl_reader *in, unsigned precision, unsigned scale)
{
    bool negative = bl_reader_peek(in) < 0x80;
    group_reader reader = {*in, negative ? UINT64_MAX : 0, 0x80, 0};
    uint8_t *start = out;
    *out = '-';
    out = put_whole_part(out + negative, &reader, precision - scale);
    if (scale > 0)
        *out++ = '.';
    while (scale > 0) {
        unsigned digits = scale < GROUP_DIGITS ? scale : GROUP_DIGITS;
        out = bl_put_digits(out, next_group(&reader, digits), digits);
        scale -= digits;
    }
    *in = reader.in;
    if (negative && reader.seen == 0)
        memmove(start, start + 1, (size_t)(--out - start));
    return out;
}

static inline uint64_t take_low_group(uint64_t *bits, unsigned digits)
{
    unsigned width = 8U * group_sizes[digits];
    uint64_t group = *bits & (((uint64_t)1 << width) - 1);
    *bits >>= width;
    return group;
}

/* Most columns have at most three groups, which fit in one word. */
uint8_t *bl_put_decimal(uint8_t *out, bl_reader *in, unsigned precision, unsigned scale)
{
    unsigned whole = precision - scale;
    unsigned low_digits = whole < GROUP_DIGITS ? whole : GROUP_DIGITS;
    unsigned high_digits = whole - low_digits;
    if (high_digits > GROUP_DIGITS || scale > GROUP_DIGITS)
        return put_by_groups(out, in, precision, scale);
    size_t size = (size_t)group_sizes[high_digits] + group_sizes[low_digits] + group_sizes[scale];
    if (size == 0 || size > sizeof(uint64_t))
        return put_by_groups(out, in, precision, scale);

    uint64_t sign_bit = (uint64_t)1 << (8 * size - 1);
    uint64_t bits = bl_reader_be(in, size);
    bool negative = bits < sign_bit;
    bits = (negative ? ~bits : bits) & (sign_bit - 1);
    if (negative && bits != 0)
        *out++ = '-';
    uint64_t fraction = take_low_group(&bits, scale);
    uint64_t low = take_low_group(&bits, low_digits);
    if (fraction >= bl_powers_of_ten[scale] || low >= bl_powers_of_ten[low_digits] ||
        bits >= bl_powers_of_ten[high_digits]) {
        bl_reader_invalidate(in);
        return out;
    }
    out = bl_put_u64(out, bits * bl_powers_of_ten[GROUP_DIGITS] + low);
    *out = '.';
    if (scale == 2)
        return bl_put_two_digits(out + 1, fraction);
    return scale > 0 ? bl_put_digits(out + 1, fraction, scale) : out;
}

size_t bl_decimal_significant_digits(bl_span decimal)
{
    size_t seen = 0;
    size_t significant = 0;
    for (size_t i = 0; i < decimal.size; i++) {
        if (decimal.data[i] > '0')
            significant = ++seen;
        else if (decimal.data[i] == '0' && seen > 0)
            seen++;
    }
    return significant;
}
