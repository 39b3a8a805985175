/* Reads the files that mysqldump and mariadb-dump write, in the states that people keep them in. */
#include <stdlib.h>

#include "schema/catalogue.h"
#include "schema/parser.h"
#include "schema/text.h"

/* Newer than any server, but older than the version that marks the dump's sandbox line. */
enum {
    NEWEST_MYSQL = 99999,
    NEWEST_MARIADB = 999998
};

#define STATEMENT_WORDS "CREATE|ALTER|DROP|RENAME|USE|SET|INSERT|REPLACE"

typedef struct dump_reader {
    bl_schema *schema;
    bl_cursor in;
    bl_span delimiter;
    bl_buffer db;
    bool mariadb;
    size_t table_count;
} dump_reader;

static bl_span ahead(const bl_cursor *in)
{
    return bl_span_of(in->at, in->left);
}

static bool sees(const bl_cursor *in, const char *text)
{
    return bl_span_starts_with(ahead(in), text);
}

/* What follows `mark` in the text, with no `data` when it is not there. */
static bl_span after(bl_span text, const char *mark)
{
    const uint8_t *found = text.size > 0 ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    if (!found)
        return bl_span_of(NULL, 0);
    found += strlen(mark);
    return bl_span_of(found, text.size - (size_t)(found - text.data));
}

static bl_span take_line(bl_cursor *in)
{
    bl_cursor start = *in;
    while (bl_cursor_left(in) > 0 && !sees(in, "\n") && !sees(in, "\r"))
        bl_cursor_skip(in, 1);
    return bl_span_trim(bl_cursor_bytes(&start, start.left - in->left));
}

static void skip_comment(bl_cursor *in)
{
    bl_cursor_skip(in, 2);
    *in = bl_cursor_over(after(ahead(in), "*/"));
}

static void skip_quoted(bl_cursor *in)
{
    uint8_t quote = bl_cursor_u8(in);
    while (bl_cursor_left(in) > 0) {
        uint8_t byte = bl_cursor_u8(in);
        if (byte == quote)
            return;
        if (byte == '\\' && quote != '`')
            bl_cursor_skip(in, 1);
    }
}

static bool sees_line_comment(const bl_cursor *in)
{
    return sees(in, "#") || sees(in, "-- ") || sees(in, "--\t") || sees(in, "--\n") ||
           sees(in, "--\r");
}

/* MariaDB starts its dumps with a comment that is meant for the client and has no semicolon. */
static bool sees_plain_comment(const bl_cursor *in)
{
    if (sees(in, "/*!999999") || sees(in, "/*M!999999"))
        return true;
    return sees(in, "/*") && !sees(in, "/*!") && !sees(in, "/*M!");
}

static bl_span take_statement(dump_reader *reader)
{
    bl_cursor *in = &reader->in;
    bl_cursor start = *in;
    while (bl_cursor_left(in) > 0) {
        bl_cursor next = *in;
        uint8_t byte = bl_cursor_peek(in);
        if (bl_span_equal(bl_cursor_bytes(&next, reader->delimiter.size), reader->delimiter)) {
            bl_span sql = bl_cursor_bytes(&start, start.left - in->left);
            *in = next;
            return sql;
        }
        if (byte == '\'' || byte == '"' || byte == '`')
            skip_quoted(in);
        else if ((byte == '#' || byte == '-') && sees_line_comment(in))
            take_line(in);
        else if (byte == '/' && sees_plain_comment(in))
            skip_comment(in);
        else
            bl_cursor_skip(in, 1);
    }
    return bl_cursor_rest(&start);
}

/* A dump is UTF-8, but for binary defaults, unless an editor saved it in a Windows code page. */
static const bl_charset *guess_charset(bl_span text)
{
    bool invalid = false;
    while (text.size > 0) {
        int32_t character = bl_text_next(&text);
        if (character >= 0x80)
            return NULL;
        invalid |= character < 0;
    }
    return invalid ? bl_charset_named("latin1") : NULL;
}

static void use_db(dump_reader *reader, bl_span db)
{
    bl_buffer_reset(&reader->db);
    bl_text_to_utf8(guess_charset(db), db, &reader->db);
}

