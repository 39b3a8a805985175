/* DDL, TRUNCATE, and changes that were logged as statements. */
#include "capture/internal.h"

static bl_status mark_captured_effects(bl_capture *capture, bl_error *err)
{
    for (size_t i = 0; i < capture->outcome.effect_count; i++) {
        bl_effect *effect = &capture->outcome.effects[i];
        effect->captured = bl_selection_has_effect(&capture->selection, effect);
    }
    return bl_selection_status(&capture->selection, err);
}

static const bl_effect *first_captured(const bl_capture *capture)
{
    for (size_t i = 0; i < capture->outcome.effect_count; i++) {
        if (capture->outcome.effects[i].captured)
            return &capture->outcome.effects[i];
    }
    return NULL;
}

static bl_status ignore_dml(bl_capture *capture, const bl_event *event)
{
    if (!capture->logged_ignored_dml)
        bl_log(capture->context, BL_LOG_INFO,
               "ignoring DML that was logged as a statement, first at " BL_POSITION_FORMAT
               ". It changes no captured table, unless through a trigger, view or function that "
               "binlane cannot see",
               event->file, event->start);
    capture->logged_ignored_dml = true;
    return BL_AGAIN;
}

/* The statement's text stays out of the message: it is the user's data. */
static bl_status reject_dml(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_effect *effect = first_captured(capture);
    if (effect)
        bl_error_set(err, BL_BLOCKED, "%s.%s %s by a statement whose rows are not in the log",
                     effect->db, effect->table,
                     effect->indirect
                         ? "may have been changed, through a trigger, view or function,"
                         : "was changed");
    else if (capture->outcome.any_table)
        bl_error_set(err, BL_BLOCKED,
                     "a statement whose rows are not in the log may have changed any table");
    else
        return ignore_dml(capture, step->event);
    bl_event_wrap_error(step->event, err);
    bl_error_advise(err, "Set binlog_format=ROW, for the server and for every session");
    if (capture->context->config->on_statement == BL_ON_STATEMENT_WARN) {
        bl_log(capture->context, BL_LOG_WARNING, "%s", err->message);
        return BL_AGAIN;
    }
    bl_error_advise(err, "--on-statement warn skips all such statements");
    return bl_capture_stop_or_skip(capture, step->cursor_offset, err);
}

static bl_status queue_record(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_effect *effect = first_captured(capture);
    bool truncates = capture->outcome.kind == BL_STATEMENT_TRUNCATE;
    /* A copy must also learn of foreign keys that follow a table that is not captured. */
    if (!effect && capture->needs.keeps_copy && capture->outcome.child_count > 0)
        effect = &capture->outcome.effects[0];
    bl_op op = truncates ? BL_OP_TRUNCATE : BL_OP_DDL;
    if (!effect || !(truncates || capture->context->config->ddl || capture->needs.keeps_copy) ||
        !bl_filter_takes_op(&capture->filter, op) || !bl_capture_chooses_transaction(capture, step))
        return BL_OK;
    bl_capture_init_change(capture, step, op);
    bl_change *change = &capture->change;
    change->db = effect->db;
    change->table_name = effect->table;
    change->outcome = &capture->outcome;

    bl_table_def *def =
        truncates ? bl_definitions_known(&capture->definitions, effect->db, effect->table) : NULL;
    if (def && bl_table_from_def(&capture->tables, def, &change->table, err) != BL_OK)
        return bl_failure(err);
    bl_status status = bl_capture_deliver(capture) ? bl_capture_queue_change(capture, err) : BL_OK;
    bl_table_release(change->table);
    change->table = NULL;
    return status;
}

/* Runs for DDL before the start too. */
static bl_status follow_names(bl_capture *capture, bl_error *err)
{
    bl_status status = mark_captured_effects(capture, err);
    for (size_t i = 0; status == BL_OK && i < capture->outcome.effect_count; i++) {
        const bl_effect *effect = &capture->outcome.effects[i];
        capture->layouts.obsolete += effect->reshapes && effect->kind != BL_EFFECT_CREATE;
        status = bl_selection_follow(&capture->selection, effect, err);
    }
    return status;
}

