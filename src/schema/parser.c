#include "schema/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "schema/names.h"

enum {
    MAX_TOKEN_IN_MESSAGE = 40
};

void bl_table_name_clear(bl_table_name *name)
{
    free(name->db);
    free(name->table);
    *name = (bl_table_name){0};
}

void bl_parser_init(bl_parser *parser, const bl_statement *statement)
{
    *parser = (bl_parser){.statement = statement};
    bl_lexer_init(&parser->lexer, statement);
}

void bl_parser_fail(bl_parser *parser, const char *format, ...)
{
    if (parser->failed)
        return;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(parser->problem, sizeof parser->problem, format, args);
    va_end(args);
    parser->failed = true;
    parser->lexer.token.kind = BL_TOKEN_END;
}

void bl_parser_unexpected(bl_parser *parser)
{
    bl_span text = parser->lexer.token.text;
    if (text.size > MAX_TOKEN_IN_MESSAGE)
        text.size = MAX_TOKEN_IN_MESSAGE;
    if (bl_parser_ended(parser))
        bl_parser_fail(parser, "the statement ends unexpectedly");
    else if (parser->lexer.token.quote) /* do not print it: it may be a password */
        bl_parser_fail(parser, "unexpected quoted text");
    else
        bl_parser_fail(parser, "\"%.*s\" is not understood", BL_SPAN_ARGS(text));
}

bool bl_parser_allocated(bl_parser *parser, bool ok)
{
    if (!ok) {
        parser->out_of_memory = true;
        bl_parser_fail(parser, "out of memory");
    }
    return ok;
}

char *bl_parser_take_text(bl_parser *parser, bl_buffer *text)
{
    char *kept = text->failed ? NULL : bl_span_dup(bl_buffer_view(text));
    bl_buffer_clear(text);
    bl_parser_allocated(parser, kept != NULL);
    return kept;
}

char *bl_parser_copy(bl_parser *parser, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    bl_parser_allocated(parser, copy || !text);
    return copy;
}

void *bl_parser_grow(bl_parser *parser, void *items, size_t *count, size_t item_size, size_t limit,
                     const char *what)
{
    if (*count >= limit)
        bl_parser_fail(parser, "it has more than %zu %s", limit, what);
    if (parser->failed)
        return items;
    /* The capacity is always the next power of two, so it need not be stored. */
    if ((*count & (*count - 1)) == 0) {
        void *grown = reallocarray(items, *count > 0 ? 2 * *count : 1, item_size);
        if (!grown) {
            bl_parser_allocated(parser, false);
            return items;
        }
        items = grown;
    }
    memset((char *)items + *count * item_size, 0, item_size);
    ++*count;
    return items;
}

void bl_parser_advance(bl_parser *parser)
{
    if (bl_parser_kind(parser) == BL_TOKEN_UNCLOSED)
        bl_parser_fail(parser, "a quote is not closed");
    if (!bl_parser_ended(parser))
        bl_lexer_advance(&parser->lexer);
}

static bool token_is(const bl_token *token, bl_span keyword)
{
    if (token->text.size != keyword.size ||
        (token->kind != BL_TOKEN_WORD && token->kind != BL_TOKEN_SYMBOL))
        return false;
    for (size_t i = 0; i < keyword.size; i++) {
        uint8_t byte = token->text.data[i];
        if ((byte >= 'a' && byte <= 'z' ? byte - ('a' - 'A') : byte) != keyword.data[i])
            return false;
    }
    return true;
}

/* Moves the lexer to the last token of the first alternative that matches. */
static bool match(bl_lexer *lexer, const char *pattern)
{
    bl_span choices = bl_span_text(pattern);
    while (choices.size > 0) {
        bl_span words = bl_span_split(&choices, '|');
        bl_lexer ahead = *lexer;
        while (token_is(&ahead.token, bl_span_split(&words, ' '))) {
            if (words.size == 0) {
                *lexer = ahead;
                return true;
            }
            bl_lexer_advance(&ahead);
        }
    }
    return false;
}

bool bl_parser_sees(const bl_parser *parser, const char *pattern)
{
    bl_lexer ahead = parser->lexer;
    return match(&ahead, pattern);
}

bool bl_parser_sees_next(const bl_parser *parser, const char *pattern)
{
    bl_lexer ahead = parser->lexer;
    bl_lexer_advance(&ahead);
    return !bl_parser_ended(parser) && match(&ahead, pattern);
}

bool bl_parser_accept(bl_parser *parser, const char *pattern)
{
    if (!match(&parser->lexer, pattern))
        return false;
    bl_parser_advance(parser);
    return true;
}

void bl_parser_expect(bl_parser *parser, const char *pattern)
{
    if (!bl_parser_accept(parser, pattern))
        bl_parser_unexpected(parser);
}

