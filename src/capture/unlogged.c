/* --on-unlogged: what happens when DDL changes a captured table's rows without row events. */
#include "capture/internal.h"
#include "schema/online_change.h"

enum {
    MAX_WARNINGS_PER_STATEMENT = 20
};

static int mode_of(const bl_capture *capture)
{
    return capture->context->config->on_unlogged;
}

static void describe_change(const bl_net_effect *entry, const bl_event *event, bl_error *err)
{
    bl_error_set(err, BL_BLOCKED,
                 "the rows of %s.%s changed without row events at " BL_POSITION_FORMAT ": %.*s",
                 entry->db, entry->table, event->file, event->start,
                 BL_SPAN_ARGS(bl_buffer_view(&entry->cause)));
}

/* A dropped database with tables that binlane knows nothing of, or NULL. */
static const char *find_unknown_loss(const bl_capture *capture)
{
    for (size_t i = 0; i < capture->outcome.effect_count; i++) {
        const bl_effect *effect = &capture->outcome.effects[i];
        if (!effect->table && effect->captured && effect->removal != BL_REMOVES_NOTHING &&
            !bl_definitions_knows_all(&capture->definitions, effect->db))
            return effect->db;
    }
    return NULL;
}

static void describe_unknown_loss(const char *db, const bl_event *event, bl_error *err)
{
    bl_error_set(err, BL_BLOCKED,
                 "the database %s was dropped at " BL_POSITION_FORMAT
                 ", perhaps with tables that binlane does not know, and without row events",
                 db, event->file, event->start);
}

static bl_status fail_if_changed(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_net_effect *entry = capture->net_effects.first;
    const char *lost_db = find_unknown_loss(capture);
    while (entry && entry->cause.size == 0)
        entry = entry->next;
    if (entry)
        describe_change(entry, step->event, err);
    else if (lost_db)
        describe_unknown_loss(lost_db, step->event, err);
    else
        return BL_OK;
    bl_error_advise(err, "--on-unlogged reread replaces a copy's rows, and warn goes on without");
    bl_status status = bl_capture_stop_or_skip(capture, step->cursor_offset, err);
    return status == BL_AGAIN ? BL_OK : status;
}

bl_status bl_capture_find_unlogged(bl_capture *capture, const bl_step *step, bl_error *err)
{
    if (bl_net_effects_list(&capture->net_effects, &capture->outcome, err) != BL_OK ||
        bl_net_effects_find_causes(&capture->net_effects, err) != BL_OK)
        return bl_failure(err);
    for (bl_net_effect *entry = capture->net_effects.first; entry; entry = entry->next) {
        const bl_net_effect *from = entry->rows_from;
        if (from && from != entry && entry->cause.size == 0 &&
            bl_snapshot_stage(capture->snapshot, from->db, from->table) != BL_LOAD_NONE)
            bl_buffer_printf(&entry->cause, "%s.%s was renamed to it while it was being read",
                             from->db, from->table);
        if (bl_snapshot_stage(capture->snapshot, entry->db, entry->table) == BL_LOAD_NO_OUTPUT)
            bl_buffer_reset(&entry->cause);
    }
    return mode_of(capture) == BL_ON_UNLOGGED_FAIL ? fail_if_changed(capture, step, err) : BL_OK;
}

static void warn_of_changes(const bl_capture *capture, const bl_event *event)
{
    size_t count = 0;
    bl_error message;
    for (const bl_net_effect *entry = capture->net_effects.first; entry; entry = entry->next) {
        if (entry->cause.size == 0 || ++count > MAX_WARNINGS_PER_STATEMENT)
            continue;
        describe_change(entry, event, &message);
        if (capture->server)
            bl_error_advise(&message,
                            "A copy is wrong until `binlane state snapshot STATE %s.%s --replace`; "
                            "--on-unlogged reread does that by itself",
                            entry->db, entry->table);
        else
            bl_error_advise(&message, "A copy of the table must be loaded again");
        bl_log(capture->context, BL_LOG_WARNING, "%s", message.message);
    }
    if (count > MAX_WARNINGS_PER_STATEMENT)
        bl_log(capture->context, BL_LOG_WARNING,
               "that statement did the same to %zu more tables; --ddl lists them",
               count - MAX_WARNINGS_PER_STATEMENT);
}

static bl_status reread(bl_capture *capture, const bl_step *step, const bl_net_effect *entry,
                        uint64_t index, bl_error *err)
{
    bl_error message;
    describe_change(entry, step->event, &message);
    bl_log(capture->context, BL_LOG_INFO, "%s. %s", message.message,
           entry->now.has_rows ? "Reading it again" : "Emitting a truncate");
    if (entry->now.has_rows)
        return bl_snapshot_replace(capture->snapshot, entry->db, entry->table, err);
    bl_capture_init_change(capture, step, BL_OP_TRUNCATE);
    capture->change.db = entry->db;
    capture->change.table_name = entry->table;
    capture->change.outcome = &capture->outcome;
    capture->change.cursor_index = index;
    bool is_chosen = bl_filter_takes_op(&capture->filter, BL_OP_TRUNCATE) &&
                     bl_capture_chooses_transaction(capture, step);
    return is_chosen && bl_capture_deliver(capture) ? bl_capture_queue_change(capture, err) : BL_OK;
}

static bl_status update_note(bl_capture *capture, const bl_net_effect *entry, bl_error *err)
{
    bool is_followed = bl_selection_has_table(&capture->selection, entry->db, entry->table) ||
                       bl_helper_of(entry->table).role == BL_HELPER_SHADOW;
    if (!entry->now.exists || !is_followed) {
        bl_table_notes_remove(&capture->notes, entry->db, entry->table);
        return BL_OK;
    }
    bl_table_note *note = bl_table_notes_add(&capture->notes, entry->db, entry->table);
    if (!note)
        return bl_fail_memory(err);
    const bl_effect *effect = entry->now.effect;
    note->is_empty = !entry->now.has_rows && (entry->now.origin || effect->starts_empty);
    capture->notes.has_empty |= note->is_empty;
    return BL_OK;
}

/* The statement's own record has index 0. Each name has one for a truncate and one for a schema. */
bl_status bl_capture_report_effects(bl_capture *capture, const bl_step *step, bl_error *err)
{
    bool rereads = mode_of(capture) == BL_ON_UNLOGGED_REREAD;
    const char *lost_db = find_unknown_loss(capture);
    if (mode_of(capture) == BL_ON_UNLOGGED_WARN)
        warn_of_changes(capture, step->event);
    if (lost_db && mode_of(capture) != BL_ON_UNLOGGED_FAIL) {
        describe_unknown_loss(lost_db, step->event, err);
        bl_log(capture->context, BL_LOG_WARNING, "%s. Empty any copies of them", err->message);
    }
    bl_status status = BL_OK;
    uint64_t index = 1;
    for (const bl_net_effect *entry = capture->net_effects.first; entry && status == BL_OK;
         entry = entry->next, index += 2) {
        status = update_note(capture, entry, err);
        if (status == BL_OK && rereads && entry->cause.size > 0)
            status = reread(capture, step, entry, index, err);
        if (status == BL_OK && entry->now.exists && entry->now.effect)
            status = bl_capture_describe_effect(capture, step, entry->now.effect, index + 1, err);
    }
    return status;
}
