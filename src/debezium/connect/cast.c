#include "debezium/connect/cast.h"

#include <math.h>

#include "debezium/connect/text.h"
#include "value/java_number.h"

/* Keeps the low bits. */
static int64_t narrow(int64_t number, bl_kc_type to)
{
    unsigned unused = to <= BL_KC_INT64 ? 64 - (8U << to) : 0;
    return (int64_t)((uint64_t)number << unused) >> unused;
}

/* A real stops at the limits of an int or a long, and only then loses bits. */
static int64_t saturate(double number, bl_kc_type to)
{
    int64_t most = to < BL_KC_INT64 ? INT32_MAX : INT64_MAX;
    if (isnan(number))
        return 0;
    if (fabs(number) >= (double)most + 1)
        return number > 0 ? most : -most - 1;
    return (int64_t)number;
}

static int64_t whole_part(bl_span decimal)
{
    uint64_t number = 0;
    bool negative = bl_span_starts_with(decimal, "-");
    for (size_t i = negative; i < decimal.size && bl_is_digit(decimal.data[i]); i++)
        number = number * 10 + decimal.data[i] - '0';
    return (int64_t)(negative ? 0 - number : number);
}

static bool parse_integer(bl_span text, bl_kc_type to, int64_t *out)
{
    bool negative = bl_span_starts_with(text, "-");
    size_t sign = negative || bl_span_starts_with(text, "+");
    uint64_t size = 0;
    if (text.size == 0 || !bl_span_to_u64(bl_span_of(text.data + sign, text.size - sign), &size) ||
        size > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - size : size);
    return narrow(*out, to) == *out;
}

static bool to_integer(const bl_kc_schema *from, bl_kc_type to, bl_kc_value *value)
{
    int64_t number = value->integer;
    if (from->type == BL_KC_STRING && to == BL_KC_BOOLEAN)
        number = bl_span_is_nocase(value->bytes, "true");
    else if (from->type == BL_KC_STRING && !parse_integer(value->bytes, to, &number))
        return false;
    else if (from->logical == BL_KC_DECIMAL)
        number = whole_part(value->bytes);
    else if (from->type == BL_KC_FLOAT32 || from->type == BL_KC_FLOAT64)
        number = saturate(value->real, to);
    *value = bl_kc_integer(to == BL_KC_BOOLEAN ? number != 0 : narrow(number, to));
    return true;
}

static bool to_real(const bl_kc_schema *from, bl_kc_type to, bl_kc_value *value)
{
    double number = value->real;
    if (from->type >= BL_KC_STRING && !bl_double_parse(bl_span_trim(value->bytes), &number))
        return false;
    if (from->type <= BL_KC_INT64 || from->type == BL_KC_BOOLEAN)
        number = to == BL_KC_FLOAT32 ? (float)value->integer : (double)value->integer;
    *value = bl_kc_real(to == BL_KC_FLOAT32 ? (float)number : number);
    return true;
}

bl_status bl_kc_cast(const bl_kc_schema *from, bl_kc_type to, bl_kc_value *value,
                     bl_kc_scope *scope, bl_error *err)
{
    bool is_binary = from->type == BL_KC_BYTES && from->logical != BL_KC_DECIMAL;
    if (!bl_kc_is_set(value) || (from->type == BL_KC_STRING && to == BL_KC_STRING))
        return BL_OK;
    if (from->type > BL_KC_BYTES || (is_binary && to != BL_KC_STRING))
        return bl_fail(err, BL_BLOCKED, "the type %s cannot become %s", bl_kc_type_name(from->type),
                       bl_kc_type_name(to));
    if (to == BL_KC_STRING) {
        bl_kc_write_text(bl_kc_text_start(scope), from, value);
        *value = bl_kc_bytes(bl_kc_text_end(scope));
        return BL_OK;
    }
    bool is_real = to == BL_KC_FLOAT32 || to == BL_KC_FLOAT64;
    if (is_real ? to_real(from, to, value) : to_integer(from, to, value))
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, "its text is not a number that fits %s", bl_kc_type_name(to));
}
