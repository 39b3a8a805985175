#include "change/globs.h"

#include <stdlib.h>

#include "base/buffer.h"

void bl_globs_clear(bl_globs *globs)
{
    bl_text_list_clear(&globs->texts);
    bl_patterns_free(globs->patterns);
    globs->patterns = NULL;
}

/* The "]" that closes the set which opens at `start`, or NULL. */
static const char *find_set_end(const char *start)
{
    const char *at = start + 1;
    at += *at == '!' || *at == '^';
    at += *at == ']';
    for (; *at && *at != ']'; at++) {
        const char *class_end = strncmp(at, "[:", 2) == 0 ? strstr(at, ":]") : NULL;
        if (class_end)
            at = class_end + 1;
        else if (*at == '\\' && at[1])
            at++;
    }
    return *at ? at : NULL;
}

static void append_literal(bl_buffer *out, char character)
{
    if (strchr("\\^$.|?*+()[]{}-", character))
        bl_buffer_byte(out, '\\');
    bl_buffer_byte(out, (uint8_t)character);
}

static void append_set(bl_buffer *out, const char *start, const char *end)
{
    bool negated = start[1] == '!' || start[1] == '^';
    bl_buffer_text(out, negated ? "[^" : "[");
    for (const char *at = start + 1 + negated; at <= end; at++) {
        if (*at == '\\')
            append_literal(out, *++at);
        else
            bl_buffer_byte(out, (uint8_t)*at);
    }
}

static void translate(const char *glob, bl_buffer *out)
{
    bl_buffer_text(out, "(?s)");
    for (const char *at = glob; *at; at++) {
        const char *set_end = *at == '[' ? find_set_end(at) : NULL;
        if (set_end) {
            append_set(out, at, set_end);
            at = set_end;
        } else if (*at == '*' || *at == '?') {
            bl_buffer_text(out, *at == '*' ? ".*" : ".");
        } else {
            at += *at == '\\' && at[1];
            append_literal(out, *at);
        }
    }
}

bl_status bl_globs_add(bl_globs *globs, bl_span glob, bool any_case, bl_error *err)
{
    char *text = bl_span_dup(glob);
    bl_buffer expression = {0};
    if (text)
        translate(text, &expression);
    bl_status status = text ? bl_buffer_check(&expression, err) : bl_fail_memory(err);
    if (status == BL_OK)
        status = bl_patterns_add(&globs->patterns, bl_buffer_view(&expression), any_case, err);
    if (status == BL_USAGE)
        bl_error_set(err, BL_USAGE,
                     "\"%s\" is not a valid glob: it is not UTF-8, or has a wrong range in [ ]",
                     text);
    if (status == BL_OK && !bl_text_list_add(&globs->texts, text))
        status = bl_fail_memory(err);
    bl_buffer_clear(&expression);
    free(text);
    return status;
}

const char *bl_glob_split(const char *glob, char db[BL_FILE_NAME_SIZE + 1])
{
    const char *dot = strchr(glob, '.');
    bool fits =
        dot && bl_span_copy(bl_span_of(glob, (size_t)(dot - glob)), db, BL_FILE_NAME_SIZE + 1);
    return fits && bl_glob_is_literal(db) ? dot + 1 : NULL;
}
