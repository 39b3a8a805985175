#include "base/key_value.h"

#include "base/encoding.h"
#include "base/reader.h"

#define BLANKS " \t\f"

typedef struct parser {
    const bl_dialect *dialect;
    bl_reader in;
    size_t lines_read;
    bl_span group;
    bl_buffer key;
    bl_buffer value;
    bl_entry_fn *on_entry;
    void *user;
} parser;

static bool next_is_one_of(const bl_reader *in, const char *characters)
{
    return bl_reader_peek(in) != 0 && strchr(characters, bl_reader_peek(in));
}

static bl_span consumed_since(bl_reader start, const bl_reader *in)
{
    return bl_reader_bytes(&start, bl_reader_left(&start) - bl_reader_left(in));
}

/* With `skips_escapes`, a character after a backslash does not count as an end. */
static bl_span take_until(bl_reader *in, const char *ends, bool skips_escapes)
{
    bl_reader start = *in;
    while (bl_reader_left(in) > 0 && !next_is_one_of(in, ends)) {
        if (bl_reader_u8(in) != '\\' || !skips_escapes || bl_reader_left(in) == 0)
            continue;
        bool continues_line = bl_reader_u8(in) == '\n';
        while (continues_line && next_is_one_of(in, BLANKS))
            bl_reader_skip(in, 1);
    }
    return consumed_since(start, in);
}

static bool is_comment_or_empty(const bl_dialect *dialect, bl_span text)
{
    bl_reader in = bl_reader_over(bl_span_trim(text));
    return bl_reader_left(&in) == 0 || next_is_one_of(&in, dialect->comment_starts);
}

/* In Java's syntax, white space after a backslash is escaped, so it stays. */
static bl_span trim(const bl_dialect *dialect, bl_span text)
{
    bl_span trimmed = bl_span_trim(text);
    if (dialect->java_escapes && trimmed.size > 0 && trimmed.data[trimmed.size - 1] == '\\')
        trimmed.size = text.size - (size_t)(trimmed.data - text.data);
    return trimmed;
}

/* A line and its continuation lines, trimmed. */
static bl_span take_line(parser *self)
{
    bl_reader start = self->in;
    bl_reader ahead = self->in;
    bool is_comment = is_comment_or_empty(self->dialect, take_until(&ahead, "\n", false));
    bl_span line = take_until(&self->in, "\n", self->dialect->java_escapes && !is_comment);
    bl_reader_skip(&self->in, 1);
    while (bl_reader_left(&start) > bl_reader_left(&self->in))
        self->lines_read += bl_reader_u8(&start) == '\n';
    return trim(self->dialect, line);
}

static bl_span unquote_simple(const bl_dialect *dialect, bl_span value)
{
    bl_reader in = bl_reader_over(value);
    if (next_is_one_of(&in, "\"'")) {
        bl_span quoted = take_until(&in, bl_reader_u8(&in) == '"' ? "\"" : "'", false);
        bl_reader_skip(&in, 1);
        if (!bl_reader_overran(&in) && is_comment_or_empty(dialect, bl_reader_rest(&in)))
            return quoted;
    }
    for (in = bl_reader_over(value); bl_reader_left(&in) > 0;) {
        uint8_t previous = bl_reader_u8(&in);
        if ((previous == ' ' || previous == '\t') && next_is_one_of(&in, dialect->comment_starts))
            break;
    }
    return bl_span_trim(consumed_since(bl_reader_over(value), &in));
}

static bl_span before_mysql_comment(bl_span value)
{
    bl_reader in = bl_reader_over(value);
    take_until(&in, "\"'#", false);
    while (next_is_one_of(&in, "\"'")) {
        take_until(&in, bl_reader_u8(&in) == '"' ? "\"" : "'", true);
        bl_reader_skip(&in, 1);
        take_until(&in, "\"'#", false);
    }
    return bl_span_trim(consumed_since(bl_reader_over(value), &in));
}

static bl_span unquote_mysql(bl_span value)
{
    value = before_mysql_comment(value);
    bl_reader in = bl_reader_over(value);
    if (value.size < 2 || !next_is_one_of(&in, "\"'"))
        return value;
    uint8_t quote = bl_reader_u8(&in);
    bl_span inside = bl_reader_bytes(&in, value.size - 2);
    return bl_reader_u8(&in) == quote ? inside : value;
}

static bl_span unquote(const bl_dialect *dialect, bl_span value)
{
    if (dialect->quoting == BL_QUOTING_SIMPLE)
        return unquote_simple(dialect, value);
    return dialect->quoting == BL_QUOTING_MYSQL ? unquote_mysql(value) : value;
}

/* `in` is after the first "\u". A whole run is converted at once, to join surrogate pairs. */
static bl_status unescape_unicode(bl_reader *in, bl_buffer *out, bl_error *err)
{
    bl_buffer utf16 = {0};
    bool valid = true;
    bl_reader ahead = *in;
    do {
        valid = bl_buffer_unhex(&utf16, bl_reader_bytes(&ahead, 4)) && !bl_reader_overran(&ahead);
        *in = ahead;
    } while (valid && bl_span_is(bl_reader_bytes(&ahead, 2), "\\u"));
    bl_status status = bl_buffer_check(&utf16, err);
    if (!valid)
        status = bl_fail(err, BL_USAGE, "a \\u is not followed by four hexadecimal digits");
    if (status == BL_OK)
        status = bl_decode_utf16(bl_buffer_view(&utf16), out, err);
    bl_secret_clear(&utf16);
    return status;
}

