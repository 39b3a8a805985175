/* Dates and times in each of Debezium's precision modes. */
#include "debezium/field.h"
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

static bl_kc_value iso_text(bl_value_type type, bl_time time, bool trims, bl_kc_scope *scope)
{
    uint8_t *text = bl_kc_take(scope, BL_NUMBER_ROOM);
    if (!text)
        return bl_kc_null;
    if (trims)
        bl_time_trim_fraction(&time);
    time.hour %= 24;
    if (type == BL_VALUE_DATETIME)
        type = BL_VALUE_TIMESTAMP;
    uint8_t *end = bl_put_time(text, type, &time);
    if (type != BL_VALUE_TIMESTAMP)
        *end++ = 'Z';
    return bl_kc_bytes(bl_span_of(text, (size_t)(end - text)));
}

/* The fields are those that field.c lists for the type. */
static bl_kc_value struct_of(const bl_dbz_field *field, bl_value_type type, const bl_time *time,
                             bl_kc_scope *scope)
{
    int64_t sign = time->negative ? -1 : 1;
    const int64_t numbers[] = {time->year,
                               time->month,
                               time->day,
                               sign * time->hour,
                               sign * time->minute,
                               sign * time->second,
                               sign * time->microsecond * 1000,
                               0};
    size_t count = field->schema->field_count;
    size_t number_count = type == BL_VALUE_DATE ? 3 : type == BL_VALUE_TIMESTAMP ? 8 : 7;
    bl_kc_value *items = bl_kc_new(scope, count, sizeof *items);
    if (!items || count <= number_count)
        return bl_kc_null;
    for (size_t i = 0; i < number_count; i++)
        items[i] = bl_kc_integer(type == BL_VALUE_TIME && i < 3 ? 0 : numbers[i]);
    if (type == BL_VALUE_TIMESTAMP)
        items[number_count] = bl_kc_text("Z");
    if (type != BL_VALUE_DATE && field->def->length > 0)
        items[count - 1] = bl_kc_integer(field->def->length);
    return bl_kc_struct(items);
}

/* False when the field's type cannot hold the time. */
static bool convert_valid(const bl_dbz_field *field, bl_value_type type, const bl_time *time,
                          bool snapshot, bl_kc_scope *scope, bl_kc_value *out)
{
    bl_dbz_kind kind = field->kind;
    if (type == BL_VALUE_TIME && (kind == BL_DBZ_MILLISECONDS || kind == BL_DBZ_ISO) &&
        (clock_us(time) < 0 || clock_us(time) > DAY_US))
        return false;
    if (kind >= BL_DBZ_ISO) {
        *out = iso_text(type, *time, kind == BL_DBZ_ISO || snapshot, scope);
        return true;
    }
    *out = bl_kc_integer(0);
    return count_ticks(kind, type, time, &out->integer);
}

static bl_dbz_loss fall_back(const bl_dbz_field *field, bl_value_type type, bl_dbz_loss loss,
                             bl_kc_scope *scope, bl_kc_value *out)
{
    static const bl_time epoch = {.year = 1970, .month = 1, .day = 1};
    *out = bl_kc_null;
    if (field->schema->optional)
        return loss;
    if (field->schema->default_value)
        *out = *field->schema->default_value;
    else if (loss == BL_LOSS_NO_DATE)
        convert_valid(field, type, &epoch, false, scope, out);
    else
        return BL_LOSS_UNREPRESENTABLE;
    return loss;
}

bl_dbz_loss bl_dbz_time_value(const bl_dbz_field *field, const bl_value *value, bool snapshot,
                              bl_kc_scope *scope, bl_kc_value *out)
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
        *out = struct_of(field, type, &time, scope);
    else if (!valid)
        return fall_back(field, type, BL_LOSS_NO_DATE, scope, out);
    else if (!convert_valid(field, type, &time, snapshot, scope, out))
        return fall_back(field, type, BL_LOSS_RANGE, scope, out);
    if (field->kind == BL_DBZ_ISO && time.hour == 24)
        return BL_LOSS_RANGE;
    return field->kind == BL_DBZ_MILLISECONDS && time.microsecond % 1000 != 0 ? BL_LOSS_DIGITS
                                                                              : loss;
}
