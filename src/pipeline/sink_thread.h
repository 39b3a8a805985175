/*
 * The thread that writes to the sink and saves checkpoints, while the next records are formatted.
 */
#ifndef BL_PIPELINE_SINK_THREAD_H
#define BL_PIPELINE_SINK_THREAD_H

#include "sink/sink.h"

/* A batch of records and, if `commits` is set, the checkpoint that follows them. */
typedef struct bl_sink_job {
    bl_batch batch;
    bool commits;
    bl_journal journal;
    bl_position position; /* of that checkpoint */
} bl_sink_job;

typedef struct bl_sink_thread bl_sink_thread;

typedef struct bl_sink_thread_report {
    bool idle;
    bool wants_commit;
    bool has_request;      /* the store holds one from `binlane state snapshot` */
    bl_position committed; /* no file name before the first checkpoint */
} bl_sink_thread_report;

/* Until bl_sink_thread_finish, only the new thread may use the sink. */
BL_MUST_USE bl_status bl_sink_thread_start(bl_sink *sink, atomic_uint_fast64_t *busy_since_ms,
                                           bl_sink_thread **out, bl_error *err);

/* Waits until all jobs are written or a write fails, then frees the thread. */
BL_MUST_USE bl_status bl_sink_thread_finish(bl_sink_thread *self, bl_error *err);

/* The job to fill. It is empty again after each bl_sink_thread_send. */
bl_sink_job *bl_sink_thread_job(bl_sink_thread *self);

/* Told that the sink has held the reading thread up by `more_ms`, in a wait of `total_ms`. */
typedef void bl_stall_fn(void *user, uint64_t more_ms, uint64_t total_ms);

/* Queues the job. Blocks while the queue is full, which bounds memory use. */
BL_MUST_USE bl_status bl_sink_thread_send(bl_sink_thread *self, bl_stall_fn *on_stall, void *user,
                                          bl_error *err);

/* Waits until all jobs are written, or a write fails. */
BL_MUST_USE bl_status bl_sink_thread_drain(bl_sink_thread *self, bl_stall_fn *on_stall, void *user,
                                           bl_error *err);

/* Returns an error or BL_STOPPED if writing has ended. */
BL_MUST_USE bl_status bl_sink_thread_describe(bl_sink_thread *self, bl_sink_thread_report *report,
                                              bl_error *err);

/* Whether over half of the allowed backlog was waiting at the last send. */
bool bl_sink_thread_is_behind(const bl_sink_thread *self);

#endif
