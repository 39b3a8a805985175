#include "change/where_values.h"

#include <time.h>

#include "base/reader.h"
#include "schema/column_value.h"
#include "value/instant.h"
#include "value/java_number.h"
#include "value/number.h"

#define DIGITS "0123456789"
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A decimal without the zeros at its ends. */
typedef struct decimal {
    bool negative;
    bl_span whole;
    bl_span fraction;
} decimal;

static decimal split_decimal(bl_span text)
{
    bl_reader in = bl_reader_over(text);
    bool negative = bl_reader_peek(&in) == '-';
    bl_reader_skip(&in, negative || bl_reader_peek(&in) == '+');
    while (bl_reader_peek(&in) == '0')
        bl_reader_skip(&in, 1);
    bl_span fraction = bl_reader_rest(&in);
    bl_span whole = bl_span_split(&fraction, '.');
    while (bl_span_ends_with(fraction, "0"))
        fraction.size--;
    return (decimal){negative && whole.size + fraction.size > 0, whole, fraction};
}

/* Integers stay text too, so that 7.5 and numbers past 64 bits compare exactly. */
static bool parse_exact_number(const char *text, bl_value *value)
{
    int truth = bl_span_index_among("false|true", bl_span_text(text));
    if (truth >= 0)
        text = truth ? "1" : "0";
    const char *at = text + (*text == '-' || *text == '+');
    size_t whole_size = strspn(at, DIGITS);
    at += whole_size + (at[whole_size] == '.');
    size_t fraction_size = strspn(at, DIGITS);
    *value = (bl_value){.type = BL_VALUE_DECIMAL, .bytes = bl_span_text(text)};
    return whole_size + fraction_size > 0 && at[fraction_size] == '\0';
}

static bool parse_instant(const char *text, bl_value *value)
{
    uint64_t time_us = 0;
    struct tm parts;
    if (!bl_instant_parse(bl_span_text(text), &time_us) ||
        !gmtime_r(&(time_t){(time_t)(time_us / 1000000)}, &parts))
        return false;
    value->type = BL_VALUE_TIMESTAMP;
    value->time = (bl_time){.year = (uint16_t)(parts.tm_year + 1900),
                            .month = (uint8_t)(parts.tm_mon + 1),
                            .day = (uint8_t)parts.tm_mday,
                            .hour = (uint16_t)parts.tm_hour,
                            .minute = (uint8_t)parts.tm_min,
                            .second = (uint8_t)parts.tm_sec,
                            .microsecond = (uint32_t)(time_us % 1000000)};
    return true;
}

/* A date must start with its whole year, since 10/03/24 can be read in three ways. */
static bool parse_time(bl_sql_type type, char *text, bl_value *value)
{
    bool has_date = type != BL_SQL_TIME;
    bl_column_def exact = {.type = has_date ? BL_SQL_DATETIME : BL_SQL_TIME,
                           .length = 6,
                           .default_kind = BL_DEFAULT_TEXT,
                           .default_text = text};
    if (type == BL_SQL_TIMESTAMP && parse_instant(text, value))
        return true;
    size_t first_size = strspn(text + (!has_date && *text == '-'), DIGITS);
    bool starts_well = has_date ? first_size == 4 || first_size >= 8 : first_size > 0;
    const char *clock = strchr(text, ':');
    bool has_zone = clock && strpbrk(clock, "+-");
    if (!starts_well || has_zone || !bl_is_digit(text[strlen(text) - 1]) ||
        !bl_column_parse_default_time(&exact, value))
        return false;
    const bl_time *time = &value->time;
    return time->month <= 12 && time->day <= 31 && (!has_date || time->hour < 24) &&
           time->minute < 60 && time->second < 60;
}

/* 0x00ff and x'00ff' are hexadecimal. Anything else stands for its own bytes. */
static bool parse_bytes(bl_span text, bl_buffer *own, bl_value *value)
{
    bl_reader in = bl_reader_over(text);
    bl_span prefix = bl_reader_bytes(&in, 2);
    bool is_quoted = bl_span_is_nocase(prefix, "x'") && bl_span_ends_with(text, "'");
    *value = (bl_value){.type = BL_VALUE_BINARY, .bytes = text};
    if (!is_quoted && !bl_span_is(prefix, "0x"))
        return true;
    bool is_hex = bl_buffer_unhex(own, bl_reader_bytes(&in, bl_reader_left(&in) - is_quoted));
    value->bytes = bl_buffer_view(own);
    return is_hex && !bl_reader_overran(&in);
}

