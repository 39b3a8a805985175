/* The private state of a run, shared by run.c, run_open.c and run_rows.c. */
#ifndef BL_PIPELINE_RUN_INTERNAL_H
#define BL_PIPELINE_RUN_INTERNAL_H

#include "format/formatter.h"
#include "pipeline/run.h"
#include "pipeline/run_log.h"
#include "pipeline/sink_thread.h"
#include "pipeline/workers.h"

struct bl_run {
    const bl_context *context;
    bl_metrics *metrics;
    bl_reload *reload;
    bl_run_log log;
    bl_sink *sink;
    bl_formatter *formatter;
    bl_capture *capture;
    bl_encoder encoder;
    bl_workers *workers;      /* NULL with one thread */
    bl_sink_thread *writer;   /* NULL while it does not run */
    bl_journal unsaved;       /* goes with the next checkpoint */
    uint64_t next_request_ms; /* after a failure, requests wait until then */

    uint64_t now_ns; /* updated for each batch, not for each record */
    uint64_t committed_ms;
    uint64_t finished_ms;  /* when all deferred rows were last delivered */
    uint64_t uncommitted;  /* bytes sent since the last checkpoint */
    bool has_sent;         /* a batch went out while this one was filled */
    bool is_inside_record; /* that batch ended inside a giant record */
    bool rows_failed;      /* so the deferred events that are left are dropped */
    bool format_failed;    /* a change failed to format, so no checkpoint may follow */
    bl_stop stop;          /* set if the capture or the format has ended the run */
};

/* run_batch.c */

/* A bl_stall_fn, whose `user` is the run. */
void bl_run_on_stall(void *user, uint64_t more_ms, uint64_t total_ms);

/* Sends the batch without a checkpoint. */
BL_MUST_USE bl_status bl_run_send_batch(bl_run *run, bl_error *err);

/* For a change that the format has failed on: records a stop if `status` is BL_BLOCKED. */
bl_status bl_run_stop_at(bl_run *run, const bl_change *change, bl_status status, bl_error *err);

/* run_rows.c */

/* For the run's formatter and capture. End them before either is freed. */
void bl_run_start_encoders(bl_run *run, bl_json_style json_style);
void bl_run_end_encoders(bl_run *run);

BL_MUST_USE bl_status bl_run_take_deferred(bl_run *run, bl_deferred *event, bl_error *err);

/* run_open.c */

/* Opens the sink, the format and the capture, and starts the sink's thread. */
BL_MUST_USE bl_status bl_run_set_up(bl_run *run, bl_error *err);

/*
 * Opens them anew for a reload or a snapshot request, and starts that thread again. It must have
 * ended with a checkpoint. If the new capture cannot be opened, the old one goes on.
 */
BL_MUST_USE bl_status bl_run_reopen(bl_run *run, bl_error *err);

#endif
