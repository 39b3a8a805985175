/* The last phases of a chunk: its query, its rows, and perhaps the end of its table. */
#include <stdlib.h>

#include "os/clock.h"
#include "snapshot/internal.h"

enum {
    ROWS_PER_REPORT = 1024,
    LONGEST_STALL_MS = 1000
};

/* If this runs out of memory, the table starts over. */
static void set_resume_condition(bl_snapshot *snapshot, const bl_buffer *after)
{
    bl_snapshot_table *current = snapshot->current;
    bl_buffer key = {0};
    bl_key_order_describe(snapshot->table, snapshot->order, &key);
    free(current->key);
    free(current->after);
    current->key = key.failed ? NULL : bl_span_dup(bl_buffer_view(&key));
    current->after = after->failed ? NULL : bl_span_dup(bl_buffer_view(after));
    bl_buffer_clear(&key);
}

void bl_snapshot_save_resume_key(bl_snapshot *snapshot)
{
    const bl_chunk *chunk = &snapshot->chunk;
    if (!snapshot->has_row)
        return;
    snapshot->has_row = false;
    if (chunk->query.order.is_usable) {
        bl_buffer after = {0};
        bl_chunk_condition(&chunk->query, chunk->row.cells, chunk->row.values, &after);
        set_resume_condition(snapshot, &after);
        bl_buffer_clear(&after);
    } else if (snapshot->for_copy) {
        snapshot->current->announced = false; /* if it is read again, these rows come again */
    }
    snapshot->current->has_output = true;
    bl_snapshot_list_store(&snapshot->list, snapshot->current);
}

void bl_snapshot_init_change(bl_snapshot *snapshot, bl_snapshot_output *out)
{
    const bl_position *position = out->place.position;
    uint64_t now_ms = bl_wall_clock_ns() / 1000000;
    *out->change = (bl_change){
        .db = snapshot->current ? snapshot->current->db : NULL,
        .table_name = snapshot->current ? snapshot->current->name : NULL,
        .table = snapshot->table,
        .file = position->file,
        .offset = position->offset,
        .end = position->offset,
        .cursor_file = BL_SNAPSHOT_CURSOR_FILE,
        .cursor_offset = snapshot->run,
        .serial = ++snapshot->serial,
        .transaction = &snapshot->no_transaction,
        .timestamp = (uint32_t)(now_ms / 1000),
        .time_ms = now_ms,
        .mariadb = snapshot->server->facts.mariadb,
    };
}

void bl_snapshot_emit_mark(bl_snapshot *snapshot, bl_snapshot_output *out, bl_op op)
{
    bl_snapshot_init_change(snapshot, out);
    out->change->op = op;
    out->change->cursor_index = snapshot->index++;
    out->emits = true;
}

void bl_snapshot_end_table(bl_snapshot *snapshot, bl_snapshot_output *out)
{
    if (snapshot->marks_tables)
        bl_snapshot_emit_mark(snapshot, out, BL_OP_SNAPSHOT_END);
    bl_snapshot_list_mark_done(&snapshot->list, snapshot->current);
    snapshot->current = NULL;
    snapshot->phase = BL_SETTING_LOW;
}

bl_chunk_query bl_snapshot_query(const bl_snapshot *snapshot, const bl_snapshot_table *entry,
                                 const bl_table *table, bl_key_order order)
{
    const bl_config *config = snapshot->context->config;
    return (bl_chunk_query){.table = table,
                            .order = order,
                            .condition = entry->after,
                            .max_rows = config->snapshot_chunk,
                            .filter = entry->filter,
                            .source = bl_select_override(config, entry->db, entry->name)};
}

static bl_status start_query(bl_snapshot *snapshot, bl_error *err)
{
    const bl_snapshot_table *current = snapshot->current;
    bl_chunk_query query = bl_snapshot_query(snapshot, current, snapshot->table, snapshot->order);
    bl_buffer moved = {0};
    bool reads_moved =
        bl_snapshot_table_is_read(current) || bl_moved_keys_are_many(&current->moved);
    snapshot->moved_count = reads_moved ? current->moved.conditions.count : 0;
    if (snapshot->moved_count > 0) {
        bl_moved_keys_write(&current->moved, &moved);
        query.condition = bl_buffer_terminated(&moved);
        query.order.is_usable = false;
    }
    snapshot->chunk_started = true;
    bl_status status = bl_buffer_check(&moved, err);
    if (status == BL_OK)
        status = bl_chunk_start(&snapshot->chunk, snapshot->view.connection, &query, err);
    bl_buffer_clear(&moved);
    if (status == BL_BLOCKED && query.source.data)
        bl_error_advise(err, "Its snapshot.select.statement.overrides must give all its columns");
    return status;
}

bool bl_snapshot_trusts_window(const bl_snapshot *snapshot, const bl_window *window)
{
    bool may_be_stale = snapshot->for_copy && window->may_cascade &&
                        snapshot->table->def->cascades == BL_CASCADES_YES;
    return !may_be_stale && bl_window_is_usable(window, snapshot->table);
}

static bool can_use_view(bl_snapshot *snapshot)
{
    if (snapshot->table_altered || !snapshot->current->pending)
        return false;
    if (snapshot->view.exact && !(snapshot->view.may_miss_xa && snapshot->window.has_xa))
        bl_window_clear(&snapshot->window);
    if (!snapshot->table)
        return true;
    if (bl_snapshot_trusts_window(snapshot, &snapshot->window))
        return true;
    snapshot->stream_waits = snapshot->table->key_count > 0;
    snapshot->failed_views++;
    return false;
}

