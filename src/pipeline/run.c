#include "os/clock.h"
#include "pipeline/run_internal.h"

enum {
    QUIET_COMMIT_MS = 500,   /* minimum time between checkpoints when there are no records */
    UNCOMMITTED_WAIT_MS = 20 /* maximum wait for a change while records are uncommitted */
};

static bl_status flush(void *user, bl_error *err)
{
    bl_run *run = user;
    run->is_inside_record = true;
    return bl_run_send_batch(run, err);
}

static bool can_commit(const bl_run *run, uint64_t bytes)
{
    if (!run->sink->store)
        return bytes > 0;
    if (run->format_failed || bl_capture_checkpoint_blocked(run->capture))
        return false;
    return bytes > 0 || bl_capture_can_save(run->capture);
}

static bool commit_is_due(const bl_run *run, uint64_t bytes)
{
    const bl_sink_tuning *tuning = &run->sink->tuning;
    uint64_t elapsed = bl_clock_ms() - run->committed_ms;
    if (bytes == 0)
        return elapsed >= QUIET_COMMIT_MS;
    return elapsed >= tuning->commit_ms || bytes >= tuning->commit_bytes;
}

static void attach_checkpoint(bl_run *run, bl_sink_job *job)
{
    job->commits = true;
    run->committed_ms = bl_clock_ms();
    run->uncommitted = 0;
    if (!run->sink->store)
        return;
    bl_capture_report report;
    bl_capture_describe(run->capture, &report);
    job->position = report.position;
    bl_journal_take(&job->journal, &run->unsaved);
    bl_capture_save(run->capture, &job->journal);
    bl_formatter_save(run->formatter, &job->journal);
}

static bl_status send_job(bl_run *run, bool commit_now, bl_error *err)
{
    bl_sink_job *job = bl_sink_thread_job(run->writer);
    run->uncommitted += job->batch.bytes.size;
    if (can_commit(run, run->uncommitted) && (commit_now || commit_is_due(run, run->uncommitted)))
        attach_checkpoint(run, job);
    if (!job->commits && job->batch.bytes.size == 0)
        return BL_OK;
    return bl_sink_thread_send(run->writer, bl_run_on_stall, run, err);
}

/* Moves the checkpoint to just before a rejected change, so that no record is repeated. */
static bl_status fail_change(bl_run *run, const bl_change *change, bl_status status, bl_error *err)
{
    run->format_failed = true;
    if (status == BL_FAILED || run->is_inside_record)
        return status;
    run->format_failed = !bl_capture_undo_last(run->capture);
    return bl_run_stop_at(run, change, status, err);
}

static bl_status take_change(bl_run *run, const bl_change *change, bl_batch *batch, bl_error *err)
{
    bl_deferred *event = bl_capture_deferred(run->capture);
    if (event)
        return bl_run_take_deferred(run, event, err);
    bl_status status = bl_formatter_write(run->formatter, change, run->now_ns, batch, err);
    if (status != BL_OK)
        return fail_change(run, change, status, err);
    bl_metrics_count(run->metrics, change);
    return BL_OK;
}

/* Formats changes until the batch is full (BL_OK) or no change is ready (BL_AGAIN). */
static bl_status fill_batch(bl_run *run, int wait_ms, bl_error *err)
{
    bl_batch *batch = &bl_sink_thread_job(run->writer)->batch;
    batch->flush = flush;
    batch->user = run;
    run->has_sent = run->is_inside_record = false;
    for (bool first = true;; first = false) {
        const bl_change *change = NULL;
        bl_status status = bl_capture_next(run->capture, first ? wait_ms : 0, &change, err);
        if (first)
            run->now_ns = bl_wall_clock_ns();
        if (bl_is_error(status) && !run->rows_failed)
            run->stop = *bl_capture_stop(run->capture);
        if (status == BL_OK)
            status = take_change(run, change, batch, err);
        if (status != BL_OK)
            return status;
        bool full = batch->bytes.size >= run->sink->tuning.batch_size || run->has_sent;
        if (full && !bl_capture_has_pending_change(run->capture))
            return BL_OK;
    }
}

/* Waits until the sink has all records so far, with their checkpoint. */
static bl_status deliver_all(bl_run *run, bl_error *err)
{
    bl_sink_thread_report writer;
    if (send_job(run, true, err) == BL_OK)
        (void)!bl_sink_thread_drain(run->writer, bl_run_on_stall, run, err);
    bl_status status = bl_sink_thread_describe(run->writer, &writer, err);
    bl_metrics_publish(run->metrics, run->capture, &writer.committed);
    return status;
}

static bl_status end_writer(bl_run *run, bl_error *err)
{
    bl_status status = deliver_all(run, err);
    if (status != BL_OK)
        return status;
    status = bl_sink_thread_finish(run->writer, err);
    run->writer = NULL;
    return status;
}

static bool wants_reopening(bl_run *run, const bl_sink_thread_report *writer)
{
    return bl_reload_is_wanted(run->reload) ||
           (writer->has_request && run->metrics->report.connected &&
            bl_config_names_server(run->context->config) && bl_clock_ms() >= run->next_request_ms);
}

