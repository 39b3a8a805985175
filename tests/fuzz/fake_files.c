/* Keeps fuzzed input away from the machine's files. The linker's --wrap dictates the names. */
#include <glob.h>

#include "fuzz.h"
#include "os/text_file.h"

bl_status fake_read(const char *path, bl_buffer *text,
                    bl_error *err) __asm__("__wrap_bl_text_file_read");
int fake_glob(const char *pattern, int flags, int (*on_error)(const char *, int),
              glob_t *found) __asm__("__wrap_glob64");

static bl_span main_file;
static bl_span other_file;

void fake_files_set(bl_span input)
{
    static bool has_environment;
    if (!has_environment)
        require(clearenv() == 0 && setenv("SET", "value", 1) == 0);
    has_environment = true;
    main_file = bl_span_split(&input, '\x1c');
    other_file = input;
}

bl_status fake_read(const char *path, bl_buffer *text, bl_error *err)
{
    if (strcmp(path, "main") == 0)
        return bl_text_from_bytes(path, main_file, text, err);
    if (strcmp(path, "other") == 0)
        return bl_text_from_bytes(path, other_file, text, err);
    return bl_fail(err, BL_USAGE, "cannot open %s", path);
}

/* Allocates as glob does, so that the real globfree can release the result. */
int fake_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    (void)pattern;
    (void)flags;
    (void)on_error;
    *found = (glob_t){.gl_pathc = 1, .gl_pathv = calloc(2, sizeof(char *))};
    require(found->gl_pathv && (found->gl_pathv[0] = strdup("other")));
    return 0;
}
