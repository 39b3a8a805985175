#include "snapshot/snapshot.h"

#include <stdlib.h>

#include "os/clock.h"
#include "snapshot/internal.h"

enum {
    MIN_LOCK_TRIES = 3
};

static bl_status list_tables(bl_snapshot *snapshot, const bl_snapshot_setup *setup, bl_error *err)
{
    bl_snapshot_list *list = &snapshot->list;
    bl_store *store = setup->store;
    bl_status status = BL_OK;
    list->context = snapshot->context;
    list->selection = setup->tables->selection;
    list->keeps_state = store && !store->is_temporary;
    list->replaces_new_tables = setup->for_copy != NULL;
    if (store)
        status = store->scan(store, BL_SNAPSHOT_PREFIX, bl_snapshot_list_restore, list, err);
    if (status == BL_OK)
        status = bl_snapshot_list_fill(list, setup->server, setup->resumed, err);
    if (status == BL_OK)
        status = bl_selection_status(list->selection, err);
    if (status == BL_OK && list->pending_count > 0)
        status = bl_snapshot_progress_start(&snapshot->progress, list, setup->server, err);
    return status;
}

bl_status bl_snapshot_open(const bl_snapshot_setup *setup, bl_snapshot **out, bl_error *err)
{
    bl_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return bl_fail_memory(err);
    snapshot->context = setup->server->context;
    snapshot->server = snapshot->view.server = setup->server;
    snapshot->tables = setup->tables;
    snapshot->for_copy = setup->for_copy;
    snapshot->marks_tables = setup->for_copy || snapshot->context->config->describe;
    snapshot->run = bl_wall_clock_ns() / 1000000;
    snapshot->from_first_row = !setup->resumed;
    snapshot->serial = UINT64_C(1) << 63; /* distinct from the stream's serials */
    snapshot->ddl.selection = setup->tables->selection;
    if (setup->initial_ddl && !setup->resumed)
        snapshot->ddl.step = BL_INITIAL_DDL_SET;

    bl_status status = list_tables(snapshot, setup, err);
    const bl_snapshot_list *list = &snapshot->list;
    const bl_config *config = snapshot->context->config;
    bool needed = setup->for_copy || config->snapshot != BL_SNAPSHOT_NONE ||
                  config->on_unlogged == BL_ON_UNLOGGED_REREAD || config->signal_table ||
                  list->tables.count > 0 || bl_snapshot_list_unsaved(list);
    if (status == BL_OK && needed && config->snapshot_threads > 1 &&
        !(snapshot->ahead = bl_read_ahead_new(snapshot, (size_t)config->snapshot_threads)))
        status = bl_fail_memory(err);
    if (status == BL_OK && needed)
        *out = snapshot;
    else
        bl_snapshot_free(snapshot);
    return status;
}

void bl_snapshot_free(bl_snapshot *snapshot)
{
    if (!snapshot)
        return;
    bl_read_ahead_free(snapshot->ahead);
    bl_initial_ddl_clear(&snapshot->ddl);
    bl_chunk_clear(&snapshot->chunk);
    bl_buffer_clear(&snapshot->masked_row);
    bl_table_release(snapshot->table);
    bl_window_clear(&snapshot->window);
    bl_view_drop(&snapshot->view);
    bl_snapshot_list_clear(&snapshot->list);
    free(snapshot);
}

bool bl_snapshot_busy(const bl_snapshot *snapshot)
{
    return snapshot && snapshot->list.pending_count > 0;
}

void bl_snapshot_interrupt(bl_snapshot *snapshot)
{
    bl_snapshot_save_resume_key(snapshot);
    snapshot->phase = BL_SETTING_LOW;
    snapshot->deferred.status = BL_OK;
    bl_read_ahead_stop(snapshot->ahead);
    bl_view_drop(&snapshot->view);
}

static void finish_if_done(bl_snapshot *snapshot)
{
    if (bl_snapshot_busy(snapshot))
        return;
    bl_snapshot_progress_finish(&snapshot->progress, snapshot->context);
    bl_snapshot_interrupt(snapshot);
    snapshot->current = NULL;
}

