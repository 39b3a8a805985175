/* Dates and times in each of Debezium's precision modes. */
#include "debezium/field.h"
#include "format/writer.h"
#include "value/temporal.h"

#define DAY_US INT64_C(86400000000)

static bool is_real_date(const bl_time *time)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (time->year == 0 || time->month == 0 || time->month > 12 || time->day == 0)
        return false;
    bool leap = time->year % 4 == 0 && (time->year % 100 != 0 || time->year % 400 == 0);
    return time->day <= lengths[time->month - 1] + (leap && time->month == 2);
}

/* Years that start in March put the leap day last. */
static int64_t days_since_1970(const bl_time *time)
{
    int64_t year = time->year - (time->month < 3);
    int64_t month = (time->month + 9) % 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + time->day -
           719469;
}

static int64_t clock_us(const bl_time *time)
{
    int64_t seconds = (time->hour * 60 + time->minute) * 60 + time->second;
    return (seconds * 1000000 + time->microsecond) * (time->negative ? -1 : 1);
}

static bool count_ticks(bl_dbz_kind unit, bl_value_type type, const bl_time *time, int64_t *ticks)
{
    int64_t days = type == BL_VALUE_TIME ? 0 : days_since_1970(time);
    if (unit == BL_DBZ_DAYS)
        *ticks = days;
    else if (unit == BL_DBZ_MILLISECONDS)
        *ticks = days * (DAY_US / 1000) + clock_us(time) / 1000;
    else
        *ticks = days * DAY_US + clock_us(time);
    return unit != BL_DBZ_NANOSECONDS || !__builtin_mul_overflow(*ticks, 1000, ticks);
}

static uint8_t *put_iso(uint8_t *out, bl_value_type type, bl_time time, bool trims)
{
    if (trims)
        bl_time_trim_fraction(&time);
    time.hour %= 24;
    if (type == BL_VALUE_DATETIME)
        type = BL_VALUE_TIMESTAMP;
    out = bl_put_time(BL_PUT_LITERAL(out, "\""), type, &time);
    return type == BL_VALUE_TIMESTAMP ? BL_PUT_LITERAL(out, "\"") : BL_PUT_LITERAL(out, "Z\"");
}

static void write_struct(bl_buffer *out, const bl_dbz_field *field, bl_value_type type,
                         const bl_time *time)
{
    int sign = time->negative ? -1 : 1;
    int nanos = (int)time->microsecond * 1000;
    if (type == BL_VALUE_TIME)
        bl_buffer_printf(out,
                         "{\"years\":0,\"months\":0,\"days\":0,\"hours\":%d,\"minutes\":%d,"
                         "\"seconds\":%d,\"nanos\":%d",
                         sign * time->hour, sign * time->minute, sign * time->second, sign * nanos);
    else
        bl_buffer_printf(out, "{\"year\":%d,\"month\":%d,\"day\":%d", time->year, time->month,
                         time->day);
    if (type == BL_VALUE_DATETIME || type == BL_VALUE_TIMESTAMP)
        bl_buffer_printf(out, ",\"hour\":%d,\"minute\":%d,\"second\":%d,\"nanos\":%d", time->hour,
                         time->minute, time->second, nanos);
    if (type == BL_VALUE_TIMESTAMP)
        bl_buffer_text(out, ",\"offsetSeconds\":0,\"zoneId\":\"Z\"");
    if (type != BL_VALUE_TIME)
        bl_buffer_text(out, ",\"specialValue\":null");
    if (type != BL_VALUE_DATE && field->def->length > 0)
        bl_buffer_printf(out, ",\"precision\":%" PRId64, field->def->length);
    else if (type != BL_VALUE_DATE)
        bl_buffer_text(out, ",\"precision\":null");
    bl_buffer_byte(out, '}');
}

/* False when the field's type cannot hold the time. */
static bool write_valid(bl_buffer *out, const bl_dbz_field *field, bl_value_type type,
                        const bl_time *time, bool snapshot)
{
    bl_dbz_kind kind = field->kind;
    int64_t ticks = 0;
    if (type == BL_VALUE_TIME && (kind == BL_DBZ_MILLISECONDS || kind == BL_DBZ_ISO) &&
        (clock_us(time) < 0 || clock_us(time) > DAY_US))
        return false;
    if (kind < BL_DBZ_ISO && !count_ticks(kind, type, time, &ticks))
        return false;
    uint8_t *room = bl_buffer_reserve(out, BL_NUMBER_ROOM);
    if (room && kind < BL_DBZ_ISO)
        bl_buffer_commit(out, bl_put_i64(room, ticks));
    else if (room)
        bl_buffer_commit(out, put_iso(room, type, *time, kind == BL_DBZ_ISO || snapshot));
    return true;
}

static bl_dbz_loss write_fallback(bl_buffer *out, const bl_dbz_field *field, bl_value_type type,
                                  bl_dbz_loss loss)
{
    static const bl_time epoch = {.year = 1970, .month = 1, .day = 1};
    if (field->optional)
        bl_dbz_write_null(out, field);
    else if (field->default_json.size > 0)
        bl_buffer_span(out, bl_buffer_view(&field->default_json));
    else if (loss == BL_LOSS_NO_DATE)
        write_valid(out, field, type, &epoch, false);
    else
        return BL_LOSS_UNREPRESENTABLE;
    return loss;
}

bl_dbz_loss bl_dbz_write_time(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                              bool snapshot)
{
    bl_value_type type = value->type;
    bl_time time = value->time;
    bool valid = type == BL_VALUE_TIME || is_real_date(&time);
    bl_dbz_loss loss = BL_LOSS_NONE;
    bool adjusts = field->modes->adjusts_years && !(snapshot && field->kind == BL_DBZ_STRUCTURED);
    if (valid && type != BL_VALUE_TIME && time.year < 100 && adjusts) {
        time.year = (uint16_t)(time.year + (time.year < 70 ? 2000 : 1900));
        loss = BL_LOSS_YEAR;
    }
    if (field->kind == BL_DBZ_STRUCTURED)
        write_struct(out, field, type, &time);
    else if (!valid)
        return write_fallback(out, field, type, BL_LOSS_NO_DATE);
    else if (!write_valid(out, field, type, &time, snapshot))
        return write_fallback(out, field, type, BL_LOSS_RANGE);
    if (field->kind == BL_DBZ_ISO && time.hour == 24)
        return BL_LOSS_RANGE;
    return field->kind == BL_DBZ_MILLISECONDS && time.microsecond % 1000 != 0 ? BL_LOSS_DIGITS
                                                                              : loss;
}
