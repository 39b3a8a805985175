/* A column's definition after its name. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

#define NOW_KEYWORDS "CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP"

/* What can follow a default value. MariaDB needs no brackets around an expression there. */
#define AFTER_DEFAULT                                                                             \
    ",|)|NOT|NULL|DEFAULT|ON|AUTO_INCREMENT|SERIAL|PRIMARY|KEY|UNIQUE|COMMENT|COLLATE|CHECK|"     \
    "CONSTRAINT|REFERENCES|INVISIBLE|VISIBLE|COLUMN_FORMAT|STORAGE|SRID|COMPRESSED|WITH|WITHOUT|" \
    "ENGINE_ATTRIBUTE|SECONDARY_ENGINE_ATTRIBUTE|FIRST|AFTER|PARTITION|REMOVE"

static bool default_ends(const bl_parser *parser)
{
    return bl_parser_ended(parser) || bl_parser_sees(parser, AFTER_DEFAULT) ||
           bl_parser_sees_next(parser, "=");
}

static void skip_default_expression(bl_parser *parser)
{
    size_t open_cases = 0;
    do {
        if (bl_parser_sees(parser, "CASE"))
            open_cases++;
        else if (open_cases > 0 && bl_parser_sees(parser, "END"))
            open_cases--;
        bl_parser_accept(parser, "NEXT VALUE FOR|PREVIOUS VALUE FOR|.|@");
        bl_parser_skip(parser);
    } while (!parser->failed && (open_cases > 0 || !default_ends(parser)));
}

static char *take_token_text(bl_parser *parser, const char *prefix)
{
    bl_buffer text = {0};
    bl_buffer_text(&text, prefix);
    bl_text_to_utf8(NULL, parser->lexer.token.text, &text);
    bl_parser_advance(parser);
    return bl_parser_take_text(parser, &text);
}

/* The character set of the literal that follows, as in _latin1'text'. */
static const bl_charset *parse_introducer(bl_parser *parser)
{
    bl_span word = parser->lexer.token.text;
    const bl_charset *charset = NULL;
    if (bl_parser_kind(parser) == BL_TOKEN_WORD && bl_span_starts_with(word, "_"))
        charset = bl_charset_by_name(bl_span_of(word.data + 1, word.size - 1));
    if (!charset)
        return parser->statement->client_charset;
    bl_parser_advance(parser);
    return charset;
}

/* As in _latin1 x'e9'. */
static char *take_hex_as_text(bl_parser *parser, const bl_charset *charset)
{
    bl_buffer raw = {0};
    bl_buffer text = {0};
    bl_buffer_unhex(&raw, parser->lexer.token.text);
    bl_text_to_utf8(charset, bl_buffer_view(&raw), &text);
    text.failed |= raw.failed;
    bl_buffer_clear(&raw);
    bl_parser_advance(parser);
    return bl_parser_take_text(parser, &text);
}

static bl_default_kind parse_literal(bl_parser *parser, char **text)
{
    bool starts_with_word = bl_parser_kind(parser) == BL_TOKEN_WORD;
    const bl_charset *charset = parse_introducer(parser);
    if (starts_with_word && bl_parser_kind(parser) == BL_TOKEN_HEX &&
        parser->lexer.token.text.size % 2 == 0 && !bl_charset_is_binary(charset)) {
        *text = take_hex_as_text(parser, charset);
        return BL_DEFAULT_TEXT;
    }
    if (!bl_parser_sees_next(parser, "(|" AFTER_DEFAULT))
        bl_parser_accept(parser, "DATE|TIME|TIMESTAMP");
    const char *sign = bl_parser_sees(parser, "-") ? "-" : "";
    bl_parser_accept(parser, "-|+");
    switch (bl_parser_kind(parser)) {
    case BL_TOKEN_STRING:
        *text = bl_parser_string(parser, charset);
        return BL_DEFAULT_TEXT;
    case BL_TOKEN_NUMBER:
        *text = take_token_text(parser, sign);
        return BL_DEFAULT_NUMBER;
    case BL_TOKEN_HEX:
        *text = take_token_text(parser, "");
        return BL_DEFAULT_HEX;
    case BL_TOKEN_BITS:
        *text = take_token_text(parser, "");
        return BL_DEFAULT_BITS;
    default:
        return BL_DEFAULT_EXPRESSION;
    }
}

