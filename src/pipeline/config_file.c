/* Options from a file of NAME = VALUE lines. */
#include <stdlib.h>

#include "base/config.h"
#include "base/cursor.h"
#include "base/options.h"
#include "client/text_file.h"
#include "pipeline/connector_file.h"

enum {
    LONGEST_NAME = 128
};

/* Flags pasted with their dashes, and names in the style of variables, mean the same. */
static void normalise(bl_span name, char out[LONGEST_NAME])
{
    bl_cursor in = bl_cursor_over(bl_span_trim(name));
    size_t size = 0;
    while (bl_cursor_peek(&in) == '-')
        bl_cursor_skip(&in, 1);
    while (bl_cursor_left(&in) > 0 && size < LONGEST_NAME - 1) {
        uint8_t character = bl_cursor_u8(&in);
        if (character >= 'A' && character <= 'Z')
            character += 'a' - 'A';
        out[size++] = (char)(character == '_' ? '-' : character);
    }
    out[size] = '\0';
}

static bl_status expand_variable(bl_span inside, bl_buffer *out, bl_error *err)
{
    char name[LONGEST_NAME];
    bl_span fallback = inside;
    bl_span typed = bl_span_split(&fallback, ':');
    bool has_fallback = bl_span_starts_with(fallback, "-");
    const char *value = bl_span_copy(typed, name, sizeof name) ? getenv(name) : NULL;
    if (has_fallback && (!value || !value[0]))
        bl_buffer_append(out, fallback.data + 1, fallback.size - 1);
    else if (value)
        bl_buffer_text(out, value);
    else
        return bl_fail(err, BL_USAGE,
                       "the environment variable %.*s is not set; write $$ for a dollar sign",
                       BL_SPAN_ARGS(typed));
    return BL_OK;
}

/* ${NAME} and ${NAME:-fallback}; $$ is one dollar sign. */
static bl_status expand(bl_span value, bl_buffer *out, bl_error *err)
{
    bl_cursor in = bl_cursor_over(value);
    while (bl_cursor_left(&in) > 0) {
        uint8_t character = bl_cursor_u8(&in);
        const uint8_t *close = memchr(in.at, '}', bl_cursor_left(&in));
        if (character == '$' && bl_cursor_peek(&in) == '{' && close) {
            bl_cursor_skip(&in, 1);
            if (expand_variable(bl_cursor_bytes(&in, (size_t)(close - in.at)), out, err) != BL_OK)
                return bl_failure(err);
            bl_cursor_skip(&in, 1);
            continue;
        }
        if (character == '$' && bl_cursor_peek(&in) == '$')
            bl_cursor_skip(&in, 1);
        bl_buffer_byte(out, character);
    }
    return BL_OK;
}

static bool starts_comment(bl_span text)
{
    return text.size == 0 || text.data[0] == '#' || text.data[0] == ';';
}

/* Drops quotes, and a comment after white space. */
static bl_span bare_value(bl_span value)
{
    value = bl_span_trim(value);
    if (bl_span_starts_with(value, "\"") || bl_span_starts_with(value, "'")) {
        bl_span rest = bl_span_of(value.data + 1, value.size - 1);
        bl_span quoted = bl_span_split(&rest, (char)value.data[0]);
        if (quoted.size < value.size - 1 && starts_comment(bl_span_trim(rest)))
            return quoted;
    }
    for (size_t i = 1; i < value.size; i++) {
        bool after_space = value.data[i - 1] == ' ' || value.data[i - 1] == '\t';
        if (after_space && starts_comment(bl_span_of(value.data + i, 1)))
            return bl_span_trim(bl_span_of(value.data, i));
    }
    return value;
}

/* The name ends at "=", ":" or white space. A name alone turns a switch on. */
static bl_status take_line(bl_config *config, bl_span line, bl_error *err)
{
    bl_cursor in = bl_cursor_over(line);
    size_t size = 0;
    while (size < line.size && !strchr("=: \t", line.data[size]))
        size++;
    char name[LONGEST_NAME];
    normalise(bl_cursor_bytes(&in, size), name);
    in = bl_cursor_over(bl_span_trim(bl_cursor_rest(&in)));
    bool alone = starts_comment(bl_span_of(in.at, bl_cursor_left(&in)));
    if (bl_cursor_peek(&in) == '=' || bl_cursor_peek(&in) == ':')
        bl_cursor_skip(&in, 1);

    const bl_option_row *row = bl_option_find(name, err);
    if (!row)
        return BL_USAGE;
    if (strcmp(name, "config") == 0)
        return bl_fail(err, BL_USAGE, "one config file cannot name another");
    if (alone)
        return bl_config_set(config, name, row->kind == BL_OPTION_SWITCH ? "true" : "", err);
    bl_buffer value = {0};
    bl_status status = expand(bare_value(bl_cursor_rest(&in)), &value, err);
    const char *text = bl_buffer_terminated(&value);
    if (status == BL_OK && (status = bl_buffer_check(&value, err)) == BL_OK)
        status = bl_config_set(config, name, text, err);
    bl_buffer_clear(&value);
    return status;
}

bl_status bl_config_load(bl_config *config, const char *path, bl_error *err)
{
    bl_buffer text = {0};
    bl_status status = bl_text_file_read(path, &text, err);
    json_t *connector = NULL;
    if (status == BL_OK && (bl_connector_read(bl_buffer_view(&text), &connector, err) != BL_OK ||
                            (connector && bl_connector_apply(config, connector, err) != BL_OK)))
        status = bl_error_wrap(err, "%s", path);
    if (status == BL_OK && bl_span_trim(bl_buffer_view(&text)).size == 0)
        status = bl_fail(err, BL_USAGE, "%s is empty", path);
    bl_span rest = connector ? bl_span_text("") : bl_buffer_view(&text);
    json_decref(connector);
    for (size_t number = 1; status == BL_OK && rest.size > 0; number++) {
        bl_span line = bl_span_trim(bl_span_split(&rest, '\n'));
        if (starts_comment(line) || bl_span_starts_with(line, "["))
            continue;
        if (take_line(config, line, err) != BL_OK)
            status = bl_error_wrap(err, "%s, line %zu", path, number);
    }
    bl_buffer_clear(&text);
    return status;
}
