/*
 * The threads of --threads. The reading thread gathers deferred events into jobs, takes them back
 * in order, and encodes one itself when it would have to wait. A worker stops at a row that fails
 * or logs, and leaves the rest of its job to the reading thread, so messages are those of one
 * thread.
 */
#ifndef BL_PIPELINE_WORKERS_H
#define BL_PIPELINE_WORKERS_H

#include "pipeline/encoder.h"

typedef struct bl_job {
    bl_arena memory; /* of the events */
    bl_deferred *first;
    bl_deferred *last;
    uint64_t now_ns;
    bl_batch records; /* of the rows that have been taken off the events */
    bool is_done;
} bl_job;

typedef struct bl_workers bl_workers;

/* `own` is the reading thread's encoder, and one of the `count`. Threads start on demand. */
BL_MUST_USE bl_status bl_workers_new(const bl_context *context, bl_encoder *own, unsigned count,
                                     bl_workers **out, bl_error *err);

/* Call it while the tables of its events still exist. */
void bl_workers_free(bl_workers *workers);

/* Copies the event into the open job. BL_AGAIN if that was full, and is now queued. */
BL_MUST_USE bl_status bl_workers_add(bl_workers *workers, const bl_deferred *event, uint64_t now_ns,
                                     bl_error *err);

/*
 * The oldest job, once no worker has it. NULL if there is none, or, without `wants_all`, if there
 * is room to read on. Some or all of its rows may be left. Release it before the next call.
 */
bl_job *bl_workers_take_back(bl_workers *workers, bool wants_all);
void bl_workers_release(bl_workers *workers, bl_job *job, size_t records_size);

#endif