static bl_status note_truncate(bl_capture *capture, bl_error *err)
{
    const bl_effect *effect = first_captured(capture);
    if (!effect)
        return BL_OK;
    bl_table_note *note = bl_table_notes_add(&capture->notes, effect->db, effect->table);
    if (!note)
        return bl_fail_memory(err);
    note->is_empty = capture->notes.has_empty = true;
    capture->definitions.generation++; /* so that its next table map is looked at */
    return BL_OK;
}

static bl_status deliver_ddl(bl_capture *capture, const bl_step *step, bl_error *err)
{
    bl_status status = bl_capture_survey_statement(capture, step->event, err);
    if (status == BL_OK && capture->snapshot)
        status = bl_snapshot_on_statement(capture->snapshot, &capture->outcome, err);
    if (status == BL_OK)
        status = queue_record(capture, step, err);
    if (status != BL_OK)
        return status;
    return capture->outcome.kind == BL_STATEMENT_TRUNCATE
               ? note_truncate(capture, err)
               : bl_capture_report_effects(capture, step, err);
}

static bl_status tell_observer(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_observer *observer = capture->needs.observer;
    const bl_effect *effect = first_captured(capture);
    bool truncates = capture->outcome.kind == BL_STATEMENT_TRUNCATE;
    bool is_chosen =
        (effect || capture->outcome.any_table) && bl_capture_chooses_transaction(capture, step);
    if (bl_definitions_check_supplied(&capture->definitions, &capture->outcome, step->event, err) !=
        BL_OK)
        return bl_failure(err);
    bl_capture_init_change(capture, step, truncates ? BL_OP_TRUNCATE : BL_OP_DDL);
    capture->change.db = effect ? effect->db : NULL;
    capture->change.table_name = effect ? effect->table : NULL;
    return observer->statement(observer->user, &capture->change, &capture->outcome, is_chosen, err);
}

static bl_status deliver_statement(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_observer *observer = capture->needs.observer;
    bool is_dml = capture->outcome.kind == BL_STATEMENT_DML;
    bool needs_rows = !observer || !observer->rows;
    if (is_dml && needs_rows && bl_capture_chooses_transaction(capture, step) &&
        reject_dml(capture, step, err) != BL_AGAIN)
        return bl_failure(err);
    if (observer)
        return tell_observer(capture, step, err);
    bl_status status = is_dml ? BL_OK : deliver_ddl(capture, step, err);
    capture->queue.failed |= status != BL_OK; /* half done, so no checkpoint may follow */
    return status;
}

/* After a stop the checkpoint is before the statement, so the history must not include it. */
static bl_status apply(bl_capture *capture, const bl_step *step, bool wanted, bl_error *err)
{
    bl_journal *unsaved = &capture->definitions.history.unsaved;
    bl_journal history = {0};
    bl_journal_take(&history, unsaved);
    bl_status status = bl_definitions_apply_event(&capture->definitions, step->event,
                                                  capture->has_begin, &capture->outcome, err);
    if (bl_is_error(status))
        bl_event_wrap_error(step->event, err);
    if (status == BL_OK)
        status = follow_names(capture, err);
    if (status == BL_OK && wanted && capture->outcome.kind == BL_STATEMENT_DDL &&
        !capture->needs.observer)
        status = bl_capture_find_unlogged(capture, step, err);
    if (status != BL_OK)
        bl_journal_clear(unsaved);
    bl_journal_take(&history, unsaved);
    *unsaved = history;
    return status == BL_OK ? bl_capture_note_xa_moves(capture, step->event, err) : status;
}

bl_status bl_capture_handle_statement(bl_capture *capture, const bl_step *step, bl_error *err)
{
    bool wanted = bl_capture_wants(capture, step->cursor_offset);
    /* The schema already reflects all DDL before the start. */
    if (capture->schema_is_at_start && !wanted)
        return BL_AGAIN;
    bl_status status = apply(capture, step, wanted, err);
    if (status != BL_OK)
        return status;

    bl_statement_kind kind = capture->outcome.kind;
    if (first_captured(capture) || capture->outcome.any_table)
        capture->is_spare = false;
    if (!wanted || kind == BL_STATEMENT_DML)
        bl_table_notes_forget_empty(&capture->notes);
    if (wanted && kind != BL_STATEMENT_OTHER)
        status = deliver_statement(capture, step, err);
    ++*bl_capture_index(capture, step);
    if (bl_is_error(status))
        return status;
    if (capture->has_begin && kind == BL_STATEMENT_DDL)
        bl_capture_advance(capture, step);
    return BL_AGAIN;
}
