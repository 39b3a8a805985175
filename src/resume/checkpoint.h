/* Everything that a stream needs to resume at the very next change. */
#ifndef BL_RESUME_CHECKPOINT_H
#define BL_RESUME_CHECKPOINT_H

#include "base/state_json.h"
#include "binlog/gtid_set.h"
#include "change/change.h"
#include "source/server.h"

#define BL_CHECKPOINT_KEY "checkpoint"

/* A cursor within the checkpoint's file. */
typedef struct bl_change_id {
    uint64_t offset;
    uint64_t index;
} bl_change_id;

/* How much of the current transaction was delivered. */
typedef struct bl_progress {
    bool begin_emitted; /* its begin record was delivered */
    uint64_t rows;
    bl_change_id first;
    bl_change_id next; /* changes before it are not delivered again */
} bl_progress;

/* A zeroed struct is no checkpoint. */
typedef struct bl_checkpoint {
    char *start; /* set by `binlane state set`, in --from syntax; overrides all the rest */

    char server[BL_IDENTITY_SIZE]; /* "" if only files were read */
    bl_resume_point at;            /* the next event to read */
    uint32_t timestamp;            /* of the last transaction */

    bool gtids_known;     /* `executed` is complete, and every transaction has a GTID */
    bl_gtid_set executed; /* without the current transaction */
    bl_gtid_set skip;     /* seen on another server or given in --from; may still be ahead */
    bl_gtid_set spare;    /* see spare.h */
    bool needs_recheck;   /* the definitions come from the server before a failover */

    bool inside; /* `at` is within `transaction` */
    bl_transaction transaction;
    bl_progress progress;
    bl_buffer table_maps; /* of the current statement; see bl_layouts_save */
    bl_buffer query;

    /* After a failover: the interrupted transaction, and how many of its rows were delivered. */
    char interrupted_gtid[BL_GTID_TEXT_SIZE];
    uint64_t interrupted_rows;
} bl_checkpoint;

void bl_checkpoint_clear(bl_checkpoint *checkpoint);

static inline bool bl_checkpoint_has_position(const bl_checkpoint *checkpoint)
{
    return checkpoint->at.position.file[0] != '\0';
}

/* Adds to `seen` every GTID that must not be delivered again. */
BL_MUST_USE bl_status bl_checkpoint_seen(const bl_checkpoint *checkpoint, bl_gtid_set *seen,
                                         bl_error *err);

/* The stored form. NULL if out of memory. */
json_t *bl_checkpoint_encode(const bl_checkpoint *checkpoint);
BL_MUST_USE bl_status bl_checkpoint_decode(bl_checkpoint *checkpoint, bl_span text, bl_error *err);

/* NULL if out of memory. */
json_t *bl_gtid_set_to_json(const bl_gtid_set *set);

#endif
