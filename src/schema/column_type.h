/* A column's type in the servers' own spelling, whatever synonym the statement used. */
#ifndef BL_SCHEMA_COLUMN_TYPE_H
#define BL_SCHEMA_COLUMN_TYPE_H

#include "schema/definition.h"

/* The length, precision or fraction digits, with the type's default where none is stated. */
int64_t bl_column_length(const bl_column_def *column);

/* The most bytes that a TEXT or BLOB holds. */
uint64_t bl_column_text_capacity(const bl_column_def *column);

/* What CONVERT TO makes of a TEXT, so that it holds as many characters: "MEDIUMTEXT", say. */
const char *bl_column_converted_text_name(const bl_column_def *column, const bl_charset *to);

/* FLOAT(M,D) stores its largest value as one that strict mode takes to be out of its range. */
bool bl_column_rejects_real(const bl_column_def *column, double number);

/* Appends the type in lower case, as in "bigint unsigned" or "enum('a','b')". */
void bl_column_write_type(const bl_column_def *column, bl_buffer *out);

/* Whether two definitions have the same columns in the same order, and as many keys. */
bool bl_table_defs_alike(const bl_table_def *a, const bl_table_def *b);

#endif
