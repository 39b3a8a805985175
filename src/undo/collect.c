/* Reads the chosen changes into the spool, and follows the DDL between them. */
#include "base/position.h"
#include "undo/internal.h"

enum {
    SHOWN_DDL_SIZE = 200
};

static bl_status check_nothing_hidden(const bl_table *table, bl_error *err)
{
    for (size_t i = 0; !table->is_plain && i < table->column_count; i++) {
        const bl_column_rule *rule = &table->columns[i].rule;
        if (bl_column_rule_has_globs(rule) || bl_column_rule_has_patterns(rule))
            return bl_fail(
                err, BL_BLOCKED,
                "the column %s is %s, so its values cannot be restored. Run undo without "
                "the options that hide it, or --exclude the table",
                table->columns[i].def->name,
                rule->excluded || rule->omitted ? "excluded" : "masked");
    }
    return BL_OK;
}

static bl_status check_whole_image(const bl_change *change, bl_error *err)
{
    const bl_table *table = change->table;
    const bl_value *row = change->before ? change->before : change->after;
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        if (row[column->slot].type == BL_VALUE_ABSENT && !column->def->generated)
            return bl_fail(err, BL_BLOCKED,
                           "the row image is partial: it lacks the column %s, since "
                           "binlog_row_image was not FULL. The change cannot be undone from the "
                           "log. Restore the table from a backup, or --exclude it",
                           column->def->name);
    }
    return BL_OK;
}

/* The spool is read backwards, so a comment goes in after its changes. */
static bl_status push_comment(bl_undoer *undoer, const bl_buffer *text, bl_error *err)
{
    bl_spooled_change comment = {.op = BL_OP_BEGIN, .comment = bl_buffer_view(text)};
    return text->size > 0 ? bl_change_spool_push(&undoer->spool, &comment, err) : BL_OK;
}

static bl_status note_origin(bl_undoer *undoer, const bl_change *change, bl_error *err)
{
    bl_sql_origin *origin = &undoer->origin;
    if (bl_sql_origin_advance(origin, change) &&
        push_comment(undoer, &origin->previous, err) != BL_OK)
        return bl_failure(err);
    return bl_buffer_check(&origin->text, err);
}

static bl_status start_event(bl_undoer *undoer, const bl_change *change, bl_error *err)
{
    bl_undo_mark *last = &undoer->last;
    undoer->serial = change->serial;
    if (last->position.offset != change->transaction->start ||
        strcmp(last->position.file, change->cursor_file) != 0) {
        bl_position_set(&last->position, change->cursor_file, change->transaction->start);
        last->time_ms = change->time_ms;
        if (undoer->transactions++ == 0)
            undoer->first = *last;
    }
    /* All rows of an event have the same columns. */
    if (check_nothing_hidden(change->table, err) != BL_OK ||
        check_whole_image(change, err) != BL_OK)
        return bl_failure(err);
    return undoer->context.config->origin ? note_origin(undoer, change, err) : BL_OK;
}

/* A minimal after image leaves out what did not change. */
static void note_columns(bl_undo_table *table, const bl_literal *before, bl_literal *after)
{
    for (size_t i = 0; i < table->logged->column_count; i++) {
        bl_undo_column *column = &table->columns[i];
        if (before && after && after[i].kind == BL_LITERAL_ABSENT)
            after[i] = before[i];
        column->was_updated |= before && after && !bl_literal_equal(&before[i], &after[i]);
        column->has_label_numbers |= (before && before[i].kind == BL_LITERAL_LABEL_NUMBER) ||
                                     (after && after[i].kind == BL_LITERAL_LABEL_NUMBER);
    }
}

static bl_status push_row(bl_undoer *undoer, const bl_change *change, bl_error *err)
{
    if (change->serial != undoer->serial && start_event(undoer, change, err) != BL_OK)
        return bl_failure(err);
    if (bl_literals_make(&undoer->literals, change, err) != BL_OK)
        return bl_failure(err);
    bl_undo_table *table = bl_undo_tables_get(&undoer->tables, change->table);
    if (!table)
        return bl_fail_memory(err);
    undoer->changes++;
    table->counts[change->op]++;
    table->may_have_cascaded[change->op] |= change->may_cascade;
    note_columns(table, undoer->literals.before, undoer->literals.after);
    /* Where cascades are logged, the script undoes them itself, and so must not repeat them. */
    bool checks = change->op == BL_OP_INSERT ? change->checks_foreign_keys : change->may_cascade;
    bl_spooled_change spooled = {.op = change->op,
                                 .table = table->index,
                                 .skips_foreign_keys = !checks,
                                 .column_count = change->table->column_count,
                                 .before = undoer->literals.before,
                                 .after = undoer->literals.after};
    return bl_change_spool_push(&undoer->spool, &spooled, err);
}

static bl_status on_row(void *user, const bl_change *change, bl_error *err)
{
    if (push_row(user, change, err) == BL_OK)
        return BL_OK;
    return bl_error_wrap(err, "table %s.%s at " BL_POSITION_FORMAT, change->db, change->table_name,
                         change->file, change->offset);
}

static void note_statement(bl_notes *notes, const bl_change *change, const bl_outcome *outcome)
{
    if (outcome->kind == BL_STATEMENT_DML) {
        bl_notes_add(notes, BL_NOTE_LOST_ROWS,
                     "cannot undo the statement at " BL_POSITION_FORMAT
                     ", which was logged without its rows",
                     change->file, change->offset);
        return;
    }
    bool loses_rows = bl_outcome_removes_rows(outcome);
    bl_notes_add(notes, loses_rows ? BL_NOTE_LOST_ROWS : BL_NOTE_DDL,
                 "cannot undo the %s at " BL_POSITION_FORMAT " on %s.%s%s: %.*s%s",
                 outcome->kind == BL_STATEMENT_TRUNCATE ? "TRUNCATE" : "DDL", change->file,
                 change->offset, change->db ? change->db : "*",
                 change->table_name ? change->table_name : "*",
                 loses_rows ? ", whose rows are not in the log" : "", SHOWN_DDL_SIZE, outcome->sql,
                 strlen(outcome->sql) > SHOWN_DDL_SIZE ? "..." : "");
}

static bl_status on_statement(void *user, const bl_change *change, const bl_outcome *outcome,
                              bool is_chosen, bl_error *err)
{
    bl_undoer *undoer = user;
    if (is_chosen)
        note_statement(&undoer->notes, change, outcome);
    return bl_undo_tables_follow(&undoer->tables, outcome, err);
}

bl_status bl_undo_collect(bl_undoer *undoer, bl_error *err)
{
    undoer->observer = (bl_observer){.user = undoer, .statement = on_statement};
    bl_needs needs = {.definitions = true, .observer = &undoer->observer};
    bl_status status = bl_change_spool_init(&undoer->spool, err);
    if (status == BL_OK)
        status = bl_capture_open(&undoer->context, needs, NULL, &undoer->capture, err);
    if (status != BL_OK)
        return status;
    const bl_definitions *definitions = bl_capture_definitions(undoer->capture);
    undoer->server = definitions->server;
    undoer->tables.folds_names = definitions->selection->fold_names;
    status = bl_capture_observe(undoer->capture, on_row, err);
    return status == BL_OK ? push_comment(undoer, &undoer->origin.text, err) : status;
}