static bl_default_kind parse_simple_default(bl_parser *parser, char **text)
{
    if (bl_parser_accept(parser, "NULL"))
        return BL_DEFAULT_NULL;
    if (bl_parser_sees(parser, "TRUE|FALSE")) {
        *text = bl_parser_copy(parser, bl_parser_sees(parser, "TRUE") ? "1" : "0");
        bl_parser_advance(parser);
        return BL_DEFAULT_NUMBER;
    }
    if (!bl_parser_accept(parser, NOW_KEYWORDS))
        return parse_literal(parser, text);
    if (bl_parser_sees(parser, "("))
        bl_parser_skip(parser);
    return BL_DEFAULT_NOW;
}

static bool sees_string_with_nul(const bl_parser *parser)
{
    bl_parser ahead = *parser;
    bl_buffer text = {0};
    if (bl_parser_kind(&ahead) == BL_TOKEN_WORD)
        bl_parser_advance(&ahead); /* an introducer */
    for (; bl_parser_kind(&ahead) == BL_TOKEN_STRING; bl_parser_advance(&ahead))
        bl_lexer_unquote(&ahead.lexer, &text);
    bool has_nul = text.failed || (text.size > 0 && memchr(text.data, '\0', text.size));
    bl_buffer_clear(&text);
    return has_nul;
}

void bl_parse_default(bl_parser *parser, bl_column_def *column)
{
    bl_lexer start = parser->lexer;
    column->default_has_nul = sees_string_with_nul(parser);
    free(column->default_text);
    column->default_text = NULL;
    column->default_kind = parse_simple_default(parser, &column->default_text);
    if (parser->failed || (column->default_kind != BL_DEFAULT_EXPRESSION &&
                           (default_ends(parser) || bl_parser_kind(parser) != BL_TOKEN_SYMBOL)))
        return;
    free(column->default_text);
    column->default_text = NULL;
    column->default_kind = BL_DEFAULT_EXPRESSION;
    parser->lexer = start;
    skip_default_expression(parser);
}

/* Adds a key that is declared inside a column definition. */
static bl_key_clause *add_key(bl_parser *parser, bl_edit *edit, const bl_column_clause *clause)
{
    bl_key_clause *key = bl_edit_add_key(parser, edit, BL_KEY_ADD);
    bl_key_part *part = key ? bl_edit_add_key_part(parser, key) : NULL;
    if (!part)
        return NULL;
    part->column = bl_parser_copy(parser, clause->column.name);
    key->conditional = clause->conditional;
    return key;
}

typedef struct column_keys {
    bool primary;
    bool unique;
    bool foreign;
    bl_foreign_key references;
    char *constraint;
} column_keys;

static void add_keys(bl_parser *parser, bl_edit *edit, const bl_column_clause *clause,
                     const column_keys *keys)
{
    const bl_statement *statement = parser->statement;
    bl_key_clause *key = keys->primary ? add_key(parser, edit, clause) : NULL;
    if (key) {
        key->name = bl_parser_copy(parser, "PRIMARY");
        key->unique = true;
    }
    bool merged = keys->primary && (statement->mariadb || statement->server_version < 80000);
    key = keys->unique && !merged ? add_key(parser, edit, clause) : NULL;
    if (key)
        key->unique = true;

    /* Older servers read REFERENCES here and ignore it. */
    bool honoured = statement->server_version >= (statement->mariadb ? 100500 : 90000);
    key = keys->foreign && honoured ? add_key(parser, edit, clause) : NULL;
    if (key) {
        key->name = bl_parser_copy(parser, keys->constraint);
        key->foreign = true;
        bl_parser_allocated(parser, bl_foreign_key_copy(&keys->references, &key->references));
        key->references.name = bl_parser_copy(parser, keys->constraint);
    }
}

