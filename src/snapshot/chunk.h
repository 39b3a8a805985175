/* The rows of one snapshot SELECT. Reads one row ahead to detect the table's last row. */
#ifndef BL_SNAPSHOT_CHUNK_H
#define BL_SNAPSHOT_CHUNK_H

#include "client/connection.h"
#include "snapshot/select.h"

typedef struct bl_chunk_row {
    bl_buffer bytes;
    bl_span *cells;
    bl_value *values;
} bl_chunk_row;

/* A zeroed struct is ready for bl_chunk_start. */
typedef struct bl_chunk {
    bl_connection *connection;
    const bl_table *table;
    uint64_t rows_left;
    bl_result_row ahead;
    bool table_done; /* there is no row after the current one */

    size_t cell_count;
    bl_chunk_row row;
    bl_chunk_row spare;
} bl_chunk;

void bl_chunk_clear(bl_chunk *chunk);

/* The table must outlive the chunk's rows. */
BL_MUST_USE bl_status bl_chunk_start(bl_chunk *chunk, bl_connection *connection,
                                     const bl_table *table, const char *after, uint64_t max_rows,
                                     bl_error *err);

static inline bool bl_chunk_done(const bl_chunk *chunk)
{
    return chunk->table_done || chunk->rows_left == 0;
}

/* Advances `row`. On error, `row` is unchanged. */
BL_MUST_USE bl_status bl_chunk_next(bl_chunk *chunk, bl_error *err);

#endif
