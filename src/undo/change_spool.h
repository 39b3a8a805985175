/* The changes to take back. They go in oldest first, and come out newest first. */
#ifndef BL_UNDO_CHANGE_SPOOL_H
#define BL_UNDO_CHANGE_SPOOL_H

#include "format/sql_literal.h"
#include "os/spool.h"

typedef struct bl_spooled_change {
    bl_op op; /* BL_OP_BEGIN for a comment on the changes before it */
    uint32_t table;
    bool skips_foreign_keys;
    size_t column_count;
    bl_literal *before; /* NULL if the operation has no such image */
    bl_literal *after;
    bl_span comment;
} bl_spooled_change;

typedef struct bl_change_spool {
    bl_spool *spool;
    uint64_t unread; /* the bytes before the last change that came out */
    bl_buffer bytes; /* the change going in, or the window's */
    bl_span window;
    uint64_t window_start;
    bl_buffer literals;
} bl_change_spool;

/* `spool` must be zeroed. */
BL_MUST_USE bl_status bl_change_spool_init(bl_change_spool *spool, bl_error *err);
void bl_change_spool_clear(bl_change_spool *spool);

BL_MUST_USE bl_status bl_change_spool_push(bl_change_spool *spool, const bl_spooled_change *change,
                                           bl_error *err);

/* Call it after the last push. The change is valid until the next call. BL_END if none is left. */
BL_MUST_USE bl_status bl_change_spool_pop(bl_change_spool *spool, bl_spooled_change *change,
                                          bl_error *err);

#endif
