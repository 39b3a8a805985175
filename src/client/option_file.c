/*
 * inih reads groups, comments and keys. Values go around it, since it would cut them at 200 bytes
 * or at a semicolon, and knows neither MySQL's quotes nor its directives.
 */
#include <glob.h>
#include <stdio.h>

#include <ini.h>

#include "base/cursor.h"
#include "client/target.h"
#include "client/text_file.h"
#include "wire/proof.h"

enum {
    INCLUDE_DEPTH_LIMIT = 10,
    INCLUDE_COUNT_LIMIT = 1000
};

typedef struct reader {
    const char *path;
    bl_span rest;
    bl_span value; /* of the line that inih is looking at */
    bool has_value;
    unsigned depth;
    unsigned *files_read;
    bl_settings *settings;
    bl_status status;
    bl_error *err;
} reader;

static bl_status read_file(reader *file);

static void include_file(reader *parent, const char *path)
{
    reader file = {.path = path,
                   .depth = parent->depth + 1,
                   .files_read = parent->files_read,
                   .settings = parent->settings,
                   .err = parent->err};
    if (file.depth > INCLUDE_DEPTH_LIMIT || ++*file.files_read > INCLUDE_COUNT_LIMIT)
        parent->status =
            bl_fail(file.err, BL_USAGE, "option files include each other without end, at %s", path);
    else
        parent->status = read_file(&file);
}

static void include_folder(reader *parent, const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; parent->status == BL_OK && i < found.gl_pathc; i++)
            include_file(parent, found.gl_pathv[i]);
    }
    globfree(&found);
}

static void follow_directive(reader *file, bl_span line)
{
    bool is_folder = bl_span_starts_with(line, "!includedir");
    size_t skipped = strlen(is_folder ? "!includedir" : "!include");
    bl_span name = bl_span_trim(bl_span_of(line.data + skipped, line.size - skipped));
    const char *slash = strrchr(file->path, '/');

    bl_buffer path = {0};
    if (slash && !bl_span_starts_with(name, "/"))
        bl_buffer_append(&path, file->path, (size_t)(slash + 1 - file->path));
    bl_buffer_printf(&path, "%.*s%s", BL_SPAN_ARGS(name), is_folder ? "/*.cnf" : "");
    file->status = bl_buffer_check(&path, file->err);
    if (file->status == BL_OK && is_folder)
        include_folder(file, bl_buffer_terminated(&path));
    else if (file->status == BL_OK)
        include_file(file, bl_buffer_terminated(&path));
    bl_buffer_clear(&path);
}

static char *next_line(char *out, int room, void *user)
{
    reader *file = user;
    if (file->status != BL_OK || file->rest.size == 0)
        return NULL;
    bl_span line = bl_span_trim(bl_span_split(&file->rest, '\n'));
    if (bl_span_starts_with(line, "!include")) {
        follow_directive(file, line);
        line.size = 0;
    }
    file->value = line;
    bl_span key = bl_span_split(&file->value, '=');
    file->has_value = key.size < line.size;
    bool is_option = line.size > 0 && !strchr("[#;", line.data[0]);
    if (is_option)
        key = bl_span_trim(bl_span_split(&key, '#'));
    if (key.size > (size_t)room / 2)
        key.size = (size_t)room / 2;
    (void)snprintf(out, (size_t)room, "%.*s%s\n", BL_SPAN_ARGS(key), is_option ? "=" : "");
    return out;
}

/* Drops a comment, which starts at a # outside quotes, and then the quotes around the value. */
static bl_span bare_value(bl_span value)
{
    uint8_t quote = 0;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t character = value.data[i];
        if (quote && character == '\\')
            i++;
        else if (character == quote)
            quote = 0;
        else if (!quote && (character == '"' || character == '\''))
            quote = character;
        else if (!quote && character == '#')
            value.size = i;
    }
    value = bl_span_trim(value);
    bool quoted = value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
                  value.data[value.size - 1] == value.data[0];
    return quoted ? bl_span_of(value.data + 1, value.size - 2) : value;
}

/* A backslash before any other character stands for itself. */
static void unescape(bl_span value, bl_buffer *out)
{
    static const char escapes[] = "btnrs\\\"'";
    static const char meanings[] = "\b\t\n\r \\\"'";
    bl_cursor in = bl_cursor_over(value);
    while (bl_cursor_left(&in) > 0) {
        uint8_t character = bl_cursor_u8(&in);
        const char *escape = bl_cursor_left(&in) > 0 ? strchr(escapes, bl_cursor_peek(&in)) : NULL;
        if (character == '\\' && escape) {
            character = (uint8_t)meanings[escape - escapes];
            bl_cursor_skip(&in, 1);
        }
        bl_buffer_byte(out, character);
    }
}

static int take_option(void *user, const char *group, const char *key, const char *unused)
{
    (void)unused;
    reader *file = user;
    bl_setting setting = bl_setting_named(bl_span_text(key));
    if (!bl_span_is_nocase(bl_span_trim(bl_span_text(group)), "client") ||
        setting == BL_SETTING_COUNT)
        return 1;
    /* A bare "password" tells the mysql client to ask for one. */
    if (!file->has_value && setting != BL_SET_GET_SERVER_PUBLIC_KEY)
        return 1;

    bl_buffer value = {0};
    unescape(file->has_value ? bare_value(file->value) : bl_span_text("true"), &value);
    file->status = bl_buffer_check(&value, file->err);
    if (file->status == BL_OK)
        file->status = bl_settings_put(file->settings, setting, bl_buffer_view(&value), file->err);
    bl_secret_clear(&value);
    return 1;
}

static bl_status read_file(reader *file)
{
    bl_buffer text = {0};
    file->status = bl_text_file_read(file->path, &text, file->err);
    file->rest = bl_buffer_view(&text);
    int bad_line = ini_parse_stream(next_line, file, take_option, file);
    bl_secret_clear(&text);
    if (file->status == BL_OK && bad_line != 0)
        return bl_fail(file->err, BL_USAGE, "line %d of %s is neither a [group] nor an option",
                       bad_line, file->path);
    return file->status;
}

bl_status bl_option_file_read(const char *path, bl_settings *settings, bl_error *err)
{
    unsigned files_read = 0;
    reader file = {.path = path, .files_read = &files_read, .settings = settings, .err = err};
    return read_file(&file);
}