static bl_status work_between_batches(bl_run *run, const bl_sink_thread_report *writer,
                                      bl_error *err)
{
    bl_status status = BL_OK;
    bl_run_log_watch_sink(&run->log);
    if (writer->idle && bl_run_log_has_just_caught_up(&run->log) &&
        (status = deliver_all(run, err)) == BL_OK)
        bl_run_log_caught_up(&run->log);
    if (status != BL_OK || !wants_reopening(run, writer) ||
        !bl_capture_await_hand_over(run->capture))
        return status;
    status = end_writer(run, err);
    return status == BL_OK ? bl_run_reopen(run, err) : status;
}

/* Without a store, a commit waits for no deferred rows, but timed records still do. */
static bool finishing_is_due(bl_run *run)
{
    if (!run->sink->store)
        return bl_clock_ms() - run->finished_ms >= run->sink->tuning.commit_ms;
    return commit_is_due(run, run->uncommitted + bl_sink_thread_job(run->writer)->batch.bytes.size);
}

/* Deferred rows block a checkpoint, and finishing them for each batch would leave threads idle. */
static bl_status prepare_checkpoint(bl_run *run, const bl_sink_thread_report *writer, bl_error *err)
{
    if (!finishing_is_due(run) && !writer->wants_commit && !wants_reopening(run, writer))
        return BL_OK;
    run->finished_ms = bl_clock_ms();
    return bl_capture_finish_deferred(run->capture, err);
}

/* Also sets `*wait_ms`, the timeout for the next change. */
static bl_status step(bl_run *run, int *wait_ms, bl_error *err)
{
    bl_status status = fill_batch(run, *wait_ms, err);
    if (status != BL_OK && status != BL_AGAIN)
        return status;
    bool full = status == BL_OK;
    bl_sink_thread_report writer;
    status = bl_sink_thread_describe(run->writer, &writer, err);
    if (status == BL_OK)
        status = prepare_checkpoint(run, &writer, err);
    bl_metrics_publish(run->metrics, run->capture, &writer.committed);
    if (status == BL_OK && !bl_capture_checkpoint_blocked(run->capture))
        status = bl_formatter_tick(run->formatter, run->now_ns,
                                   &bl_sink_thread_job(run->writer)->batch, err);
    /* While the sink is busy, keep filling the batch, so that writes stay large. */
    bool sends = full || writer.idle;
    if (status == BL_OK && sends)
        status = send_job(run, writer.wants_commit && writer.idle, err);
    *wait_ms = run->uncommitted > 0 ? UNCOMMITTED_WAIT_MS : BL_STOP_CHECK_MS;
    if (full || !sends)
        *wait_ms = full ? 0 : 1;
    return status == BL_OK ? work_between_batches(run, &writer, err) : status;
}

/* A sink error takes precedence, since its unwritten records come before any other stop. */
static void set_stop_from_sink(bl_run *run, bl_error *err)
{
    bl_stop_set_at_cursor(&run->stop, run->sink->refused_cursor, err);
    bl_stop_advise(&run->stop, run->sink->store != NULL, err);
    /* Recording the stop in an unreachable sink would only time out again. */
    if (err->status == BL_FAILED && run->sink->roll_back)
        run->stop.place.kind = BL_STOP_NONE;
}

static void record_stop(bl_run *run)
{
    bl_sink *sink = run->sink;
    if (!sink->store || run->stop.place.kind == BL_STOP_NONE)
        return;
    if (!sink->roll_back || sink->roll_back(sink))
        bl_stop_record(run->context, sink->store, &run->stop);
}

/* Delivers all records from before the end or the error, with a final checkpoint. */
static bl_status finish(bl_run *run, bl_status status, bl_error *err)
{
    bl_error sink_error;
    if (!bl_is_error(status) && bl_is_error(bl_capture_finish_deferred(run->capture, err)))
        status = bl_failure(err);
    if (bl_is_error(status) && run->stop.place.kind == BL_STOP_NONE)
        bl_stop_set(&run->stop, NULL, err);
    bl_capture_end_reading(run->capture);
    (void)!deliver_all(run, &sink_error);
    bl_status delivered = bl_sink_thread_finish(run->writer, &sink_error);
    if (bl_is_error(delivered)) {
        *err = sink_error;
        set_stop_from_sink(run, err);
    }
    record_stop(run);
    return delivered == BL_OK ? status : delivered;
}

bl_status bl_run_to_end(bl_run *run, bl_error *err)
{
    if (run->sink || run->capture)
        return bl_fail(err, BL_USAGE, "a pipeline runs only once");
    bl_run_log_init(&run->log, run->context, run->metrics);
    bl_status status = bl_run_set_up(run, err);
    if (status != BL_OK)
        return status;
    for (int wait_ms = 0; status == BL_OK;)
        status = bl_stop_requested(run->context) ? BL_STOPPED : step(run, &wait_ms, err);
    if (run->writer)
        status = finish(run, status, err);
    bl_metrics_sum_changes(run->metrics, run->log.counts);
    bl_run_log_end(&run->log, status);
    return status;
}