static bl_status retry_after_lock(bl_snapshot *snapshot, bl_error *err)
{
    uint64_t now = bl_clock_ms();
    if (snapshot->lock_failures++ == 0)
        snapshot->first_lock_failure_ms = now;
    uint64_t waited = now - snapshot->first_lock_failure_ms;
    if (snapshot->lock_failures >= MIN_LOCK_TRIES && waited >= snapshot->context->config->retry_for)
        return bl_error_advise(err,
                               "Gave up after %" PRIu64 " s; --retry-for sets how long. SHOW "
                               "PROCESSLIST shows who holds the table",
                               waited / 1000);
    bl_log(snapshot->context, BL_LOG_INFO, "%s; trying again", err->message);
    return BL_AGAIN;
}

static bl_status recover(bl_snapshot *snapshot, bl_status status, bl_error *err)
{
    bl_snapshot_interrupt(snapshot);
    if (!bl_is_error(status))
        return status;
    if (snapshot->current)
        bl_error_wrap(err, "snapshot of %s.%s", snapshot->current->db, snapshot->current->name);
    if (bl_view_is_retryable(err))
        return retry_after_lock(snapshot, err);
    if (status != BL_FAILED)
        return status;
    return bl_backoff_fail(&snapshot->backoff, snapshot->context, err) == BL_OK ? BL_AGAIN
                                                                                : BL_FAILED;
}

static bl_status next_initial_ddl(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    bl_status status = bl_initial_ddl_next(&snapshot->ddl, snapshot->server, err);
    bl_change *change = out->change;
    bl_snapshot_emit_mark(snapshot, out, BL_OP_DDL);
    change->db = snapshot->ddl.effect.db;
    change->table_name = snapshot->ddl.effect.table;
    change->outcome = &snapshot->ddl.outcome;
    change->snapshot_flags = BL_SNAPSHOT_DDL;
    return status;
}

static bl_status step(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    switch (snapshot->phase) {
    case BL_READING:
        return bl_snapshot_read_row(snapshot, out, err);
    case BL_CATCHING_UP:
        return bl_snapshot_start_reading(snapshot, out, err);
    case BL_OPENING:
        return bl_snapshot_open_view(snapshot, out, err);
    case BL_ENDING:
        bl_snapshot_end_table(snapshot, out);
        return BL_OK;
    default:
        if (bl_backoff_wait(&snapshot->backoff, snapshot->context, 0) != BL_OK)
            return BL_END;
        return bl_snapshot_set_low(snapshot, out, err);
    }
}

bl_status bl_snapshot_next(bl_snapshot *snapshot, bl_stream_position place, bl_change *change,
                           bl_error *err)
{
    bl_snapshot_output out = {place, change, false};
    if (snapshot->ddl.step != BL_INITIAL_DDL_DONE)
        return next_initial_ddl(snapshot, &out, err);
    bl_status status = snapshot->deferred.status;
    if (status != BL_OK)
        *err = snapshot->deferred;
    while (status == BL_OK && !out.emits && bl_snapshot_busy(snapshot))
        status = step(snapshot, &out, err);
    if (status >= BL_STOPPED)
        return recover(snapshot, status, err);
    finish_if_done(snapshot);
    return status == BL_OK && !out.emits ? BL_AGAIN : status;
}

uint64_t bl_snapshot_take_index(bl_snapshot *snapshot)
{
    return snapshot->index++;
}

/* A copy may apply JSON edits to a row that was read after them. */
static bool may_spoil_row(const bl_snapshot *snapshot, const bl_change *change)
{
    if (bl_change_moves_key(change))
        return !bl_change_has_whole_row(change);
    bool has_edits = false;
    for (size_t i = 0; snapshot->for_copy && change->after && i < change->table->slot_count; i++)
        has_edits |= change->after[i].type == BL_VALUE_JSON_DIFF;
    return has_edits && change->table->key_count > 0;
}

static void store_moved_keys(bl_snapshot *snapshot, bl_snapshot_table *table, bool is_added)
{
    if (is_added) {
        bl_snapshot_list_store(&snapshot->list, table);
        return;
    }
    bl_snapshot_list_rewind(&snapshot->list, table);
    snapshot->table_altered |= table == snapshot->current;
}

