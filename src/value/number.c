/* Shortest digits follow R. Giulietti, "The Schubfach way to render doubles". */
#include "value/number.h"

#include <float.h>

#include "value/escape.h"

const uint8_t bl_digit_pairs[201] = "00010203040506070809101112131415161718192021222324"
                                    "25262728293031323334353637383940414243444546474849"
                                    "50515253545556575859606162636465666768697071727374"
                                    "75767778798081828384858687888990919293949596979899";

const uint64_t bl_powers_of_ten[20] = {1U,
                                       10U,
                                       100U,
                                       1000U,
                                       10000U,
                                       100000U,
                                       1000000U,
                                       10000000U,
                                       100000000U,
                                       1000000000U,
                                       10000000000U,
                                       100000000000U,
                                       1000000000000U,
                                       10000000000000U,
                                       100000000000000U,
                                       1000000000000000U,
                                       10000000000000000U,
                                       100000000000000000U,
                                       1000000000000000000U,
                                       10000000000000000000U};

typedef struct wide {
    uint64_t high;
    uint64_t low;
} wide;

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

enum {
    FIRST_POWER = -292,
    /* Where the decimal point may stand, counted from the first digit, without an exponent. */
    FIRST_PLAIN_POINT = -14,
    LAST_PLAIN_POINT = 15
};

static const wide powers[] = {
#include "value/powers_of_ten.inc"
};

#define EIGHT_DIGITS UINT64_C(100000000)
#define SIXTEEN_DIGITS (EIGHT_DIGITS * EIGHT_DIGITS)

#ifdef BL_HAVE_SSE2
/* Splits two numbers of eight digits in halves three times, as bl_put_few_digits does for one. */
static inline uint8_t *put_sixteen_digits(uint8_t *out, uint64_t number)
{
    __m128i eights =
        _mm_set_epi64x((long long)(number % EIGHT_DIGITS), (long long)(number / EIGHT_DIGITS));
    __m128i high = _mm_srli_epi64(_mm_mul_epu32(eights, _mm_set1_epi32(109951163)), 40);
    __m128i low = _mm_sub_epi32(eights, _mm_mul_epu32(high, _mm_set1_epi32(10000)));
    __m128i fours = _mm_or_si128(high, _mm_slli_epi64(low, 32));
    high = _mm_srli_epi16(_mm_mulhi_epu16(fours, _mm_set1_epi16(5243)), 3);
    low = _mm_sub_epi16(fours, _mm_madd_epi16(high, _mm_set1_epi16(100)));
    __m128i twos = _mm_or_si128(high, _mm_slli_epi32(low, 16));
    high = _mm_mulhi_epu16(twos, _mm_set1_epi16(6554));
    low = _mm_sub_epi16(twos, _mm_mullo_epi16(high, _mm_set1_epi16(10)));
    __m128i text = _mm_or_si128(_mm_or_si128(high, _mm_slli_epi16(low, 8)), _mm_set1_epi8('0'));
    return bl_put_bytes(out, &text, sizeof text);
}
#else
static inline uint8_t *put_sixteen_digits(uint8_t *out, uint64_t number)
{
    out = bl_put_few_digits(out, (uint32_t)(number / EIGHT_DIGITS), 8);
    return bl_put_few_digits(out, (uint32_t)(number % EIGHT_DIGITS), 8);
}
#endif

uint8_t *bl_put_many_digits(uint8_t *out, uint64_t number, size_t count)
{
    if (count <= 16) {
        put_sixteen_digits(out, number * bl_powers_of_ten[16 - count]);
        return out + count;
    }
    for (; count > 24; count--)
        *out++ = '0';
    uint32_t high = (uint32_t)(number / SIXTEEN_DIGITS);
    if (count == 17)
        *out++ = (uint8_t)('0' + high);
    else
        out = bl_put_few_digits(out, high, count - 16);
    return put_sixteen_digits(out, number % SIXTEEN_DIGITS);
}

static inline size_t digit_count(uint64_t number)
{
    /* 1233 / 4096 is just above log10(2). */
    size_t estimate = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return estimate + ((number | 1) >= bl_powers_of_ten[estimate]);
}

uint8_t *bl_put_large(uint8_t *out, uint64_t number)
{
    if (number < SIXTEEN_DIGITS)
        return bl_put_many_digits(out, number, digit_count(number));
    out = bl_put_small(out, (uint32_t)(number / SIXTEEN_DIGITS));
    return put_sixteen_digits(out, number % SIXTEEN_DIGITS);
}

static inline wide multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    __uint128_t product = (__uint128_t)a * b;
    return (wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    uint64_t cross = (a >> 32) * (uint32_t)b + ((a & UINT32_MAX) * (uint32_t)b >> 32);
    uint64_t middle = (a & UINT32_MAX) * (b >> 32) + (uint32_t)cross;
    return (wide){(a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32), a * b};
#endif
}

/* power * factor / 2^128, made odd if it is inexact by more than the power's own rounding. */
static inline uint64_t scale_to_odd(wide power, uint64_t factor)
{
    wide top = multiply(power.high, factor);
    uint64_t fraction = top.low + multiply(power.low, factor).high;
    return (top.high + (fraction < top.low)) | (fraction > 1);
}

