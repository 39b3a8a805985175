/* The rows of one snapshot SELECT. Reads one row ahead to detect the table's last row. */
#ifndef BL_SNAPSHOT_CHUNK_H
#define BL_SNAPSHOT_CHUNK_H

#include "client/connection.h"
#include "snapshot/row_spool.h"
#include "snapshot/select.h"

typedef struct bl_chunk_row {
    bl_buffer bytes;
    bl_span *cells;
    bl_value *values;
} bl_chunk_row;

/* A zeroed struct is ready for bl_chunk_start. */
typedef struct bl_chunk {
    bl_connection *connection; /* NULL once the rest of the result is in `spooled` */
    bl_chunk_query query;      /* its condition is not kept */
    uint64_t rows_left;
    const bl_span *ahead;
    bool query_done; /* there is no row after the current one */

    bl_row_spool spooled;
    bl_span *spooled_cells;
    bl_cell_form *forms;
    bool *is_text;
    size_t cell_count;
    bl_chunk_row row;
    bl_chunk_row spare;
} bl_chunk;

void bl_chunk_clear(bl_chunk *chunk);

/* The table must outlive the chunk's rows. */
BL_MUST_USE bl_status bl_chunk_start(bl_chunk *chunk, bl_connection *connection,
                                     const bl_chunk_query *query, bl_error *err);

static inline bool bl_chunk_done(const bl_chunk *chunk)
{
    return chunk->query_done || chunk->rows_left == 0;
}

/* Advances `row`. On error, `row` is unchanged. */
BL_MUST_USE bl_status bl_chunk_next(bl_chunk *chunk, bl_error *err);

/* Reads the rest of the result, so that the connection is no longer needed. `row` is unchanged. */
BL_MUST_USE bl_status bl_chunk_spool(bl_chunk *chunk, const bl_context *context, bl_error *err);

/*
 * Finds the condition of the chunk that follows an ordered query's, without fetching its rows. The
 * caller frees it. It is NULL if no row follows.
 */
BL_MUST_USE bl_status bl_chunk_find_next(bl_connection *connection, bl_chunk_query query,
                                         char **condition, bl_error *err);

#endif
