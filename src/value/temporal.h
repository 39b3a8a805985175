/* Dates and times: their stored forms, and their text. */
#ifndef BL_VALUE_TEMPORAL_H
#define BL_VALUE_TEMPORAL_H

#include "base/reader.h"
#include "binlane/types.h"

enum {
    BL_MAX_FRACTION_DIGITS = 6,
    BL_TIME_ROOM = 32
};

/* Each reads one stored value with `digits` of fraction. A bad field invalidates the reader. */
void bl_date_decode(bl_reader *in, bl_time *out);
void bl_time_decode(bl_reader *in, unsigned digits, bl_time *out);
void bl_datetime_decode(bl_reader *in, unsigned digits, bl_time *out);
void bl_timestamp_decode(bl_reader *in, unsigned digits, bl_time *out);

/* The forms from before MySQL 5.6.4. Only MariaDB's have fractions. */
uint8_t bl_old_time_size(unsigned digits);
uint8_t bl_old_datetime_size(unsigned digits);
void bl_old_time_decode(bl_reader *in, unsigned digits, bl_time *out);
void bl_old_datetime_decode(bl_reader *in, unsigned digits, bl_time *out);
void bl_old_timestamp_decode(bl_reader *in, unsigned digits, bl_time *out);

/* The eight bytes that stand for a value of `type` inside a JSON document. */
void bl_packed_time_decode(bl_reader *in, bl_value_type type, bl_time *out);

/* A cell of a binary protocol row, which omits trailing fields that are 0. */
void bl_sent_time_decode(bl_reader *in, bl_value_type type, unsigned digits, bl_time *out);

/* `type` is BL_VALUE_DATE, _TIME, _DATETIME or _TIMESTAMP. Writes the text that records have. */
uint8_t *bl_put_time(uint8_t *out, bl_value_type type, const bl_time *time);

/* The same text for the stored value that `bytes` starts with. NULL if that is not valid. */
uint8_t *bl_put_stored_datetime(uint8_t *out, bl_span bytes, unsigned digits);
uint8_t *bl_put_stored_timestamp(uint8_t *out, bl_span bytes, unsigned digits);

/* Leaves only as many fraction digits as the value needs. */
static inline void bl_time_trim_fraction(bl_time *time)
{
    time->fraction_digits = BL_MAX_FRACTION_DIGITS;
    for (uint32_t rest = time->microsecond; time->fraction_digits > 0 && rest % 10 == 0; rest /= 10)
        time->fraction_digits--;
}

#endif
