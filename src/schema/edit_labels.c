/* The labels of ENUM and SET, as the server stores them. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

enum {
    LAST_BMP_CHARACTER = 0xffff,
    MARIADB_WITH_UTF8_ALIAS = 100601
};

static bool is_named(const bl_charset *charset, const char *name)
{
    return charset && strcmp(bl_charset_name(charset), name) == 0;
}

static bool is_utf8(const bl_charset *charset)
{
    return is_named(charset, "utf8mb3") || is_named(charset, "utf8mb4");
}

static bool is_wide(const bl_charset *charset)
{
    return is_named(charset, "ucs2") || is_named(charset, "utf16") ||
           is_named(charset, "utf16le") || is_named(charset, "utf32");
}

/* The characters that a character set can represent. */
typedef struct repertoire {
    const bl_charset *charset;
    bool listed;
    bool out_of_memory;
    uint8_t bits[(LAST_BMP_CHARACTER + 1) / 8];
} repertoire;

/* Every byte sequence that the set may have. Spaces keep an invalid one apart from the next. */
static void list_codes(unsigned max_bytes, bl_buffer *codes)
{
    enum {
        FIRST_TRAIL = 0x40,
        EUC_THREE_BYTE_LEAD = 0x8f
    };
    for (unsigned first = max_bytes > 1 ? 0x81 : 0x80; first <= 0xff; first++) {
        bl_buffer_printf(codes, "%c  ", (int)first);
        for (unsigned second = FIRST_TRAIL; max_bytes > 1 && second <= 0xff; second++) {
            uint8_t code[] = {EUC_THREE_BYTE_LEAD, (uint8_t)first, (uint8_t)second, ' ', ' '};
            bl_buffer_append(codes, code + 1, sizeof code - 1);
            if (max_bytes == 3)
                bl_buffer_append(codes, code, sizeof code);
        }
    }
}

static void list_characters(repertoire *set)
{
    bl_buffer codes = {0};
    bl_buffer text = {0};
    list_codes(bl_charset_max_bytes(set->charset), &codes);
    bl_text_to_utf8(set->charset, bl_buffer_view(&codes), &text);
    for (bl_span rest = bl_buffer_view(&text); rest.size > 0;) {
        int32_t character = bl_text_next(&rest);
        if (character >= 0 && character <= LAST_BMP_CHARACTER)
            set->bits[character / 8] |= (uint8_t)(1U << character % 8);
    }
    set->listed = true;
    set->out_of_memory = codes.failed || text.failed;
    bl_buffer_clear(&codes);
    bl_buffer_clear(&text);
}

static bool can_represent(repertoire *set, int32_t character)
{
    if (!set->charset || character < 0x80 || bl_charset_max_bytes(set->charset) == 4)
        return true;
    if (character > LAST_BMP_CHARACTER)
        return false;
    if (is_utf8(set->charset) || is_wide(set->charset))
        return true;
    if (!set->listed)
        list_characters(set);
    return set->bits[character / 8] & 1U << character % 8;
}

/* The server stores "?" for a character that the column's set lacks, and for each bad byte. */
static void append_as_stored(repertoire *set, const bl_charset *source, bl_span text,
                             bl_buffer *out)
{
    while (text.size > 0) {
        bl_span encoded = text;
        int32_t character = bl_text_next(&text);
        encoded.size -= text.size;
        if (character > LAST_BMP_CHARACTER && is_named(source, "utf8mb3"))
            bl_buffer_text(out, "????");
        else
            bl_buffer_span(out, can_represent(set, character) ? encoded : bl_span_text("?"));
    }
}

static void decode(const bl_parser *parser, const bl_written_label *written, repertoire *set,
                   bl_buffer *out)
{
    const bl_charset *client = parser->statement->client_charset;
    bl_span bytes = bl_span_of(written->bytes, written->size);
    if (set->charset && bl_charset_is_binary(set->charset)) {
        bl_buffer_span(out, bytes);
        return;
    }
    bool raw = written->literal || (client && bl_charset_is_binary(client));
    bl_buffer text = {0};
    const bl_charset *source = raw ? set->charset : client;
    bl_text_to_utf8(source, bytes, &text);
    append_as_stored(set, source, bl_buffer_view(&text), out);
    out->failed |= text.failed || set->out_of_memory;
    bl_buffer_clear(&text);
    while (out->size > 0 && out->data[out->size - 1] == ' ')
        out->size--;
}

/*
 * The servers print labels in utf8mb3, with "?" for the rest. MySQL prints binary ones in
 * hexadecimal, but leaves out the leading zero of each byte.
 */
static bool may_be_misprinted(const bl_written_label *written, const bl_charset *charset)
{
    if (charset && !bl_charset_is_binary(charset) && bl_charset_max_bytes(charset) < 4)
        return false;
    return written->literal || memchr(written->bytes, '?', written->size);
}

/* The session's old_mode may have made "utf8" mean utf8mb4, which would have kept the label. */
static bool depends_on_old_mode(const bl_parser *parser, const bl_label *label,
                                const bl_written_label *written, const bl_charset *charset)
{
    const bl_statement *statement = parser->statement;
    return statement->mariadb && statement->server_version >= MARIADB_WITH_UTF8_ALIAS &&
           is_named(charset, "utf8mb3") && label->text && strchr(label->text, '?') &&
           !memchr(written->bytes, '?', written->size);
}

void bl_edit_labels(bl_parser *parser, const bl_edit *edit, const bl_column_clause *clause,
                    bl_column_def *column)
{
    if (clause->label_count == 0)
        return;
    column->labels = calloc(clause->label_count, sizeof *column->labels);
    if (!column->labels) {
        bl_parser_allocated(parser, false);
        return;
    }
    column->label_count = clause->label_count;
    repertoire set = {.charset = column->charset};
    for (size_t i = 0; i < clause->label_count && !parser->failed; i++) {
        bl_label *label = &column->labels[i];
        bl_buffer text = {0};
        decode(parser, &clause->labels[i], &set, &text);
        label->size = text.size;
        label->text = bl_parser_take_text(parser, &text);
        label->unsure = edit->printed && may_be_misprinted(&clause->labels[i], column->charset);
        label->unsure |= depends_on_old_mode(parser, label, &clause->labels[i], column->charset);
    }
}

static bool reads_the_same(bl_span label, const bl_charset *from, const bl_charset *to)
{
    while (label.size > 0) {
        int32_t character = bl_text_next(&label);
        if (is_wide(from) || is_wide(to))
            return false;
        if ((character < 0 || character >= 0x80) &&
            !(is_utf8(from) && is_utf8(to) && character <= LAST_BMP_CHARACTER))
            return false;
    }
    return true;
}

/* CONVERT TO keeps the bytes of labels and reads them in the new set, which garbles some. */
void bl_edit_convert_labels(bl_parser *parser, const bl_column_def *column, const bl_charset *to)
{
    for (size_t i = 0; i < column->label_count && column->charset != to; i++) {
        const bl_label *label = &column->labels[i];
        if (!reads_the_same(bl_span_of(label->text, label->size), column->charset, to)) {
            bl_parser_fail(parser, "CONVERT TO may have garbled the labels of column %s",
                           column->name);
            return;
        }
    }
}