static bl_status follow_statement(dump_reader *reader, bl_span sql, bl_error *err)
{
    bl_statement statement = {
        .sql = sql,
        .db = bl_buffer_view(&reader->db),
        .server_version = reader->mariadb ? NEWEST_MARIADB : NEWEST_MYSQL,
        .mariadb = reader->mariadb,
        .explicit_defaults_for_timestamp = true,
        .printed = true,
    };
    bl_parser parser;
    bl_parser_init(&parser, &statement);
    if (!bl_parser_sees(&parser, "CREATE|ALTER|DROP|RENAME|USE"))
        return BL_OK;
    statement.client_charset = guess_charset(sql);
    if (bl_parser_accept(&parser, "USE")) {
        char *db = bl_parser_name(&parser);
        if (db)
            use_db(reader, bl_span_text(db));
        free(db);
        return parser.out_of_memory || reader->db.failed ? bl_fail_memory(err) : BL_OK;
    }

    bl_outcome outcome;
    bl_status status = bl_schema_apply(reader->schema, &statement, &outcome, err);
    for (size_t i = 0; i < outcome.effect_count; i++) {
        if (outcome.effects[i].kind == BL_EFFECT_CREATE && outcome.effects[i].table)
            reader->table_count++;
    }
    bl_outcome_clear(&outcome);
    return status;
}

static bool starts_statement(bl_span line)
{
    bl_statement statement = {.sql = line};
    bl_parser parser;
    bl_parser_init(&parser, &statement);
    return bl_span_starts_with(line, "/*") || bl_parser_sees(&parser, STATEMENT_WORDS);
}

/* A line that starts no statement: a header, a command of the client, or a stray warning. */
static void read_other_line(dump_reader *reader, bl_span line)
{
    static const char command[] = "DELIMITER";
    const size_t size = sizeof command - 1;
    bl_span db = after(line, "Database: ");
    if (bl_span_starts_with(line, "-- Host:") && db.data) {
        use_db(reader, bl_span_trim(db));
    } else if (bl_span_starts_with(line, "-- Server version")) {
        reader->mariadb = after(line, "MariaDB").data != NULL;
    } else if (line.size > size && bl_span_is_nocase(bl_span_of(line.data, size), command)) {
        reader->delimiter = bl_span_trim(bl_span_of(line.data + size, line.size - size));
    }
}

static bl_status read_next(dump_reader *reader, bl_error *err)
{
    enum {
        FIRST_WORD_ROOM = 16
    };
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bl_cursor *in = &reader->in;
    if (bl_cursor_peek(in) <= ' ' || sees(in, ";"))
        bl_cursor_skip(in, 1);
    else if (sees(in, byte_order_mark))
        bl_cursor_skip(in, sizeof byte_order_mark - 1);
    else if (sees_plain_comment(in))
        skip_comment(in);
    else if (sees_line_comment(in) ||
             !starts_statement(
                 bl_span_of(in->at, in->left < FIRST_WORD_ROOM ? in->left : FIRST_WORD_ROOM)))
        read_other_line(reader, take_line(in));
    else
        return follow_statement(reader, take_statement(reader), err);
    return BL_OK;
}

/* PowerShell's ">" writes UTF-16. A dump starts with ASCII, so it shows even without its mark. */
static const bl_charset *wide_charset(bl_span text)
{
    bl_cursor in = bl_cursor_over(text);
    uint8_t first = bl_cursor_u8(&in);
    uint8_t second = bl_cursor_u8(&in);
    if (bl_cursor_overran(&in))
        return NULL;
    if ((first == 0xff && second == 0xfe) || (first != 0 && second == 0))
        return bl_charset_named("utf16le");
    if ((first == 0xfe && second == 0xff) || (first == 0 && second != 0))
        return bl_charset_named("utf16");
    return NULL;
}

static bl_status read_dump(dump_reader *reader, bl_span text, bl_error *err)
{
    bl_status status = BL_OK;
    reader->in = bl_cursor_over(text);
    reader->delimiter = bl_span_text(";");
    reader->mariadb = after(text, "/*M!").data || after(text, "/*!100").data;
    while (status == BL_OK && bl_cursor_left(&reader->in) > 0)
        status = read_next(reader, err);
    if (status != BL_OK || reader->table_count > 0)
        return status;
    if (bl_span_starts_with(text, "\x1f\x8b"))
        return bl_fail(err, BL_USAGE, "the file is compressed. Unpack it with gunzip");
    return bl_fail(err, BL_USAGE,
                   "the file has no CREATE TABLE statement. Write one with mysqldump --no-data");
}

bl_status bl_schema_load_dump(bl_schema *schema, bl_span text, bl_error *err)
{
    dump_reader reader = {.schema = schema};
    bl_buffer converted = {0};
    const bl_charset *wide = wide_charset(text);
    if (wide) {
        bl_text_to_utf8(wide, bl_span_of(text.data, text.size & ~(size_t)1), &converted);
        text = bl_buffer_view(&converted);
    }
    bl_status status = bl_buffer_check(&converted, err);
    if (status == BL_OK)
        status = read_dump(&reader, text, err);
    bl_buffer_clear(&reader.db);
    bl_buffer_clear(&converted);
    return status;
}
