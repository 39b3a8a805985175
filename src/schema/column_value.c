#include "schema/column_value.h"

#include <math.h>

#include "base/reader.h"
#include "value/decimal.h"
#include "value/java_number.h"

bool bl_column_parse_integer(bl_span text, bl_value *value)
{
    bool negative = bl_span_starts_with(text, "-");
    double real = 0;
    *value = (bl_value){.type = negative ? BL_VALUE_INT : BL_VALUE_UINT};
    if (!bl_span_to_u64(bl_span_of(text.data + negative, text.size - negative), &value->natural)) {
        if (!bl_double_parse(text, &real) || fabs(real) >= 0x1p63)
            return false;
        value->natural = (uint64_t)llround(fabs(real));
    }
    if (negative)
        value->natural = 0 - value->natural;
    return true;
}

static void round_up(bl_buffer *digits)
{
    for (size_t i = digits->size; i-- > 0 && !digits->failed;) {
        if (digits->data[i] == '.')
            continue;
        digits->data[i] = digits->data[i] == '9' ? '0' : digits->data[i] + 1;
        if (digits->data[i] != '0')
            return;
    }
}

/* The digit at `place` of the two parts together, which have zeros on both sides. */
static uint8_t digit_at(bl_span whole, bl_span fraction, int64_t place)
{
    if (place < 0 || (size_t)place >= whole.size + fraction.size)
        return '0';
    return (size_t)place < whole.size ? whole.data[place]
                                      : fraction.data[(size_t)place - whole.size];
}

static bl_span take_digits(bl_reader *in)
{
    bl_reader ahead = *in;
    while (bl_is_digit(bl_reader_peek(&ahead)))
        bl_reader_skip(&ahead, 1);
    return bl_reader_bytes(in, bl_reader_left(in) - bl_reader_left(&ahead));
}

static bool take_minus(bl_reader *in)
{
    int sign = bl_reader_peek(in);
    bl_reader_skip(in, sign == '-' || sign == '+');
    return sign == '-';
}

/* The rest must be empty, or such as e-3. */
static bool take_exponent(bl_reader *in, int64_t *exponent)
{
    uint64_t size = 0;
    if (bl_reader_left(in) == 0)
        return true;
    bool marked = (bl_reader_u8(in) | 0x20) == 'e';
    bool negative = take_minus(in);
    if (!marked || !bl_span_to_u64(bl_reader_rest(in), &size) || size > INT16_MAX)
        return false;
    *exponent = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

static bl_span without_leading_zeros(bl_buffer *digits, bool negative)
{
    size_t start = 1;
    while (start + 1 < digits->size && digits->data[start] == '0' && digits->data[start + 1] != '.')
        start++;
    if (negative && bl_decimal_significant_digits(bl_buffer_view(digits)) > 0)
        digits->data[--start] = '-';
    return bl_span_of(digits->data + start, digits->size - start);
}

bool bl_column_parse_decimal(bl_span text, size_t scale, bl_buffer *own, bl_value *value)
{
    bl_reader in = bl_reader_over(text);
    bool negative = take_minus(&in);
    bl_span whole = take_digits(&in);
    bl_reader_skip(&in, bl_reader_peek(&in) == '.');
    bl_span fraction = take_digits(&in);
    int64_t point = 0;
    if (whole.size + fraction.size == 0 || !take_exponent(&in, &point) || scale > UINT8_MAX)
        return false;
    point += (int64_t)whole.size;
    bl_buffer_text(own, "00"); /* room for a sign and a carry */
    for (int64_t place = point < 0 ? point : 0; place < point + (int64_t)scale; place++) {
        bl_buffer_text(own, place == point ? "." : "");
        bl_buffer_byte(own, digit_at(whole, fraction, place));
    }
    if (digit_at(whole, fraction, point + (int64_t)scale) >= '5')
        round_up(own);
    if (own->failed)
        return false;
    *value = (bl_value){.type = BL_VALUE_DECIMAL, .bytes = without_leading_zeros(own, negative)};
    return value->bytes.size <= BL_DECIMAL_MAX_PRECISION;
}

/* Reads up to `most` digits, and one separator after them. */
static uint16_t take_part(bl_reader *in, unsigned most)
{
    unsigned number = 0;
    for (; most > 0 && bl_is_digit(bl_reader_peek(in)); most--)
        number = number * 10 + bl_reader_u8(in) - '0';
    if (bl_reader_left(in) > 0 && !bl_is_digit(bl_reader_peek(in)))
        bl_reader_skip(in, 1);
    return (uint16_t)number;
}

bool bl_column_parse_time(const bl_column_def *def, bl_span text, bl_value *value)
{
    static const bl_value_type types[] = {BL_VALUE_DATE, BL_VALUE_TIME, BL_VALUE_DATETIME,
                                          BL_VALUE_TIMESTAMP};
    *value = (bl_value){.type = types[def->type - BL_SQL_DATE], .time = {0}};
    bl_time *time = &value->time;
    bl_reader in = bl_reader_over(text);
    time->fraction_digits = def->length > 0 && def->length <= 6 ? (uint8_t)def->length : 0;
    time->negative = bl_reader_peek(&in) == '-';
    bl_reader_skip(&in, time->negative);
    if (def->type != BL_SQL_TIME) {
        time->year = take_part(&in, 4);
        time->month = (uint8_t)take_part(&in, 2);
        time->day = (uint8_t)take_part(&in, 2);
    }
    time->hour =
        take_part(&in, def->type == BL_SQL_TIME && memchr(text.data, ':', text.size) ? 3 : 2);
    time->minute = (uint8_t)take_part(&in, 2);
    time->second = (uint8_t)take_part(&in, 2);
    for (unsigned i = 0; i < 6; i++)
        time->microsecond = time->microsecond * 10 + take_part(&in, 1);
    return bl_reader_left(&in) == 0;
}