static bool parse_lower_case(const char *text, bl_buffer *own, bl_value *value)
{
    for (; *text; text++)
        bl_buffer_byte(own, (uint8_t)(bl_is_letter(*text) ? *text | 0x20 : *text));
    *value = (bl_value){.type = BL_VALUE_TEXT, .bytes = bl_buffer_view(own)};
    return true;
}

static bool parse_real(bl_sql_type type, const char *text, bl_value *value)
{
    *value = (bl_value){.type = BL_VALUE_DOUBLE};
    if (!bl_double_parse(bl_span_text(text), &value->real))
        return false;
    if (type == BL_SQL_FLOAT)
        value->real = (float)value->real;
    return true;
}

bool bl_where_parse_value(const bl_column_def *column, char *text, bl_buffer *own, bl_value *value)
{
    bl_sql_type type = column->type;
    bool lacks_labels = (type == BL_SQL_ENUM || type == BL_SQL_SET) && column->label_count == 0;
    if (type == BL_SQL_FLOAT || type == BL_SQL_DOUBLE)
        return parse_real(type, text, value);
    if (type <= BL_SQL_YEAR || lacks_labels)
        return parse_exact_number(text, value);
    if (type <= BL_SQL_TIMESTAMP)
        return parse_time(type, text, value);
    if (bl_column_is_binary(column))
        return parse_bytes(bl_span_text(text), own, value);
    if (type >= BL_SQL_UUID)
        return parse_lower_case(text, own, value);
    *value = (bl_value){.type = BL_VALUE_TEXT, .bytes = bl_span_text(text)};
    return type <= BL_SQL_SET;
}

static int compare_bytes(bl_span a, bl_span b)
{
    size_t size = a.size < b.size ? a.size : b.size;
    int order = size > 0 ? memcmp(a.data, b.data, size) : 0;
    return order != 0 ? ORDER(order, 0) : ORDER(a.size, b.size);
}

static int compare_decimals(bl_span first, bl_span second)
{
    decimal a = split_decimal(first);
    decimal b = split_decimal(second);
    if (a.negative != b.negative)
        return a.negative ? -1 : 1;
    int order = ORDER(a.whole.size, b.whole.size);
    if (order == 0)
        order = compare_bytes(a.whole, b.whole);
    if (order == 0)
        order = compare_bytes(a.fraction, b.fraction);
    return a.negative ? -order : order;
}

static int compare_integer(const bl_value *stored, bl_span typed)
{
    uint8_t room[BL_NUMBER_ROOM];
    uint8_t *end = stored->type == BL_VALUE_INT ? bl_put_i64(room, stored->integer)
                                                : bl_put_u64(room, stored->natural);
    return compare_decimals(bl_span_of(room, (size_t)(end - room)), typed);
}

/* A number that rises with the time, also for zero and impossible dates. */
static int64_t rank_of(const bl_time *time)
{
    int64_t days = ((int64_t)time->year * 13 + time->month) * 32 + time->day;
    int64_t seconds = ((days * 24 + time->hour) * 60 + time->minute) * 60 + time->second;
    int64_t rank = seconds * 1000000 + time->microsecond;
    return time->negative ? -rank : rank;
}

int bl_where_compare(const bl_value *stored, const bl_value *typed)
{
    switch (stored->type) {
    case BL_VALUE_INT:
    case BL_VALUE_UINT:
        return compare_integer(stored, typed->bytes);
    case BL_VALUE_DECIMAL:
        return compare_decimals(stored->bytes, typed->bytes);
    case BL_VALUE_FLOAT:
        return ORDER((double)stored->single, typed->real);
    case BL_VALUE_DOUBLE:
        return ORDER(stored->real, typed->real);
    case BL_VALUE_DATE:
    case BL_VALUE_TIME:
    case BL_VALUE_DATETIME:
    case BL_VALUE_TIMESTAMP:
        return ORDER(rank_of(&stored->time), rank_of(&typed->time));
    default:
        return compare_bytes(stored->bytes, typed->bytes);
    }
}
