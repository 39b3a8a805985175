/*
 * Helpers for the recursive-descent DDL parser. It keeps its first error and from then on reports
 * the end of the statement, so every loop ends and callers need to check only once.
 */
#ifndef BL_SCHEMA_PARSER_H
#define BL_SCHEMA_PARSER_H

#include "schema/lexer.h"

/* Except for the statement's size, servers have lower limits. docs/schema.md lists these. */
enum {
    BL_MAX_DDL_SIZE = 16 << 20,
    BL_MAX_NAME_SIZE = 1024,
    BL_MAX_COLUMNS = 4096,
    BL_MAX_COLUMN_CLAUSES = 2 * BL_MAX_COLUMNS,
    BL_MAX_KEYS = 1024,
    BL_MAX_KEY_PARTS = 64,
    BL_MAX_LABELS = 65535,
    BL_MAX_STATEMENT_LABELS = 4 * BL_MAX_LABELS,
    BL_MAX_STATEMENT_TABLES = 65536
};

typedef struct bl_parser {
    bl_lexer lexer;
    const bl_statement *statement;
    bool failed;
    bool out_of_memory;
    char problem[256]; /* may be cut inside a UTF-8 character */
} bl_parser;

void bl_parser_init(bl_parser *parser, const bl_statement *statement);
BL_PRINTF(2, 3) void bl_parser_fail(bl_parser *parser, const char *format, ...);
void bl_parser_unexpected(bl_parser *parser);

/* Returns `ok`. If that is false, fails the parser as out of memory. */
bool bl_parser_allocated(bl_parser *parser, bool ok);

/* The text as a string on the heap, or NULL after a failure. Clears the buffer. */
char *bl_parser_take_text(bl_parser *parser, bl_buffer *text);
char *bl_parser_copy(bl_parser *parser, const char *text);

/* Adds a zeroed item to an array of `*count`, and returns the array. It fails past `limit`. */
void *bl_parser_grow(bl_parser *parser, void *items, size_t *count, size_t item_size, size_t limit,
                     const char *what);

static inline bl_token_kind bl_parser_kind(const bl_parser *parser)
{
    return parser->lexer.token.kind;
}

static inline bool bl_parser_ended(const bl_parser *parser)
{
    return bl_parser_kind(parser) == BL_TOKEN_END;
}

void bl_parser_advance(bl_parser *parser);

/* A pattern is tokens separated by spaces, with "|" between alternatives: "KEY|IF EXISTS". */
bool bl_parser_sees(const bl_parser *parser, const char *pattern);
bool bl_parser_accept(bl_parser *parser, const char *pattern);
void bl_parser_expect(bl_parser *parser, const char *pattern);

/* Whether the pattern follows the current token. */
bool bl_parser_sees_next(const bl_parser *parser, const char *pattern);

/* Skips one token, or a whole group in parentheses or braces. */
void bl_parser_skip(bl_parser *parser);

/* Skips to the pattern outside parentheses, or to the end. */
void bl_parser_skip_to(bl_parser *parser, const char *pattern);

/* Each returns UTF-8 on the heap, or NULL after a failure. */
char *bl_parser_name(bl_parser *parser);
char *bl_parser_string(bl_parser *parser, const bl_charset *charset);

/* MariaDB and MySQL 5.7 allow db.table.column, table.column and .column. */
char *bl_parser_column_name(bl_parser *parser);

/* A name that is not qualified is in the session's database. */
bool bl_parser_table_name(bl_parser *parser, bl_table_name *name);

int64_t bl_parser_number(bl_parser *parser);

/* Each parses a name. NULL for DEFAULT, and for a collation that several character sets share. */
const bl_charset *bl_parser_charset(bl_parser *parser);
const bl_charset *bl_parser_collation(bl_parser *parser);

#define BL_CHARSET_KEYWORDS "CHARSET|CHARACTER SET|CHAR SET"

#endif
