/* Turns rows events into changes: finds the table's definition, then decodes each row. */
#include "binlog/row_events.h"
#include "capture/internal.h"

static bl_status fail_undefined(const bl_capture *capture, const bl_layout *layout, bl_error *err)
{
    const char *stale_reason =
        bl_schema_stale_reason(capture->definitions.history.schema, layout->db, layout->name);
    bl_error why = *err;
    return bl_fail(
        err, BL_BLOCKED,
        "its definition at this position is not known%s%s%s: %s. Give the definition with "
        "--schema FILE or `binlane state reload`, or --exclude the table; with "
        "binlog_row_metadata=FULL a server logs it with every change",
        stale_reason ? " (" : "", stale_reason ? stale_reason : "", stale_reason ? ")" : "",
        why.message);
}

/* No definition is needed if the table map is enough. Files can also do without column names. */
static bl_status find_definition(bl_capture *capture, const bl_step *step, const bl_layout *layout,
                                 bl_error *err)
{
    bool suffices = bl_table_map_suffices(layout->map);
    if (suffices && !capture->needs.definitions)
        return BL_OK;
    bl_search_start from = {capture->checkpoint.at, capture->transaction_end};
    if (!step->replayed && !step->event->in_payload) {
        from.at.position.offset = step->event->end;
        from.at.resume_info = step->event->resume_info;
    }
    bl_status status =
        bl_definitions_fetch(&capture->definitions, layout->db, layout->name, &from, err);
    /* The search for DDL is done now, so the other tables can be saved at no cost. */
    if (status == BL_OK && capture->keeps_state)
        return bl_definitions_merge_early(&capture->definitions, &from, err);
    if (status != BL_END || suffices)
        return status == BL_END ? BL_OK : status;
    bl_error why = *err;
    status = bl_definitions_search_earlier(&capture->definitions, &from.at.position, err);
    if (status != BL_OK || bl_definitions_known(&capture->definitions, layout->db, layout->name))
        return status;
    *err = why;
    bool is_stale =
        bl_schema_stale_reason(capture->definitions.history.schema, layout->db, layout->name);
    return capture->server || is_stale ? fail_undefined(capture, layout, err) : BL_OK;
}

static bl_status bind(bl_capture *capture, const bl_step *step, bl_layout *layout, bl_error *err)
{
    bl_definitions *definitions = &capture->definitions;
    bl_status status = bl_capture_finish_deferred(capture, err);
    if (status == BL_OK && !bl_definitions_known(definitions, layout->db, layout->name))
        status = find_definition(capture, step, layout, err);
    if (status != BL_OK)
        return status;
    bl_table_def *def = bl_definitions_known(definitions, layout->db, layout->name);
    if (!layout->table || def != layout->def) {
        const bl_table *table = NULL;
        if (bl_table_bind(&capture->tables, layout->map, def, &table, err) != BL_OK) {
            if (def && err->status == BL_BLOCKED)
                bl_error_advise(err, "If the table was changed without logging, `binlane state "
                                     "reload` reads its definition again");
            return bl_failure(err);
        }
        bl_table_release(layout->table);
        bl_table_def_release(layout->def);
        layout->table = table;
        layout->def = def ? bl_table_def_retain(def) : NULL;
    }
    layout->schema_generation = definitions->generation;
    if (!layout->map->has_names &&
        bl_definitions_note_use(definitions, layout->db, layout->name, def, err) != BL_OK)
        return bl_failure(err);
    /* With thousands of tables, the parsed maps would take megabytes. */
    if (!step->event->in_payload) {
        bl_table_map_free(layout->map);
        layout->map = NULL;
    }
    return layout->table->anonymous ? bl_capture_warn_anonymous(capture, layout, err) : BL_OK;
}

static bl_status inflate(bl_row_run *run, bl_error *err)
{
    return bl_rows_event_inflate(run->step.event, &run->event, &run->inflated, err);
}

static bl_status prepare(bl_row_run *run, bl_layout *layout, bl_error *err)
{
    const bl_event *event = run->step.event;
    if (!layout->map && bl_table_map_parse(bl_buffer_view(&layout->bytes), event->format.mariadb,
                                           &layout->map, err) != BL_OK)
        return bl_failure(err);
    return inflate(run, err);
}

