/* Joins reversals that follow each other, and are alike, into one statement. */
#ifndef BL_UNDO_BATCHER_H
#define BL_UNDO_BATCHER_H

#include "undo/reversal.h"

enum {
    BL_MAX_MATCHED_ROWS = 100 /* in an UPDATE or DELETE, whose cost grows with their square */
};

/* Zero it and set `script`. */
typedef struct bl_batcher {
    bl_script *script;
    bl_buffer piece; /* the latest reversal: its values, or its whole statement */
    bl_buffer key;   /* and the condition on its key */

    bl_reversal first; /* without its rows */
    uint64_t rows;
    size_t size;      /* the statement gets no longer than this */
    bl_buffer kinds;  /* for each column that is set, the kind of its literals; else absent */
    bl_buffer sql;    /* an INSERT so far, or else the first row's own statement */
    bl_buffer ending; /* what follows an INSERT's values, or an UPDATE's assignments */
    bl_buffer where;
    bl_buffer order;
    bl_buffer *cases; /* for each column, its WHEN … THEN … */
    size_t case_count;
    uint64_t key_hashes[BL_MAX_MATCHED_ROWS];
} bl_batcher;

void bl_batcher_clear(bl_batcher *batcher);

BL_MUST_USE bl_status bl_batcher_add(bl_batcher *batcher, bl_reversal *reversal, bl_error *err);

/* Adds the statement so far to the script. */
BL_MUST_USE bl_status bl_batcher_flush(bl_batcher *batcher, bl_error *err);

#endif
