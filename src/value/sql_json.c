/*
 * MySQL reads every fraction in JSON text as a double, and not always as the nearest one. So a
 * document with a decimal, a long number or a typed value is built from SQL's own literals.
 */
#include "base/reader.h"
#include "value/binary_json.h"
#include "value/java_number.h"
#include "value/number.h"
#include "value/sql_text.h"

enum {
    EXACT_DIGITS = 15
};

static bool starts_number(uint8_t byte)
{
    return byte == '-' || bl_is_digit(byte);
}

/* A string with its quotes, a number, a word, or one character. */
static bl_span next_token(bl_reader *in)
{
    const uint8_t *start = in->at;
    uint8_t first = bl_reader_u8(in);
    if (first == '"') {
        for (uint8_t byte = 0; byte != '"' && bl_reader_left(in) > 0;) {
            if ((byte = bl_reader_u8(in)) == '\\')
                bl_reader_skip(in, 1);
        }
    } else if (!strchr("{}[]:, ", first)) {
        while (bl_reader_left(in) > 0 && !strchr("}], ", bl_reader_peek(in)))
            bl_reader_skip(in, 1);
    }
    return bl_span_of(start, bl_reader_overran(in) ? 1 : (size_t)(in->at - start));
}

static bool is_number(bl_span token)
{
    double ignored = 0;
    return bl_double_parse(token, &ignored);
}

static bool is_integer(bl_span number)
{
    bool negative = number.data[0] == '-';
    uint64_t magnitude = 0;
    return bl_span_to_u64(bl_span_of(number.data + negative, number.size - negative), &magnitude) &&
           (!negative || magnitude <= (uint64_t)INT64_MAX + 1);
}

static bool has_exponent(bl_span number)
{
    return memchr(number.data, 'e', number.size) != NULL;
}

/* Whether the server prints the nearest double in just this way. */
static bool is_double(bl_span number)
{
    uint8_t printed[BL_NUMBER_ROOM];
    double value = 0;
    if (has_exponent(number))
        return true;
    if (!bl_double_parse(number, &value) || !memchr(number.data, '.', number.size))
        return false;
    number.size -= bl_span_ends_with(number, ".0") ? 2 : 0;
    return bl_span_equal(number,
                         bl_span_of(printed, (size_t)(bl_put_double(printed, value) - printed)));
}

static bool survives_as_text(bl_span number)
{
    return is_integer(number) ||
           (number.size <= EXACT_DIGITS && !has_exponent(number) && is_double(number));
}

bool bl_sql_json_is_plain(bl_span document)
{
    for (bl_reader in = bl_reader_over(document); bl_reader_left(&in) > 0;) {
        bl_span token = next_token(&in);
        if (token.data[0] == BL_JSON_TYPED ||
            (starts_number(token.data[0]) && !survives_as_text(token)))
            return false;
    }
    return true;
}

static void write_typed(bl_span token, bl_buffer *sql)
{
    bl_reader in = bl_reader_over(token);
    bl_reader_skip(&in, 1);
    uint8_t letter = bl_reader_u8(&in);
    bl_span text = bl_reader_rest(&in);
    if (letter == BL_JSON_TYPED_DECIMAL && is_number(text)) {
        bl_buffer_span(sql, text);
        bl_buffer_text(sql, memchr(text.data, '.', text.size) ? "" : ".");
        return;
    }
    bl_buffer_text(sql, letter == BL_JSON_TYPED_BYTES ? "FROM_BASE64(" : "CAST(");
    bl_sql_string(sql, text);
    if (letter == BL_JSON_TYPED_DATE)
        bl_buffer_text(sql, " AS DATE");
    else if (letter != BL_JSON_TYPED_BYTES)
        bl_buffer_text(sql, letter == BL_JSON_TYPED_TIME ? " AS TIME(6)" : " AS DATETIME(6)");
    bl_buffer_byte(sql, ')');
}

static void write_scalar(bl_span token, bool is_name, bl_buffer *sql)
{
    bl_buffer_text(sql, is_name ? "JSON_UNQUOTE(" : "CAST(");
    if (token.data[0] == BL_JSON_TYPED) {
        write_typed(token, sql);
    } else if (starts_number(token.data[0]) && !survives_as_text(token) && is_number(token)) {
        bl_buffer_span(sql, token);
        bl_buffer_text(sql, is_double(token) && !has_exponent(token) ? "e0" : "");
    } else {
        bl_sql_printable_string(sql, token);
    }
    bl_buffer_text(sql, is_name ? ")" : " AS JSON)");
}

void bl_sql_json(bl_buffer *sql, bl_span document)
{
    if (bl_sql_json_is_plain(document)) {
        bl_buffer_text(sql, "CAST(");
        bl_sql_printable_string(sql, document);
        bl_buffer_text(sql, " AS JSON)");
        return;
    }
    for (bl_reader in = bl_reader_over(document); bl_reader_left(&in) > 0;) {
        bl_span token = next_token(&in);
        uint8_t first = token.data[0];
        if (first == '{' || first == '[')
            bl_buffer_text(sql, first == '{' ? "JSON_OBJECT(" : "JSON_ARRAY(");
        else if (first == '}' || first == ']')
            bl_buffer_byte(sql, ')');
        else if (first == ':' || first == ',')
            bl_buffer_byte(sql, ',');
        else if (first != ' ')
            write_scalar(token, bl_reader_peek(&in) == ':', sql);
    }
}