/* Rows without a key cannot overwrite earlier output, so a truncate record goes first. */
bl_status bl_snapshot_start_reading(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    if (bl_position_compare(out->place.position, &snapshot->view.high) < 0)
        return BL_END;
    if (!can_use_view(snapshot)) {
        snapshot->phase = BL_SETTING_LOW;
        return BL_OK;
    }
    if (!snapshot->table) {
        snapshot->phase = BL_ENDING;
        return BL_OK;
    }
    bl_status status = snapshot->chunk_started ? BL_OK : start_query(snapshot, err);
    if (status != BL_OK)
        return status;
    snapshot->phase = BL_READING;
    if (snapshot->table->key_count == 0 && snapshot->current->has_output)
        bl_snapshot_emit_mark(snapshot, out, BL_OP_TRUNCATE);
    else
        bl_snapshot_init_change(snapshot, out);
    return BL_OK;
}

static bool has_rows(bl_snapshot *snapshot, const bl_snapshot_table *table)
{
    bl_connection *connection = snapshot->view.connection;
    bl_sql_names names = {.db = table->db, .table = table->name};
    bl_result_row row;
    bl_error ignored;
    bl_status status = bl_connection_query_pattern(connection, "SELECT 1 FROM {db}.{table} LIMIT 1",
                                                   &names, &ignored);
    return status != BL_OK || bl_connection_next_row(connection, 1, &row, &ignored) != BL_END;
}

static unsigned row_flags(bl_snapshot *snapshot)
{
    unsigned flags = snapshot->current->reread ? BL_SNAPSHOT_REREAD : 0;
    flags |= snapshot->from_first_row ? BL_SNAPSHOT_FIRST : 0;
    flags |= snapshot->first_in_table ? BL_SNAPSHOT_FIRST_IN_TABLE : 0;
    snapshot->from_first_row = snapshot->first_in_table = false;
    if (!snapshot->chunk.query_done || snapshot->moved_count > 0)
        return flags;
    const bl_snapshot_table *later = snapshot->current->next;
    while (later && (!later->pending || !has_rows(snapshot, later)))
        later = later->next;
    return flags | BL_SNAPSHOT_LAST_IN_TABLE | (later ? 0 : BL_SNAPSHOT_LAST);
}

/* The stream may still show keys that moved, and snapshot_end needs a turn of its own. */
static void end_rows(bl_snapshot *snapshot, bl_snapshot_output *out)
{
    bl_snapshot_table *current = snapshot->current;
    bool awaits_moves = snapshot->is_ahead || current->moved.conditions.count > 0;
    if (!awaits_moves && !snapshot->marks_tables) {
        bl_snapshot_end_table(snapshot, out);
        return;
    }
    bl_buffer after = {0};
    bl_buffer_text(&after, BL_SNAPSHOT_NO_MORE_ROWS);
    set_resume_condition(snapshot, &after);
    bl_buffer_clear(&after);
    bl_snapshot_list_store(&snapshot->list, current);
    if (!awaits_moves)
        snapshot->phase = BL_ENDING;
}

static void end_chunk(bl_snapshot *snapshot, bl_snapshot_output *out)
{
    bl_snapshot_save_resume_key(snapshot);
    snapshot->phase = BL_SETTING_LOW;
    snapshot->failed_views = snapshot->lock_failures = 0;
    snapshot->backoff.delay_ms = 0;
    if (snapshot->moved_count > 0)
        snapshot->current->moved.read_count = snapshot->moved_count;
    else if (snapshot->chunk.query_done)
        end_rows(snapshot, out);
}

bl_status bl_snapshot_read_row(bl_snapshot *snapshot, bl_snapshot_output *out, bl_error *err)
{
    bl_chunk *chunk = &snapshot->chunk;
    bl_change *change = out->change;
    if (!bl_chunk_done(chunk)) {
        bl_status status = bl_chunk_next(chunk, err);
        if (status != BL_OK)
            return status;
        snapshot->has_row = true;
        bl_value *row = chunk->row.values;
        change->op = BL_OP_READ;
        out->emits = !bl_window_contains(&snapshot->window, snapshot->table, row) &&
                     bl_change_set_rows(change, NULL, row, &snapshot->masked_row);
    }
    if (out->emits) {
        change->cursor_index = snapshot->index++;
        change->snapshot_flags = row_flags(snapshot);
        if (++snapshot->progress.rows % ROWS_PER_REPORT == 0 || bl_chunk_done(chunk))
            bl_snapshot_progress_report(&snapshot->progress, &snapshot->list, snapshot->current);
    }
    if (bl_chunk_done(chunk))
        end_chunk(snapshot, out);
    return BL_OK;
}

void bl_snapshot_release_server(bl_snapshot *snapshot)
{
    if (!snapshot->view.holds_locks)
        return;
    bl_error *err = &snapshot->deferred;
    bool reads =
        snapshot->table && (snapshot->phase == BL_CATCHING_UP || snapshot->phase == BL_READING);
    bl_status status = reads && !snapshot->chunk_started ? start_query(snapshot, err) : BL_OK;
    if (status == BL_OK && reads)
        status = bl_chunk_spool(&snapshot->chunk, snapshot->context, err);
    if (status == BL_OK)
        status = bl_view_release(&snapshot->view, err);
    err->status = status;
    if (status != BL_OK)
        bl_view_drop(&snapshot->view);
}

/* A table that is read with one query may be huge, so a sink that is only slow does not count. */
void bl_snapshot_on_stall(bl_snapshot *snapshot, uint64_t more_ms, uint64_t total_ms)
{
    snapshot->stalled_ms += more_ms;
    if ((snapshot->order.is_usable ? snapshot->stalled_ms : total_ms) >= LONGEST_STALL_MS)
        bl_snapshot_release_server(snapshot);
}
