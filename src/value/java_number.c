#include "value/java_number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/reader.h"
#include "value/escape.h"
#include "value/number.h"

enum {
    MOST_FRACTION_DIGITS = 1074,
    LONGEST_NUMBER = 128
};

/* DIGITS times ten to the `exponent`. */
typedef struct scientific {
    bool negative;
    char digits[LONGEST_NUMBER];
    size_t count; /* without leading zeros */
    int exponent;
} scientific;

static bool take_sign(bl_reader *in)
{
    int sign = bl_reader_peek(in);
    bl_reader_skip(in, sign == '-' || sign == '+');
    return sign == '-';
}

static bool parse_scientific(bl_span text, scientific *number)
{
    bl_reader in = bl_reader_over(text);
    bool past_point = false;
    bool has_digits = false;
    number->negative = take_sign(&in);
    number->count = 0;
    number->exponent = 0;
    while (number->count < LONGEST_NUMBER &&
           (bl_is_digit(bl_reader_peek(&in)) || (bl_reader_peek(&in) == '.' && !past_point))) {
        uint8_t character = bl_reader_u8(&in);
        number->exponent -= past_point;
        past_point |= character == '.';
        has_digits |= character != '.';
        if (character != '.' && (character != '0' || number->count > 0))
            number->digits[number->count++] = (char)character;
    }
    if (bl_reader_left(&in) == 0)
        return has_digits;
    uint64_t power = 0;
    bool marked = (bl_reader_u8(&in) | 0x20) == 'e';
    bool down = take_sign(&in);
    if (!marked || !bl_span_to_u64(bl_reader_rest(&in), &power) || power > INT16_MAX)
        return false;
    number->exponent += down ? -(int)power : (int)power;
    return has_digits;
}

bool bl_double_parse(bl_span text, double *out)
{
    scientific number;
    char pointless[2 * LONGEST_NUMBER];
    if (!parse_scientific(text, &number))
        return false;
    (void)snprintf(pointless, sizeof pointless, "%s0%.*se%d", number.negative ? "-" : "",
                   (int)number.count, number.digits, number.exponent);
    *out = strtod(pointless, NULL);
    return true;
}

static bool has_exponent(double number)
{
    return number != 0 && (fabs(number) < 1e-3 || fabs(number) >= 1e7);
}

/* Rewrites the shortest digits, which lie from `start` to `end`. */
static uint8_t *lay_out(uint8_t *start, uint8_t *end, double value)
{
    size_t size = (size_t)(end - start);
    if (!isfinite(value)) {
        memmove(start + 1, start, size);
        *start = '"';
        return BL_PUT_LITERAL(end + 1, "\"");
    }
    if (!has_exponent(value))
        return memchr(start, '.', size) ? end : BL_PUT_LITERAL(end, ".0");
    scientific number;
    if (!parse_scientific(bl_span_of(start, size), &number) || number.count == 0)
        return end;
    int exponent = number.exponent + (int)number.count - 1;
    while (number.count > 1 && number.digits[number.count - 1] == '0')
        number.count--;
    uint8_t *out = BL_PUT_LITERAL(bl_put_bytes(start + number.negative, number.digits, 1), ".");
    out = number.count > 1 ? bl_put_bytes(out, number.digits + 1, number.count - 1)
                           : BL_PUT_LITERAL(out, "0");
    return bl_put_i64(BL_PUT_LITERAL(out, "E"), exponent);
}

uint8_t *bl_put_java_double(uint8_t *out, double number)
{
    return lay_out(out, bl_put_double(out, number), number);
}

uint8_t *bl_put_java_float(uint8_t *out, float number)
{
    return lay_out(out, bl_put_float(out, number), number);
}

uint8_t *bl_put_exact_double(uint8_t *out, double number)
{
    if (!has_exponent(number))
        return bl_put_java_double(out, number);
    char text[BL_EXACT_DOUBLE_ROOM];
    size_t size = (size_t)snprintf(text, sizeof text, "%.*f", MOST_FRACTION_DIGITS, number);
    /* The decimal point depends on the locale, so copy the digits on either side of it. */
    out = bl_put_bytes(out, text, strspn(text, "-0123456789"));
    const char *fraction = text + size - MOST_FRACTION_DIGITS;
    size_t count = MOST_FRACTION_DIGITS;
    while (count > 0 && fraction[count - 1] == '0')
        count--;
    return count > 0 ? bl_put_bytes(BL_PUT_LITERAL(out, "."), fraction, count) : out;
}

/* The number lies from `*first` to the end of `room`, and grows towards its start. */
static void multiply_and_add(uint8_t *room, size_t *first, uint64_t factor, uint64_t carry)
{
    for (size_t i = BL_UNSCALED_ROOM; i-- > *first; carry >>= 8) {
        carry += room[i] * factor;
        room[i] = (uint8_t)carry;
    }
    for (; carry > 0 && *first > 1; carry >>= 8)
        room[--*first] = (uint8_t)carry;
}

bl_span bl_unscaled_bytes(bl_span decimal, uint8_t room[BL_UNSCALED_ROOM])
{
    enum {
        DIGITS_AT_ONCE = 16
    };
    size_t first = BL_UNSCALED_ROOM;
    for (size_t at = 0; at < decimal.size;) {
        uint64_t group = 0;
        size_t count = 0;
        for (; at < decimal.size && count < DIGITS_AT_ONCE; at++) {
            if (!bl_is_digit(decimal.data[at]))
                continue;
            group = group * 10 + decimal.data[at] - '0';
            count++;
        }
        multiply_and_add(room, &first, bl_powers_of_ten[count], group);
    }
    room[--first] = 0;
    if (bl_span_starts_with(decimal, "-")) {
        unsigned carry = 1;
        for (size_t i = BL_UNSCALED_ROOM; i-- > first; carry >>= 8) {
            carry += (uint8_t)~room[i];
            room[i] = (uint8_t)carry;
        }
    }
    if (first + 1 < BL_UNSCALED_ROOM && room[first] == (room[first + 1] < 0x80 ? 0 : 0xff))
        first++;
    return bl_span_of(room + first, BL_UNSCALED_ROOM - first);
}
