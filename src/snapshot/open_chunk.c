/* The first phases of a chunk: its low watermark, and its read view. */
#include "os/clock.h"
#include "snapshot/internal.h"

enum {
    QUICK_TRIES = 20, /* 1 ms apart; after these, streaming continues between tries */
    RETRY_MS = 20,
    TRIES_BEFORE_LOCKING = 20,
    LONG_WAIT_MS = 5000
};

static void take_next_table(bl_snapshot *snapshot)
{
    bl_snapshot_table *head = bl_snapshot_list_head(&snapshot->list);
    if (head == snapshot->current)
        return;
    if (snapshot->for_copy)
        head = bl_snapshot_put_parents_first(snapshot, head);
    snapshot->current = head;
    snapshot->failed_views = 0;
    snapshot->final_rounds = 0;
    snapshot->stream_waits = false;
    snapshot->first_in_table = !head->after;
}

bl_status bl_snapshot_set_low(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    take_next_table(snapshot);
    bl_table_release(snapshot->table);
    snapshot->table = NULL;
    bl_snapshot_table *current = snapshot->current;
    if (!current->after)
        snapshot->final_rounds = 0;
    /* Before the watermark, so that each row comes after it: as an r record or as a change. */
    if (snapshot->marks_tables && !current->after && !current->announced) {
        current->announced = true;
        bl_snapshot_emit_mark(snapshot, out, BL_OP_SNAPSHOT_BEGIN);
        return BL_OK;
    }
    bl_status status = snapshot->ahead ? bl_view_release(&snapshot->view, err) : BL_OK;
    if (status != BL_OK || (status = bl_read_ahead_await(snapshot->ahead, err)) != BL_OK)
        return status;
    bl_window_clear(&snapshot->window);
    snapshot->table_altered = snapshot->chunk_started = snapshot->is_ahead = false;
    snapshot->tries = 0;
    snapshot->stalled_ms = 0;
    status = bl_view_set_low(&snapshot->view, err);
    if (status == BL_OK)
        snapshot->phase = BL_OPENING;
    return status;
}

static bl_status wait_for_commits(bl_snapshot *snapshot)
{
    uint64_t now = bl_clock_ms();
    if (snapshot->first_try_ms != 0 && now - snapshot->first_try_ms > LONG_WAIT_MS) {
        snapshot->first_try_ms = 0;
        bl_log(snapshot->context, BL_LOG_WARNING,
               "the snapshot waits for a transaction that is logged but not committed; "
               "semi-synchronous replication may be holding it back");
    }
    if (snapshot->tries < QUICK_TRIES || snapshot->stream_waits) {
        bl_sleep_ms(snapshot->tries < QUICK_TRIES ? 1 : RETRY_MS);
        return BL_AGAIN;
    }
    snapshot->next_try_ms = now + RETRY_MS;
    return BL_END;
}

static bl_status use_view_definition(bl_snapshot *snapshot, const bl_sql_names *names,
                                     bl_error *err)
{
    bl_view *view = &snapshot->view;
    if (!view->def)
        return BL_OK;
    if (bl_table_from_def(snapshot->tables, view->def, &snapshot->table, err) != BL_OK ||
        bl_change_reserve_rows(snapshot->table, &snapshot->masked_row, err) != BL_OK)
        return bl_failure(err);
    bl_status status = bl_key_order_read(view->connection, snapshot->table, &snapshot->order, err);
    bool has_mvcc =
        !view->def->engine || bl_span_is_nocase(bl_span_text(view->def->engine), "InnoDB");
    if (status != BL_OK || snapshot->table->key_count > 0 || has_mvcc)
        return status;
    return bl_view_lock_table(view, names, err);
}

static bool key_has_changed(const bl_snapshot *snapshot)
{
    const bl_snapshot_table *current = snapshot->current;
    if (!current->after || !snapshot->table)
        return false;
    bl_buffer key = {0};
    bl_key_order_describe(snapshot->table, snapshot->order, &key);
    bool changed = !current->key || !bl_span_is(bl_buffer_view(&key), current->key);
    bl_buffer_clear(&key);
    return changed;
}

/* Call it once the stream is at the low watermark. True if no view is needed in this round. */
static bool settle_without_view(bl_snapshot *snapshot, bl_snapshot_output *out)
{
    bl_snapshot_table *current = snapshot->current;
    /* Only now, so that a copy is not empty while the stream works through a backlog. */
    if (current->replaces) {
        current->replaces = current->has_output = false;
        bl_snapshot_list_store(&snapshot->list, current);
        bl_snapshot_emit_mark(snapshot, out, BL_OP_TRUNCATE);
        snapshot->phase = BL_SETTING_LOW;
        return true;
    }
    bl_moved_keys_drop_read(&current->moved);
    if (!bl_snapshot_table_is_read(current))
        return false;
    snapshot->final_rounds += snapshot->tries == 0;
    if (current->moved.conditions.count == 0)
        snapshot->phase = BL_ENDING;
    return snapshot->phase == BL_ENDING;
}

static bl_status open_view(bl_snapshot *snapshot, bl_stream_position place, bl_error *err)
{
    bl_view *view = &snapshot->view;
    bl_sql_names names = {.db = snapshot->current->db, .table = snapshot->current->name};
    if (snapshot->tries++ == 0) {
        snapshot->transactions_at_low = place.transactions;
        snapshot->first_try_ms = bl_clock_ms();
    }
    bl_status status =
        snapshot->failed_views + snapshot->final_rounds >= TRIES_BEFORE_LOCKING
            ? bl_view_open_locked(view, &names, err)
            : bl_view_open(view, &names, place.transactions - snapshot->transactions_at_low, err);
    if (status == BL_AGAIN && (status = bl_view_release(view, err)) == BL_OK)
        return wait_for_commits(snapshot);
    return status == BL_OK ? use_view_definition(snapshot, &names, err) : status;
}

/* A cascade that is applied again would change other rows than it did in the source. */
static bool can_repeat_changes(const bl_snapshot *snapshot)
{
    const bl_table *table = snapshot->table;
    return table && table->key_count > 0 &&
           !(snapshot->for_copy && bl_table_def_cascades_updates(table->def));
}

bl_status bl_snapshot_open_view(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    bl_view *view = &snapshot->view;
    const bl_position *position = out->place.position;
    if (bl_position_compare(position, &view->low) < 0 || bl_clock_ms() < snapshot->next_try_ms)
        return BL_END;
    if (snapshot->table_altered) {
        snapshot->phase = BL_SETTING_LOW;
        return BL_OK;
    }
    if (settle_without_view(snapshot, out))
        return BL_OK;
    bl_status status = open_view(snapshot, out->place, err);
    if (status != BL_OK)
        return status;
    view->exact &= bl_position_compare(position, &view->high) <= 0;
    /* The rows may be newer than the stream, which will then repeat their latest changes. */
    snapshot->is_ahead = snapshot->stream_waits && !view->exact && can_repeat_changes(snapshot);
    if (snapshot->is_ahead)
        view->high = view->low;
    snapshot->phase = BL_CATCHING_UP;
    if (key_has_changed(snapshot)) {
        bl_snapshot_list_rewind(&snapshot->list, snapshot->current);
        snapshot->phase = BL_SETTING_LOW;
        return BL_OK;
    }
    return bl_read_ahead_advance(snapshot->ahead,
                                 out->place.transactions == snapshot->transactions_at_low, err);
}
