#include "value/temporal.h"

#include "base/error.h"
#include "value/number.h"

enum {
    MICROS = 1000000,
    DAY_SECONDS = 86400,
    MAX_HOURS = 838,
    /* Both since 1968-03-01. */
    DAYS_BEFORE_EPOCH = 671,
    DAYS_BEFORE_MARCH_2100 = 48212
};

/* Separate fields, wide enough to be checked before they are stored. */
typedef struct clock_fields {
    uint64_t hour;
    uint64_t minute;
    uint64_t second;
    uint64_t microsecond;
} clock_fields;

static inline void set_date(bl_reader *in, uint64_t year, uint64_t month, uint64_t day,
                            bl_time *out)
{
    if (year > 9999 || month > 12 || day > 31) {
        bl_reader_invalidate(in);
        return;
    }
    out->year = (uint16_t)year;
    out->month = (uint8_t)month;
    out->day = (uint8_t)day;
}

static inline void set_clock(bl_reader *in, clock_fields clock, unsigned max_hour, bl_time *out)
{
    if (clock.hour > max_hour || clock.minute > 59 || clock.second > 59 ||
        clock.microsecond >= MICROS) {
        bl_reader_invalidate(in);
        return;
    }
    out->hour = (uint16_t)clock.hour;
    out->minute = (uint8_t)clock.minute;
    out->second = (uint8_t)clock.second;
    out->microsecond = (uint32_t)clock.microsecond;
}

static inline clock_fields clock_of_seconds(uint64_t seconds, uint64_t microsecond)
{
    return (clock_fields){seconds / 3600, seconds / 60 % 60, seconds % 60, microsecond};
}

static inline clock_fields clock_of_bits(uint64_t bits, uint64_t microsecond)
{
    return (clock_fields){bits >> 12, bits >> 6 & 0x3f, bits & 0x3f, microsecond};
}

static clock_fields clock_of_digits(uint64_t hhmmss)
{
    return (clock_fields){hhmmss / 10000, hhmmss / 100 % 100, hhmmss % 100, 0};
}

static inline void set_datetime_bits(bl_reader *in, uint64_t bits, uint64_t microsecond,
                                     bl_time *out)
{
    uint64_t months = bits >> 22;
    set_date(in, months / 13, months % 13, bits >> 17 & 0x1f, out);
    set_clock(in, clock_of_bits(bits & 0x1ffff, microsecond), 23, out);
}

/*
 * Counts years from March, so that the leap day comes last. In the range of 32 bits, only 2100
 * breaks the four-year rule, and its missing day is passed over.
 */
static inline void set_epoch_seconds(bl_reader *in, uint32_t seconds, uint64_t microsecond,
                                     bl_time *out)
{
    if (seconds == 0 && microsecond == 0)
        return;
    uint32_t days = seconds / DAY_SECONDS + DAYS_BEFORE_EPOCH;
    uint32_t quarters = 4 * (days + (days >= DAYS_BEFORE_MARCH_2100)) + 3;
    uint32_t year = 1968 + quarters / 1461;
    uint32_t year_day = quarters % 1461 / 4;
    uint32_t month = (5 * year_day + 2) / 153;
    uint32_t day = year_day - (153 * month + 2) / 5 + 1;
    uint32_t minutes = seconds % DAY_SECONDS / 60;
    out->year = (uint16_t)(year + (month >= 10));
    out->month = (uint8_t)(month >= 10 ? month - 9 : month + 3);
    out->day = (uint8_t)day;
    out->hour = (uint16_t)(minutes / 60);
    out->minute = (uint8_t)(minutes % 60);
    out->second = (uint8_t)(seconds % 60);
    out->microsecond = microsecond < MICROS ? (uint32_t)microsecond : 0;
    if (microsecond >= MICROS)
        bl_reader_invalidate(in);
}

/* A byte of fraction holds two digits. */
static inline size_t fraction_size(unsigned digits)
{
    return (digits + 1) / 2;
}

