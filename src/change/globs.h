/* Lists of shell globs. Unlike fnmatch, they match UTF-8 by character in any locale. */
#ifndef BL_CHANGE_GLOBS_H
#define BL_CHANGE_GLOBS_H

#include "base/text_list.h"
#include "change/patterns.h"

/* A zeroed struct is empty. Check bl_patterns_status after matching. */
typedef struct bl_globs {
    bl_text_list texts;
    bl_patterns *patterns;
} bl_globs;

void bl_globs_clear(bl_globs *globs);
BL_MUST_USE bl_status bl_globs_add(bl_globs *globs, bl_span glob, bool any_case, bl_error *err);

static inline bool bl_globs_match_one(const bl_globs *globs, size_t index, const char *name)
{
    return bl_patterns_match_one(globs->patterns, index, name);
}

static inline bool bl_glob_is_literal(const char *glob)
{
    return !strpbrk(glob, "*?[\\");
}

/* Splits a glob whose database is spelled out. Returns the part for the table, or NULL. */
const char *bl_glob_split(const char *glob, char db[BL_FILE_NAME_SIZE + 1]);

#endif
