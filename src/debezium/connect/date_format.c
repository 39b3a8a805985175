#include "debezium/connect/date_format.h"

#include <strings.h>
#include <time.h>

#include "base/reader.h"

enum {
    FIRST_GREGORIAN_DAY = -141427, /* 1582-10-15. Java uses the Julian calendar before it. */
    GREGORIAN_YEAR_ZERO = -719468, /* 1 March of the year 0, in each calendar */
    JULIAN_YEAR_ZERO = -719470
};

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};

typedef struct date {
    int64_t year;
    int64_t month;
    int64_t day;
} date;

/* Years that start in March put the leap day last. */
static int64_t days_of(date given)
{
    int64_t months_since_march = given.year * 12 + given.month - 3;
    int64_t year = bl_floor_divide(months_since_march, 12);
    int64_t days = year * 365 + bl_floor_divide(year, 4) +
                   (153 * bl_floor_modulo(months_since_march, 12) + 2) / 5 + given.day - 1;
    int64_t gregorian = days - year / 100 + year / 400 + GREGORIAN_YEAR_ZERO;
    return gregorian >= FIRST_GREGORIAN_DAY ? gregorian : days + JULIAN_YEAR_ZERO;
}

static date date_of(int64_t days)
{
    int64_t centuries = 0;
    int64_t rest = days - JULIAN_YEAR_ZERO;
    if (days >= FIRST_GREGORIAN_DAY) {
        centuries = (4 * (days - GREGORIAN_YEAR_ZERO) + 3) / 146097;
        rest = days - GREGORIAN_YEAR_ZERO - 146097 * centuries / 4;
    }
    int64_t years = bl_floor_divide(4 * rest + 3, 1461);
    rest -= bl_floor_divide(1461 * years, 4);
    int64_t month = (5 * rest + 2) / 153;
    return (date){100 * centuries + years + month / 10, (month + 2) % 12 + 1,
                  rest - (153 * month + 2) / 5 + 1};
}

/* A run of one letter, or one character to copy. */
typedef struct token {
    char character;
    int count; /* 0 for a character to copy */
} token;

typedef struct scanner {
    const char *at;
    bool quoted;
} scanner;

static bool next_token(scanner *in, token *out)
{
    while (in->at[0] == '\'' && in->at[1] != '\'') {
        in->quoted = !in->quoted;
        in->at++;
    }
    *out = (token){.character = in->at[0]};
    if (out->character == '\0')
        return false;
    if (in->quoted || !bl_is_letter(out->character)) {
        in->at += out->character == '\'' ? 2 : 1;
        return true;
    }
    for (; in->at[0] == out->character; in->at++)
        out->count++;
    return true;
}

char bl_kc_date_unsupported(const char *pattern, bool for_parsing)
{
    const char *letters = for_parsing ? "yMdHhmsSaEzZX" : "yYMLdDwuHhkKmsSaEzZX";
    scanner in = {.at = pattern};
    for (token part; next_token(&in, &part);) {
        if (part.count > 0 && !strchr(letters, part.character))
            return part.character;
    }
    return in.quoted ? '\'' : '\0';
}

static int64_t day_of_year(int64_t days)
{
    return days - days_of((date){date_of(days).year, 1, 1}) + 1;
}

static int64_t number_for(char letter, int64_t time_ms)
{
    int64_t days = bl_floor_divide(time_ms, BL_KC_DAY_MS);
    int64_t clock_ms = bl_floor_modulo(time_ms, BL_KC_DAY_MS);
    int64_t hour = clock_ms / 3600000;
    int64_t weekday = bl_floor_modulo(days + 4, 7);
    /* A week starts on Sunday, and belongs to the year of its Saturday. */
    int64_t saturday = days + 6 - weekday;
    switch (letter) {
    case 'y':
    case 'Y':
        days = date_of(letter == 'y' ? days : saturday).year;
        return days > 0 ? days : 1 - days;
    case 'M':
    case 'L':
        return date_of(days).month;
    case 'd':
        return date_of(days).day;
    case 'D':
        return day_of_year(days);
    case 'w':
        return (day_of_year(saturday) + 6) / 7;
    case 'u':
        return weekday == 0 ? 7 : weekday;
    case 'H':
        return hour;
    case 'k':
        return hour == 0 ? 24 : hour;
    case 'K':
        return hour % 12;
    case 'h':
        return (hour + 11) % 12 + 1;
    case 'm':
        return clock_ms / 60000 % 60;
    case 's':
        return clock_ms / 1000 % 60;
    default:
        return clock_ms % 1000;
    }
}

/* NULL for a field that is a number. */
static const char *word_for(token part, int64_t time_ms)
{
    switch (part.character) {
    case 'M':
    case 'L':
        return part.count >= 3 ? months[number_for('M', time_ms) - 1] : NULL;
    case 'E':
        return weekdays[number_for('u', time_ms) % 7];
    case 'a':
        return number_for('H', time_ms) < 12 ? "AM" : "PM";
    case 'z':
        return part.count < 4 ? "UTC" : "Coordinated Universal Time";
    case 'Z':
        return "+0000";
    case 'X':
        return "Z";
    default:
        return NULL;
    }
}

