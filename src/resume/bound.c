#include "resume/bound.h"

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
    } else if (bl_instant_parse(text, &bound->time_us)) {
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
