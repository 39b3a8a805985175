/* The two syntaxes of a connector's configuration. */
#include <stdlib.h>

#include "base/cursor.h"
#include "client/text_file.h"
#include "pipeline/connector_file.h"
#include "value/charset.h"

enum {
    LONGEST_NAME = 512
};

static bool is_blank(int character)
{
    return character == ' ' || character == '\t' || character == '\f';
}

static void skip_blanks(bl_cursor *in)
{
    while (is_blank(bl_cursor_peek(in)))
        bl_cursor_skip(in, 1);
}

static void take_code_unit(bl_cursor *in, bl_buffer *utf16)
{
    if (!bl_buffer_unhex(utf16, bl_cursor_bytes(in, 4)))
        bl_cursor_spoil(in);
}

/* The backslash is taken already. The two halves of a surrogate pair are converted together. */
static void take_escape(bl_cursor *in, bl_buffer *out)
{
    static const char letters[] = "t\tn\nr\rf\f";
    uint8_t character = bl_cursor_left(in) > 0 ? bl_cursor_u8(in) : '\n';
    const char *letter = character > ' ' ? strchr(letters, character) : NULL;
    if (character == '\n') {
        skip_blanks(in);
    } else if (character != 'u') {
        bl_buffer_byte(out, letter ? (uint8_t)letter[1] : character);
    } else {
        bl_buffer utf16 = {0};
        bl_error ignored;
        take_code_unit(in, &utf16);
        while (bl_span_starts_with(bl_span_of(in->at, bl_cursor_left(in)), "\\u")) {
            bl_cursor_skip(in, 2);
            take_code_unit(in, &utf16);
        }
        out->failed |= bl_charset_to_utf8(bl_charset_by_name(bl_span_text("utf16")),
                                          bl_buffer_view(&utf16), out, &ignored) != BL_OK;
        bl_buffer_clear(&utf16);
    }
}

static const char *take_until(bl_cursor *in, const char *ends, bl_buffer *out)
{
    bl_buffer_reset(out);
    while (bl_cursor_left(in) > 0 && !strchr(ends, bl_cursor_peek(in))) {
        uint8_t character = bl_cursor_u8(in);
        if (character == '\\')
            take_escape(in, out);
        else
            bl_buffer_byte(out, character);
    }
    return bl_buffer_terminated(out);
}

/* Java reads a properties file as Latin-1, where it is not UTF-8. */
static json_t *text_of(bl_span value)
{
    bl_buffer text = {0};
    bl_error ignored;
    json_t *string = json_stringn((const char *)value.data, value.size);
    if (!string && bl_charset_to_utf8(bl_charset_by_name(bl_span_text("latin1")), value, &text,
                                      &ignored) == BL_OK)
        string = json_string(bl_buffer_terminated(&text));
    bl_buffer_clear(&text);
    return string;
}

/* False for a malformed escape. */
static bool parse_properties(bl_span text, json_t *properties)
{
    bl_cursor in = bl_cursor_over(text);
    bl_buffer name = {0};
    bl_buffer value = {0};
    for (skip_blanks(&in); bl_cursor_left(&in) > 0; skip_blanks(&in)) {
        if (strchr("#!\n", bl_cursor_peek(&in))) {
            const uint8_t *end = memchr(in.at, '\n', bl_cursor_left(&in));
            bl_cursor_skip(&in, end ? (size_t)(end + 1 - in.at) : bl_cursor_left(&in));
            continue;
        }
        const char *key = take_until(&in, "=: \t\f\n", &name);
        skip_blanks(&in);
        bl_cursor_skip(&in, bl_cursor_peek(&in) == '=' || bl_cursor_peek(&in) == ':');
        json_object_set_new_nocheck(properties, key,
                                    text_of(bl_span_text(take_until(&in, "\n", &value))));
    }
    bl_buffer_clear(&name);
    bl_buffer_clear(&value);
    return !bl_cursor_overran(&in);
}

static bool names_a_connector(const json_t *properties)
{
    static const char *const signs[] = {"connector.class", "database.hostname", "topic.prefix",
                                        "debezium.source.connector.class"};
    for (size_t i = 0; i < BL_COUNT(signs); i++) {
        if (json_object_get(properties, signs[i]))
            return true;
    }
    return false;
}

static bl_status parse_json(bl_span text, json_t **out, bl_error *err)
{
    json_error_t fault;
    json_t *whole = json_loadb((const char *)text.data, text.size, 0, &fault);
    /* The parser's own words would quote the text, which may be a password. */
    if (!whole)
        return bl_fail(err, BL_USAGE, "line %d, column %d: this is not valid JSON", fault.line,
                       fault.column);
    json_t *inner = json_object_get(whole, "config");
    *out = json_incref(json_is_object(inner) ? inner : whole);
    json_decref(whole);
    if (names_a_connector(*out))
        return BL_OK;
    return bl_fail(err, BL_USAGE,
                   "this JSON is no Debezium connector's configuration: it has no connector.class");
}

