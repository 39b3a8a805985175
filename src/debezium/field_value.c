/* Writes values as Debezium does with Kafka's JsonConverter. */
#include <float.h>

#include "base/reader.h"
#include "debezium/field.h"
#include "format/writer.h"
#include "value/decimal.h"
#include "value/java_number.h"
#include "value/temporal.h"

static uint8_t *put_quoted_base64(uint8_t *out, bl_span bytes)
{
    return BL_PUT_LITERAL(bl_put_base64(BL_PUT_LITERAL(out, "\""), bytes), "\"");
}

static void write_base64(bl_buffer *out, bl_span bytes)
{
    uint8_t *room = bl_buffer_reserve(out, bl_base64_size(bytes.size) + BL_ESCAPE_SLACK);
    if (room)
        bl_buffer_commit(out, put_quoted_base64(room, bytes));
}

static void write_plain(bl_buffer *out, const bl_value *value)
{
    bl_write_json_value(out, value, false);
}

static void write_double(bl_buffer *out, double number)
{
    uint8_t *room = bl_buffer_reserve(out, BL_NUMBER_ROOM);
    if (room)
        bl_buffer_commit(out, bl_put_java_double(room, number));
}

static void write_float(bl_buffer *out, float number)
{
    uint8_t *room = bl_buffer_reserve(out, BL_NUMBER_ROOM);
    if (room)
        bl_buffer_commit(out, bl_put_java_float(room, number));
}

static void write_unscaled(bl_buffer *out, bl_span decimal)
{
    uint8_t bytes[BL_UNSCALED_ROOM];
    write_base64(out, bl_unscaled_bytes(decimal, bytes));
}

static bl_dbz_loss write_integer(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                                 bool snapshot)
{
    uint8_t bytes[BL_NUMBER_ROOM];
    uint64_t number = value->natural;
    switch (field->kind) {
    case BL_DBZ_WRAPPED:
        write_plain(out, &(bl_value){.type = BL_VALUE_INT, .integer = (int64_t)number});
        return number > INT64_MAX ? BL_LOSS_WRAPPED : BL_LOSS_NONE;
    case BL_DBZ_BOOLEAN:
        bl_buffer_text(out, number != 0 ? "true" : "false");
        return number > 1 ? BL_LOSS_BOOLEAN : BL_LOSS_NONE;
    case BL_DBZ_BITS:
        for (size_t i = 0; i < sizeof number; i++)
            bytes[i] = (uint8_t)(number >> 8 * i);
        write_base64(
            out,
            bl_span_of(bytes, field->def->length < 64 ? (size_t)(field->def->length + 7) / 8 : 8));
        return BL_LOSS_NONE;
    case BL_DBZ_YEAR:
        bl_write_number(out, number != 0 ? number : snapshot ? 2000 : 1900);
        return number != 0 ? BL_LOSS_NONE : BL_LOSS_YEAR;
    case BL_DBZ_UNSCALED:
        write_unscaled(out, bl_span_of(bytes, (size_t)(bl_put_u64(bytes, number) - bytes)));
        return BL_LOSS_NONE;
    default:
        write_plain(out, value);
        return BL_LOSS_NONE;
    }
}

static bl_dbz_loss write_real(bl_buffer *out, const bl_dbz_field *field, double number)
{
    if (field->kind != BL_DBZ_FLOAT) {
        write_double(out, number);
        return BL_LOSS_NONE;
    }
    write_float(out, (float)number);
    return (float)number == number ? BL_LOSS_NONE : BL_LOSS_DIGITS;
}

static bl_dbz_loss write_decimal(bl_buffer *out, const bl_dbz_field *field, const bl_value *value)
{
    double number = 0;
    if (field->kind == BL_DBZ_UNSCALED) {
        write_unscaled(out, value->bytes);
    } else if (field->kind == BL_DBZ_DOUBLE && bl_double_parse(value->bytes, &number)) {
        write_double(out, number);
        return bl_decimal_significant_digits(value->bytes) > DBL_DIG ? BL_LOSS_DIGITS
                                                                     : BL_LOSS_NONE;
    } else {
        write_plain(out, value);
    }
    return BL_LOSS_NONE;
}

static void write_binary(bl_buffer *out, const bl_dbz_field *field, bl_span bytes)
{
    size_t start = out->size;
    if (field->kind == BL_DBZ_HEX) {
        bl_buffer_byte(out, '"');
        bl_buffer_hex(out, bytes);
        bl_buffer_byte(out, '"');
        return;
    }
    write_base64(out, bytes);
    for (size_t i = start; field->kind == BL_DBZ_URL_SAFE && i < out->size; i++) {
        if (out->data[i] == '+' || out->data[i] == '/')
            out->data[i] = out->data[i] == '+' ? '-' : '_';
    }
}

static bl_dbz_loss write_json(bl_buffer *out, const bl_dbz_field *field, bl_span document)
{
    if (document.size == 0 && field->optional)
        return bl_dbz_write_null(out, field);
    if (document.size == 0)
        document = bl_span_text("{}");
    bl_json_string(out, document);
    return BL_LOSS_NONE;
}

