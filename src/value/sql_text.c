#include "value/sql_text.h"

#include "base/reader.h"
#include "value/charset.h"
#include "value/escape.h"

enum {
    WORD_SIZE = 8,
    DELETE_CHARACTER = 0x7f,
    C1_LEAD_BYTE = 0xc2,
    C1_END = 0xa0
};

/* What follows the backslash, for the bytes that get one. The client would turn CR LF into LF. */
static const uint8_t escapes[UINT8_MAX + 1] = {
    ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};

static bool is_control(uint8_t byte)
{
    return byte < ' ' || byte == DELETE_CHARACTER;
}

void bl_sql_identifier(bl_buffer *sql, const char *name)
{
    bl_buffer_byte(sql, '`');
    for (; *name; name++) {
        if (*name == '`')
            bl_buffer_byte(sql, '`');
        bl_buffer_byte(sql, (uint8_t)*name);
    }
    bl_buffer_byte(sql, '`');
}

/* Whether one of the eight bytes is a control character, a quote or a backslash. */
static bool has_special_byte(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t controls = (word - ones * ' ') | ((word ^ ones * DELETE_CHARACTER) - ones);
    uint64_t escaped = ((word ^ ones * '\'') - ones) | ((word ^ ones * '\\') - ones);
    return ((controls | escaped) & ~word & ones * 0x80) != 0;
}

static uint8_t *put_byte(uint8_t *out, uint8_t byte, bool *is_printable)
{
    if (escapes[byte] || byte == '\'')
        *out++ = escapes[byte] ? '\\' : '\'';
    *out = escapes[byte] ? escapes[byte] : byte;
    *is_printable &= !is_control(*out);
    return out + 1;
}

/* Returns whether the literal has no control character. */
static bool write_quoted(bl_buffer *sql, bl_span text)
{
    uint8_t *out = bl_buffer_reserve(sql, 2 * text.size + 2);
    bool is_printable = true;
    if (!out)
        return true;
    *out++ = '\'';
    for (bl_reader in = bl_reader_over(text); bl_reader_left(&in) > 0;) {
        size_t size = bl_reader_left(&in) < WORD_SIZE ? bl_reader_left(&in) : WORD_SIZE;
        bl_span word = bl_reader_bytes(&in, size);
        if (!has_special_byte(bl_copy_word(out, word.data, word.size))) {
            out += word.size;
            continue;
        }
        for (size_t i = 0; i < word.size; i++)
            out = put_byte(out, word.data[i], &is_printable);
    }
    bl_buffer_commit(sql, BL_PUT_LITERAL(out, "'"));
    return is_printable;
}

void bl_sql_string(bl_buffer *sql, bl_span text)
{
    write_quoted(sql, text);
}

void bl_sql_printable_string(bl_buffer *sql, bl_span text)
{
    size_t start = sql->size;
    if (write_quoted(sql, text))
        return;
    sql->size = start;
    bl_buffer_text(sql, "_utf8mb4 ");
    bl_sql_hex(sql, text);
}

void bl_sql_hex(bl_buffer *sql, bl_span bytes)
{
    bl_buffer_text(sql, "X'");
    bl_buffer_hex(sql, bytes);
    bl_buffer_byte(sql, '\'');
}

void bl_sql_comment(bl_buffer *sql, bl_span text, size_t limit)
{
    bl_error ignored;
    bl_buffer_text(sql, "-- ");
    size_t start = sql->size;
    bl_buffer_append(sql, text.data, text.size < limit ? text.size : limit);
    sql->failed |= bl_utf8_repair(sql, start, &ignored) != BL_OK;
    for (size_t i = start; i < sql->size; i++) {
        if (sql->data[i - 1] == C1_LEAD_BYTE && sql->data[i] < C1_END)
            sql->data[i - 1] = sql->data[i] = ' ';
        else if (is_control(sql->data[i]))
            sql->data[i] = ' ';
    }
    bl_buffer_text(sql, text.size > limit ? "...\n" : "\n");
}
