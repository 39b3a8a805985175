/* Joins reversals that follow each other, and are alike, into one statement. */
#ifndef BL_UNDO_BATCHER_H
#define BL_UNDO_BATCHER_H

#include "undo/reversal.h"

enum {
    BL_MAX_MATCHED_ROWS = 100 /* in an UPDATE or DELETE, whose cost grows with their square */
};

/* What a statement does to one column. */
typedef struct bl_assignment {
    bl_literal_kind kind; /* of its literals, NULL only if all are; absent if it is not set */
    uint64_t rows;        /* in which it is set */
    bl_buffer cases;      /* WHEN … THEN … */
} bl_assignment;

/* Zero it and set `script`. */
typedef struct bl_batcher {
    bl_script *script;
    bl_buffer piece; /* the latest reversal: its values, or its whole statement */
    bl_buffer key;   /* and the condition on its key */

    bl_reversal first; /* without its rows */
    uint64_t rows;
    size_t size;      /* the statement gets no longer than this */
    bl_buffer sql;    /* an INSERT so far, or else the first row's own statement */
    bl_buffer ending; /* what follows an INSERT's values */
    bl_buffer where;
    bl_buffer order;
    bl_assignment *assignments; /* for each column */
    size_t assignment_room;
    uint64_t key_hashes[BL_MAX_MATCHED_ROWS];
} bl_batcher;

void bl_batcher_clear(bl_batcher *batcher);

BL_MUST_USE bl_status bl_batcher_add(bl_batcher *batcher, bl_reversal *reversal, bl_error *err);

/* Adds the statement so far to the script. */
BL_MUST_USE bl_status bl_batcher_flush(bl_batcher *batcher, bl_error *err);

#endif
