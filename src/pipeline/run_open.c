/* Opens the parts of a run, at its start and again while it runs. */
#include <stdlib.h>

#include "debezium/offset.h"
#include "os/clock.h"
#include "pipeline/format_check.h"
#include "pipeline/formats.h"
#include "pipeline/run_internal.h"
#include "pipeline/sinks.h"
#include "sink/sqlite_store.h"

enum {
    REQUEST_RETRY_MS = 30000
};

bl_status bl_run_new(const bl_context *context, bl_metrics *metrics, bl_reload *reload,
                     bl_run **out, bl_error *err)
{
    bl_run *run = calloc(1, sizeof *run);
    if (!run)
        return bl_fail_memory(err);
    run->context = context;
    run->metrics = metrics;
    run->reload = reload;
    *out = run;
    return BL_OK;
}

void bl_run_free(bl_run *run)
{
    if (!run)
        return;
    bl_run_end_encoders(run);
    bl_capture_free(run->capture);
    bl_formatter_free(run->formatter);
    bl_sink_free(run->sink);
    bl_journal_clear(&run->unsaved);
    free(run);
}

static bl_status restore_format(void *user, const char *key, const bl_span *value, bl_error *err)
{
    (void)key;
    return bl_formatter_restore(user, *value, err);
}

/* Replaces the run's formatter and capture, unless it fails. */
static bl_status open_capture(bl_run *run, bl_store *store, bl_error *err)
{
    const bl_config *config = run->context->config;
    const bl_format *format = bl_format_choose(config);
    const bl_sink_kind *kind = bl_sink_choose(config).kind;
    bl_formatter *formatter = NULL;
    bl_capture *earlier = run->capture;
    bl_needs needs =
        format->needs ? bl_needs_union(kind->needs, format->needs(config)) : kind->needs;
    needs.is_quiet = earlier != NULL;
    bl_status status = bl_formatter_new(format, run->context, kind->takes, &formatter, err);
    if (status == BL_OK && !earlier)
        status = bl_format_check(run->context, store, &run->unsaved, err);
    if (status == BL_OK && store)
        status = store->scan(store, BL_FORMAT_STATE_KEY, restore_format, formatter, err);
    if (status == BL_OK && store)
        status = bl_import_finish(run->context, store, err);
    if (status == BL_OK)
        status = bl_capture_open(run->context, needs, store, &run->capture, err);
    if (status != BL_OK) {
        bl_formatter_free(formatter);
        return status;
    }
    bl_run_end_encoders(run);
    bl_capture_free(earlier);
    bl_formatter_free(run->formatter);
    bl_metrics_forget_tables(run->metrics);
    run->formatter = formatter;
    bl_run_start_encoders(run, needs.json_style);
    return BL_OK;
}

/* A sink that failed to open has closed its store. Only a --state file is safe to reopen. */
static void record_failed_start(bl_run *run, const bl_error *cause)
{
    bl_store *store = run->sink ? run->sink->store : NULL;
    bl_error ignored;
    if (!run->sink && run->context->config->state && cause->status == BL_BLOCKED)
        (void)!bl_sink_open_store(run->context, BL_STORE_CHANGE, &store, &ignored);
    if (store)
        bl_stop_record_failed_start(run->context, store, cause);
    if (!run->sink)
        bl_store_free(store);
}

static bl_status start_writer(bl_run *run, bl_error *err)
{
    return bl_sink_thread_start(run->sink, &run->metrics->sink_busy_since_ms, &run->writer, err);
}

bl_status bl_run_set_up(bl_run *run, bl_error *err)
{
    bl_sink *sink = NULL;
    bl_status status = bl_sink_open(run->context, &sink, err);
    run->sink = sink;
    if (status == BL_OK)
        status = open_capture(run, sink->store, err);
    if (status == BL_OK)
        status = start_writer(run, err);
    if (bl_is_error(status))
        record_failed_start(run, err);
    return status;
}

/* For a run without a state: a store with all that the next capture must know. */
static bl_status open_temporary_store(bl_run *run, bl_store **store, bl_error *err)
{
    bl_journal journal = {0};
    bl_status status = bl_sqlite_store_open_scratch(store, err);
    if (status != BL_OK)
        return status;
    (*store)->is_temporary = true;
    bl_formatter_save(run->formatter, &journal);
    if ((status = bl_capture_save_all(run->capture, &journal, err)) == BL_OK)
        status = (*store)->commit(*store, &journal, false, err);
    bl_journal_clear(&journal);
    return status;
}

static bl_status reopen_capture(bl_run *run, bl_error *err)
{
    bl_store *temporary = NULL;
    bl_status status = run->sink->store ? BL_OK : open_temporary_store(run, &temporary, err);
    if (status == BL_OK)
        status = open_capture(run, temporary ? temporary : run->sink->store, err);
    bl_store_free(temporary);
    /* A request leaves the state with the next checkpoint, which must come before its rows. */
    run->committed_ms = 0;
    return status;
}

static bl_status reopen_sink(bl_run *run, bl_error *err)
{
    bl_sink_free(run->sink);
    run->sink = NULL;
    return bl_sink_open(run->context, &run->sink, err);
}

static bl_status reload(bl_run *run, bl_error *err)
{
    bl_status status = reopen_capture(run, err);
    if (bl_is_error(status)) {
        bl_reload_reject(run->reload, err);
        return BL_OK;
    }
    if (status == BL_OK && bl_sink_choose(run->context->config).kind->has_credentials)
        status = reopen_sink(run, err);
    if (status == BL_OK)
        bl_reload_accept(run->reload);
    return status;
}

static bl_status take_request(bl_run *run, bl_error *err)
{
    bl_log(run->context, BL_LOG_INFO, BL_SNAPSHOT_REQUEST_MESSAGE);
    bl_status status = reopen_capture(run, err);
    if (!bl_is_error(status))
        return status;
    bl_log(run->context, BL_LOG_WARNING, "that snapshot cannot start yet: %s", err->message);
    run->next_request_ms = bl_clock_ms() + REQUEST_RETRY_MS;
    return BL_OK;
}

bl_status bl_run_reopen(bl_run *run, bl_error *err)
{
    bl_store *store = run->sink->store;
    bl_status status = BL_OK;
    if (bl_reload_begin(run->reload))
        status = reload(run, err);
    else if (store && bl_snapshot_is_requested(store))
        status = take_request(run, err);
    return status == BL_OK ? start_writer(run, err) : status;
}