/* ${file:PATH:KEY} */
static bl_status look_up_in_file(bl_span reference, bl_buffer *out, bl_error *err)
{
    char path[LONGEST_NAME * 8];
    char key[LONGEST_NAME];
    if (!bl_span_copy(bl_span_split(&reference, ':'), path, sizeof path) ||
        !bl_span_copy(reference, key, sizeof key))
        return bl_fail(err, BL_USAGE, "the reference to a file is too long");
    bl_buffer text = {0};
    json_t *secrets = json_object();
    bl_status status = bl_text_file_read(path, &text, err);
    const char *value = NULL;
    if (status == BL_OK && parse_properties(bl_buffer_view(&text), secrets))
        value = json_string_value(json_object_get(secrets, key));
    if (value)
        bl_buffer_span(out, bl_span_trim(bl_span_text(value)));
    else if (status == BL_OK)
        status = bl_fail(err, BL_USAGE, "%s does not set %s", path, key);
    json_decref(secrets);
    bl_buffer_clear(&text);
    return status;
}

static bl_status look_up(bl_span provider, bl_span reference, bl_buffer *out, bl_error *err)
{
    char name[LONGEST_NAME];
    if (bl_span_is(provider, "file"))
        return look_up_in_file(reference, out, err);
    if (!bl_span_is(provider, "env"))
        return bl_fail(err, BL_USAGE,
                       "of Kafka's config providers, only env and file are supported");
    const char *value = bl_span_copy(reference, name, sizeof name) ? getenv(name) : NULL;
    if (!value)
        return bl_fail(err, BL_USAGE, "the environment variable %.*s is not set",
                       BL_SPAN_ARGS(reference));
    bl_buffer_text(out, value);
    return BL_OK;
}

/* ${PROVIDER:REFERENCE}, and Debezium Server's ${VARIABLE} where that is set. */
static bl_status expand(const char *text, bl_buffer *out, bl_error *err)
{
    for (const char *start; (start = strstr(text, "${")) && strchr(start, '}');) {
        const char *end = strchr(start, '}');
        bl_span reference = bl_span_of(start + 2, (size_t)(end - start - 2));
        bl_span first = bl_span_split(&reference, ':');
        bl_buffer_append(out, text, (size_t)(start - text));
        if (reference.size > 0 && look_up(first, reference, out, err) != BL_OK)
            return bl_failure(err);
        if (reference.size == 0 && look_up(bl_span_text("env"), first, out, err) != BL_OK)
            bl_buffer_append(out, start, (size_t)(end + 1 - start));
        text = end + 1;
    }
    bl_buffer_text(out, text);
    return BL_OK;
}

/* Kafka Connect takes any scalar, and trims it. */
static bl_status settle_value(json_t *value, json_t **out, bl_error *err)
{
    bl_buffer text = {0};
    bl_status status = BL_OK;
    if (json_is_string(value))
        status = expand(json_string_value(value), &text, err);
    else if (json_is_array(value) || json_is_object(value))
        status = bl_fail(err, BL_USAGE, "the value is not a string, a number, true or false");
    else if (json_is_integer(value))
        bl_buffer_printf(&text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        bl_buffer_printf(&text, "%.0f", json_real_value(value));
    else if (json_is_boolean(value))
        bl_buffer_text(&text, json_is_true(value) ? "true" : "false");
    bl_span trimmed = bl_span_trim(bl_span_text(bl_buffer_terminated(&text)));
    if (status == BL_OK && (text.failed || !(*out = text_of(trimmed))))
        status = bl_fail_memory(err);
    bl_buffer_clear(&text);
    return status;
}

bl_status bl_connector_read(bl_span text, json_t **out, bl_error *err)
{
    json_t *properties = NULL;
    bl_status status = BL_OK;
    if (bl_span_starts_with(bl_span_trim(text), "{")) {
        status = parse_json(text, &properties, err);
    } else if (!parse_properties(text, properties = json_object()) &&
               names_a_connector(properties)) {
        status = bl_fail(err, BL_USAGE, "a \\u is not followed by four hexadecimal digits");
    }
    void *at = names_a_connector(properties) ? json_object_iter(properties) : NULL;
    for (; status == BL_OK && at; at = json_object_iter_next(properties, at)) {
        json_t *settled = NULL;
        if (settle_value(json_object_iter_value(at), &settled, err) == BL_OK)
            json_object_iter_set_new(properties, at, settled);
        else
            status = bl_error_wrap(err, "%s", json_object_iter_key(at));
    }
    if (status == BL_OK && names_a_connector(properties))
        *out = properties;
    else
        json_decref(properties);
    return status;
}
