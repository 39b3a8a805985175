/* Opening and freeing a capture. */
#include <stdlib.h>

#include "capture/internal.h"

bl_status bl_capture_check_options(const bl_config *config, bl_error *err)
{
    bool has_server = bl_config_names_server(config);
    if (has_server == (config->files.count > 0))
        return bl_fail(err, BL_USAGE, "give either a server's URL or binlog files");
    if (!has_server && config->snapshot != BL_SNAPSHOT_NONE)
        return bl_fail(err, BL_USAGE, "a snapshot needs a server");
    if (!has_server && config->on_unlogged == BL_ON_UNLOGGED_REREAD)
        return bl_fail(err, BL_USAGE, "--on-unlogged reread needs a server to read tables from");
    if (bl_filter_check_options(config, err) != BL_OK)
        return bl_failure(err);
    bl_bound bound;
    bl_status status = bl_bound_parse_from(config->from, config->now_us, &bound, err);
    bl_bound_clear(&bound);
    if (status == BL_OK)
        status = bl_bound_parse_until(config->until, config->now_us, &bound, err);
    bl_bound_clear(&bound);
    return status;
}

static bl_status init_selection(bl_capture *capture, bl_error *err)
{
    const bl_config *config = capture->context->config;
    bool fold_names =
        capture->server ? capture->server->facts.fold_names : config->lower_case_names;
    capture->tables.context = capture->context;
    capture->tables.selection = &capture->selection;
    capture->layouts.selection = &capture->selection;
    capture->layouts.unmatched = &capture->unmatched;
    if (bl_selection_compile(&capture->selection, config, fold_names, err) != BL_OK)
        return bl_failure(err);
    capture->selection.matches->aliases.keeps_state = capture->keeps_state;
    capture->has_column_rules = bl_selection_has_column_rules(&capture->selection);
    bl_capture_warn_of_credentials(capture);
    return BL_OK;
}

static bl_status init_definitions(bl_capture *capture, const bl_store *store, bl_error *err)
{
    capture->definitions =
        (bl_definitions){.context = capture->context,
                         .selection = &capture->selection,
                         .server = bl_capture_only_counts(capture) ? NULL : capture->server,
                         .keeps_history = capture->keeps_state,
                         .always_needed = capture->needs.definitions};
    capture->definitions.history.keeps_latest_only = store && store->only_advances;
    capture->net_effects.definitions = &capture->definitions;
    capture->net_effects.notes = &capture->notes;
    capture->net_effects.for_copy = capture->needs.keeps_copy;
    return bl_definitions_init(&capture->definitions, err);
}

static bl_status init_decoding(bl_capture *capture, bl_error *err)
{
    capture->scanner.wrap_check.context = capture->context;
    capture->commit_filter.scanner = &capture->scanner;
    capture->commit_filter.find_prepared = bl_capture_find_prepared;
    capture->commit_filter.user = capture;
    capture->commit_filter.skips_buffering = bl_capture_only_counts(capture);
    capture->run.rows = bl_rows_new();
    if (!capture->run.rows)
        return bl_fail_memory(err);
    if (capture->needs.keeps_copy)
        bl_rows_keep_json_edits(capture->run.rows);
    if (capture->needs.json_style == BL_JSON_AS_JAVA)
        bl_rows_use_java_json(capture->run.rows);
    return BL_OK;
}

static bl_status start(bl_capture *capture, bl_store *store, bl_error *err)
{
    bl_snapshot_setup snapshot = {
        .server = capture->server,
        .tables = &capture->tables,
        .store = store,
        .resumed = bl_checkpoint_has_position(&capture->checkpoint) || capture->checkpoint.start,
        .initial_ddl = capture->needs.snapshot_ddl && capture->context->config->ddl,
        .for_copy = capture->needs.keeps_copy ? &capture->definitions : NULL,
    };
    bl_capture_log_start(capture);
    bl_status status =
        bl_selection_record_compare(&capture->selection_record, capture->context,
                                    &capture->selection, capture->needs.keeps_copy, err);
    if (status == BL_OK)
        status = bl_capture_start(capture, err);
    if (status == BL_OK)
        status = bl_capture_log_tables(capture, err);
    /* List tables after the start is fixed, so that a new table is in the list or in the binlog. */
    if (status == BL_OK && capture->server)
        status = bl_snapshot_open(&snapshot, &capture->snapshot, err);
    if (status == BL_OK)
        bl_capture_log_new_tables(capture);
    return status == BL_OK ? bl_capture_measure_backlog(capture, err) : status;
}

static bl_status set_up(bl_capture *capture, bl_store *store, bl_error *err)
{
    const bl_config *config = capture->context->config;
    bl_status status = bl_filter_init(&capture->filter, capture->context, err);
    if (status == BL_OK)
        status = init_decoding(capture, err);
    if (status == BL_OK)
        status = bl_bound_parse_until(config->until, config->now_us, &capture->until, err);
    if (status == BL_OK && bl_config_names_server(config))
        status = bl_server_open(capture->context, &capture->server, err);
    if (status == BL_OK)
        status = bl_capture_start_filter(capture, err);
    if (status == BL_OK)
        status = init_selection(capture, err);
    if (status == BL_OK)
        status = init_definitions(capture, store, err);
    if (status == BL_OK && store)
        status = bl_capture_restore(capture, store, err);
    return status == BL_OK ? start(capture, store, err) : status;
}

bl_status bl_capture_open(const bl_context *context, bl_needs needs, bl_store *store,
                          bl_capture **out, bl_error *err)
{
    bl_capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return bl_fail_memory(err);
    capture->context = context;
    capture->needs = needs;
    capture->needs.definitions |= context->config->describe || needs.keeps_copy;
    capture->needs.query |= context->config->origin;
    capture->keeps_state = store && !store->is_temporary;
    bl_status status = set_up(capture, store, err);
    if (status != BL_OK) {
        bl_capture_free(capture);
        return status;
    }
    *out = capture;
    return BL_OK;
}

void bl_capture_free(bl_capture *capture)
{
    if (!capture)
        return;
    bl_snapshot_free(capture->snapshot);
    bl_capture_empty_queue(capture);
    bl_buffer_clear(&capture->queue);
    bl_buffer_clear(&capture->deferral.closed);
    bl_buffer_clear(&capture->moved_map);
    bl_net_effects_clear(&capture->net_effects);
    bl_outcome_clear(&capture->outcome);
    bl_rows_free(capture->run.rows);
    bl_buffer_clear(&capture->run.inflated);
    bl_bound_clear(&capture->from);
    bl_bound_clear(&capture->until);
    bl_checkpoint_clear(&capture->checkpoint);
    bl_table_notes_clear(&capture->notes);
    bl_layouts_clear(&capture->layouts);
    bl_definitions_clear(&capture->definitions);
    bl_commit_filter_clear(&capture->commit_filter);
    bl_scanner_clear(&capture->scanner);
    bl_server_free(capture->server);
    bl_buffer_clear(&capture->run.masked_rows);
    bl_stops_clear(&capture->stops);
    bl_table_factory_clear(&capture->tables);
    bl_filter_clear(&capture->filter);
    free(capture->backlog.files.ends);
    bl_table_names_clear(&capture->new_tables);
    bl_unmatched_globs_clear(&capture->unmatched);
    bl_selection_record_clear(&capture->selection_record);
    bl_selection_clear(&capture->selection);
    free(capture);
}
