/* The unread rows of a result, kept here so that the server can release its locks. */
#ifndef BL_SNAPSHOT_ROW_SPOOL_H
#define BL_SNAPSHOT_ROW_SPOOL_H

#include "os/spool.h"

/* A zeroed struct is empty. Add all rows before reading any. */
typedef struct bl_row_spool {
    bl_spool *spool;
    uint64_t offset; /* of the byte after `block` */
    bl_span block;   /* read, but not yet taken */
    bl_buffer scratch;
} bl_row_spool;

/* The cells of a row lie in one packet, in order. This is the part from the first to the last. */
bl_span bl_cells_extent(const bl_span *cells, size_t count);

void bl_row_spool_clear(bl_row_spool *rows);
BL_MUST_USE bl_status bl_row_spool_add(bl_row_spool *rows, const bl_span *cells, size_t count,
                                       bl_error *err);

/* The cells are valid until the next call. BL_END after the last row. */
BL_MUST_USE bl_status bl_row_spool_next(bl_row_spool *rows, bl_span *cells, size_t count,
                                        bl_error *err);

#endif
