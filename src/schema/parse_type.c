/* A column's type, by any of its names. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

typedef struct type_name {
    const char *pattern;
    bl_sql_type type;
    const char *charset; /* implied by the name */
} type_name;

/* A longer name must come before its prefixes. */
static const type_name type_names[] = {
    {"INT|INTEGER|INT4", BL_SQL_INT, NULL},
    {"VARCHAR|VARCHARACTER|CHAR VARYING|CHARACTER VARYING|VARCHAR2", BL_SQL_VARCHAR, NULL},
    {"BIGINT|INT8|SERIAL", BL_SQL_BIGINT, NULL},
    {"TINYINT|INT1|BOOL|BOOLEAN", BL_SQL_TINYINT, NULL},
    {"SMALLINT|INT2", BL_SQL_SMALLINT, NULL},
    {"MEDIUMINT|INT3|MIDDLEINT", BL_SQL_MEDIUMINT, NULL},
    {"BIT", BL_SQL_BIT, NULL},
    {"FLOAT|FLOAT4", BL_SQL_FLOAT, NULL},
    {"DOUBLE PRECISION|DOUBLE|FLOAT8 PRECISION|FLOAT8|REAL", BL_SQL_DOUBLE, NULL},
    {"DECIMAL|DEC|NUMERIC|FIXED|NUMBER", BL_SQL_DECIMAL, NULL},
    {"YEAR|SQL_TSI_YEAR", BL_SQL_YEAR, NULL},
    {"DATE", BL_SQL_DATE, NULL},
    {"TIME", BL_SQL_TIME, NULL},
    {"DATETIME", BL_SQL_DATETIME, NULL},
    {"TIMESTAMP", BL_SQL_TIMESTAMP, NULL},
    {"NVARCHAR|NATIONAL VARCHAR|NATIONAL VARCHARACTER|NATIONAL CHAR VARYING|"
     "NATIONAL CHARACTER VARYING|NCHAR VARCHAR|NCHAR VARCHARACTER|NCHAR VARYING",
     BL_SQL_VARCHAR, "utf8mb3"},
    {"NCHAR|NATIONAL CHAR|NATIONAL CHARACTER", BL_SQL_CHAR, "utf8mb3"},
    {"CHAR|CHARACTER", BL_SQL_CHAR, NULL},
    {"BINARY", BL_SQL_CHAR, "binary"},
    {"VARBINARY|RAW", BL_SQL_VARCHAR, "binary"},
    {"BLOB|TINYBLOB|MEDIUMBLOB|LONGBLOB|LONG VARBINARY", BL_SQL_TEXT, "binary"},
    {"TEXT|TINYTEXT|MEDIUMTEXT|LONGTEXT|CLOB|LONG VARCHAR|LONG VARCHARACTER|LONG CHAR VARYING|"
     "LONG CHARACTER VARYING|LONG",
     BL_SQL_TEXT, NULL},
    {"ENUM", BL_SQL_ENUM, NULL},
    {"SET", BL_SQL_SET, NULL},
    {"JSON", BL_SQL_JSON, NULL},
    {"GEOMETRY|POINT|LINESTRING|POLYGON|MULTIPOINT|MULTILINESTRING|MULTIPOLYGON|"
     "GEOMETRYCOLLECTION|GEOMCOLLECTION",
     BL_SQL_GEOMETRY, NULL},
    {"VECTOR", BL_SQL_VECTOR, NULL},
    {"UUID", BL_SQL_UUID, NULL},
    {"INET4", BL_SQL_INET4, NULL},
    {"INET6", BL_SQL_INET6, NULL},
};

enum {
    MAX_FLOAT_PRECISION = 24
};

/* MariaDB lets a qualifier choose the dialect of one type, as in mariadb_schema.date. */
static uint64_t parse_dialect(bl_parser *parser)
{
    const bl_statement *statement = parser->statement;
    uint64_t plain = statement->sql_mode & ~(uint64_t)(BL_MODE_ORACLE | BL_MODE_MAXDB);
    if (bl_parser_accept(parser, "MARIADB_SCHEMA ."))
        return plain;
    if (bl_parser_accept(parser, "ORACLE_SCHEMA ."))
        return plain | BL_MODE_ORACLE;
    if (bl_parser_accept(parser, "MAXDB_SCHEMA ."))
        return plain | BL_MODE_MAXDB;
    if (statement->mariadb && statement->server_version >= 100300)
        return statement->sql_mode;
    return statement->sql_mode & ~(uint64_t)BL_MODE_ORACLE;
}

/* The words from `start` to the current token. */
static char *spell_name(bl_parser *parser, bl_lexer start)
{
    bl_buffer name = {0};
    for (;
         start.token.text.data < parser->lexer.token.text.data && start.token.kind == BL_TOKEN_WORD;
         bl_lexer_advance(&start)) {
        if (name.size > 0)
            bl_buffer_byte(&name, ' ');
        for (size_t i = 0; i < start.token.text.size; i++) {
            uint8_t byte = start.token.text.data[i];
            bl_buffer_byte(&name, byte >= 'a' ? (uint8_t)(byte - ('a' - 'A')) : byte);
        }
    }
    return bl_parser_take_text(parser, &name);
}

