/* The value that a column's DEFAULT gives it, however the statement spelled it. */
#include <math.h>

#include "schema/column_type.h"
#include "schema/column_value.h"
#include "schema/names.h"
#include "value/java_number.h"
#include "value/text.h"

/* Appends the bytes of a hexadecimal or bit literal, whose first byte may lack digits. */
static bool append_literal_bytes(const bl_column_def *def, bl_buffer *out)
{
    size_t bits = def->default_kind == BL_DEFAULT_HEX ? 4 : 1;
    unsigned byte = 0;
    for (size_t left = strlen(def->default_text), i = 0; left-- > 0; i++) {
        int digit = bl_hex_digit((uint8_t)def->default_text[i]);
        if (digit < 0)
            return false;
        byte = byte << bits | (unsigned)digit;
        if (left * bits % 8 == 0)
            bl_buffer_byte(out, (uint8_t)byte);
    }
    return true;
}

/* Such a literal, or a BIT column's string, is a big-endian number. */
static bool append_as_number(const bl_column_def *def, bl_buffer *out)
{
    uint64_t number = 0;
    if (def->default_kind == BL_DEFAULT_TEXT)
        bl_buffer_text(out, def->default_text);
    else if (!append_literal_bytes(def, out))
        return false;
    for (size_t i = 0; i < out->size; i++)
        number = number << 8 | out->data[i];
    out->size = 0;
    bl_buffer_printf(out, "%" PRIu64, number);
    return true;
}

/* A number with an exponent is a double, which rounds to even. */
static bool read_integer(const bl_column_def *def, bl_span text, bl_buffer *own, bl_value *value)
{
    double real = 0;
    if (def->default_kind == BL_DEFAULT_NUMBER && strpbrk(def->default_text, "eE") &&
        bl_double_parse(text, &real) && fabs(real) < 0x1p63) {
        bl_buffer_printf(own, "%lld", llrint(real));
        return bl_column_parse_integer(bl_buffer_view(own), value);
    }
    return bl_column_parse_decimal(text, 0, own, value) &&
           bl_column_parse_integer(value->bytes, value);
}

/* The number 0 and the text 0000 are the zero year. Other years below 100 get a century. */
static void complete_year(const bl_column_def *def, bl_span text, bl_value *value)
{
    bool is_zero = value->natural == 0 && (def->default_kind != BL_DEFAULT_TEXT || text.size == 4);
    if (!is_zero && value->natural < 100)
        value->natural += value->natural < 70 ? 2000 : 1900;
}

static bool read_real(const bl_column_def *def, bl_span text, bl_value *value)
{
    double real = 0;
    if (!bl_double_parse(text, &real))
        return false;
    if (def->scale >= 0) {
        double unit = pow(10, def->scale);
        real = floor(real) + rint((real - floor(real)) * unit) / unit;
    }
    *value = def->type == BL_SQL_FLOAT ? (bl_value){.type = BL_VALUE_FLOAT, .single = (float)real}
                                       : (bl_value){.type = BL_VALUE_DOUBLE, .real = real};
    return true;
}

static bool read_number(const bl_column_def *def, bl_buffer *work, bl_buffer *own, bl_value *value)
{
    bool is_bytes = def->default_kind >= BL_DEFAULT_HEX ||
                    (def->type == BL_SQL_BIT && def->default_kind == BL_DEFAULT_TEXT);
    if (is_bytes && !append_as_number(def, work))
        return false;
    bl_span text = is_bytes ? bl_buffer_view(work) : bl_span_trim(bl_span_text(def->default_text));
    if (def->type == BL_SQL_DECIMAL)
        return bl_column_parse_decimal(text, def->scale > 0 ? (size_t)def->scale : 0, own, value);
    if (def->type == BL_SQL_FLOAT || def->type == BL_SQL_DOUBLE)
        return read_real(def, text, value);
    if (!read_integer(def, text, own, value))
        return false;
    if (def->type == BL_SQL_YEAR)
        complete_year(def, text, value);
    return true;
}

/* The server prints the number anew: 007 is 7, and .50 is 0.50. */
static bool append_number_text(const char *text, bl_buffer *work, bl_buffer *out)
{
    const char *point = strchr(text, '.');
    bl_value number = {.type = BL_VALUE_DOUBLE};
    bool valid = strpbrk(text, "eE")
                     ? bl_double_parse(bl_span_text(text), &number.real)
                     : bl_column_parse_decimal(bl_span_text(text), point ? strlen(point + 1) : 0,
                                               work, &number);
    if (valid)
        bl_value_write_text(&number, out);
    return valid;
}