/*
 * The shortest decimal that rounds to significand * 2^exponent. At a power of two the gap to the
 * number below is half as wide. Bounds are kept in quarters, so that they are whole numbers.
 */
BL_ALWAYS_INLINE decimal shortest(uint64_t significand, int exponent, bool narrow_below)
{
    /* The constants are log10(2), log10(4/3) and log2(10) in fixed point. */
    int ten_exponent = (exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    int shift = exponent + ((-ten_exponent * 1741647) >> 19) + 1;
    wide power = powers[-ten_exponent - FIRST_POWER];
    uint64_t open = significand & 1;
    uint64_t lower = scale_to_odd(power, (4 * significand - 2 + narrow_below) << shift) + open;
    uint64_t exact = scale_to_odd(power, (4 * significand) << shift);
    uint64_t upper = scale_to_odd(power, (4 * significand + 2) << shift) - open;

    uint64_t digits = exact / 4;
    uint64_t tens = digits / 10;
    bool down_fits = lower <= 40 * tens;
    bool up_fits = 40 * (tens + 1) <= upper;
    if (tens > 0 && down_fits != up_fits)
        return (decimal){tens + up_fits, ten_exponent + 1};

    down_fits = lower <= 4 * digits;
    up_fits = 4 * (digits + 1) <= upper;
    bool up_is_nearer = exact + (digits & 1) > 4 * digits + 2;
    return (decimal){digits + (down_fits != up_fits ? up_fits : up_is_nearer), ten_exponent};
}

static decimal without_trailing_zeros(decimal number)
{
    if (number.digits % 10 != 0)
        return number;
    for (; number.digits % 10000 == 0; number.exponent += 4)
        number.digits /= 10000;
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* Writes the digits with a point after the first `whole`. At most 16 follow it. */
static uint8_t *put_with_point(uint8_t *out, uint64_t digits, size_t count, size_t whole)
{
    uint8_t fraction[16];
    uint8_t *end = bl_put_digits(out, digits, count);
    memcpy(fraction, out + whole, sizeof fraction);
    out[whole] = '.';
    memcpy(out + whole + 1, fraction, sizeof fraction);
    return end + (count > whole);
}

BL_ALWAYS_INLINE uint8_t *put_decimal(uint8_t *out, decimal number)
{
    size_t count = digit_count(number.digits);
    int point = (int)count + number.exponent;
    if (point < FIRST_PLAIN_POINT || (point > LAST_PLAIN_POINT && number.exponent >= 0)) {
        out = put_with_point(out, number.digits, count, 1);
        *out++ = 'e';
        return bl_put_i64(out, point - 1);
    }
    if (number.exponent >= 0)
        return bl_put_digits(out, number.digits * bl_powers_of_ten[number.exponent], (size_t)point);
    if (point > 0)
        return put_with_point(out, number.digits, count, (size_t)point);
    return bl_put_digits(BL_PUT_LITERAL(out, "0."), number.digits, (size_t)-number.exponent);
}

BL_ALWAYS_INLINE uint8_t *put_ieee(uint8_t *out, uint64_t bits, int fraction_bits,
                                   int exponent_bits)
{
    uint64_t hidden_bit = (uint64_t)1 << fraction_bits;
    uint64_t fraction = bits & (hidden_bit - 1);
    int all_ones = (1 << exponent_bits) - 1;
    int biased = (int)(bits >> fraction_bits) & all_ones;
    if (biased == all_ones && fraction != 0)
        return BL_PUT_LITERAL(out, "NaN");
    if (bits >> (fraction_bits + exponent_bits) != 0)
        *out++ = '-';
    if (biased == all_ones)
        return BL_PUT_LITERAL(out, "Infinity");
    if (biased == 0 && fraction == 0)
        return BL_PUT_LITERAL(out, "0");
    int exponent = (biased > 0 ? biased : 1) - all_ones / 2 - fraction_bits;
    uint64_t significand = biased > 0 ? fraction | hidden_bit : fraction;
    decimal number = shortest(significand, exponent, fraction == 0 && biased > 1);
    return put_decimal(out, without_trailing_zeros(number));
}

/*
 * Most doubles were typed with few decimals. A number of at most 15 digits that reads back as the
 * same double is its shortest form. NULL for any other double.
 */
static inline uint8_t *put_if_four_decimals(uint8_t *out, double number)
{
    if (FLT_EVAL_METHOD != 0 || !(number > 0 && number < 1e11))
        return NULL;
    int64_t scaled = (int64_t)(number * 10000 + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
    if ((double)scaled / 10000 != number)
        return NULL;
    uint32_t fraction = (uint32_t)((uint64_t)scaled % 10000);
    out = bl_put_u64(out, (uint64_t)scaled / 10000);
    if (fraction == 0)
        return out;
    out = bl_put_four_digits(BL_PUT_LITERAL(out, "."), fraction);
    while (out[-1] == '0')
        out--;
    return out;
}

uint8_t *bl_put_double(uint8_t *out, double number)
{
    uint8_t *end = put_if_four_decimals(out, number);
    if (end)
        return end;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return put_ieee(out, bits, 52, 11);
}

uint8_t *bl_put_float(uint8_t *out, float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return put_ieee(out, bits, 23, 8);
}
