/* The value that a column gets in the rows of a table that it is added to, or in an INSERT. */
#ifndef BL_CHANGE_FILL_H
#define BL_CHANGE_FILL_H

#include "change/table.h"

/*
 * False unless the value is certain, which it is not if the server computes or converts it, or if
 * it depends on the session. `value` may point into `own`.
 */
bool bl_table_column_fill(const bl_table_column *column, bl_buffer *own, bl_value *value);

bool bl_column_fill_is_certain(const bl_column_def *def);

#endif
