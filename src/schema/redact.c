#include "schema/redact.h"

#include "schema/names.h"

static bool has_at(bl_span text, size_t at, const char *word)
{
    size_t size = strlen(word);
    return size <= text.size - at && bl_span_is_nocase(bl_span_of(text.data + at, size), word);
}

bool bl_comment_has_password(bl_span comment)
{
    for (size_t at = 0; at < comment.size; at++) {
        if (has_at(comment, at, "mysql://"))
            return true;
        if (!has_at(comment, at, "password"))
            continue;
        size_t next = at + strlen("password");
        while (has_at(comment, next, " ") || has_at(comment, next, "=") ||
               has_at(comment, next, "\\"))
            next++;
        if (has_at(comment, next, "\"") || has_at(comment, next, "'"))
            return true;
    }
    return false;
}

static bool is_secret(const bl_token *option, const bl_token *value)
{
    static const char *const secret_options[] = {"CONNECTION", "PASSWORD", "REMOTE_PASSWORD",
                                                 "OPTION_LIST", "HTTP"};
    if (!value->quote)
        return false;
    for (size_t i = 0; i < BL_COUNT(secret_options); i++) {
        if (bl_span_is_nocase(option->text, secret_options[i]))
            return true;
    }
    return bl_span_is_nocase(option->text, "COMMENT") && bl_comment_has_password(value->text);
}

void bl_redact(const bl_statement *statement, bl_buffer *out)
{
    bl_reader rest = bl_reader_over(statement->sql);
    bl_token option = {0};
    bool assigned = false;
    bl_lexer lexer;
    for (bl_lexer_init(&lexer, statement); lexer.token.kind != BL_TOKEN_END;
         bl_lexer_advance(&lexer)) {
        const bl_token *token = &lexer.token;
        if (token->kind == BL_TOKEN_SYMBOL && bl_span_is(token->text, "=")) {
            assigned = true;
            continue;
        }
        /* Without "=", a quoted name after PASSWORD is the new name of a column. */
        if ((assigned || token->kind != BL_TOKEN_NAME) && is_secret(&option, token)) {
            bl_span before = bl_reader_bytes(&rest, (size_t)(token->text.data - rest.at));
            bl_text_to_utf8(statement->client_charset, before, out);
            bl_reader_skip(&rest, token->text.size);
        }
        option = *token;
        assigned = false;
    }
    bl_text_to_utf8(statement->client_charset, bl_reader_rest(&rest), out);
}
