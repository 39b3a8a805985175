/* The values that --where compares a column with. */
#ifndef BL_CHANGE_WHERE_VALUES_H
#define BL_CHANGE_WHERE_VALUES_H

#include "schema/definition.h"
#include "value/value.h"

/* False if the text is no value of the column's type. `value` may point into `text` or `own`. */
bool bl_where_parse_value(const bl_column_def *column, char *text, bl_buffer *own, bl_value *value);

/* Below, at or above 0 as `stored`, which is not NULL, is below, at or above the typed value. */
int bl_where_compare(const bl_value *stored, const bl_value *typed);

#endif