static inline uint64_t to_micros(uint64_t fraction, size_t digits)
{
    return fraction * bl_powers_of_ten[BL_MAX_FRACTION_DIGITS - digits];
}

static inline uint64_t read_fraction(bl_reader *in, unsigned digits)
{
    size_t size = fraction_size(digits);
    return digits == 0 ? 0 : to_micros(bl_reader_be(in, size), 2 * size);
}

/* The distance of `stored` from `zero`. */
static uint64_t take_sign(uint64_t stored, uint64_t zero, bl_time *out)
{
    out->negative = stored < zero;
    return out->negative ? zero - stored : stored - zero;
}

void bl_date_decode(bl_reader *in, bl_time *out)
{
    uint32_t bits = bl_reader_u24(in);
    *out = (bl_time){0};
    set_date(in, bits >> 9, bits >> 5 & 0x0f, bits & 0x1f, out);
}

void bl_time_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    size_t size = fraction_size(digits);
    uint64_t one_second = (uint64_t)1 << (8 * size);
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    uint64_t bits = take_sign(bl_reader_be(in, 3 + size), 0x800000 * one_second, out);
    uint64_t microsecond = to_micros(bits & (one_second - 1), 2 * size);
    set_clock(in, clock_of_bits(bits >> (8 * size), microsecond), MAX_HOURS, out);
}

void bl_datetime_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    uint64_t bits = bl_reader_be(in, 5) ^ 0x8000000000;
    uint64_t microsecond = read_fraction(in, digits);
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    set_datetime_bits(in, bits, microsecond, out);
}

void bl_timestamp_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    uint32_t seconds = (uint32_t)bl_reader_be(in, 4);
    uint64_t microsecond = read_fraction(in, digits);
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    set_epoch_seconds(in, seconds, microsecond, out);
}

uint8_t bl_old_time_size(unsigned digits)
{
    static const uint8_t sizes[] = {3, 4, 4, 5, 5, 5, 6};
    return sizes[digits];
}

uint8_t bl_old_datetime_size(unsigned digits)
{
    static const uint8_t sizes[] = {8, 6, 6, 7, 7, 7, 8};
    return sizes[digits];
}

void bl_old_time_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    if (digits == 0) {
        uint64_t hhmmss = take_sign(bl_reader_u24(in) ^ 0x800000, 0x800000, out);
        set_clock(in, clock_of_digits(hhmmss), MAX_HOURS, out);
        return;
    }
    uint64_t zero = bl_powers_of_ten[digits] * (MAX_HOURS + 1) * 3600;
    uint64_t micros =
        to_micros(take_sign(bl_reader_be(in, bl_old_time_size(digits)), zero, out), digits);
    set_clock(in, clock_of_seconds(micros / MICROS, micros % MICROS), MAX_HOURS, out);
}

void bl_old_datetime_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    if (digits == 0) {
        uint64_t number = bl_reader_u64(in);
        uint64_t yyyymmdd = number / 1000000;
        set_date(in, yyyymmdd / 10000, yyyymmdd / 100 % 100, yyyymmdd % 100, out);
        set_clock(in, clock_of_digits(number % 1000000), 23, out);
        return;
    }
    uint64_t micros = to_micros(bl_reader_be(in, bl_old_datetime_size(digits)), digits);
    uint64_t days = micros / MICROS / DAY_SECONDS;
    set_date(in, days / 32 / 13, days / 32 % 13, days % 32, out);
    set_clock(in, clock_of_seconds(micros / MICROS % DAY_SECONDS, micros % MICROS), 23, out);
}

void bl_old_timestamp_decode(bl_reader *in, unsigned digits, bl_time *out)
{
    uint32_t seconds = digits == 0 ? bl_reader_u32(in) : (uint32_t)bl_reader_be(in, 4);
    uint64_t fraction = bl_reader_be(in, fraction_size(digits));
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    set_epoch_seconds(in, seconds, to_micros(fraction, digits), out);
}

