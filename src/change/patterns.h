/* Lists of regular expressions. Each must match a whole name. */
#ifndef BL_CHANGE_PATTERNS_H
#define BL_CHANGE_PATTERNS_H

#include "base/error.h"
#include "base/span.h"

typedef struct bl_patterns bl_patterns;

/* Takes the next expression off the list. A comma that is escaped or in braces does not end it. */
bl_span bl_patterns_next(bl_span *rest);

/* A comma-separated list that ignores case. BL_USAGE names a malformed expression. */
BL_MUST_USE bl_status bl_patterns_compile(bl_span list, bl_patterns **out, bl_error *err);
void bl_patterns_free(bl_patterns *patterns);

/* Adds one expression. Creates the list if `*patterns` is NULL. */
BL_MUST_USE bl_status bl_patterns_add(bl_patterns **patterns, bl_span expression, bool any_case,
                                      bl_error *err);

/* A match that fails for lack of memory gives false. Call bl_patterns_status before acting. */
bool bl_patterns_match(bl_patterns *patterns, const char *name);
bool bl_patterns_match_one(bl_patterns *patterns, size_t index, const char *name);

/* Whether some name that starts with `prefix` could match. */
bool bl_patterns_match_prefix(bl_patterns *patterns, const char *prefix);

/* Returns an error if any earlier match failed to run. Accepts NULL. */
BL_MUST_USE bl_status bl_patterns_status(const bl_patterns *patterns, bl_error *err);

#endif