/* In the final rounds all rows are whole, except for those that are listed. */
static void note_key_move(bl_snapshot *snapshot, bl_snapshot_table *table, const bl_change *change)
{
    if (!table->after || !may_spoil_row(snapshot, change))
        return;
    if (table == snapshot->current && snapshot->final_rounds > 0 &&
        !bl_moved_keys_has_old_key(&table->moved, change))
        return;
    store_moved_keys(snapshot, table, bl_moved_keys_add(&table->moved, change));
}

void bl_snapshot_on_cascade(bl_snapshot *snapshot, const bl_table *child, const bl_value *before,
                            const bl_value *after)
{
    bl_snapshot_table *table = bl_snapshot_list_find(&snapshot->list, child->db, child->name);
    if (!table || !table->pending || !table->after)
        return;
    bl_buffer old_key = {0};
    bl_buffer new_key = {0};
    bool is_exact = bl_key_parts_condition(child, before, &old_key) &&
                    bl_key_parts_condition(child, after, &new_key);
    bool are_all_read = table == snapshot->current && snapshot->final_rounds > 0 &&
                        !bl_moved_keys_may_overlap(&table->moved, bl_buffer_terminated(&old_key));
    if (!is_exact || (new_key.size > 0 && !are_all_read))
        store_moved_keys(
            snapshot, table,
            is_exact &&
                bl_moved_keys_add_condition(&table->moved, bl_buffer_terminated(&new_key)) &&
                !new_key.failed);
    bl_buffer_clear(&old_key);
    bl_buffer_clear(&new_key);
}

static bool reads_all_rows(const bl_snapshot *snapshot, const bl_snapshot_table *table)
{
    return !table->filter &&
           !bl_select_override(snapshot->context->config, table->db, table->name).data;
}

/* What comes before a table's snapshot_begin or truncate does not count for its snapshot. */
static bool has_begun(const bl_snapshot *snapshot, const bl_snapshot_table *table)
{
    return !table->replaces && (!snapshot->marks_tables || table->announced || table->after);
}

bool bl_snapshot_filter_row(bl_snapshot *snapshot, bl_change *change)
{
    bl_snapshot_table *table =
        bl_snapshot_list_find(&snapshot->list, change->db, change->table_name);
    bool in_window = snapshot->phase != BL_SETTING_LOW &&
                     bl_position_compare_at(change->cursor_file, change->cursor_offset,
                                            &snapshot->view.low) >= 0;
    snapshot->window.may_cascade |= in_window && change->may_cascade;
    if (!table || !table->pending) {
        bl_read_ahead_on_change(snapshot->ahead, table, change, false);
        return true;
    }
    in_window &= table == snapshot->current;
    if (in_window)
        bl_window_add(&snapshot->window, change);
    bool is_keyless = change->table->key_count == 0;
    bool is_empty_in_copy = snapshot->for_copy && !table->has_output && !in_window;
    bool is_read_later =
        !table->after && (is_keyless || is_empty_in_copy) && reads_all_rows(snapshot, table);
    bl_read_ahead_on_change(snapshot->ahead, table, change,
                            !is_read_later && has_begun(snapshot, table));
    /* A copy must still see the change, since it may cascade to a table that is complete. */
    if (is_read_later) {
        change->is_read_later = snapshot->for_copy != NULL;
        return change->is_read_later;
    }
    note_key_move(snapshot, table, change);
    if (!table->has_output) {
        table->has_output = true;
        bl_snapshot_list_store(&snapshot->list, table);
    }
    return true;
}

static bool is_current(const bl_snapshot *snapshot, const char *db, const char *table)
{
    const bl_snapshot_table *current = snapshot->current;
    return current && strcmp(current->db, db) == 0 && strcmp(current->name, table) == 0;
}

static void drop_chunks_ahead(bl_snapshot *snapshot, const bl_effect *effect)
{
    bl_snapshot_list *list = &snapshot->list;
    bl_read_ahead_on_ddl(snapshot->ahead, bl_snapshot_list_find(list, effect->db, effect->table));
    if (effect->old_table)
        bl_read_ahead_on_ddl(snapshot->ahead,
                             bl_snapshot_list_find(list, effect->old_db, effect->old_table));
}

