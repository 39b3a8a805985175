/* Builds the SELECT for a snapshot chunk. */
#ifndef BL_SNAPSHOT_SELECT_H
#define BL_SNAPSHOT_SELECT_H

#include "change/table.h"
#include "value/value.h"

/* Whether the table can be read in chunks, in key order. */
bool bl_chunk_has_order(const bl_table *table);

/* Appends the key's column names and types. A saved condition is valid while they are the same. */
void bl_chunk_describe_key(const bl_table *table, bl_buffer *out);

/* Appends the query. It selects every column, plus extra cells for bl_chunk_condition. */
void bl_chunk_select(const bl_table *table, const char *after, uint64_t limit, bl_buffer *sql);
size_t bl_chunk_cell_count(const bl_table *table);

/* Appends a WHERE condition that selects the rows after this one. */
void bl_chunk_condition(const bl_table *table, const bl_span *cells, const bl_value *values,
                        bl_buffer *sql);

#endif
