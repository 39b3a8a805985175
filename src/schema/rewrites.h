/* Which values change when rows are converted from one definition to another. */
#ifndef BL_SCHEMA_REWRITES_H
#define BL_SCHEMA_REWRITES_H

#include "schema/schema.h"

#define BL_REWRITE_FILLS "is added and filled with a value"

typedef struct bl_conversion {
    bool lenient;    /* a value that does not fit is adjusted; otherwise the statement fails */
    bool grows_text; /* TEXT columns get room for their new character set */

    /* The old column that a new one continues, or NULL if it is added. */
    const bl_column_def *(*find_origin)(const void *user, const bl_column_def *column);
    const void *user;
} bl_conversion;

/* rewrites.c. These two return false if out of memory. */
bool bl_rewrites_add(bl_rewrites *rewrites, const char *column, const char *how);
bool bl_rewrites_find(const bl_table_def *old, const bl_table_def *def,
                      const bl_conversion *conversion, bl_rewrites *rewrites);

/* Each gives a bl_rewrite's `how`, or NULL if every value reads as before. */
const char *bl_added_column_rewrite(const bl_column_def *column, bool replaces_another);

/* column_rewrite.c */
const char *bl_column_rewrite(const bl_column_def *old, const bl_column_def *column,
                              const bl_conversion *conversion);

#endif
