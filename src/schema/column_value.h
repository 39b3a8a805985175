/* Converts text to a value of a column's type: a DEFAULT, or a cell of a result set. */
#ifndef BL_SCHEMA_COLUMN_VALUE_H
#define BL_SCHEMA_COLUMN_VALUE_H

#include "schema/definition.h"
#include "value/value.h"

/* Each is false if there is no such value. `value` may point into `own`, which must be empty. */
bool bl_column_parse_time(const bl_column_def *def, bl_span text, bl_value *value);
bool bl_column_parse_integer(bl_span text, bl_value *value);

/* Rounds to `scale` places. The text may have an exponent. */
bool bl_column_parse_decimal(bl_span text, size_t scale, bl_buffer *own, bl_value *value);

/* default_time.c: the DEFAULT of a date or time, in any spelling that the servers take. */
bool bl_column_parse_default_time(const bl_column_def *def, bl_value *value);

/* default_value.c: what the server stores for a literal DEFAULT. False for an expression. */
bool bl_column_parse_default(const bl_column_def *def, bl_buffer *own, bl_value *value);

#endif
