#include "binlane/pipeline.h"

#include <stdlib.h>

#include "client/clock.h"
#include "format/formatter.h"
#include "pipeline/metrics.h"
#include "pipeline/outlet.h"
#include "pipeline/session.h"

/* Large enough to make writes cheap, and small enough to stay in the processor's cache. */
enum {
    PARCEL_SIZE = 256 * 1024,
    FILE_PARCEL_SIZE = 512 * 1024
};

/* The least time between checkpoints. */
enum {
    EAGER_COMMIT_MS = 20, /* where a kill repeats records */
    COMMIT_MS = 200,
    QUIET_COMMIT_MS = 500 /* without any record */
};

struct bl_pipeline {
    bl_context context;
    bl_sink *sink;
    bl_formatter *formatter;
    bl_capture *capture;
    bl_outlet *outlet;
    bl_metrics metrics;

    size_t parcel_size;
    uint64_t now_ns; /* refreshed with each parcel, not with each record */
    uint64_t committed_ms;
    uint64_t uncommitted; /* bytes sent since */
    bool passed_on;       /* the parcel holds only the end of a giant record */
    bool unformatted;     /* a change was taken but made no record, so no checkpoint may follow */
};

bl_status bl_pipeline_new(const bl_config *config, bl_pipeline **out, bl_error *err)
{
    bool kafka = config->to && bl_span_starts_with(bl_span_text(config->to), "kafka:");
    if (kafka && config->past_4gib == BL_PAST_4GIB_HOLD)
        return bl_fail(err, BL_USAGE,
                       "past-4gib: hold cannot work with Kafka, where records and checkpoint are "
                       "committed together");
    bl_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return bl_fail_memory(err);
    bl_metrics_init(&pipeline->metrics);
    if (bl_context_init(&pipeline->context, config, err) != BL_OK) {
        bl_pipeline_free(pipeline);
        return bl_failure(err);
    }
    *out = pipeline;
    return BL_OK;
}

void bl_pipeline_free(bl_pipeline *pipeline)
{
    if (!pipeline)
        return;
    bl_capture_free(pipeline->capture);
    bl_formatter_free(pipeline->formatter);
    bl_sink_free(pipeline->sink);
    bl_metrics_clear(&pipeline->metrics);
    bl_context_clear(&pipeline->context);
    free(pipeline);
}

void bl_pipeline_stop(bl_pipeline *pipeline)
{
    atomic_store(&pipeline->context.stop, true);
}

bl_status bl_pipeline_metrics(bl_pipeline *pipeline, char **text, bl_error *err)
{
    bl_buffer out = {0};
    bl_metrics_write(&pipeline->metrics, pipeline->context.config, &out);
    *text = out.failed ? NULL : bl_span_dup(bl_buffer_view(&out));
    bl_buffer_clear(&out);
    return *text ? BL_OK : bl_fail_memory(err);
}

bl_status bl_pipeline_health(bl_pipeline *pipeline, bl_error *err)
{
    return bl_metrics_health(&pipeline->metrics, err);
}

static bl_status restore_format(void *user, const char *key, const bl_span *value, bl_error *err)
{
    (void)key;
    return bl_formatter_restore(user, *value, err);
}

/* The parcel ends inside a record, so it carries no checkpoint. */
static bl_status pass_on(void *user, bl_error *err)
{
    bl_pipeline *pipeline = user;
    pipeline->passed_on = true;
    pipeline->uncommitted += bl_outlet_parcel(pipeline->outlet)->batch.bytes.size;
    return bl_outlet_send(pipeline->outlet, err);
}

static size_t choose_parcel_size(const bl_config *config, const bl_sink *sink)
{
    size_t size = sink->is_file ? FILE_PARCEL_SIZE : PARCEL_SIZE;
    /* Files rotate at commits, so those must come a few times in each. */
    uint64_t step = config->rotate_size / 4 + 1;
    return config->rotate_size > 0 && step < size ? (size_t)step : size;
}

static bl_status set_up(bl_pipeline *pipeline, bl_error *err)
{
    const bl_context *context = &pipeline->context;
    bl_sink *sink = NULL;
    bl_status status = bl_sink_open(context, &sink, err);
    if (status != BL_OK)
        return status;
    pipeline->sink = sink;
    pipeline->parcel_size = choose_parcel_size(context->config, sink);
    bl_store *store = sink->store;
    status = bl_formatter_new(context, sink->takes_messages, &pipeline->formatter, err);
    if (status == BL_OK && store)
        status = store->scan(store, BL_FORMAT_STATE_KEY, restore_format, pipeline->formatter, err);
    if (status == BL_OK)
        status = bl_capture_open_on(context, store, &pipeline->capture, err);
    if (status != BL_OK)
        return status;
    return bl_outlet_start(sink, &pipeline->metrics.sink_busy_since_ms, &pipeline->outlet, err);
}

static bool can_commit(const bl_pipeline *pipeline, uint64_t bytes)
{
    if (!pipeline->sink->store)
        return bytes > 0;
    if (pipeline->unformatted || bl_capture_withholds(pipeline->capture))
        return false;
    return bytes > 0 || bl_capture_can_save(pipeline->capture);
}