static void make_serial(bl_column_def *column, column_keys *keys)
{
    column->nullable = false;
    column->auto_increment = true;
    keys->unique = true;
}

static bool parse_key_attribute(bl_parser *parser, bl_column_def *column, column_keys *keys)
{
    if (bl_parser_accept(parser, "PRIMARY KEY|KEY")) {
        keys->primary = true;
        column->nullable = false;
    } else if (bl_parser_accept(parser, "UNIQUE KEY|UNIQUE")) {
        keys->unique = true;
    } else if (bl_parser_accept(parser, "SERIAL DEFAULT VALUE")) {
        make_serial(column, keys);
    } else if (bl_parser_accept(parser, "CONSTRAINT")) {
        free(keys->constraint);
        keys->constraint =
            bl_parser_sees(parser, "CHECK|REFERENCES") ? NULL : bl_parser_name(parser);
    } else if (bl_parser_sees(parser, "REFERENCES")) {
        keys->foreign = true;
        bl_parse_references(parser, &keys->references);
    } else {
        return false;
    }
    return true;
}

static bool parse_type_attribute(bl_parser *parser, bl_column_def *column)
{
    const bl_charset *charset = NULL;
    if (bl_parser_accept(parser, "UNSIGNED"))
        column->is_unsigned = true;
    else if (bl_parser_accept(parser, "ZEROFILL"))
        column->is_unsigned = column->zerofill = true;
    else if (bl_parser_accept(parser, BL_CHARSET_KEYWORDS))
        charset = bl_parser_charset(parser);
    else if (bl_parser_accept(parser, "COLLATE"))
        charset = bl_parser_collation(parser);
    else if (bl_parser_accept(parser, "ASCII"))
        charset = bl_charset_named("latin1");
    else if (bl_parser_accept(parser, "UNICODE"))
        charset = bl_charset_named("ucs2");
    else if (bl_parser_accept(parser, "BYTE"))
        charset = bl_charset_named("binary");
    else if (!bl_parser_accept(parser, "SIGNED|BINARY"))
        return false;
    if (charset)
        column->charset = charset;
    return true;
}

static bool parse_value_attribute(bl_parser *parser, bl_column_clause *clause)
{
    bl_column_def *column = &clause->column;
    if (bl_parser_accept(parser, "NOT NULL")) {
        column->nullable = false;
    } else if (bl_parser_accept(parser, "NULL")) {
        /* MariaDB keeps the NOT NULL that AUTO_INCREMENT implies. */
        column->nullable = !(column->auto_increment && parser->statement->mariadb);
        clause->null_stated = true;
    } else if (bl_parser_accept(parser, "DEFAULT")) {
        bl_parse_default(parser, column);
    } else if (bl_parser_accept(parser, "ON UPDATE")) {
        column->on_update = true;
        bl_parser_expect(parser, NOW_KEYWORDS);
        if (bl_parser_sees(parser, "("))
            bl_parser_skip(parser);
    } else if (bl_parser_accept(parser, "AUTO_INCREMENT")) {
        column->auto_increment = true;
        column->nullable = false;
    } else if (bl_parser_accept(parser, "COMMENT")) {
        free(column->comment);
        column->comment = bl_parser_string(parser, parser->statement->client_charset);
    } else {
        return false;
    }
    return true;
}

static void append_token(bl_buffer *out, const bl_token *token)
{
    if (token->kind == BL_TOKEN_STRING) {
        bl_buffer_byte(out, '\'');
        bl_buffer_hex(out, token->text);
    } else {
        bl_text_to_utf8(NULL, token->text, out);
    }
    bl_buffer_byte(out, ' ');
}

