/* The table that statements are written for, and which of its columns takes each logged value. */
#ifndef BL_FORMAT_SQL_TABLE_H
#define BL_FORMAT_SQL_TABLE_H

#include "change/table.h"

typedef struct bl_sql_column {
    bl_buffer name;              /* quoted */
    const bl_column_def *logged; /* as of the row */
    const bl_column_def *def;    /* in the table written to; NULL if that lacks the column */
    bool is_written;             /* it exists, and the server does not compute it */
    bool may_auto_update;        /* by ON UPDATE CURRENT_TIMESTAMP */
    bool is_key;
    bool is_indexed;
} bl_sql_column;

typedef struct bl_sql_table {
    bl_buffer name; /* quoted, with its database */
    bool has_key;

    /* Each item of these starts with a comma. They are about columns that the rows lack. */
    bl_buffer filled_names; /* those that an INSERT must give a value */
    bl_buffer filled_values;
    bl_buffer kept; /* `c` = `c` for those that an UPDATE would set to the current time */

    size_t column_count; /* as in the bl_table */
    bl_sql_column columns[];
} bl_sql_table;

/* What has become of a table since its rows were logged. */
typedef struct bl_later_table {
    const char *db;
    const char *name;
    char *const *columns;    /* the name of each of the bl_table's; NULL for a dropped one */
    const bl_table_def *def; /* NULL if it is not known */
} bl_later_table;

/* `later` may be NULL. The result borrows both definitions. NULL if out of memory. */
bl_sql_table *bl_sql_table_new(const bl_table *table, const bl_later_table *later);
void bl_sql_table_free(void *table);

#endif
