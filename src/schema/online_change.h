/*
 * Online schema changes. gh-ost, pt-online-schema-change and their like copy a table into a shadow
 * table with the new definition, and then swap the two. Only the tables' names show this.
 */
#ifndef BL_SCHEMA_ONLINE_CHANGE_H
#define BL_SCHEMA_ONLINE_CHANGE_H

#include "base/position.h"
#include "schema/schema.h"

typedef enum bl_helper_role {
    BL_HELPER_NONE,
    BL_HELPER_SHADOW,  /* the copy that takes the table's place */
    BL_HELPER_RETIRED, /* the table itself after the swap */
    BL_HELPER_LOG      /* the tool's own notes */
} bl_helper_role;

/* What a table's name says about it. */
typedef struct bl_helper {
    bl_helper_role role;
    char base[BL_FILE_NAME_SIZE + 1]; /* the table being changed */
} bl_helper;

bl_helper bl_helper_of(const char *table);

/* Another name that the base may have, or NULL. A tool adds underscores if a name is taken. */
static inline const char *bl_helper_next_base(const char *base)
{
    return base[0] == '_' ? base + 1 : NULL;
}

/* The definition of _TABLE_SUFFIX, or NULL. */
const bl_table_def *bl_helper_def(const bl_schema *schema, const char *db, const char *table,
                                  const char *suffix);

/* Whether the name is free only because gh-ost's cut-over in two steps is half done. */
bool bl_is_between_cut_over_steps(const bl_schema *schema, const char *db, const char *table);

/* The column of `old` whose values the tools copy into a column of the shadow table, or NULL. */
const bl_column_def *bl_online_change_origin(const bl_table_def *old, const bl_column_def *column);

/* Lists the values that may differ after the rows were copied. False if out of memory. */
bool bl_online_change_rewrites(const bl_table_def *old, const bl_table_def *shadow,
                               bl_rewrites *rewrites);

/* Whether a new unique key may have kept rows out of the shadow table. */
bool bl_online_change_may_lose_rows(const bl_table_def *old, const bl_table_def *shadow);

#endif
