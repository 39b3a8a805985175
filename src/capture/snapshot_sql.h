/* The SELECT for a chunk. */
#ifndef BL_CAPTURE_SNAPSHOT_SQL_H
#define BL_CAPTURE_SNAPSHOT_SQL_H

#include "capture/table.h"
#include "value/value.h"

/* Whether the table can be read in the order of its key, a part at a time. */
bool bl_chunk_has_order(const bl_table *table);

/* Appends what must stay the same for a condition to keep its meaning. */
void bl_chunk_describe_key(const bl_table *table, bl_buffer *out);

/* Appends the query. Its rows have a cell for each slot, then some for bl_chunk_condition. */
void bl_chunk_select(const bl_table *table, const char *after, uint64_t limit, bl_buffer *sql);
size_t bl_chunk_cell_count(const bl_table *table);

/* Appends a condition for the rows after this one. The server does the comparing. */
void bl_chunk_condition(const bl_table *table, const bl_span *cells, const bl_value *values,
                        bl_buffer *sql);

#endif