/* In a compressed or XA transaction, count uncaptured rows too, so filters never affect cursors. */
static void count_rows(bl_capture *capture, bl_layout *layout)
{
    bl_row_run *run = &capture->run;
    uint64_t count = 0;
    bl_error ignored;
    if ((run->step.replayed || run->step.event->in_payload) &&
        prepare(run, layout, &ignored) == BL_OK &&
        bl_rows_count(layout->map, &run->event, &count, &ignored) == BL_OK)
        *bl_capture_index(capture, &run->step) += count;
}

static void finish_event(bl_capture *capture)
{
    bl_row_run *run = &capture->run;
    run->active = false;
    run->earlier_offset = capture->checkpoint.at.position.offset;
    run->earlier_resume_info = capture->checkpoint.at.resume_info;
    run->earlier_inside = capture->checkpoint.inside;
    run->earlier_uses_size = capture->layouts.uses.size;
    if (run->event.ends_statement)
        bl_layouts_end_statement(&capture->layouts);
    bl_capture_advance(capture, &run->step);
}

static bl_status reject_rows(bl_capture *capture, const bl_layout *layout, bl_status status,
                             bl_error *err)
{
    const bl_step *step = &capture->run.step;
    if ((status != BL_BLOCKED && status != BL_CORRUPT) || capture->deferral.has_failed)
        return status;
    if (capture->server && capture->server->replaced)
        return status;
    if (layout)
        bl_error_wrap(err, "table %s.%s", layout->db, layout->name);
    bl_event_wrap_error(step->event, err);
    status = bl_capture_stop_or_skip(capture, step->cursor_offset, err);
    if (status == BL_AGAIN)
        finish_event(capture);
    return status;
}

static bl_status start_rows(bl_capture *capture, bl_layout *layout, bl_error *err)
{
    bl_row_run *run = &capture->run;
    bl_status status = BL_OK;
    if (layout->schema_generation != capture->definitions.generation)
        status = bind(capture, &run->step, layout, err);
    if (status == BL_OK)
        status = bl_change_reserve_rows(layout->table, &run->masked_rows, err);
    if (status == BL_OK)
        status = bl_rows_start(run->rows, layout->table->plan, &run->event, err);
    if (status != BL_OK)
        return status;
    bl_capture_init_change(capture, &run->step, run->event.op);
    capture->change.table = layout->table;
    capture->change.db = layout->db;
    capture->change.table_name = layout->name;
    capture->change.rows = run->rows;
    capture->change.is_during_snapshot = capture->snapshot && bl_snapshot_busy(capture->snapshot);
    capture->change.checks_foreign_keys = !run->event.skips_foreign_keys;
    capture->change.may_cascade =
        run->event.op != BL_OP_INSERT && !capture->logs_cascades && !run->event.skips_foreign_keys;
    run->row = capture->change.row;
    return BL_OK;
}

static bl_status defer_or_decode(bl_capture *capture, const bl_layout *layout, bl_error *err)
{
    if (capture->deferral.finish && bl_capture_defer(capture, layout)) {
        finish_event(capture);
        return BL_OK;
    }
    bl_status status = bl_capture_finish_deferred(capture, err);
    capture->run.active = status == BL_OK;
    return status;
}

static bl_status take_rows(bl_capture *capture, bl_layout *layout, bl_error *err)
{
    bl_row_run *run = &capture->run;
    bool needs_map = bl_capture_only_counts(capture) || run->step.event->in_payload ||
                     layout->schema_generation != capture->definitions.generation;
    bl_status status = needs_map ? prepare(run, layout, err) : inflate(run, err);
    if (status != BL_OK)
        return status;
    status =
        bl_capture_only_counts(capture) ? bl_capture_observe_rows(capture, layout, err) : BL_END;
    if (status == BL_OK)
        finish_event(capture);
    if (status != BL_END)
        return status;
    status = start_rows(capture, layout, err);
    return status == BL_OK ? defer_or_decode(capture, layout, err) : status;
}

