/* The private state of a snapshot, shared by the files that take it through its phases. */
#ifndef BL_SNAPSHOT_INTERNAL_H
#define BL_SNAPSHOT_INTERNAL_H

#include "snapshot/chunk.h"
#include "snapshot/initial_ddl.h"
#include "snapshot/progress.h"
#include "snapshot/read_ahead.h"
#include "snapshot/snapshot.h"
#include "snapshot/view.h"
#include "snapshot/window.h"
#include "source/backoff.h"

typedef enum bl_snapshot_phase {
    BL_SETTING_LOW,
    BL_OPENING,
    BL_CATCHING_UP,
    BL_READING,
    BL_ENDING /* the table's rows are out */
} bl_snapshot_phase;

struct bl_snapshot {
    const bl_context *context;
    bl_server *server;
    bl_table_factory *tables;
    const bl_definitions *for_copy;
    bool marks_tables; /* with records at their begin and end */
    bl_snapshot_list list;
    bl_snapshot_progress progress;
    bl_transaction no_transaction;
    uint64_t run; /* makes cursors unique among runs */
    uint64_t index;
    uint64_t serial;
    bool from_first_row;
    bl_initial_ddl ddl;

    /* Failures since the last chunk that was read to its end. */
    bl_backoff backoff;
    unsigned lock_failures;
    uint64_t first_lock_failure_ms;
    bl_error deferred; /* from bl_snapshot_release_server; its status is BL_OK if there is none */

    bl_snapshot_phase phase;
    bl_snapshot_table *current;
    unsigned failed_views; /* for this chunk */
    bool stream_waits;     /* pause at the low watermark: streamed changes cannot replace rows */
    bool first_in_table;
    unsigned final_rounds; /* of reading moved keys, after the table's last row */

    bl_view view;
    unsigned tries;
    uint64_t first_try_ms;
    uint64_t next_try_ms;
    uint64_t transactions_at_low;
    uint64_t stalled_ms; /* while this view was open */
    bl_window window;
    bool table_altered; /* DDL changed the table between the watermarks */
    bool is_ahead;      /* the view's rows may be newer than the stream */

    const bl_table *table;
    bl_key_order order;
    bl_buffer masked_row;
    bl_read_ahead *ahead; /* NULL with one connection */
    bl_chunk chunk;
    bool chunk_started;
    size_t moved_count; /* the chunk reads this many moved keys, and not the next rows */
    bool has_row;       /* a row was read since `current->after` was updated */
};

static inline bool bl_snapshot_table_is_read(const bl_snapshot_table *table)
{
    return table->after && strcmp(table->after, BL_SNAPSHOT_NO_MORE_ROWS) == 0;
}

/* The change that a phase may fill in. */
typedef struct bl_snapshot_output {
    bl_stream_position place;
    bl_change *change;
    bool emits;
} bl_snapshot_output;

/* parents.c */

/* A table that `child` refers to and that is still to be read, or NULL. */
bl_snapshot_table *bl_snapshot_pending_parent(bl_snapshot *snapshot,
                                              const bl_snapshot_table *child);
/* Returns the list's new head. */
bl_snapshot_table *bl_snapshot_put_parents_first(bl_snapshot *snapshot, bl_snapshot_table *head);

/* Each handles one phase, and returns BL_OK to go on or else what bl_snapshot_next returns. */

/* open_chunk.c */
BL_MUST_USE bl_status bl_snapshot_set_low(bl_snapshot *snapshot, bl_snapshot_output *out,
                                          bl_error *err);
BL_MUST_USE bl_status bl_snapshot_open_view(bl_snapshot *snapshot, bl_snapshot_output *out,
                                            bl_error *err);

/* read_chunk.c */
BL_MUST_USE bl_status bl_snapshot_start_reading(bl_snapshot *snapshot, bl_snapshot_output *out,
                                                bl_error *err);
BL_MUST_USE bl_status bl_snapshot_read_row(bl_snapshot *snapshot, bl_snapshot_output *out,
                                           bl_error *err);
void bl_snapshot_end_table(bl_snapshot *snapshot, bl_snapshot_output *out);

/* The query for the entry's next chunk. */
bl_chunk_query bl_snapshot_query(const bl_snapshot *snapshot, const bl_snapshot_table *entry,
                                 const bl_table *table, bl_key_order order);

/* Whether the window has all rows of the current table that changed meanwhile. */
bool bl_snapshot_trusts_window(const bl_snapshot *snapshot, const bl_window *window);

/* Builds the resume condition from the current row. It is too slow to do for every row. */
void bl_snapshot_save_resume_key(bl_snapshot *snapshot);

void bl_snapshot_init_change(bl_snapshot *snapshot, bl_snapshot_output *out);

/* Emits a record without a row about the current table. */
void bl_snapshot_emit_mark(bl_snapshot *snapshot, bl_snapshot_output *out, bl_op op);

#endif