static bool append_string(const bl_column_def *def, bl_buffer *work, bl_buffer *out)
{
    bl_error ignored;
    if (def->default_kind == BL_DEFAULT_NUMBER)
        return append_number_text(def->default_text, work, out);
    if (def->default_kind == BL_DEFAULT_TEXT) {
        bl_buffer_text(out, def->default_text);
        return true;
    }
    if (bl_column_is_binary(def))
        return append_literal_bytes(def, out);
    return def->charset && append_literal_bytes(def, work) &&
           bl_charset_to_utf8(def->charset, bl_buffer_view(work), out, &ignored) == BL_OK;
}

static void drop_trailing_spaces(bl_buffer *text)
{
    while (text->size > 0 && text->data[text->size - 1] == ' ')
        text->size--;
}

/* A statement may spell a label in another case. `label_count` if there is none. */
static size_t find_label(const bl_column_def *def, bl_buffer *name)
{
    size_t found = def->label_count;
    drop_trailing_spaces(name);
    const char *text = bl_buffer_terminated(name);
    for (size_t i = def->label_count; i-- > 0;) {
        if (strcmp(def->labels[i].text, text) == 0)
            return i;
        if (bl_name_equal(def->labels[i].text, text))
            found = i;
    }
    return found;
}

/* Each label once, in the order of the definition. A number has a bit for each. */
static void order_set(const bl_column_def *def, bl_buffer *work, bl_buffer *text)
{
    uint64_t bits = 0;
    bool is_number =
        def->default_kind == BL_DEFAULT_NUMBER && bl_span_to_u64(bl_buffer_view(text), &bits);
    for (bl_span rest = bl_buffer_view(text); !is_number && rest.size > 0;) {
        work->size = 0;
        bl_buffer_span(work, bl_span_split(&rest, ','));
        size_t index = find_label(def, work);
        if (index >= def->label_count || index >= 64)
            return;
        bits |= UINT64_C(1) << index;
    }
    text->size = 0;
    for (size_t i = 0; i < def->label_count && bits != 0; i++, bits >>= 1) {
        if (!(bits & 1))
            continue;
        bl_buffer_append(text, def->labels[i].text, def->labels[i].size);
        bl_buffer_text(text, bits > 1 ? "," : "");
    }
}

static void choose_label(const bl_column_def *def, bl_buffer *text)
{
    uint64_t number = 0;
    bool is_number =
        def->default_kind == BL_DEFAULT_NUMBER && bl_span_to_u64(bl_buffer_view(text), &number);
    size_t index = is_number ? (size_t)number - 1 : find_label(def, text);
    if (index >= def->label_count)
        return;
    text->size = 0;
    bl_buffer_append(text, def->labels[index].text, def->labels[index].size);
}

static bool read_string(const bl_column_def *def, bl_buffer *work, bl_buffer *own, bl_value *value)
{
    bool binary = bl_column_is_binary(def);
    if (!append_string(def, work, own))
        return false;
    if (def->type == BL_SQL_ENUM)
        choose_label(def, own);
    else if (def->type == BL_SQL_SET)
        order_set(def, work, own);
    else if (def->type == BL_SQL_CHAR && !binary)
        drop_trailing_spaces(own);
    while (def->type == BL_SQL_CHAR && binary && !own->failed &&
           own->size < (size_t)bl_column_length(def))
        bl_buffer_byte(own, 0);
    *value = (bl_value){.type = binary ? BL_VALUE_BINARY : BL_VALUE_TEXT,
                        .bytes = own->size > 0 ? bl_buffer_view(own) : bl_span_text("")};
    return true;
}

bool bl_column_parse_default(const bl_column_def *def, bl_buffer *own, bl_value *value)
{
    if (def->default_kind < BL_DEFAULT_TEXT || def->default_kind > BL_DEFAULT_BITS ||
        !def->default_text || def->type == BL_SQL_GEOMETRY || def->type == BL_SQL_VECTOR)
        return false;
    if (def->type >= BL_SQL_DATE && def->type <= BL_SQL_TIMESTAMP)
        return bl_column_parse_default_time(def, value);
    bl_buffer work = {0};
    bool found = def->type <= BL_SQL_YEAR ? read_number(def, &work, own, value)
                                          : read_string(def, &work, own, value);
    own->failed |= work.failed;
    bl_buffer_clear(&work);
    return found && !own->failed;
}
