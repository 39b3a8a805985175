/* The patterns of Java's SimpleDateFormat, in UTC and US English. */
#ifndef BL_DEBEZIUM_CONNECT_DATE_FORMAT_H
#define BL_DEBEZIUM_CONNECT_DATE_FORMAT_H

#include "debezium/connect/schema.h"

#define BL_KC_DAY_MS INT64_C(86400000)

/* A Date, Time or Timestamp as milliseconds since 1970. */
static inline int64_t bl_kc_milliseconds(const bl_kc_schema *schema, const bl_kc_value *value)
{
    return schema->logical == BL_KC_DATE ? value->integer * BL_KC_DAY_MS : value->integer;
}

/* Division that rounds down, as times before 1970 need. */
static inline int64_t bl_floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t bl_floor_modulo(int64_t number, int64_t divisor)
{
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

/* The first character of the pattern that is not supported, or 0. */
char bl_kc_date_unsupported(const char *pattern, bool for_parsing);

void bl_kc_date_write(bl_buffer *out, const char *pattern, int64_t time_ms);

/* As lenient as Java: a 13th month is next January, and text after the date is ignored. */
bool bl_kc_date_parse(const char *pattern, bl_span text, int64_t *time_ms);

#endif