bl_status bl_capture_handle_rows(bl_capture *capture, const bl_step *step, bl_error *err)
{
    bl_row_run *run = &capture->run;
    run->step = *step;
    if (bl_rows_event_parse(step->event, &run->event, err) != BL_OK)
        return reject_rows(capture, NULL, err->status, err);
    bool wanted = bl_capture_wants(capture, step->cursor_offset);
    bl_layout *layout = wanted ? bl_layouts_find(&capture->layouts, run->event.table_id) : NULL;
    /* An event with no table and no rows only ends a statement. */
    if (wanted && !layout && run->event.images.size > 0) {
        bl_error_set(err, BL_CORRUPT, "no table map came before it");
        return reject_rows(capture, NULL, BL_CORRUPT, err);
    }
    if (layout && capture->context->config->signal_table &&
        bl_capture_is_signal_table(capture, layout)) {
        bl_status status = bl_capture_finish_deferred(capture, err);
        if (status == BL_OK)
            status = prepare(run, layout, err);
        if (status != BL_OK || (status = bl_capture_take_signals(capture, layout, err)) != BL_OK)
            return reject_rows(capture, layout, status, err);
    }
    bool is_chosen = false;
    if (layout && layout->captured &&
        bl_capture_chooses_event(capture, layout, &is_chosen, err) != BL_OK)
        return bl_failure(err);
    if (is_chosen) {
        capture->is_spare = false;
        bl_status status = take_rows(capture, layout, err);
        if (status != BL_OK)
            return reject_rows(capture, layout, status, err);
        return capture->deferral.is_last_change ? BL_OK : BL_AGAIN;
    }
    if (layout)
        count_rows(capture, layout);
    finish_event(capture);
    return BL_AGAIN;
}

static bl_status decode_row(bl_capture *capture, bool *deliver, bl_error *err)
{
    bl_row_run *run = &capture->run;
    bl_change *change = &capture->change;
    bl_value *before = NULL;
    bl_value *after = NULL;
    if (bl_rows_next(run->rows, &before, &after, err) != BL_OK)
        return bl_failure(err);
    change->op = run->event.op;
    change->row = run->row;
    change->cursor_index = capture->counted.index;
    change->is_read_later = false;
    *deliver = bl_change_set_rows(change, before, after, &run->masked_rows);
    if (*deliver && capture->snapshot && bl_snapshot_busy(capture->snapshot))
        *deliver = bl_snapshot_filter_row(capture->snapshot, change);
    if (*deliver && capture->filter.is_active &&
        bl_filter_takes_row(&capture->filter, change, deliver, err) != BL_OK)
        return bl_failure(err);
    if (*deliver && change->row == change->first_row && run->event.op == BL_OP_INSERT &&
        !bl_rows_are_whole(run->rows))
        bl_capture_warn_if_partial_insert(capture);
    run->row++;
    capture->counted.index++;
    return BL_OK;
}

bl_status bl_capture_next_row(bl_capture *capture, bl_error *err)
{
    bl_row_run *run = &capture->run;
    bool deliver = false;
    if (!bl_rows_done(run->rows) && decode_row(capture, &deliver, err) != BL_OK) {
        bl_status status = bl_error_wrap(err, "row %" PRIu64, run->row);
        return reject_rows(capture, bl_layouts_find(&capture->layouts, run->event.table_id), status,
                           err);
    }
    deliver = deliver && bl_capture_deliver(capture);
    if (bl_rows_done(run->rows))
        finish_event(capture);
    return deliver ? BL_OK : BL_AGAIN;
}

bool bl_capture_undo_last(bl_capture *capture)
{
    const bl_row_run *run = &capture->run;
    const bl_change *change = &capture->change;
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (change->op > BL_OP_DELETE || capture->queued_count > 0)
        return false;
    checkpoint->progress.next.index = change->cursor_index;
    checkpoint->progress.rows--;
    if (!run->active) {
        checkpoint->at.position.offset = run->earlier_offset;
        checkpoint->at.resume_info = run->earlier_resume_info;
        checkpoint->inside = run->earlier_inside;
        capture->layouts.uses.size = run->earlier_uses_size;
    }
    return true;
}
