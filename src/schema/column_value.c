#include "schema/column_value.h"

#include <math.h>

#include "base/reader.h"
#include "value/java_number.h"

static bool read_binary_number(const bl_column_def *def, bl_value *value)
{
    unsigned bits = def->default_kind == BL_DEFAULT_HEX ? 4 : 1;
    *value = (bl_value){.type = BL_VALUE_UINT};
    for (const char *at = def->default_text; *at; at++) {
        if (bl_hex_digit((uint8_t)*at) < 0)
            return false;
        value->natural = value->natural << bits | (uint64_t)bl_hex_digit((uint8_t)*at);
    }
    return true;
}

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

static bool read_decimal(const bl_column_def *def, bl_span text, bl_buffer *own, bl_value *value)
{
    bool negative = bl_span_starts_with(text, "-");
    size_t signs = negative || bl_span_starts_with(text, "+");
    bl_span fraction = bl_span_of(text.data + signs, text.size - signs);
    if (strspn((const char *)fraction.data, "0123456789.") < fraction.size)
        return false;
    size_t scale = def->scale > 0 ? (size_t)def->scale : 0;
    bl_buffer_text(own, "00"); /* room for a sign and a carry */
    bl_buffer_span(own, bl_span_split(&fraction, '.'));
    bl_buffer_text(own, scale > 0 ? "." : "");
    for (size_t i = 0; i < scale && i < UINT8_MAX; i++)
        bl_buffer_byte(own, i < fraction.size ? fraction.data[i] : '0');
    if (fraction.size > scale && fraction.data[scale] >= '5')
        round_up(own);
    if (own->failed)
        return false;
    size_t start = 1;
    while (start + 1 < own->size && own->data[start] == '0' && own->data[start + 1] != '.')
        start++;
    if (negative)
        own->data[--start] = '-';
    *value = (bl_value){.type = BL_VALUE_DECIMAL,
                        .bytes = bl_span_of(own->data + start, own->size - start)};
    return true;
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

static bool read_string(const bl_column_def *def, bl_buffer *own, bl_value *value)
{
    bool binary = bl_column_is_binary(def);
    value->type = binary ? BL_VALUE_BINARY : BL_VALUE_TEXT;
    value->bytes = bl_span_text(def->default_text);
    if (def->default_kind != BL_DEFAULT_HEX)
        return def->default_kind != BL_DEFAULT_BITS;
    bool ok = bl_buffer_unhex(own, value->bytes);
    value->bytes = bl_buffer_view(own);
    return ok && binary;
}

bool bl_column_parse_default(const bl_column_def *def, bl_buffer *own, bl_value *value)
{
    if (def->default_kind < BL_DEFAULT_TEXT || def->default_kind > BL_DEFAULT_BITS ||
        !def->default_text)
        return false;
    bl_span text = bl_span_trim(bl_span_text(def->default_text));
    if (def->type >= BL_SQL_DATE && def->type <= BL_SQL_TIMESTAMP)
        return bl_column_parse_time(def, text, value);
    if (def->type <= BL_SQL_BIT || def->type == BL_SQL_YEAR)
        return def->default_kind >= BL_DEFAULT_HEX ? read_binary_number(def, value)
                                                   : bl_column_parse_integer(text, value);
    if (def->type == BL_SQL_DECIMAL)
        return read_decimal(def, text, own, value);
    if (def->type == BL_SQL_FLOAT || def->type == BL_SQL_DOUBLE) {
        value->type = BL_VALUE_DOUBLE;
        return bl_double_parse(text, &value->real);
    }
    return def->type != BL_SQL_GEOMETRY && def->type != BL_SQL_VECTOR &&
           read_string(def, own, value);
}
