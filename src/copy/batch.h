/*
 * Gathers changes, and keeps only the last one of each key. A table's batch is then written as
 * deletes, upserts in their order, and new rows. Deleting earlier and inserting later never makes
 * two rows collide in a unique key, so only an update that gives up a unique value keeps its place.
 */
#ifndef BL_COPY_BATCH_H
#define BL_COPY_BATCH_H

#include "copy/keyed_list.h"
#include "copy/mapping.h"

typedef struct bl_batch_entry bl_batch_entry;

/* One table's part. A zeroed struct is empty. */
typedef struct bl_table_batch {
    const bl_mapping *mapping;
    struct bl_table_batch *next;
    bl_batch_entry *first;
    bl_batch_entry *last;
    size_t count;
} bl_table_batch;

/* Zero it and set `tally`. */
typedef struct bl_row_batch {
    bl_unfit_tally *tally;
    bl_keyed_list entries;
    bl_table_batch *first;
    bl_table_batch *last;
    bl_buffer key;
    bl_buffer text;
} bl_row_batch;

void bl_row_batch_clear(bl_row_batch *batch);

typedef enum bl_put_kind {
    BL_PUT_ABSENT, /* the target is known to lack the row */
    BL_PUT_NEW,    /* it should */
    BL_PUT_CHANGED,
    BL_PUT_REKEYED /* it gives up a value of a unique key */
} bl_put_kind;

/* For a whole row. It is BL_AGAIN, and does nothing, if the batch must be written first. */
BL_MUST_USE bl_status bl_row_batch_put(bl_row_batch *batch, bl_table_batch *table,
                                       const bl_value *row, bl_put_kind kind, bl_error *err);

/* For a row that has its key. */
BL_MUST_USE bl_status bl_row_batch_remove(bl_row_batch *batch, bl_table_batch *table,
                                          const bl_value *row, bl_error *err);

bool bl_row_batch_is_full(const bl_row_batch *batch);

/* Turns it into statements, which the target may not have run yet on return. */
BL_MUST_USE bl_status bl_row_batch_write(bl_row_batch *batch, bl_error *err);

#endif