bl_status bl_snapshot_on_statement(bl_snapshot *snapshot, const bl_outcome *outcome, bl_error *err)
{
    bool was_busy = bl_snapshot_busy(snapshot);
    for (size_t i = 0; i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!effect->table)
            continue;
        drop_chunks_ahead(snapshot, effect);
        if (bl_snapshot_list_apply_ddl(&snapshot->list, effect, err) != BL_OK)
            return bl_failure(err);
        bl_snapshot_table *table =
            bl_snapshot_list_find(&snapshot->list, effect->db, effect->table);
        snapshot->table_altered |=
            is_current(snapshot, effect->db, effect->table) ||
            (effect->old_table && is_current(snapshot, effect->old_db, effect->old_table));
        /* The ALTER may have changed the key order, or the rows already read. */
        if (table && table->pending && table->after && effect->kind == BL_EFFECT_ALTER &&
            effect->reshapes)
            bl_snapshot_list_rewind(&snapshot->list, table);
    }
    if (was_busy)
        finish_if_done(snapshot);
    return BL_OK;
}

bl_load_stage bl_snapshot_stage(bl_snapshot *snapshot, const char *db, const char *table)
{
    const bl_snapshot_table *found =
        snapshot ? bl_snapshot_list_find(&snapshot->list, db, table) : NULL;
    if (!found || !found->pending)
        return BL_LOAD_NONE;
    if (found->after || (found == snapshot->current && snapshot->has_row))
        return BL_LOAD_PENDING;
    return found->has_output ? BL_LOAD_FROM_START : BL_LOAD_NO_OUTPUT;
}

bl_status bl_snapshot_replace(bl_snapshot *snapshot, const char *db, const char *table,
                              bl_error *err)
{
    if (!bl_snapshot_busy(snapshot))
        bl_meter_start(&snapshot->progress.meter);
    bl_snapshot_table *listed = bl_snapshot_list_add(&snapshot->list, db, table);
    if (!listed)
        return bl_fail_memory(err);
    if (listed == snapshot->current && snapshot->phase == BL_READING)
        bl_snapshot_interrupt(snapshot);
    bl_snapshot_table_drop_filter(listed);
    listed->reread = listed->replaces = listed->has_output = true;
    bl_snapshot_list_rewind(&snapshot->list, listed);
    snapshot->table_altered |= listed == snapshot->current;
    return BL_OK;
}

void bl_snapshot_on_xa_commit(bl_snapshot *snapshot, const char *xid, bool one_phase)
{
    if (bl_snapshot_busy(snapshot))
        bl_view_on_xa_commit(&snapshot->view, xid, one_phase);
}

bool bl_snapshot_unsaved(const bl_snapshot *snapshot)
{
    return snapshot && (snapshot->has_row || bl_snapshot_list_unsaved(&snapshot->list));
}

void bl_snapshot_save(bl_snapshot *snapshot, bl_journal *journal)
{
    bl_snapshot_save_resume_key(snapshot);
    bl_snapshot_list_save(&snapshot->list, journal);
}

void bl_snapshot_save_all(bl_snapshot *snapshot, bl_journal *journal)
{
    bl_snapshot_list *list = &snapshot->list;
    bool keeps_state = list->keeps_state;
    list->keeps_state = true;
    for (const bl_map_entry *entry = NULL; (entry = bl_map_next(&list->tables, entry));)
        bl_snapshot_list_store(list, entry->value);
    bl_snapshot_save(snapshot, journal);
    list->keeps_state = keeps_state;
}

static bl_status note_record(void *found, const char *key, const bl_span *value, bl_error *err)
{
    (void)key;
    (void)value;
    (void)err;
    *(bool *)found = true;
    return BL_OK;
}

/* A store that cannot be read fails at its next commit. */
bool bl_snapshot_is_requested(bl_store *store)
{
    bool found = false;
    bl_error ignored;
    if (store->scan(store, BL_SNAPSHOT_REQUEST_PREFIX, note_record, &found, &ignored) == BL_OK)
        (void)store->scan(store, BL_SNAPSHOT_REPLACE_PREFIX, note_record, &found, &ignored);
    return found;
}

bl_snapshot_report bl_snapshot_describe(const bl_snapshot *snapshot)
{
    return (bl_snapshot_report){.rows = snapshot->progress.rows,
                                .rows_expected = snapshot->progress.expected,
                                .tables_left = snapshot->list.pending_count};
}
