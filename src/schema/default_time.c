/* The many spellings of a date or time in a DEFAULT. */
#include <time.h>

#include "base/reader.h"
#include "schema/column_value.h"
#include "value/number.h"

enum {
    PART_COUNT = 6, /* from the year to the second */
    HOUR = 3
};

typedef struct spelled {
    uint32_t parts[PART_COUNT];
    size_t year_digits;
    bool negative;
} spelled;

static size_t count_digits(bl_reader in)
{
    size_t count = 0;
    for (; bl_is_digit(bl_reader_peek(&in)); count++)
        bl_reader_skip(&in, 1);
    return count;
}

static uint32_t take_number(bl_reader *in, size_t most_digits)
{
    uint32_t number = 0;
    for (; most_digits > 0 && bl_is_digit(bl_reader_peek(in)); most_digits--)
        number = number * 10 + bl_reader_u8(in) - '0';
    return number;
}

static void skip_separators(bl_reader *in)
{
    while (bl_reader_left(in) > 0 && !bl_is_digit(bl_reader_peek(in)))
        bl_reader_skip(in, 1);
}

/* Without separators the length tells the year's digits. A number has lost its leading zeros. */
static size_t year_digits(size_t run, bool is_number)
{
    if (run <= 4 && !is_number)
        return run;
    if (is_number)
        return run <= 8 ? (run > 4 ? run - 4 : 0) : (run >= 10 ? run - 10 : 0);
    return run == 8 || run >= 14 ? 4 : 2;
}

static void read_date(bl_reader *in, bool is_number, spelled *out)
{
    size_t run = count_digits(*in);
    out->year_digits = year_digits(run, is_number);
    out->parts[0] = take_number(in, out->year_digits < 4 ? out->year_digits : 4);
    for (size_t i = 1; i < PART_COUNT; i++) {
        bool is_packed = is_number || run > 4;
        if (!is_packed || bl_reader_peek(in) != '.')
            skip_separators(in);
        out->parts[i] = take_number(in, is_number && i == 1 && run == 3 ? 1 : 2);
    }
    if (is_number && out->year_digits < 2)
        out->year_digits = 2;
}

/* [D ]H[:M[:S]], or HHMMSS, whose last two digits are the seconds. */
static void read_clock(bl_reader *in, spelled *out)
{
    out->negative = bl_reader_peek(in) == '-';
    bl_reader_skip(in, out->negative);
    uint32_t first = take_number(in, 7);
    bool has_days = bl_reader_peek(in) == ' ';
    if (!has_days && bl_reader_peek(in) != ':') {
        out->parts[HOUR] = first / 10000;
        out->parts[HOUR + 1] = first / 100 % 100;
        out->parts[HOUR + 2] = first % 100;
        return;
    }
    if (has_days)
        skip_separators(in);
    out->parts[HOUR] = has_days ? first * 24 + take_number(in, 3) : first;
    for (size_t i = HOUR + 1; i < PART_COUNT && bl_reader_peek(in) == ':'; i++) {
        bl_reader_skip(in, 1);
        out->parts[i] = take_number(in, 2);
    }
}

/* Rounded to the column's digits, so it may be a whole second. */
static uint32_t take_fraction(bl_reader *in, unsigned digits)
{
    uint32_t number = 0;
    bl_reader_skip(in, bl_reader_peek(in) == '.');
    for (unsigned i = 0; i <= digits; i++)
        number = number * 10 + take_number(in, 1);
    bl_reader_skip(in, count_digits(*in));
    return (number + 5) / 10 * (uint32_t)bl_powers_of_ten[6 - digits];
}

static void add_second(spelled *time, bool has_date)
{
    uint32_t *parts = time->parts;
    parts[HOUR + 2]++;
    for (size_t i = HOUR + 2; i > HOUR && parts[i] == 60; i--) {
        parts[i] = 0;
        parts[i - 1]++;
    }
    if (!has_date || parts[HOUR] < 24)
        return;
    struct tm next = {
        .tm_year = (int)parts[0] - 1900, .tm_mon = (int)parts[1] - 1, .tm_mday = (int)parts[2] + 1};
    (void)timegm(&next);
    *time = (spelled){.parts = {(uint32_t)next.tm_year + 1900, (uint32_t)next.tm_mon + 1,
                                (uint32_t)next.tm_mday}};
}

bool bl_column_parse_default_time(const bl_column_def *def, bl_value *value)
{
    if (!bl_column_parse_time(def, bl_span_text(""), value) || def->default_kind >= BL_DEFAULT_HEX)
        return false;
    bl_reader in = bl_reader_over(bl_span_trim(bl_span_text(def->default_text)));
    bl_time *time = &value->time;
    spelled found = {0};
    if (def->type == BL_SQL_TIME)
        read_clock(&in, &found);
    else
        read_date(&in, def->default_kind == BL_DEFAULT_NUMBER, &found);
    uint32_t *parts = found.parts;
    if (found.year_digits == 2 && (parts[0] || parts[1] || parts[2]))
        parts[0] += parts[0] < 70 ? 2000 : 1900;
    uint32_t fraction = take_fraction(&in, time->fraction_digits);
    if (fraction == 1000000)
        add_second(&found, def->type != BL_SQL_TIME);
    time->year = (uint16_t)parts[0];
    time->month = (uint8_t)parts[1];
    time->day = (uint8_t)parts[2];
    if (def->type != BL_SQL_DATE) {
        time->negative = found.negative;
        time->hour = (uint16_t)parts[HOUR];
        time->minute = (uint8_t)parts[HOUR + 1];
        time->second = (uint8_t)parts[HOUR + 2];
        time->microsecond = fraction % 1000000;
    }
    return bl_reader_left(&in) == 0 && parts[HOUR] < 1000;
}
