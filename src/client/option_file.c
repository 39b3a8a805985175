#include "client/option_file.h"

#include <glob.h>

#include "base/key_value.h"
#include "os/text_file.h"

enum {
    INCLUDE_DEPTH_LIMIT = 10,
    INCLUDE_COUNT_LIMIT = 1000
};

static const bl_dialect option_file_dialect = {
    .comment_starts = "#;",
    .key_ends = "=#:",
    .directive = "!include",
    .escapes = "b\bt\tn\nr\rs \\\\\"\"''",
    .quoting = BL_QUOTING_MYSQL,
    .groups = BL_GROUPS_NAMED,
    .needs_equals = true,
};

typedef struct option_file {
    const char *path;
    unsigned depth;
    unsigned *include_count;
    bl_settings *settings;
} option_file;

static bl_status read_file(option_file *file, bl_error *err);

static bl_status include_file(const option_file *parent, const char *path, bl_error *err)
{
    option_file file = *parent;
    file.path = path;
    if (++file.depth > INCLUDE_DEPTH_LIMIT || ++*file.include_count > INCLUDE_COUNT_LIMIT)
        return bl_fail(err, BL_USAGE, "option files include each other in a loop, at %s", path);
    return read_file(&file, err);
}

static bl_status include_matches(const option_file *parent, const char *pattern, bl_error *err)
{
    glob_t found = {0};
    int result = glob(pattern, 0, NULL, &found);
    bl_status status = result == GLOB_NOSPACE ? bl_fail_memory(err) : BL_OK;
    for (size_t i = 0; result == 0 && status == BL_OK && i < found.gl_pathc; i++)
        status = include_file(parent, found.gl_pathv[i], err);
    globfree(&found);
    return status;
}

/* "!include FILE" or "!includedir FOLDER", relative to the including file. */
static bl_status follow_directive(const option_file *file, bl_span line, bl_error *err)
{
    bool is_folder = bl_span_starts_with(line, "!includedir");
    size_t skipped = strlen(is_folder ? "!includedir" : "!include");
    bl_span name = bl_span_trim(bl_span_of(line.data + skipped, line.size - skipped));
    const char *slash = strrchr(file->path, '/');

    bl_buffer buffer = {0};
    if (slash && !bl_span_starts_with(name, "/"))
        bl_buffer_append(&buffer, file->path, (size_t)(slash + 1 - file->path));
    bl_buffer_printf(&buffer, "%.*s%s", BL_SPAN_ARGS(name), is_folder ? "/*.cnf" : "");
    const char *path = bl_buffer_terminated(&buffer);
    bl_status status = bl_buffer_check(&buffer, err);
    if (status == BL_OK)
        status = is_folder ? include_matches(file, path, err) : include_file(file, path, err);
    bl_buffer_clear(&buffer);
    return status;
}

static bl_status on_entry(void *user, const bl_entry *entry, bl_error *err)
{
    const option_file *file = user;
    if (entry->is_directive)
        return follow_directive(file, entry->key, err);
    bl_setting setting = bl_setting_named(entry->key);
    if (!bl_span_is_nocase(entry->group, "client") || setting == BL_SETTING_COUNT)
        return BL_OK;
    if (entry->has_value)
        return bl_settings_put(file->settings, setting, entry->value, err);
    if (setting == BL_SET_GET_SERVER_PUBLIC_KEY)
        return bl_settings_put(file->settings, setting, bl_span_text("true"), err);
    /* Not an error: a bare "password" tells the mysql client to prompt for one. */
    return BL_OK;
}

static bl_status read_file(option_file *file, bl_error *err)
{
    bl_buffer text = {0};
    bl_status status = bl_text_file_read(file->path, &text, err);
    if (status == BL_OK)
        status = bl_key_values_parse(&option_file_dialect, file->path, bl_buffer_view(&text),
                                     on_entry, file, err);
    bl_secret_clear(&text);
    return status;
}

bl_status bl_option_file_read(const char *path, bl_settings *settings, bl_error *err)
{
    unsigned include_count = 0;
    option_file file = {.path = path, .include_count = &include_count, .settings = settings};
    return read_file(&file, err);
}
