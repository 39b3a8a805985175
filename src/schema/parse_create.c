/* CREATE TABLE and CREATE SEQUENCE after the name, and the options of a table. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/redact.h"

/* Options that say nothing about columns, and whose "=" may be left out. */
#define PLAIN_OPTIONS                                                                            \
    "AUTO_INCREMENT|ROW_FORMAT|KEY_BLOCK_SIZE|AVG_ROW_LENGTH|MAX_ROWS|MIN_ROWS|CHECKSUM|"        \
    "TABLE_CHECKSUM|PAGE_CHECKSUM|PACK_KEYS|DELAY_KEY_WRITE|STATS_AUTO_RECALC|STATS_PERSISTENT|" \
    "STATS_SAMPLE_PAGES|COMPRESSION|ENCRYPTION|CONNECTION|PASSWORD|DATA DIRECTORY|"              \
    "INDEX DIRECTORY|TABLESPACE|STORAGE|UNION|INSERT_METHOD|AUTOEXTEND_SIZE|ENGINE_ATTRIBUTE|"   \
    "SECONDARY_ENGINE|SECONDARY_ENGINE_ATTRIBUTE|TRANSACTIONAL|SEQUENCE"

#define QUERY_KEYWORDS "SELECT|WITH|TABLE|VALUES"

void bl_parse_elements(bl_parser *parser, bl_edit *edit, bool conditional)
{
    bl_parser_expect(parser, "(");
    do {
        if (bl_parse_constraint(parser, edit))
            continue;
        bl_column_clause *clause = bl_edit_add_column(parser, edit, BL_COLUMN_ADD);
        if (!clause)
            return;
        clause->conditional = conditional;
        clause->column.name = bl_parser_column_name(parser);
        bl_parse_column(parser, edit, clause);
    } while (bl_parser_accept(parser, ","));
    bl_parser_expect(parser, ")");
}

bool bl_parse_charset_option(bl_parser *parser, bl_charset_choice *choice)
{
    if (bl_parser_sees_next(parser, "COLLATE|" BL_CHARSET_KEYWORDS))
        bl_parser_accept(parser, "DEFAULT");
    bool collation = bl_parser_accept(parser, "COLLATE");
    if (!collation && !bl_parser_accept(parser, BL_CHARSET_KEYWORDS))
        return false;
    bl_parser_accept(parser, "=");
    const bl_charset *charset = collation ? bl_parser_collation(parser) : bl_parser_charset(parser);
    if (charset)
        choice->charset = charset;
    choice->stated |= charset || !collation;
    return true;
}

static void parse_comment(bl_parser *parser, bl_edit *edit)
{
    bl_parser_accept(parser, "=");
    free(edit->comment);
    edit->comment = bl_parser_string(parser, parser->statement->client_charset);
    if (edit->comment && bl_comment_has_password(bl_span_text(edit->comment)))
        edit->comment[0] = '\0';
}

bool bl_parse_table_option(bl_parser *parser, bl_edit *edit)
{
    if (bl_parse_charset_option(parser, &edit->default_charset))
        return true;
    if (bl_parser_accept(parser, "ENGINE|STORAGE ENGINE")) {
        bl_parser_accept(parser, "=");
        free(edit->engine);
        edit->engine = bl_parser_name(parser);
    } else if (bl_parser_accept(parser, "COMMENT")) {
        parse_comment(parser, edit);
    } else if (bl_parser_accept(parser, "WITH SYSTEM VERSIONING")) {
        edit->add_versioning = true;
    } else if (bl_parser_accept(parser, PLAIN_OPTIONS)) {
        bl_parser_accept(parser, "=");
        bl_parser_accept(parser, "+");
        bl_parser_skip(parser);
    } else if (bl_parser_sees_next(parser, "=")) {
        bl_parser_advance(parser);
        bl_parser_advance(parser);
        bl_parser_skip(parser);
    } else {
        return false;
    }
    return true;
}

static bool sees_query(const bl_parser *parser)
{
    bl_parser ahead = *parser;
    while (bl_parser_sees(&ahead, "("))
        bl_parser_advance(&ahead);
    return bl_parser_sees(&ahead, QUERY_KEYWORDS) &&
           !bl_parser_sees(&ahead, "WITH SYSTEM VERSIONING");
}

/*
 * Uses its own parser: rows inserted without row events must be noticed even when the column list
 * cannot be parsed.
 */
static bool has_query(const bl_parser *parser)
{
    bl_parser ahead = *parser;
    ahead.failed = false;
    while (!bl_parser_ended(&ahead)) {
        if (sees_query(&ahead))
            return true;
        bl_parser_skip(&ahead);
    }
    return false;
}

static void parse_options(bl_parser *parser, bl_edit *edit)
{
    while (!bl_parser_ended(parser)) {
        if (bl_parser_accept(parser, "START TRANSACTION"))
            edit->printed = true;
        else if (bl_parser_accept(parser, "PARTITION BY"))
            bl_parser_skip_to(parser, "START TRANSACTION");
        else if (!bl_parser_accept(parser, ",") && !bl_parse_table_option(parser, edit))
            bl_parser_unexpected(parser);
    }
}

void bl_parse_create(bl_parser *parser, bl_edit *edit)
{
    edit->has_query = has_query(parser);
    if (edit->has_query)
        bl_parser_fail(parser, "it takes its columns from a query");
    bl_parse_elements(parser, edit, false);
    parse_options(parser, edit);
}

/* A sequence is a table of one row, whose changes are logged like any other's. */
static void add_sequence_columns(bl_parser *parser, bl_edit *edit, const char *value_type)
{
    bl_buffer sql = {0};
    bl_buffer_printf(&sql,
                     "(next_not_cached_value %s NOT NULL, minimum_value %s NOT NULL,"
                     " maximum_value %s NOT NULL, start_value %s NOT NULL,"
                     " increment BIGINT(21) NOT NULL, cache_size BIGINT(21) UNSIGNED NOT NULL,"
                     " cycle_option TINYINT(1) UNSIGNED NOT NULL, cycle_count BIGINT(21) NOT NULL)",
                     value_type, value_type, value_type, value_type);
    bl_statement statement = {.sql = bl_buffer_view(&sql), .mariadb = true};
    bl_parser columns;
    bl_parser_init(&columns, &statement);
    bl_parse_elements(&columns, edit, false);
    if (bl_parser_allocated(parser, !sql.failed && !columns.out_of_memory) && columns.failed)
        bl_parser_fail(parser, "%s", columns.problem);
    bl_buffer_clear(&sql);
}

void bl_parse_sequence(bl_parser *parser, bl_edit *edit)
{
    bl_buffer type = {0};
    bl_parser_skip_to(parser, "AS");
    if (bl_parser_accept(parser, "AS")) {
        bl_buffer_span(&type, parser->lexer.token.text);
        if (bl_parser_sees_next(parser, "UNSIGNED"))
            bl_buffer_text(&type, " UNSIGNED");
    } else {
        bl_buffer_text(&type, "BIGINT(21)");
    }
    add_sequence_columns(parser, edit, bl_buffer_terminated(&type));
    bl_buffer_clear(&type);
}