static void write_field(bl_buffer *out, token part, int64_t time_ms)
{
    const char *word = word_for(part, time_ms);
    if (word) {
        bool is_short = part.count < 4 && strchr("MLE", part.character);
        bl_buffer_append(out, word, is_short ? 3 : strlen(word));
        return;
    }
    int64_t number = number_for(part.character, time_ms);
    bool is_short_year = (part.character | 0x20) == 'y' && part.count == 2;
    bl_buffer_printf(out, "%0*" PRId64, part.count, is_short_year ? number % 100 : number);
}

void bl_kc_date_write(bl_buffer *out, const char *pattern, int64_t time_ms)
{
    scanner in = {.at = pattern};
    for (token part; next_token(&in, &part);) {
        if (part.count > 0)
            write_field(out, part, time_ms);
        else
            bl_buffer_byte(out, (uint8_t)part.character);
    }
}

typedef struct parsed {
    date day;
    int64_t clock_ms;
} parsed;

static bool take_number(bl_reader *in, int most_digits, int64_t *number)
{
    int count = 0;
    for (*number = 0; count < most_digits && bl_is_digit(bl_reader_peek(in)); count++)
        *number = *number * 10 + bl_reader_u8(in) - '0';
    return count > 0;
}

/* Takes one of the words, or its first three letters, in any case. Returns its index or -1. */
static int take_word(bl_reader *in, const char *const *words, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        const char *word = words[i % count];
        size_t size = strnlen(word, i < count ? SIZE_MAX / 2 : 3);
        bl_reader ahead = *in;
        bl_span text = bl_reader_bytes(&ahead, size);
        if (!bl_reader_overran(&ahead) && strncasecmp((const char *)text.data, word, size) == 0) {
            *in = ahead;
            return (int)(i % count);
        }
    }
    return -1;
}

static bool take_zone(bl_reader *in, parsed *out)
{
    static const char *const names[] = {"Z", "UTC", "GMT"};
    bool is_named = take_word(in, names, BL_COUNT(names)) >= 0;
    int sign = bl_reader_peek(in);
    int64_t hours = 0;
    int64_t minutes = 0;
    if (sign != '+' && sign != '-')
        return is_named;
    bl_reader_skip(in, 1);
    if (!take_number(in, 2, &hours))
        return false;
    bl_reader_skip(in, bl_reader_peek(in) == ':');
    take_number(in, 2, &minutes);
    out->clock_ms += (hours * 60 + minutes) * (sign == '+' ? -60000 : 60000);
    return true;
}

/* Java puts a year of two digits at most 20 years ahead. */
static int64_t full_year(int64_t year)
{
    int64_t earliest = date_of(time(NULL) * 1000 / BL_KC_DAY_MS).year - 80;
    return earliest + bl_floor_modulo(year - earliest, 100);
}

static bool take_numeric_field(bl_reader *in, token part, int most_digits, parsed *out)
{
    size_t left = bl_reader_left(in);
    int64_t number = 0;
    if (!take_number(in, most_digits, &number))
        return false;
    bool is_short = part.count <= 2 && left - bl_reader_left(in) == 2;
    if (part.character == 'y')
        out->day.year = is_short ? full_year(number) : number;
    else if (part.character == 'M')
        out->day.month = number;
    else if (part.character == 'd')
        out->day.day = number;
    else if (part.character == 'H' || part.character == 'h')
        out->clock_ms += part.character == 'h' && number == 12 ? 0 : number * 3600000;
    else
        out->clock_ms += number * (part.character == 'm'   ? 60000
                                   : part.character == 's' ? 1000
                                                           : 1);
    return true;
}

static bool take_field(bl_reader *in, token part, bool number_follows, parsed *out)
{
    static const char *const halves[] = {"AM", "PM"};
    const int most_digits = part.character == 'S' ? 9 : 8;
    int index = 0;
    while (bl_reader_peek(in) == ' ')
        bl_reader_skip(in, 1);
    if (strchr("zZX", part.character))
        return take_zone(in, out);
    if (part.character == 'E')
        return take_word(in, weekdays, BL_COUNT(weekdays)) >= 0;
    if (part.character == 'a') {
        index = take_word(in, halves, BL_COUNT(halves));
        out->clock_ms += index * BL_KC_DAY_MS / 2;
        return index >= 0;
    }
    if (part.character == 'M' && part.count >= 3)
        return (out->day.month = take_word(in, months, BL_COUNT(months)) + 1) > 0;
    bool has_width = number_follows && part.count < most_digits;
    return take_numeric_field(in, part, has_width ? part.count : most_digits, out);
}

bool bl_kc_date_parse(const char *pattern, bl_span text, int64_t *time_ms)
{
    parsed found = {.day = {1970, 1, 1}};
    bl_reader in = bl_reader_over(text);
    scanner parts = {.at = pattern};
    for (token part; next_token(&parts, &part);) {
        bool number_follows = parts.at[0] != '\0' && strchr("yMdHhmsS", parts.at[0]);
        if (part.count > 0 ? !take_field(&in, part, number_follows, &found)
                           : bl_reader_u8(&in) != (uint8_t)part.character)
            return false;
    }
    *time_ms = days_of(found.day) * BL_KC_DAY_MS + found.clock_ms;
    return true;
}
