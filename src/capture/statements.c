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

static void warn_of_effects(const bl_capture *capture, const bl_event *event)
{
    for (size_t i = 0; i < capture->outcome.effect_count; i++) {
        const bl_effect *effect = &capture->outcome.effects[i];
        if (!effect->table || !effect->captured)
            continue;
        const char *stale_reason =
            bl_schema_stale_reason(capture->definitions.history.schema, effect->db, effect->table);
        if (stale_reason)
            bl_log(capture->context, BL_LOG_WARNING,
                   "the definition of %s.%s is stale after the DDL at " BL_POSITION_FORMAT ": %s",
                   effect->db, effect->table, event->file, event->start, stale_reason);
        if (effect->unlogged_rows && capture->outcome.kind == BL_STATEMENT_DDL)
            bl_log(capture->context, BL_LOG_WARNING,
                   "the partition or tablespace operation at " BL_POSITION_FORMAT
                   " removed or added rows of %s.%s without logging them: %.300s. Read the table "
                   "again with `binlane state snapshot`",
                   event->file, event->start, effect->db, effect->table,
                   capture->outcome.sql ? capture->outcome.sql : "");
    }
}

static bl_status emit(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_effect *effect = first_captured(capture);
    bool truncates = capture->outcome.kind == BL_STATEMENT_TRUNCATE;
    if (!effect || !(truncates || capture->context->config->ddl))
        return BL_AGAIN;
    bl_capture_init_change(capture, step, truncates ? BL_OP_TRUNCATE : BL_OP_DDL);
    bl_change *change = &capture->change;
    change->db = effect->db;
    change->table_name = effect->table;
    change->outcome = &capture->outcome;

    bl_table_def *def =
        truncates ? bl_definitions_known(&capture->definitions, effect->db, effect->table) : NULL;
    bl_table_release(capture->truncated);
    capture->truncated = NULL;
    if (def && bl_table_from_def(&capture->tables, def, &capture->truncated, err) != BL_OK)
        return bl_failure(err);
    change->table = capture->truncated;
    return bl_capture_deliver(capture) ? BL_OK : BL_AGAIN;
}

bl_status bl_capture_handle_statement(bl_capture *capture, const bl_step *step, bl_error *err)
{
    /* The schema already reflects all DDL before the start. */
    if (capture->schema_is_at_start && !bl_capture_wants(capture, step->cursor_offset))
        return BL_AGAIN;
    bl_status status = bl_definitions_apply_event(&capture->definitions, step->event,
                                                  capture->has_begin, &capture->outcome, err);
    if (status != BL_OK)
        return bl_is_error(status) ? bl_event_wrap_error(step->event, err) : status;

    if (capture->snapshot && bl_capture_wants(capture, step->cursor_offset) &&
        bl_snapshot_on_statement(capture->snapshot, &capture->outcome, err) != BL_OK)
        return bl_failure(err);
    if (mark_captured_effects(capture, err) != BL_OK)
        return bl_failure(err);

    bl_statement_kind kind = capture->outcome.kind;
    if (kind == BL_STATEMENT_OTHER || !bl_capture_wants(capture, step->cursor_offset)) {
        status = BL_AGAIN;
    } else if (kind == BL_STATEMENT_DML) {
        status = reject_dml(capture, step, err);
    } else {
        warn_of_effects(capture, step->event);
        status = emit(capture, step, err);
    }
    ++*bl_capture_index(capture, step);
    if (!bl_is_error(status) && capture->has_begin && kind == BL_STATEMENT_DDL)
        bl_capture_advance(capture, step);
    return status;
}
