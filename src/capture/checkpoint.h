/* Where a stream stands: all that it needs to go on with the very next change. */
#ifndef BL_CAPTURE_CHECKPOINT_H
#define BL_CAPTURE_CHECKPOINT_H

#include "base/json.h"
#include "binlog/gtid_set.h"
#include "capture/change.h"
#include "source/server.h"

#define BL_CHECKPOINT_KEY "checkpoint"

/* A cursor within the checkpoint's file. */
typedef struct bl_change_place {
    uint64_t offset;
    uint64_t index;
} bl_change_place;

/* How much of the current transaction was delivered. */
typedef struct bl_progress {
    bool announced; /* its begin record is out */
    uint64_t rows;
    bl_change_place first;
    bl_change_place next; /* changes before it are not delivered again */
} bl_progress;

/* A zeroed struct is no checkpoint. */
typedef struct bl_checkpoint {
    char *start; /* set by an operator, in the form of --from; it then stands for all the rest */

    char server[BL_IDENTITY_SIZE]; /* "" when files were read */
    bl_bookmark at;                /* the next event to read */
    uint32_t timestamp;            /* of the last transaction */

    bool gtids_known;     /* `executed` is complete, and every transaction has a GTID */
    bl_gtid_set executed; /* without the current transaction */
    bl_gtid_set skip;     /* seen on another server, or named by --from, and maybe still ahead */

    bool inside; /* `at` is within `transaction` */
    bl_transaction transaction;
    bl_progress progress;
    bl_buffer table_maps; /* of the statement that `at` is in; see bl_layouts_save */
    bl_buffer query;

    /* After a failover: the transaction that was cut off, and the rows of it that are out. */
    char carried_gtid[BL_GTID_TEXT_SIZE];
    uint64_t carried_rows;

    /* What last stopped the stream, and whether an operator said to go on. */
    bl_position stop_at;
    char *stop_reason;
    bool skip_stop;
} bl_checkpoint;

void bl_checkpoint_clear(bl_checkpoint *checkpoint);

static inline bool bl_checkpoint_has_position(const bl_checkpoint *checkpoint)
{
    return checkpoint->at.position.file[0] != '\0';
}

/* Every transaction that is not to be delivered again. */
BL_MUST_USE bl_status bl_checkpoint_seen(const bl_checkpoint *checkpoint, bl_gtid_set *seen,
                                         bl_error *err);

/* The stored form. NULL without memory. */
json_t *bl_checkpoint_encode(const bl_checkpoint *checkpoint);
BL_MUST_USE bl_status bl_checkpoint_decode(bl_checkpoint *checkpoint, bl_span text, bl_error *err);

/* NULL without memory. */
json_t *bl_gtid_set_to_json(const bl_gtid_set *set);

#endif