static void write_coordinate(bl_buffer *out, const char *name, bl_reader *in, bool little_endian)
{
    uint64_t bits = bl_reader_u64(in);
    double number;
    bits = little_endian ? bits : __builtin_bswap64(bits);
    memcpy(&number, &bits, sizeof number);
    bl_buffer_text(out, name);
    write_double(out, number);
}

static void write_geometry(bl_buffer *out, const bl_dbz_field *field, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    int32_t srid = (int32_t)bl_reader_u32(&in);
    bl_span wkb = bl_reader_rest(&in);
    if (field->kind == BL_DBZ_POINT) {
        in = bl_reader_over(wkb);
        bool little_endian = bl_reader_u8(&in) == 1;
        bl_reader_skip(&in, 4);
        write_coordinate(out, "{\"x\":", &in, little_endian);
        write_coordinate(out, ",\"y\":", &in, little_endian);
    }
    bl_buffer_text(out, field->kind == BL_DBZ_POINT ? ",\"wkb\":" : "{\"wkb\":");
    write_base64(out, wkb);
    bl_buffer_text(out, ",\"srid\":");
    write_plain(out,
                &(bl_value){.type = srid != 0 ? BL_VALUE_INT : BL_VALUE_NULL, .integer = srid});
    bl_buffer_text(out, field->kind == BL_DBZ_POINT ? "}" : ",\"extensions\":null}");
}

static void write_vector(bl_buffer *out, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    bl_buffer_byte(out, '[');
    while (bl_reader_left(&in) >= sizeof(float)) {
        uint32_t bits = bl_reader_u32(&in);
        float number;
        memcpy(&number, &bits, sizeof number);
        write_float(out, number);
        bl_buffer_text(out, bl_reader_left(&in) >= sizeof(float) ? "," : "");
    }
    bl_buffer_byte(out, ']');
}

bl_dbz_loss bl_dbz_write_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value,
                               bool snapshot)
{
    switch (value->type) {
    case BL_VALUE_ABSENT:
    case BL_VALUE_JSON_DIFF:
        return BL_LOSS_UNREPRESENTABLE;
    case BL_VALUE_NULL:
        return bl_dbz_write_null(out, field);
    case BL_VALUE_INT:
    case BL_VALUE_UINT:
        return write_integer(out, field, value, snapshot);
    case BL_VALUE_FLOAT:
        return write_real(out, field, value->single);
    case BL_VALUE_DOUBLE:
        return write_real(out, field, value->real);
    case BL_VALUE_DECIMAL:
        return write_decimal(out, field, value);
    case BL_VALUE_TEXT:
        break;
    case BL_VALUE_BINARY:
    case BL_VALUE_RAW:
        write_binary(out, field, value->bytes);
        return BL_LOSS_NONE;
    case BL_VALUE_GEOMETRY:
        write_geometry(out, field, value->bytes);
        return BL_LOSS_NONE;
    case BL_VALUE_VECTOR:
        write_vector(out, value->bytes);
        return BL_LOSS_NONE;
    case BL_VALUE_JSON:
        if (field->kind == BL_DBZ_JSON && !snapshot)
            return write_json(out, field, value->bytes);
        break;
    default:
        if (field->kind >= BL_DBZ_DAYS)
            return bl_dbz_write_time(out, field, value, snapshot);
    }
    write_plain(out, value);
    return BL_LOSS_NONE;
}

/* Kafka Connect picks a date's format by its value, not its type, and adds no quotes. */
static void write_connect_time(bl_buffer *out, bl_value_type type, bl_time time)
{
    time.fraction_digits = 3;
    if (type != BL_VALUE_TIME && time.year == 1970 && time.month == 1 && time.day == 1)
        type = BL_VALUE_TIME;
    else if (type != BL_VALUE_TIME)
        type = time.hour || time.minute || time.second || time.microsecond >= 1000
                   ? BL_VALUE_TIMESTAMP
                   : BL_VALUE_DATE;
    uint8_t *room = bl_buffer_reserve(out, BL_TIME_ROOM);
    if (room)
        bl_buffer_commit(out, bl_put_time(room, type, &time));
    bl_buffer_text(out, type == BL_VALUE_TIME ? "Z" : "");
}

void bl_dbz_write_header_value(bl_buffer *out, const bl_dbz_field *field, const bl_value *value)
{
    bool is_time = value->type >= BL_VALUE_DATE && value->type <= BL_VALUE_DATETIME;
    if (field->kind == BL_DBZ_UNSCALED && value->type == BL_VALUE_DECIMAL)
        bl_buffer_span(out, value->bytes);
    else if (field->kind == BL_DBZ_UNSCALED)
        write_plain(out, value);
    else if (is_time && field->kind != BL_DBZ_PLAIN && field->modes->times == BL_TIME_CONNECT)
        write_connect_time(out, value->type, value->time);
    else
        bl_dbz_write_value(out, field, value, false);
}