void bl_parser_skip(bl_parser *parser)
{
    size_t depth = 0;
    do {
        const bl_token *token = &parser->lexer.token;
        uint8_t symbol = token->kind == BL_TOKEN_SYMBOL ? token->text.data[0] : 0;
        if (bl_parser_ended(parser))
            bl_parser_unexpected(parser);
        else if (symbol == '(' || symbol == '{')
            depth++;
        else if ((symbol == ')' || symbol == '}') && depth > 0)
            depth--;
        bl_parser_advance(parser);
    } while (depth > 0 && !parser->failed);
}

void bl_parser_skip_to(bl_parser *parser, const char *pattern)
{
    while (!bl_parser_ended(parser) && !bl_parser_sees(parser, pattern))
        bl_parser_skip(parser);
}

static char *keep_converted(bl_parser *parser, const bl_charset *charset, bl_buffer *raw)
{
    bl_buffer text = {.failed = raw->failed};
    bl_text_to_utf8(charset, bl_buffer_view(raw), &text);
    bl_buffer_clear(raw);
    return bl_parser_take_text(parser, &text);
}

char *bl_parser_name(bl_parser *parser)
{
    /* Some names may be strings, and a dump can use ANSI quotes without saying so. */
    bl_token_kind kind = bl_parser_kind(parser);
    if (kind != BL_TOKEN_WORD && kind != BL_TOKEN_NAME && kind != BL_TOKEN_STRING)
        bl_parser_unexpected(parser);
    else if (parser->lexer.token.text.size > BL_MAX_NAME_SIZE)
        bl_parser_fail(parser, "a name has more than %d bytes", BL_MAX_NAME_SIZE);
    if (parser->failed)
        return NULL;
    bl_buffer raw = {0};
    bl_lexer_unquote(&parser->lexer, &raw);
    bl_parser_advance(parser);
    return keep_converted(parser, parser->statement->client_charset, &raw);
}

char *bl_parser_string(bl_parser *parser, const bl_charset *charset)
{
    bl_buffer raw = {0};
    if (bl_parser_kind(parser) != BL_TOKEN_STRING) {
        bl_parser_unexpected(parser);
        return NULL;
    }
    for (; bl_parser_kind(parser) == BL_TOKEN_STRING; bl_parser_advance(parser))
        bl_lexer_unquote(&parser->lexer, &raw);
    return keep_converted(parser, charset, &raw);
}

char *bl_parser_column_name(bl_parser *parser)
{
    bl_parser_accept(parser, ".");
    char *name = bl_parser_name(parser);
    while (bl_parser_accept(parser, ".")) {
        free(name);
        name = bl_parser_name(parser);
    }
    return name;
}

bool bl_parser_table_name(bl_parser *parser, bl_table_name *name)
{
    bl_table_name_clear(name);
    bl_parser_accept(parser, ".");
    name->table = bl_parser_name(parser);
    if (bl_parser_accept(parser, ".")) {
        name->db = name->table;
        name->table = bl_parser_name(parser);
    } else {
        bl_buffer db = {0};
        bl_text_to_utf8(NULL, parser->statement->db, &db);
        name->db = bl_parser_take_text(parser, &db);
    }
    if (name->db && name->table)
        return true;
    bl_table_name_clear(name);
    return false;
}

int64_t bl_parser_number(bl_parser *parser)
{
    uint64_t number = 0;
    bl_span digits = parser->lexer.token.text;
    if (bl_parser_kind(parser) != BL_TOKEN_NUMBER ||
        !bl_span_to_u64(bl_span_split(&digits, '.'), &number) || number > UINT32_MAX) {
        bl_parser_unexpected(parser);
        return 0;
    }
    bl_parser_advance(parser);
    return (int64_t)number;
}

static const bl_charset *find_charset(const bl_parser *parser, bl_span name)
{
    if (parser->statement->utf8_is_mb4 && bl_span_is_nocase(name, "utf8"))
        return bl_charset_named("utf8mb4");
    return bl_charset_by_name(name);
}

const bl_charset *bl_parser_charset(bl_parser *parser)
{
    if (bl_parser_accept(parser, "DEFAULT"))
        return NULL;
    char *name = bl_parser_name(parser);
    const bl_charset *charset = name ? find_charset(parser, bl_span_text(name)) : NULL;
    if (name && !charset)
        bl_parser_fail(parser, "the character set %s is not known", name);
    free(name);
    return charset;
}

const bl_charset *bl_parser_collation(bl_parser *parser)
{
    static const char shared_prefix[] = "uca1400_";
    char *name = bl_parser_accept(parser, "DEFAULT") ? NULL : bl_parser_name(parser);
    const bl_charset *charset = NULL;
    if (name && strncasecmp(name, shared_prefix, sizeof shared_prefix - 1) != 0) {
        bl_span rest = bl_span_text(name);
        charset = find_charset(parser, bl_span_split(&rest, '_'));
        if (!charset)
            bl_parser_fail(parser, "the collation %s is not known", name);
    }
    free(name);
    return charset;
}
