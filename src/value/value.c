#include "value/value.h"

static bool times_equal(const bl_time *a, const bl_time *b)
{
    return a->year == b->year && a->month == b->month && a->day == b->day && a->hour == b->hour &&
           a->minute == b->minute && a->second == b->second && a->microsecond == b->microsecond &&
           a->negative == b->negative;
}

bool bl_value_equal(const bl_value *a, const bl_value *b)
{
    if (a->type != b->type)
        return false;
    switch (a->type) {
    case BL_VALUE_ABSENT:
    case BL_VALUE_NULL:
        return true;
    case BL_VALUE_INT:
    case BL_VALUE_UINT:
        return a->natural == b->natural;
    case BL_VALUE_FLOAT:
        return a->single == b->single;
    case BL_VALUE_DOUBLE:
        return a->real == b->real;
    case BL_VALUE_DATE:
    case BL_VALUE_TIME:
    case BL_VALUE_DATETIME:
    case BL_VALUE_TIMESTAMP:
        return times_equal(&a->time, &b->time);
    default:
        return bl_span_equal(a->bytes, b->bytes);
    }
}
