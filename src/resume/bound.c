#include "resume/bound.h"

#include <time.h>

static bool take(bl_reader *in, const char *choices)
{
    if (bl_reader_peek(in) == 0 || !strchr(choices, bl_reader_peek(in)))
        return false;
    bl_reader_skip(in, 1);
    return true;
}

static int take_number(bl_reader *in, size_t digits, uint64_t max)
{
    uint64_t number = 0;
    if (!bl_span_to_u64(bl_reader_bytes(in, digits), &number) || number > max)
        bl_reader_invalidate(in);
    return (int)number;
}

static uint64_t take_microseconds(bl_reader *in)
{
    uint64_t microseconds = 0;
    for (uint64_t weight = 100000; bl_is_digit(bl_reader_peek(in)); weight /= 10)
        microseconds += weight * (uint64_t)(bl_reader_u8(in) - '0');
    return microseconds;
}

/* Seconds east of UTC. A time with no zone is in UTC. */
static int take_zone(bl_reader *in)
{
    take(in, " ");
    int sign = bl_reader_peek(in) == '-' ? -1 : 1;
    if (take(in, "Zz") || !take(in, "+-"))
        return 0;
    int minutes = take_number(in, 2, 23) * 60;
    if (take(in, ":") || bl_reader_left(in) > 0)
        minutes += take_number(in, 2, 59);
    return sign * minutes * 60;
}

static bool parse_time(bl_span text, uint64_t *time_us)
{
    bl_reader in = bl_reader_over(text);
    struct tm parts = {0};
    uint64_t microseconds = 0;
    parts.tm_year = take_number(&in, 4, 9999) - 1900;
    parts.tm_mon = take(&in, "-") ? take_number(&in, 2, 12) - 1 : -1;
    parts.tm_mday = take(&in, "-") ? take_number(&in, 2, 31) : 0;
    if (take(&in, "Tt ")) {
        parts.tm_hour = take_number(&in, 2, 23);
        parts.tm_min = take(&in, ":") ? take_number(&in, 2, 59) : 0;
        parts.tm_sec = take(&in, ":") ? take_number(&in, 2, 59) : 0;
        microseconds = take(&in, ".") ? take_microseconds(&in) : 0;
    }
    int month = parts.tm_mon;
    time_t seconds = timegm(&parts) - take_zone(&in);
    *time_us = (uint64_t)seconds * 1000000 + microseconds;
    /* timegm accepts 30 February as a day of March, so check that the month is unchanged. */
    return !bl_reader_overran(&in) && bl_reader_left(&in) == 0 && parts.tm_mon == month &&
           seconds >= 0;
}

static bool parse_cursor(bl_span text, bl_bound *bound)
{
    const uint8_t *colon = memrchr(text.data, ':', text.size);
    if (!colon)
        return false;
    size_t size = (size_t)(colon - text.data);
    return bl_position_parse(bl_span_of(text.data, size), &bound->position) &&
           bl_span_to_u64(bl_span_of(colon + 1, text.size - size - 1), &bound->index);
}

static bool parse_position(bl_span text, bl_bound *bound)
{
    if (!bl_position_parse(text, &bound->position) && !parse_cursor(text, bound))
        return false;
    /* A mistyped time has colons too, and must not be taken for FILE:POS. */
    const char *file = bound->position.file;
    bool looks_like_time = file[strspn(file, "0123456789-/T ")] == '\0';
    return !looks_like_time && bound->position.offset <= INT64_MAX;
}

static bl_status parse_value(const char *option, const char *keywords, bl_span text,
                             bl_bound *bound, bl_error *err)
{
    bl_span rest = text;
    bl_span head = bl_span_split(&rest, ':');
    if (bl_span_is_nocase(head, "gtid") && head.size < text.size) {
        bound->kind = BL_BOUND_GTIDS;
        if (bl_gtid_set_parse(&bound->gtids, rest, err) != BL_OK)
            return bl_error_wrap(err, "%s", option);
    } else if (parse_time(text, &bound->time_us)) {
        bound->kind = BL_BOUND_TIME;
    } else if (parse_position(text, bound)) {
        bound->kind = BL_BOUND_POSITION;
    } else {
        return bl_fail(err, BL_USAGE,
                       "%s: \"%.*s\" is none of %s, FILE:POS, gtid:SET or a time such as "
                       "2026-01-31T09:00:00Z",
                       option, BL_SPAN_ARGS(text), keywords);
    }
    return BL_OK;
}

bl_status bl_bound_parse_from(const char *text, bl_bound *bound, bl_error *err)
{
    memset(bound, 0, sizeof *bound);
    if (!text)
        return BL_OK;
    bl_span word = bl_span_trim(bl_span_text(text));
    if (bl_span_is_nocase(word, "now"))
        bound->kind = BL_BOUND_LOG_END;
    else if (bl_span_is_nocase(word, "earliest"))
        bound->kind = BL_BOUND_EARLIEST;
    else
        return parse_value("from", "now, earliest", word, bound, err);
    return BL_OK;
}

bl_status bl_bound_parse_until(const char *text, bl_bound *bound, bl_error *err)
{
    memset(bound, 0, sizeof *bound);
    if (!text)
        return BL_OK;
    bl_span word = bl_span_trim(bl_span_text(text));
    if (!bl_span_is_nocase(word, "end"))
        return parse_value("until", "end", word, bound, err);
    bound->kind = BL_BOUND_LOG_END;
    return BL_OK;
}

const char *bl_format_utc(uint64_t seconds, char out[BL_TIME_TEXT_SIZE])
{
    time_t time = (time_t)seconds;
    struct tm parts;
    if (!gmtime_r(&time, &parts) || !strftime(out, BL_TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", &parts))
        out[0] = '\0';
    return out;
}