/* Whether the group that starts here fills the parentheses around it. */
static bool fills_parentheses(const bl_parser *parser)
{
    bl_parser after = *parser;
    bl_parser_skip(&after);
    return bl_parser_sees(parser, "(") && bl_parser_sees(&after, ")");
}

/* The tokens in parentheses, without the quotes, introducers and parentheses that servers add. */
static char *parse_expression(bl_parser *parser)
{
    bl_parser inner = *parser;
    bl_parser_skip(parser);
    bl_parser_expect(&inner, "(");
    if (fills_parentheses(&inner))
        bl_parser_advance(&inner);
    bl_buffer text = {0};
    for (size_t depth = 0; !bl_parser_ended(&inner); bl_parser_advance(&inner)) {
        depth += bl_parser_sees(&inner, "(");
        if (bl_parser_sees(&inner, ")") && depth-- == 0)
            break;
        parse_introducer(&inner);
        append_token(&text, &inner.lexer.token);
    }
    char *expression = bl_parser_take_text(parser, &text);
    if (expression)
        bl_name_fold(expression);
    return expression;
}

static void parse_generation(bl_parser *parser, bl_column_def *column)
{
    if (bl_parser_accept(parser, "ROW START")) {
        column->row_start = true;
    } else if (bl_parser_accept(parser, "ROW END")) {
        column->row_end = true;
    } else {
        free(column->expression);
        column->expression = parse_expression(parser);
        column->generated = true;
        column->is_virtual = !bl_parser_accept(parser, "STORED|PERSISTENT");
    }
}

static bool parse_storage_attribute(bl_parser *parser, bl_edit *edit, bl_column_def *column)
{
    if (bl_parser_accept(parser, "GENERATED ALWAYS AS|AS")) {
        parse_generation(parser, column);
    } else if (bl_parser_accept(parser, "INVISIBLE")) {
        column->invisible = true;
    } else if (bl_parser_accept(parser, "VISIBLE")) {
        column->invisible = false;
    } else if (bl_parser_accept(parser, "COMPRESSED")) {
        column->compressed = true;
        if (bl_parser_accept(parser, "="))
            bl_parser_skip(parser);
    } else if (bl_parser_accept(parser, "WITH SYSTEM VERSIONING")) {
        edit->add_versioning = true;
    } else {
        return false;
    }
    return true;
}

static bool skip_attribute(bl_parser *parser)
{
    if (bl_parser_accept(parser, "VIRTUAL|ENABLE|ENFORCED|NOT ENFORCED|NOT SECONDARY|"
                                 "WITHOUT SYSTEM VERSIONING"))
        return true;
    /* MariaDB lets each engine define attributes, all of the form name=value. */
    if (bl_parser_sees_next(parser, "="))
        bl_parser_advance(parser);
    else if (!bl_parser_accept(parser, "CHECK|COLUMN_FORMAT|STORAGE|SRID|ENGINE_ATTRIBUTE|"
                                       "SECONDARY_ENGINE_ATTRIBUTE|WITH COMPRESSION_DICTIONARY"))
        return false;
    bl_parser_accept(parser, "=");
    bl_parser_skip(parser);
    return true;
}

void bl_parse_column(bl_parser *parser, bl_edit *edit, bl_column_clause *clause)
{
    bl_column_def *column = &clause->column;
    column_keys keys = {0};
    column->nullable = true;
    if (bl_parser_sees(parser, "SERIAL")) {
        column->is_unsigned = true;
        make_serial(column, &keys);
    }
    bl_parse_type(parser, edit, clause);

    bool found = true;
    while (found && !bl_parser_ended(parser) && !bl_parser_sees(parser, ",|)")) {
        found = parse_value_attribute(parser, clause) || parse_type_attribute(parser, column) ||
                parse_key_attribute(parser, column, &keys) ||
                parse_storage_attribute(parser, edit, column) || skip_attribute(parser);
    }
    add_keys(parser, edit, clause, &keys);
    free(keys.constraint);
    bl_foreign_key_clear(&keys.references);
}
