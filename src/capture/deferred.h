/*
 * Rows events that the consumer decodes itself, perhaps later and on another thread. The capture
 * reads on meanwhile, but only through events that it can take back if such a row fails. Before any
 * other event, and before it returns anything else, it has the consumer finish all that it holds.
 */
#ifndef BL_CAPTURE_DEFERRED_H
#define BL_CAPTURE_DEFERRED_H

#include "base/arena.h"
#include "capture/capture.h"
#include "change/stored_rows.h"
#include "resume/checkpoint.h"

/* The parts of the checkpoint that later events move, as they were before a deferred one. */
typedef struct bl_earlier_checkpoint {
    uint64_t offset;
    bl_resume_info resume_info;
    uint32_t timestamp;
    bool inside;
    bool has_progress; /* false while earlier rows of the transaction are still to be counted */
    bl_progress progress;
    bl_span uses; /* see bl_layouts */
} bl_earlier_checkpoint;

typedef struct bl_deferred {
    bl_stored_rows rows;
    bl_progress delivered; /* by the consumer; see bl_deferred_count */
    uint64_t by_op[BL_OP_DELETE + 1];
    struct bl_deferred *next; /* for the consumer */

    /* For the capture. */
    uint8_t event_type;
    uint64_t transactions; /* that were closed before it */
    bl_earlier_checkpoint earlier;
} bl_deferred;

/* Delivers and settles all deferred events, in order. */
typedef bl_status bl_finish_deferred_fn(void *user, bl_error *err);

/* From now on, bl_capture_next may give a deferred event in place of its rows. */
void bl_capture_allow_deferring(bl_capture *capture, bl_finish_deferred_fn *finish, void *user);

/* NULL if the last change is an ordinary one. Valid as long as that change. */
bl_deferred *bl_capture_deferred(bl_capture *capture);

/* A copy that lasts as long as its memory, if the caller retains its table. NULL without memory. */
bl_deferred *bl_deferred_copy(const bl_deferred *deferred, bl_arena *arena);

/* Counts `count` rows as delivered, from that with the cursor index `first` on. */
static inline void bl_deferred_count(bl_deferred *deferred, bl_op op, uint64_t first,
                                     uint64_t count)
{
    bl_progress *delivered = &deferred->delivered;
    if (delivered->rows == 0)
        delivered->first.index = first;
    delivered->rows += count;
    delivered->next.index = first + count;
    deferred->by_op[op] += count;
}

/* Call it for each event in order, once its records are on their way to the sink. */
BL_MUST_USE bl_status bl_capture_settle(bl_capture *capture, const bl_deferred *deferred,
                                        bl_error *err);

/*
 * In place of that, for an event whose next row has failed: moves the checkpoint back to that row,
 * and forgets all later events. Do not call bl_capture_next again.
 */
void bl_capture_rewind(bl_capture *capture, const bl_deferred *deferred);

/* After that, if the row could not be decoded: names it in `err`, and records the stop. */
bl_status bl_capture_reject_deferred(bl_capture *capture, const bl_deferred *deferred,
                                     bl_error *err);

/* Has the consumer finish, so that a checkpoint can be saved. */
BL_MUST_USE bl_status bl_capture_finish_deferred(bl_capture *capture, bl_error *err);

#endif