static void parse_name(bl_parser *parser, bl_column_def *column)
{
    /* MariaDB looks up the types of its plugins as identifiers, which may be quoted. */
    if (bl_parser_kind(parser) == BL_TOKEN_NAME)
        parser->lexer.token.kind = BL_TOKEN_WORD;
    bl_lexer start = parser->lexer;
    for (size_t i = 0; i < BL_COUNT(type_names); i++) {
        if (!bl_parser_accept(parser, type_names[i].pattern))
            continue;
        column->type = type_names[i].type;
        column->type_name = spell_name(parser, start);
        if (type_names[i].charset)
            column->charset = bl_charset_named(type_names[i].charset);
        return;
    }
    bl_parser_unexpected(parser);
}

/* Converts digits of `bits` bits each to bytes, padded with zeros on the left. */
static void append_digits(bl_parser *parser, bl_span digits, size_t bits, bl_buffer *out)
{
    unsigned byte = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = bl_hex_digit(digits.data[i]);
        if (digit < 0 || digit >> bits != 0) {
            bl_parser_unexpected(parser);
            return;
        }
        byte = byte << bits | (unsigned)digit;
        if ((digits.size - 1 - i) * bits % 8 == 0) {
            bl_buffer_byte(out, (uint8_t)byte);
            byte = 0;
        }
    }
}

static void parse_label(bl_parser *parser, bl_written_label *label)
{
    bl_buffer bytes = {0};
    bl_token_kind kind = bl_parser_kind(parser);
    label->literal = kind == BL_TOKEN_HEX || kind == BL_TOKEN_BITS;
    if (label->literal)
        append_digits(parser, parser->lexer.token.text, kind == BL_TOKEN_HEX ? 4 : 1, &bytes);
    else if (kind == BL_TOKEN_STRING)
        bl_lexer_unquote(&parser->lexer, &bytes);
    else
        bl_parser_unexpected(parser);
    bl_parser_advance(parser);
    label->size = bytes.size;
    label->bytes = bl_parser_take_text(parser, &bytes);
}

static void parse_labels(bl_parser *parser, bl_edit *edit, bl_column_clause *clause)
{
    bl_parser_expect(parser, "(");
    do {
        if (++edit->label_count > BL_MAX_STATEMENT_LABELS)
            bl_parser_fail(parser, "it has more than %d labels", BL_MAX_STATEMENT_LABELS);
        clause->labels =
            bl_parser_grow(parser, clause->labels, &clause->label_count, sizeof *clause->labels,
                           BL_MAX_LABELS, "labels in a column");
        if (parser->failed)
            return;
        parse_label(parser, &clause->labels[clause->label_count - 1]);
    } while (bl_parser_accept(parser, ","));
    bl_parser_expect(parser, ")");
}

static void parse_size(bl_parser *parser, bl_column_def *column)
{
    if (!bl_parser_accept(parser, "("))
        return;
    column->length = bl_parser_number(parser);
    if (bl_parser_accept(parser, ","))
        column->scale = (int32_t)(bl_parser_number(parser) & INT32_MAX);
    bl_parser_accept(parser, "CHAR|BYTE");
    bl_parser_expect(parser, ")");
}

/* Some type names mean another type, depending on sql_mode, length or server. */
static void apply_dialect(bl_column_def *column, uint64_t mode, bool mariadb)
{
    bl_span name = bl_span_text(column->type_name);
    if (column->type == BL_SQL_FLOAT && column->length >= 0 && column->scale < 0) {
        column->type = column->length > MAX_FLOAT_PRECISION ? BL_SQL_DOUBLE : BL_SQL_FLOAT;
    } else if (bl_span_is(name, "REAL") && (mode & BL_MODE_REAL_AS_FLOAT)) {
        column->type = BL_SQL_FLOAT;
    } else if (bl_span_is(name, "NUMBER") && column->length < 0) {
        column->type = BL_SQL_DOUBLE;
    } else if (bl_span_starts_with(name, "BOOL")) {
        column->length = 1;
    } else if ((column->type == BL_SQL_DATE && (mode & BL_MODE_ORACLE)) ||
               (column->type == BL_SQL_TIMESTAMP && (mode & BL_MODE_MAXDB))) {
        column->type = BL_SQL_DATETIME;
    } else if (column->type == BL_SQL_JSON && mariadb) {
        column->type = BL_SQL_TEXT;
        column->charset = bl_charset_named("utf8mb4");
    }
}

void bl_parse_type(bl_parser *parser, bl_edit *edit, bl_column_clause *clause)
{
    bl_column_def *column = &clause->column;
    uint64_t mode = parse_dialect(parser);
    column->length = -1;
    column->scale = -1;
    parse_name(parser, column);
    if (column->type == BL_SQL_ENUM || column->type == BL_SQL_SET)
        parse_labels(parser, edit, clause);
    else
        parse_size(parser, column);
    if (!parser->failed)
        apply_dialect(column, mode, parser->statement->mariadb);
}