void bl_packed_time_decode(bl_reader *in, bl_value_type type, bl_time *out)
{
    const uint64_t sign_bit = (uint64_t)1 << 63;
    *out = (bl_time){.fraction_digits = BL_MAX_FRACTION_DIGITS};
    uint64_t bits = take_sign(bl_reader_u64(in) ^ sign_bit, sign_bit, out);
    if (type == BL_VALUE_TIME)
        set_clock(in, clock_of_bits(bits >> 24, bits & 0xffffff), MAX_HOURS, out);
    else
        set_datetime_bits(in, bits >> 24, bits & 0xffffff, out);
}

static clock_fields read_sent_clock(bl_reader *in, uint64_t days)
{
    clock_fields clock = {0};
    if (bl_reader_left(in) == 0)
        return clock;
    clock.hour = 24 * days + bl_reader_u8(in);
    clock.minute = bl_reader_u8(in);
    clock.second = bl_reader_u8(in);
    clock.microsecond = bl_reader_left(in) > 0 ? bl_reader_u32(in) : 0;
    return clock;
}

void bl_sent_time_decode(bl_reader *in, bl_value_type type, unsigned digits, bl_time *out)
{
    *out = (bl_time){.fraction_digits = (uint8_t)digits};
    if (bl_reader_left(in) == 0)
        return;
    if (type == BL_VALUE_TIME) {
        out->negative = bl_reader_u8(in) != 0;
        uint32_t days = bl_reader_u32(in);
        set_clock(in, read_sent_clock(in, days), MAX_HOURS, out);
        return;
    }
    uint16_t year = bl_reader_u16(in);
    uint8_t month = bl_reader_u8(in);
    set_date(in, year, month, bl_reader_u8(in), out);
    set_clock(in, read_sent_clock(in, 0), 23, out);
}

static inline uint8_t *put_field(uint8_t *out, uint8_t separator, unsigned number)
{
    *out = separator;
    return bl_put_two_digits(out + 1, number);
}

/* It takes a copy, which writes through `out` cannot alias. */
BL_ALWAYS_INLINE uint8_t *put_time(uint8_t *out, bl_value_type type, bl_time fields)
{
    if (type == BL_VALUE_TIME) {
        *out = '-';
        out = bl_put_digits(out + fields.negative, fields.hour, fields.hour >= 100 ? 3 : 2);
    } else {
        out = bl_put_four_digits(out, fields.year);
        out = put_field(put_field(out, '-', fields.month), '-', fields.day);
        if (type == BL_VALUE_DATE)
            return out;
        out = put_field(out, type == BL_VALUE_TIMESTAMP ? 'T' : ' ', fields.hour);
    }
    out = put_field(put_field(out, ':', fields.minute), ':', fields.second);
    if (fields.fraction_digits > 0) {
        *out++ = '.';
        bl_put_four_digits(bl_put_two_digits(out, fields.microsecond / 10000),
                           fields.microsecond % 10000);
        out += fields.fraction_digits;
    }
    if (type == BL_VALUE_TIMESTAMP)
        *out++ = 'Z';
    return out;
}

uint8_t *bl_put_time(uint8_t *out, bl_value_type type, const bl_time *time)
{
    return put_time(out, type, *time);
}

/* Flattened, so that the fields go from the bytes to the digits in registers. */
__attribute__((flatten)) uint8_t *bl_put_stored_datetime(uint8_t *out, bl_span bytes,
                                                         unsigned digits)
{
    bl_reader in = bl_reader_over(bytes);
    bl_time time;
    bl_datetime_decode(&in, digits, &time);
    return bl_reader_overran(&in) ? NULL : put_time(out, BL_VALUE_DATETIME, time);
}

__attribute__((flatten)) uint8_t *bl_put_stored_timestamp(uint8_t *out, bl_span bytes,
                                                          unsigned digits)
{
    bl_reader in = bl_reader_over(bytes);
    bl_time time;
    bl_timestamp_decode(&in, digits, &time);
    return bl_reader_overran(&in) ? NULL : put_time(out, BL_VALUE_TIMESTAMP, time);
}