/* `in` is after the backslash. */
static bl_status unescape_one(const bl_dialect *dialect, bl_reader *in, bl_buffer *out,
                              bl_error *err)
{
    for (const char *pair = dialect->escapes; pair && *pair; pair += 2) {
        if (bl_reader_peek(in) == (uint8_t)pair[0]) {
            bl_reader_skip(in, 1);
            bl_buffer_byte(out, (uint8_t)pair[1]);
            return BL_OK;
        }
    }
    if (!dialect->java_escapes) {
        bl_buffer_byte(out, '\\');
        return BL_OK;
    }
    uint8_t character = bl_reader_left(in) > 0 ? bl_reader_u8(in) : '\n';
    if (character == 'u')
        return unescape_unicode(in, out, err);
    if (character != '\n')
        bl_buffer_byte(out, character);
    while (character == '\n' && next_is_one_of(in, BLANKS))
        bl_reader_skip(in, 1);
    return BL_OK;
}

/* Points `*text` at the result, which is in `out`. */
static bl_status unescape(const bl_dialect *dialect, bl_span *text, bl_buffer *out, bl_error *err)
{
    bl_buffer_reset(out);
    for (bl_reader in = bl_reader_over(*text); bl_reader_left(&in) > 0;) {
        uint8_t character = bl_reader_u8(&in);
        if (character != '\\')
            bl_buffer_byte(out, character);
        else if (unescape_one(dialect, &in, out, err) != BL_OK)
            return bl_failure(err);
    }
    *text = bl_buffer_view(out);
    return bl_buffer_check(out, err);
}

/* Moves from the end of the key to the start of the value. False if there is no value. */
static bool skip_separator(const bl_dialect *dialect, bl_reader *in)
{
    if (dialect->needs_equals)
        take_until(in, "=", false);
    *in = bl_reader_over(bl_span_trim(bl_reader_rest(in)));
    if (next_is_one_of(in, "=:")) {
        bl_reader_skip(in, 1);
        return true;
    }
    if (dialect->quoting != BL_QUOTING_NONE && next_is_one_of(in, dialect->comment_starts))
        return false;
    return bl_reader_left(in) > 0;
}

static bl_status parse_pair(parser *self, bl_span line, bl_entry *entry, bl_error *err)
{
    const bl_dialect *dialect = self->dialect;
    bl_reader in = bl_reader_over(line);
    entry->key = trim(dialect, take_until(&in, dialect->key_ends, dialect->java_escapes));
    entry->has_value = skip_separator(dialect, &in);
    if (entry->has_value)
        entry->value = unquote(dialect, bl_span_trim(bl_reader_rest(&in)));
    if (dialect->java_escapes && unescape(dialect, &entry->key, &self->key, err) != BL_OK)
        return bl_failure(err);
    return unescape(dialect, &entry->value, &self->value, err);
}

static bl_status parse_group(parser *self, bl_span line, bl_error *err)
{
    bl_reader in = bl_reader_over(line);
    bl_reader_skip(&in, 1);
    self->group = bl_span_trim(take_until(&in, "]", false));
    if (bl_reader_left(&in) == 0 && self->dialect->groups == BL_GROUPS_NAMED)
        return bl_fail(err, BL_USAGE, "the group name has no closing ]");
    return BL_OK;
}

static bl_status parse_line(parser *self, bl_entry *entry, bl_error *err)
{
    const bl_dialect *dialect = self->dialect;
    bl_span line = take_line(self);
    if (is_comment_or_empty(dialect, line))
        return BL_OK;
    if (dialect->groups != BL_GROUPS_NONE && bl_span_starts_with(line, "["))
        return parse_group(self, line, err);
    entry->is_directive = dialect->directive && bl_span_starts_with(line, dialect->directive);
    if (entry->is_directive)
        entry->key = line;
    else if (parse_pair(self, line, entry, err) != BL_OK)
        return bl_failure(err);
    return self->on_entry(self->user, entry, err);
}

bl_status bl_key_values_parse(const bl_dialect *dialect, const char *path, bl_span text,
                              bl_entry_fn *on_entry, void *user, bl_error *err)
{
    parser self = {
        .dialect = dialect, .in = bl_reader_over(text), .on_entry = on_entry, .user = user};
    /* Growing later would leave copies of passwords in freed memory. */
    bl_status status = bl_buffer_reserve(&self.value, text.size) ? BL_OK : bl_fail_memory(err);
    while (status == BL_OK && bl_reader_left(&self.in) > 0) {
        bl_entry entry = {.line = self.lines_read + 1, .group = self.group};
        if (parse_line(&self, &entry, err) != BL_OK)
            status = bl_error_wrap(err, "%s, line %zu", path, entry.line);
    }
    bl_secret_clear(&self.key);
    bl_secret_clear(&self.value);
    return status;
}
