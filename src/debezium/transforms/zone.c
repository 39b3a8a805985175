#include "debezium/transforms/zone.h"

#include <stdlib.h>

#include "debezium/connect/date_format.h"

#define WHOLE_SECONDS "yyyy-MM-dd'T'HH:mm:ss"

/* +HH:MM or +HH:MM:SS */
static bool parse_offset(bl_span text, int64_t *seconds)
{
    bool negative = bl_span_starts_with(text, "-");
    bool has_seconds = text.size == strlen("+00:00:00");
    int64_t time_ms = 0;
    if ((!negative && !bl_span_starts_with(text, "+")) ||
        (!has_seconds && text.size != strlen("+00:00")) ||
        !bl_kc_date_parse(has_seconds ? "HH:mm:ss" : "HH:mm",
                          bl_span_of(text.data + 1, text.size - 1), &time_ms))
        return false;
    *seconds = time_ms / (negative ? -1000 : 1000);
    return time_ms <= BL_KC_DAY_MS * 3 / 4;
}

static void free_zone(void *zone)
{
    bl_time_zone_free(zone);
}

bl_zone bl_zone_read(const bl_kc_settings *settings, const char *name)
{
    const char *text = bl_kc_setting_needed(settings, name);
    bl_zone zone = {0};
    bl_error why;
    if (!text || strcmp(text, "UTC") == 0 || parse_offset(bl_span_text(text), &zone.offset))
        return zone;
    if (bl_time_zone_open(text, &zone.named, &why) != BL_OK)
        bl_kc_refuse(settings, name, "%s", why.message);
    else if (!bl_kc_own(settings->scope, zone.named, free_zone))
        zone.named = NULL;
    return zone;
}

bl_zone_field bl_zone_field_of(const bl_kc_field *field, bool in_source)
{
    static const struct {
        const char *type;
        const char *source_field;
        int64_t ticks_per_second;
    } units[] = {{"io.debezium.time.Timestamp", "ts_ms", 1000},
                 {"io.debezium.time.MicroTimestamp", "ts_us", 1000000},
                 {"io.debezium.time.NanoTimestamp", "ts_ns", 1000000000},
                 {BL_KC_LOGICAL_NAME("Timestamp"), "ts_ms", 1000}};
    for (size_t i = 0; field->schema->type == BL_KC_INT64 && i < BL_COUNT(units); i++) {
        if (bl_kc_is_named(field->schema, units[i].type))
            return (bl_zone_field){BL_SHIFT_LOCAL, units[i].ticks_per_second};
        if (in_source && strcmp(field->name, units[i].source_field) == 0)
            return (bl_zone_field){BL_SHIFT_INSTANT, units[i].ticks_per_second};
    }
    bool is_zoned = bl_kc_is_named(field->schema, "io.debezium.time.ZonedTimestamp");
    return (bl_zone_field){is_zoned ? BL_SHIFT_TEXT : BL_SHIFT_NONE, 1};
}

static int64_t offset_at(const bl_zone *zone, int64_t time)
{
    return zone->named ? bl_time_zone_offset(zone->named, time) : zone->offset;
}

/* For a time that the clocks skip or show twice, Java takes the offset from before the change. */
static int64_t offset_at_local(const bl_zone *zone, int64_t local)
{
    int64_t before = offset_at(zone, local - BL_KC_DAY_MS / 1000);
    int64_t after = offset_at(zone, local + BL_KC_DAY_MS / 1000);
    bool is_after = before != after && offset_at(zone, local - before) != before &&
                    offset_at(zone, local - after) == after;
    return is_after ? after : before;
}

static void write_offset(bl_buffer *out, int64_t seconds)
{
    if (seconds == 0) {
        bl_buffer_byte(out, 'Z');
        return;
    }
    bl_buffer_byte(out, seconds < 0 ? '-' : '+');
    bl_kc_date_write(out, seconds % 60 != 0 ? "HH:mm:ss" : "HH:mm", llabs(seconds) * 1000);
}

/* Debezium looks the offset up by the text's own clock time. The instant stays the same. */
static void convert_text(const bl_zone *zone, bl_kc_value *value, bl_kc_scope *scratch)
{
    const size_t head = strlen("1970-01-01T00:00:00");
    bl_span text = value->bytes;
    int64_t local_ms = 0;
    int64_t old_offset = 0;
    if (text.size < head || !bl_kc_date_parse(WHOLE_SECONDS, text, &local_ms))
        return;
    size_t end = head;
    while (end < text.size && (text.data[end] == '.' || bl_is_digit(text.data[end])))
        end++;
    parse_offset(bl_span_of(text.data + end, text.size - end), &old_offset);
    while (end > head && (text.data[end - 1] == '0' || text.data[end - 1] == '.'))
        end--;
    int64_t offset = offset_at_local(zone, local_ms / 1000);
    bl_buffer *out = bl_kc_text_start(scratch);
    bl_kc_date_write(out, WHOLE_SECONDS, local_ms + (offset - old_offset) * 1000);
    bl_buffer_append(out, text.data + head, end - head);
    write_offset(out, offset);
    *value = bl_kc_bytes(bl_kc_text_end(scratch));
}

void bl_zone_convert(const bl_zone *zone, bl_zone_field field, bl_kc_value *value,
                     bl_kc_scope *scratch)
{
    if (field.shift == BL_SHIFT_NONE || !bl_kc_is_set(value))
        return;
    if (field.shift == BL_SHIFT_TEXT) {
        convert_text(zone, value, scratch);
        return;
    }
    int64_t seconds = bl_floor_divide(value->integer, field.ticks_per_second);
    int64_t offset =
        field.shift == BL_SHIFT_LOCAL ? -offset_at_local(zone, seconds) : offset_at(zone, seconds);
    /* At the end of the range of nanoseconds this wraps, as in Java. */
    value->integer =
        (int64_t)((uint64_t)value->integer + (uint64_t)(offset * field.ticks_per_second));
}