static bool commit_is_due(const bl_pipeline *pipeline, uint64_t bytes)
{
    uint64_t rotate_size = pipeline->context.config->rotate_size;
    uint64_t elapsed = bl_clock_ms() - pipeline->committed_ms;
    if (bytes == 0)
        return elapsed >= QUIET_COMMIT_MS;
    if (pipeline->sink->repeats_after_kill)
        return elapsed >= EAGER_COMMIT_MS || bytes >= pipeline->parcel_size;
    return elapsed >= COMMIT_MS || (rotate_size > 0 && bytes > rotate_size / 4);
}

static void attach_checkpoint(bl_pipeline *pipeline, bl_parcel *parcel)
{
    parcel->commits = true;
    pipeline->committed_ms = bl_clock_ms();
    pipeline->uncommitted = 0;
    if (!pipeline->sink->store)
        return;
    bl_capture_report report;
    bl_capture_describe(pipeline->capture, &report);
    parcel->position = report.position;
    bl_capture_save(pipeline->capture, &parcel->journal);
    bl_formatter_save(pipeline->formatter, &parcel->journal);
}

static bl_status send_parcel(bl_pipeline *pipeline, bool commit_now, bl_error *err)
{
    bl_parcel *parcel = bl_outlet_parcel(pipeline->outlet);
    pipeline->uncommitted += parcel->batch.bytes.size;
    if (can_commit(pipeline, pipeline->uncommitted) &&
        (commit_now || commit_is_due(pipeline, pipeline->uncommitted)))
        attach_checkpoint(pipeline, parcel);
    if (!parcel->commits && parcel->batch.bytes.size == 0)
        return BL_OK;
    return bl_outlet_send(pipeline->outlet, err);
}

/* A table remembers its counters, since among thousands a search by name misses the cache. */
static void count_change(bl_metrics *metrics, const bl_change *change)
{
    bl_table *table = change->op <= BL_OP_READ ? change->table : NULL;
    if (table && table->counts) {
        metrics->last = table->counts;
        metrics->last_serial = change->serial;
    }
    bl_metrics_count(metrics, change);
    if (table)
        table->counts = metrics->last;
}

/* Formats changes until the parcel is full, which is BL_OK, or none is ready. */
static bl_status fill_parcel(bl_pipeline *pipeline, int wait_ms, bl_error *err)
{
    bl_batch *batch = &bl_outlet_parcel(pipeline->outlet)->batch;
    batch->pass_on = pass_on;
    batch->user = pipeline;
    pipeline->passed_on = false;
    for (bool first = true;; first = false) {
        const bl_change *change = NULL;
        bl_status status = bl_capture_next(pipeline->capture, first ? wait_ms : 0, &change, err);
        if (first)
            pipeline->now_ns = bl_wall_clock_ns();
        if (status != BL_OK)
            return status;
        status = bl_formatter_write(pipeline->formatter, change, pipeline->now_ns, batch, err);
        pipeline->unformatted = status != BL_OK;
        if (status != BL_OK)
            return status;
        count_change(&pipeline->metrics, change);
        bool full = batch->bytes.size >= pipeline->parcel_size || pipeline->passed_on;
        if (full && !bl_capture_owes_change(pipeline->capture))
            return BL_OK;
    }
}

/* Sets how long the next wait for a change may be. */
static bl_status take_turn(bl_pipeline *pipeline, int *wait_ms, bl_error *err)
{
    bl_status status = fill_parcel(pipeline, *wait_ms, err);
    if (status != BL_OK && status != BL_AGAIN)
        return status;
    bool full = status == BL_OK;
    bl_outlet_report outlet;
    status = bl_outlet_describe(pipeline->outlet, &outlet, err);
    bl_metrics_publish(&pipeline->metrics, pipeline->capture, &outlet.committed);
    if (status == BL_OK && !bl_capture_withholds(pipeline->capture))
        status = bl_formatter_tick(pipeline->formatter, pipeline->now_ns,
                                   &bl_outlet_parcel(pipeline->outlet)->batch, err);
    /* While the sink is busy, records gather, so that a steady trickle becomes large writes. */
    bool sends = full || outlet.idle;
    if (status == BL_OK && sends)
        status = send_parcel(pipeline, outlet.wants_commit && outlet.idle, err);
    *wait_ms = pipeline->uncommitted > 0 ? EAGER_COMMIT_MS : BL_STOP_CHECK_MS;
    if (full || !sends)
        *wait_ms = full ? 0 : 1;
    return status;
}

bl_status bl_pipeline_run(bl_pipeline *pipeline, bl_error *err)
{
    if (pipeline->sink)
        return bl_fail(err, BL_USAGE, "a pipeline runs only once");
    bl_status status = set_up(pipeline, err);
    if (status != BL_OK)
        return status;
    for (int wait_ms = 0; status == BL_OK;)
        status =
            bl_stop_requested(&pipeline->context) ? BL_STOPPED : take_turn(pipeline, &wait_ms, err);

    /* All that came before a failure is delivered. If that fails too, it is the first to mend. */
    bl_error late;
    (void)!send_parcel(pipeline, true, &late);
    bl_status delivered = bl_outlet_finish(pipeline->outlet, &late);
    if (bl_is_error(delivered))
        *err = late;
    return delivered == BL_OK ? status : delivered;
}
