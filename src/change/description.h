/* What a schema record says of a table's columns. */
#ifndef BL_CHANGE_DESCRIPTION_H
#define BL_CHANGE_DESCRIPTION_H

#include "change/table.h"

/* False for a column that records leave out. */
static inline bool bl_table_column_is_shown(const bl_table_column *column)
{
    return !column->rule.excluded && !column->rule.omitted;
}

static inline bool bl_table_column_is_masked(const bl_table_column *column)
{
    return column->rule.masked || column->rule.mask || column->rule.hash;
}

/* The SQL type, valid as long as the table. NULL if out of memory. */
const char *bl_table_column_type(const bl_table *table, size_t column);

/* False if there is none, or it is NULL or an expression. `value` may point into `own`. */
bool bl_table_column_default(const bl_table_column *column, bl_buffer *own, bl_value *value);

/* The same for two tables whose schema records are the same. 0 if out of memory. */
uint64_t bl_table_description_hash(const bl_table *table);

#endif
