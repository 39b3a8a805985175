/* Takes deferred rows events through the encoders, and their records to the sink in order. */
#include "os/threads.h"
#include "pipeline/run_internal.h"

enum {
    MOST_DEFAULT_THREADS = 4 /* the reading thread cannot feed more */
};

static bl_batch *batch_of(bl_run *run)
{
    return &bl_sink_thread_job(run->writer)->batch;
}

static bl_status fail_event(bl_run *run, const bl_deferred *event, bl_status status, bl_error *err)
{
    bl_capture_rewind(run->capture, event);
    if (!run->encoder.is_refused) {
        status = bl_capture_reject_deferred(run->capture, event, err);
        run->stop = *bl_capture_stop(run->capture);
        return status;
    }
    run->format_failed = status == BL_FAILED || run->is_inside_record;
    return run->format_failed ? status : bl_run_stop_at(run, &event->rows.change, status, err);
}

static void count_rows(bl_run *run, bl_deferred *event)
{
    for (bl_op op = BL_OP_INSERT; op <= BL_OP_DELETE; op++) {
        if (event->by_op[op] > 0)
            bl_metrics_add(run->metrics, &event->rows.change, op, event->by_op[op]);
    }
}

static bl_status settle(bl_run *run, bl_deferred *event, bl_error *err)
{
    bl_change *change = &event->rows.change;
    if (event->delivered.rows > 0) {
        change->row -= change->cursor_index - (event->delivered.next.index - 1);
        bl_formatter_note_row(run->formatter, change);
    }
    return bl_capture_settle(run->capture, event, err);
}

/* Writes the rows that are left straight into the sink's batch. */
static bl_status deliver_event(bl_run *run, bl_deferred *event, bl_error *err)
{
    size_t limit = 2 * run->sink->tuning.batch_size;
    bl_status status = event->rows.event.images.size > 0 ? BL_AGAIN : BL_OK;
    while (status == BL_AGAIN) {
        bl_batch *batch = batch_of(run);
        if (batch->bytes.size >= limit && (status = bl_run_send_batch(run, err)) != BL_OK)
            return status;
        status = bl_encoder_write(&run->encoder, event, run->now_ns, limit, batch, err);
    }
    count_rows(run, event);
    return status == BL_OK ? settle(run, event, err) : fail_event(run, event, status, err);
}

/* The two batches swap their buffers, so that the records are not copied. */
static bl_status take_records(bl_run *run, bl_buffer *records, bl_error *err)
{
    bl_buffer *bytes = &batch_of(run)->bytes;
    if (records->size == 0)
        return BL_OK;
    bl_status status = bytes->size > 0 ? bl_run_send_batch(run, err) : BL_OK;
    if (status != BL_OK)
        return status;
    bl_buffer empty = *bytes;
    *bytes = *records;
    *records = empty;
    return BL_OK;
}

static uint64_t bytes_so_far(bl_run *run)
{
    return run->uncommitted + batch_of(run)->bytes.size;
}

static bl_status deliver_job(bl_run *run, bl_job *job, bl_error *err)
{
    uint64_t before = bytes_so_far(run);
    bl_status status = take_records(run, &job->records.bytes, err);
    for (bl_deferred *event = job->first; event && status == BL_OK; event = event->next)
        status = deliver_event(run, event, err);
    if (status == BL_OK)
        bl_workers_release(run->workers, job, (size_t)(bytes_so_far(run) - before));
    return status;
}

static bl_status deliver_all_jobs(bl_run *run, bl_error *err)
{
    bl_status status = BL_OK;
    bl_job *job;
    while (status == BL_OK && (job = bl_workers_take_back(run->workers, true)))
        status = deliver_job(run, job, err);
    return status;
}

/* One job goes out for each that is queued. During a burst of them the workers would run dry. */
static bl_status deliver_one_job(bl_run *run, bl_error *err)
{
    bl_job *job = bl_workers_take_back(run->workers, false);
    return job ? deliver_job(run, job, err) : BL_OK;
}

static bl_status finish_deferred(void *user, bl_error *err)
{
    bl_run *run = user;
    if (run->rows_failed)
        return BL_OK;
    bl_status status = deliver_all_jobs(run, err);
    run->rows_failed = status != BL_OK;
    return status;
}

static bl_status deliver_after_jobs(bl_run *run, bl_deferred *event, bl_error *err)
{
    bl_status status = deliver_all_jobs(run, err);
    return status == BL_OK ? deliver_event(run, event, err) : status;
}

/* Workers would only add a copy of each event, and take a core from the sink. */
static bool sink_sets_the_pace(const bl_run *run)
{
    return run->context->config->threads == 0 && bl_sink_thread_is_behind(run->writer);
}

static bl_status pass_to_workers(bl_run *run, bl_deferred *event, bl_error *err)
{
    if (sink_sets_the_pace(run))
        return deliver_after_jobs(run, event, err);
    bl_status status = bl_workers_add(run->workers, event, run->now_ns, err);
    if (bl_is_error(status)) /* no memory for a copy */
        return deliver_after_jobs(run, event, err);
    return status == BL_AGAIN ? deliver_one_job(run, err) : BL_OK;
}

bl_status bl_run_take_deferred(bl_run *run, bl_deferred *event, bl_error *err)
{
    bl_status status =
        run->workers ? pass_to_workers(run, event, err) : deliver_event(run, event, err);
    run->rows_failed = status != BL_OK;
    return status;
}

static unsigned thread_count(const bl_config *config)
{
    if (config->threads > 0)
        return (unsigned)config->threads;
    unsigned cores = bl_core_count();
    return cores < MOST_DEFAULT_THREADS ? cores : MOST_DEFAULT_THREADS;
}

/* Without memory for them, the capture decodes the rows. */
void bl_run_start_encoders(bl_run *run, bl_json_style json_style)
{
    unsigned count = thread_count(run->context->config);
    bl_error ignored;
    if (!bl_formatter_is_parallel(run->formatter))
        return;
    bl_status status = bl_encoder_init(&run->encoder, run->formatter, json_style, &ignored);
    if (status == BL_OK && count > 1)
        status = bl_workers_new(run->context, &run->encoder, count, &run->workers, &ignored);
    if (status == BL_OK)
        bl_capture_allow_deferring(run->capture, finish_deferred, run);
}

void bl_run_end_encoders(bl_run *run)
{
    bl_workers_free(run->workers);
    run->workers = NULL;
    bl_encoder_clear(&run->encoder);
}
