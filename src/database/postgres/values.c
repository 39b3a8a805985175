/* Values as PostgreSQL reads and prints them, in literals and in COPY's text format. */
#include "database/postgres/postgres.h"
#include "value/escape.h"

#define NO_DATE "-infinity"
#define NUL_SYMBOL "\xe2\x90\x80" /* U+2400 */

enum {
    NUL_SYMBOL_SIZE = sizeof NUL_SYMBOL - 1
};

static bool is_date(const bl_time *time)
{
    static const uint8_t days[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = time->year % 4 == 0 && (time->year % 100 != 0 || time->year % 400 == 0);
    return time->year > 0 && time->month < BL_COUNT(days) && time->day > 0 &&
           time->day <= days[time->month] - (time->month == 2 && !is_leap);
}

static bl_unfit write_date(const bl_value *value, bl_buffer *out)
{
    if (is_date(&value->time)) {
        bl_write_plain_value(value, out);
        return BL_FITS;
    }
    bl_buffer_text(out, NO_DATE);
    return bl_value_equal(value, &(bl_value){.type = value->type, .time = {0}})
               ? BL_UNFIT_ZERO_DATE
               : BL_UNFIT_INVALID_DATE;
}

/* What follows the backslash in COPY, or stands for itself twice in a literal. */
static const uint8_t copy_escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
static const uint8_t literal_escapes[256] = {['\''] = '\''};

static bl_unfit write_text(bl_span text, bool for_copy, bl_buffer *sql)
{
    const uint8_t *escapes = for_copy ? copy_escapes : literal_escapes;
    bl_unfit unfit = BL_FITS;
    uint8_t *out = bl_buffer_reserve(sql, NUL_SYMBOL_SIZE * text.size);
    if (!out)
        return unfit;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '\0') {
            out = BL_PUT_LITERAL(out, NUL_SYMBOL);
            unfit = BL_UNFIT_NUL;
        } else if (escapes[byte]) {
            *out++ = for_copy ? '\\' : '\'';
            *out++ = escapes[byte];
        } else {
            *out++ = byte;
        }
    }
    bl_buffer_commit(sql, out);
    return unfit;
}

static bool has_nul_symbol(bl_span text)
{
    return text.size > 0 && memmem(text.data, text.size, NUL_SYMBOL, NUL_SYMBOL_SIZE);
}

static bl_unfit write_unquoted(const bl_field *field, const bl_value *value, bool for_copy,
                               bl_buffer *out)
{
    if (value->type == BL_VALUE_DATE || value->type == BL_VALUE_DATETIME ||
        value->type == BL_VALUE_TIMESTAMP)
        return write_date(value, out);
    if (bl_write_plain_value(value, out))
        return BL_FITS;
    if (bl_value_is_binary(field, value)) {
        bl_buffer_text(out, for_copy ? "\\\\x" : "\\x");
        bl_buffer_hex(out, value->bytes);
        return BL_FITS;
    }
    return value->type == BL_VALUE_RAW ? BL_UNFIT_BYTES : write_text(value->bytes, for_copy, out);
}

bl_unfit bl_postgres_write_value(bl_target *target, const bl_field *field, const bl_value *value,
                                 bl_buffer *sql)
{
    (void)target;
    if (value->type == BL_VALUE_NULL) {
        bl_buffer_text(sql, "NULL");
        return BL_FITS;
    }
    /* A quoted value takes its column's type, with no cast from another. */
    bl_buffer_byte(sql, '\'');
    bl_unfit unfit = write_unquoted(field, value, false, sql);
    bl_buffer_byte(sql, '\'');
    return unfit;
}

bl_unfit bl_postgres_write_copied_value(const bl_field *field, const bl_value *value,
                                        bl_buffer *out)
{
    if (value->type != BL_VALUE_NULL)
        return write_unquoted(field, value, true, out);
    bl_buffer_text(out, "\\N");
    return BL_FITS;
}

static bl_span with_nuls(bl_span text, bl_buffer *own)
{
    for (size_t i = 0; i < text.size; i++) {
        bool is_symbol = bl_span_starts_with(bl_span_of(text.data + i, text.size - i), NUL_SYMBOL);
        bl_buffer_byte(own, is_symbol ? 0 : text.data[i]);
        i += is_symbol ? NUL_SYMBOL_SIZE - 1 : 0;
    }
    return bl_buffer_view(own);
}

bool bl_postgres_read_value(const bl_field *field, bl_span cell, bl_buffer *own, bl_value *value)
{
    const bl_column_def *def = &field->def;
    if (bl_field_is_binary(field)) {
        if (!bl_span_starts_with(cell, "\\x") || !bl_buffer_reserve(own, 1) ||
            !bl_buffer_unhex(own, bl_span_of(cell.data + 2, cell.size - 2)))
            return false;
        cell = bl_buffer_view(own);
    } else if (def->type >= BL_SQL_DATE && def->type <= BL_SQL_TIMESTAMP) {
        if (bl_span_is(cell, NO_DATE))
            cell = bl_span_text("0000-00-00");
        cell.size -= bl_span_ends_with(cell, "+00") ? 3 : 0;
    } else if (def->type >= BL_SQL_CHAR && has_nul_symbol(cell)) {
        cell = with_nuls(cell, own);
    }
    return !own->failed && bl_read_plain_value(field, cell, own, value);
}
