#include "snapshot/snapshot.h"

#include <stdlib.h>

#include "os/clock.h"
#include "snapshot/chunk.h"
#include "snapshot/initial_ddl.h"
#include "snapshot/progress.h"
#include "snapshot/view.h"
#include "snapshot/window.h"
#include "source/backoff.h"

enum {
    QUICK_TRIES = 20, /* 1 ms apart; after these, streaming continues between tries */
    RETRY_MS = 20,
    TRIES_BEFORE_LOCKING = 20,
    LONG_WAIT_MS = 5000,
    ROWS_PER_REPORT = 1024
};

typedef enum phase {
    SETTING_LOW,
    OPENING,
    CATCHING_UP,
    READING
} phase;

struct bl_snapshot {
    const bl_context *context;
    bl_server *server;
    bl_table_factory *tables;
    bl_snapshot_list list;
    bl_snapshot_progress progress;
    bl_backoff backoff;
    bl_transaction no_transaction;
    uint64_t run; /* makes cursors unique among runs */
    uint64_t index;
    bool from_first_row;
    bl_initial_ddl ddl;

    phase phase;
    bl_snapshot_table *current;
    unsigned failed_views; /* for this chunk */
    bool stream_waits;     /* pause at the low watermark: streamed changes cannot replace rows */
    bool first_in_table;

    bl_view view;
    unsigned tries;
    uint64_t first_try_ms;
    uint64_t next_try_ms;
    uint64_t transactions_at_low;
    bl_window window;
    bool table_altered; /* DDL changed the table between the watermarks */

    const bl_table *table;
    bl_buffer masked_row;
    bl_chunk chunk;
    bool has_row; /* a row was read since `current->after` was updated */
    uint64_t serial;
};

static bl_status list_tables(bl_snapshot *snapshot, const bl_snapshot_setup *setup, bl_error *err)
{
    bl_snapshot_list *list = &snapshot->list;
    bl_store *store = setup->store;
    bl_status status = BL_OK;
    list->context = snapshot->context;
    list->selection = setup->tables->selection;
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
    snapshot->run = bl_wall_clock_ns() / 1000000;
    snapshot->from_first_row = !setup->resumed;
    snapshot->serial = UINT64_C(1) << 63; /* distinct from the stream's serials */
    snapshot->ddl.selection = setup->tables->selection;
    if (setup->initial_ddl && !setup->resumed)
        snapshot->ddl.step = BL_INITIAL_DDL_SET;

    bl_status status = list_tables(snapshot, setup, err);
    const bl_snapshot_list *list = &snapshot->list;
    bool needed = snapshot->context->config->snapshot != BL_SNAPSHOT_NONE ||
                  list->tables.count > 0 || list->unsaved.first || list->unsaved.failed;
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

/* Builds the resume condition from the current row. It is too slow to do for every row. */
static void save_resume_key(bl_snapshot *snapshot)
{
    bl_snapshot_table *current = snapshot->current;
    if (!snapshot->has_row)
        return;
    snapshot->has_row = false;
    if (bl_chunk_has_order(snapshot->table)) {
        bl_buffer key = {0};
        bl_buffer after = {0};
        bl_chunk_describe_key(snapshot->table, &key);
        bl_chunk_condition(snapshot->table, snapshot->chunk.row.cells, snapshot->chunk.row.values,
                           &after);
        free(current->key);
        free(current->after);
        current->key = key.failed ? NULL : bl_span_dup(bl_buffer_view(&key));
        current->after = after.failed ? NULL : bl_span_dup(bl_buffer_view(&after));
        bl_buffer_clear(&key);
        bl_buffer_clear(&after);
    }
    current->has_output = true;
    bl_snapshot_list_store(&snapshot->list, current);
}

static void end_chunk(bl_snapshot *snapshot)
{
    save_resume_key(snapshot);
    snapshot->phase = SETTING_LOW;
    snapshot->failed_views = 0;
}

void bl_snapshot_interrupt(bl_snapshot *snapshot)
{
    end_chunk(snapshot);
    bl_view_drop(&snapshot->view);
}

static void end_table(bl_snapshot *snapshot)
{
    bl_snapshot_list_mark_done(&snapshot->list, snapshot->current);
    snapshot->current = NULL;
    snapshot->has_row = false;
    end_chunk(snapshot);
}

static void finish_if_done(bl_snapshot *snapshot)
{
    if (bl_snapshot_busy(snapshot))
        return;
    bl_snapshot_progress_finish(&snapshot->progress, snapshot->context);
    bl_snapshot_interrupt(snapshot);
}

static bl_status set_low_watermark(bl_snapshot *snapshot, bl_error *err)
{
    bl_snapshot_table *head = bl_snapshot_list_head(&snapshot->list);
    if (head != snapshot->current) {
        snapshot->current = head;
        snapshot->failed_views = 0;
        snapshot->stream_waits = false;
        snapshot->first_in_table = !head->after;
    }
    bl_window_clear(&snapshot->window);
    snapshot->table_altered = false;
    snapshot->tries = 0;
    bl_status status = bl_view_set_low(&snapshot->view, err);
    if (status == BL_OK)
        snapshot->phase = OPENING;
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
    bl_table_release(snapshot->table);
    snapshot->table = NULL;
    if (!view->def)
        return BL_OK;
    if (bl_table_from_def(snapshot->tables, view->def, &snapshot->table, err) != BL_OK ||
        bl_change_reserve_rows(snapshot->table, &snapshot->masked_row, err) != BL_OK)
        return bl_failure(err);
    bool has_mvcc =
        !view->def->engine || bl_span_is_nocase(bl_span_text(view->def->engine), "InnoDB");
    if (snapshot->table->key_count > 0 || has_mvcc)
        return BL_OK;
    return bl_view_lock_table(view, names, err);
}

static bl_status open_view(bl_snapshot *snapshot, bl_stream_position place, bl_error *err)
{
    bl_view *view = &snapshot->view;
    bl_sql_names names = {.db = snapshot->current->db, .table = snapshot->current->name};
    if (bl_position_compare(place.position, &view->low) < 0 ||
        bl_clock_ms() < snapshot->next_try_ms)
        return BL_END;
    if (snapshot->tries++ == 0) {
        snapshot->transactions_at_low = place.transactions;
        snapshot->first_try_ms = bl_clock_ms();
    }
    bl_status status =
        snapshot->failed_views >= TRIES_BEFORE_LOCKING
            ? bl_view_open_locked(view, &names, err)
            : bl_view_open(view, &names, place.transactions - snapshot->transactions_at_low, err);
    if (status == BL_AGAIN)
        return wait_for_commits(snapshot);
    if (status != BL_OK || (status = use_view_definition(snapshot, &names, err)) != BL_OK)
        return status;
    view->exact &= bl_position_compare(place.position, &view->high) <= 0;
    /* The rows may be newer than the stream, which will then repeat their latest changes. */
    if (snapshot->stream_waits && !view->exact && snapshot->table && snapshot->table->key_count > 0)
        view->high = view->low;
    snapshot->phase = CATCHING_UP;
    return BL_OK;
}

static bool can_use_view(bl_snapshot *snapshot)
{
    if (snapshot->table_altered || !snapshot->current->pending)
        return false;
    if (snapshot->view.exact && !(snapshot->view.may_miss_xa && snapshot->window.has_xa))
        bl_window_clear(&snapshot->window);
    if (!snapshot->table || bl_window_is_usable(&snapshot->window, snapshot->table))
        return true;
    snapshot->stream_waits = snapshot->table->key_count > 0;
    snapshot->failed_views++;
    return false;
}

static void restart_if_key_changed(bl_snapshot *snapshot)
{
    bl_snapshot_table *current = snapshot->current;
    bl_buffer key = {0};
    bl_chunk_describe_key(snapshot->table, &key);
    if (current->after && (!current->key || !bl_span_is(bl_buffer_view(&key), current->key)))
        bl_snapshot_list_rewind(&snapshot->list, current);
    bl_buffer_clear(&key);
}

static void init_change(bl_snapshot *snapshot, const bl_position *position, bl_change *change)
{
    uint64_t now_ms = bl_wall_clock_ns() / 1000000;
    *change = (bl_change){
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

/* Rows without a key cannot overwrite earlier output, so a truncate record goes first. */
static bl_status start_reading(bl_snapshot *snapshot, const bl_position *position,
                               bl_change *change, bool *emits, bl_error *err)
{
    bl_snapshot_table *current = snapshot->current;
    if (bl_position_compare(position, &snapshot->view.high) < 0)
        return BL_END;
    if (!can_use_view(snapshot)) {
        snapshot->phase = SETTING_LOW;
        return BL_OK;
    }
    if (!snapshot->table) {
        end_table(snapshot);
        return BL_OK;
    }
    restart_if_key_changed(snapshot);
    bl_status status =
        bl_chunk_start(&snapshot->chunk, snapshot->view.connection, snapshot->table, current->after,
                       snapshot->context->config->snapshot_chunk, err);
    if (status != BL_OK)
        return status;
    snapshot->phase = READING;
    snapshot->backoff.delay_ms = 0;
    init_change(snapshot, position, change);
    change->db = current->db;
    change->table_name = current->name;
    if (snapshot->table->key_count == 0 && current->has_output) {
        change->op = BL_OP_TRUNCATE;
        change->cursor_index = snapshot->index++;
        *emits = true;
    }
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
    if (!snapshot->chunk.table_done)
        return flags;
    const bl_snapshot_table *later = snapshot->current->next;
    while (later && (!later->pending || !has_rows(snapshot, later)))
        later = later->next;
    return flags | BL_SNAPSHOT_LAST_IN_TABLE | (later ? 0 : BL_SNAPSHOT_LAST);
}

static bl_status read_row(bl_snapshot *snapshot, bl_change *change, bool *emits, bl_error *err)
{
    bl_chunk *chunk = &snapshot->chunk;
    if (!bl_chunk_done(chunk)) {
        bl_status status = bl_chunk_next(chunk, err);
        if (status != BL_OK)
            return status;
        snapshot->has_row = true;
        bl_value *row = chunk->row.values;
        change->op = BL_OP_READ;
        *emits = !bl_window_contains(&snapshot->window, snapshot->table, row) &&
                 bl_change_set_rows(change, NULL, row, &snapshot->masked_row);
    }
    if (*emits) {
        change->cursor_index = snapshot->index++;
        change->snapshot_flags = row_flags(snapshot);
        if (++snapshot->progress.rows % ROWS_PER_REPORT == 0 || bl_chunk_done(chunk))
            bl_snapshot_progress_report(&snapshot->progress, &snapshot->list, snapshot->current);
    }
    if (chunk->table_done)
        end_table(snapshot);
    else if (bl_chunk_done(chunk))
        end_chunk(snapshot);
    return BL_OK;
}

static bl_status recover(bl_snapshot *snapshot, bl_status status, bl_error *err)
{
    unsigned failed_views = snapshot->failed_views;
    bl_snapshot_interrupt(snapshot);
    if (!bl_is_error(status))
        return status;
    bl_error_wrap(err, "snapshot of %s.%s", snapshot->current->db, snapshot->current->name);
    if (bl_view_is_retryable(err)) {
        bl_log(snapshot->context, BL_LOG_INFO, "%s; trying again", err->message);
        snapshot->failed_views = failed_views;
        return BL_AGAIN;
    }
    if (status != BL_FAILED)
        return status;
    return bl_backoff_fail(&snapshot->backoff, snapshot->context, err) == BL_OK ? BL_AGAIN
                                                                                : BL_FAILED;
}

static bl_status next_initial_ddl(bl_snapshot *snapshot, const bl_position *position,
                                  bl_change *change, bl_error *err)
{
    bl_status status = bl_initial_ddl_next(&snapshot->ddl, snapshot->server, err);
    init_change(snapshot, position, change);
    change->op = BL_OP_DDL;
    change->db = snapshot->ddl.effect.db;
    change->table_name = snapshot->ddl.effect.table;
    change->outcome = &snapshot->ddl.outcome;
    change->cursor_index = snapshot->index++;
    change->snapshot_flags = BL_SNAPSHOT_DDL;
    return status;
}

bl_status bl_snapshot_next(bl_snapshot *snapshot, bl_stream_position place, bl_change *change,
                           bl_error *err)
{
    if (snapshot->ddl.step != BL_INITIAL_DDL_DONE)
        return next_initial_ddl(snapshot, place.position, change, err);
    bl_status status = BL_OK;
    bool emits = false;
    while (status == BL_OK && !emits && bl_snapshot_busy(snapshot)) {
        if (snapshot->phase == READING)
            status = read_row(snapshot, change, &emits, err);
        else if (snapshot->phase == CATCHING_UP)
            status = start_reading(snapshot, place.position, change, &emits, err);
        else if (snapshot->phase == OPENING)
            status = open_view(snapshot, place, err);
        else if (bl_backoff_wait(&snapshot->backoff, snapshot->context, 0) == BL_OK)
            status = set_low_watermark(snapshot, err);
        else
            status = BL_END;
    }
    if (status >= BL_STOPPED)
        return recover(snapshot, status, err);
    finish_if_done(snapshot);
    return status == BL_OK && !emits ? BL_AGAIN : status;
}

bool bl_snapshot_filter_row(bl_snapshot *snapshot, const bl_change *change)
{
    bl_snapshot_table *table =
        bl_snapshot_list_find(&snapshot->list, change->db, change->table_name);
    if (!table || !table->pending)
        return true;
    if (table == snapshot->current && snapshot->phase != SETTING_LOW &&
        bl_position_compare_at(change->cursor_file, change->cursor_offset, &snapshot->view.low) >=
            0)
        bl_window_add(&snapshot->window, change);
    if (change->table->key_count == 0 && !table->after)
        return false;
    if (!table->has_output) {
        table->has_output = true;
        bl_snapshot_list_store(&snapshot->list, table);
    }
    return true;
}

bl_status bl_snapshot_on_statement(bl_snapshot *snapshot, const bl_outcome *outcome, bl_error *err)
{
    bool was_busy = bl_snapshot_busy(snapshot);
    for (size_t i = 0; i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!effect->table)
            continue;
        if (bl_snapshot_list_apply_ddl(&snapshot->list, effect, err) != BL_OK)
            return bl_failure(err);
        bl_snapshot_table *table =
            bl_snapshot_list_find(&snapshot->list, effect->db, effect->table);
        snapshot->table_altered |= table && table == snapshot->current;
        /* The ALTER may have changed the key order, or the rows already read. */
        if (table && table->pending && table->after && effect->kind == BL_EFFECT_ALTER &&
            effect->reshapes)
            bl_snapshot_list_rewind(&snapshot->list, table);
    }
    if (was_busy)
        finish_if_done(snapshot);
    return BL_OK;
}

void bl_snapshot_on_xa_commit(bl_snapshot *snapshot, const char *xid, bool one_phase)
{
    if (bl_snapshot_busy(snapshot))
        bl_view_on_xa_commit(&snapshot->view, xid, one_phase);
}

bool bl_snapshot_unsaved(const bl_snapshot *snapshot)
{
    return snapshot && (snapshot->has_row || snapshot->list.unsaved.first);
}

void bl_snapshot_save(bl_snapshot *snapshot, bl_journal *journal)
{
    save_resume_key(snapshot);
    bl_journal_take(journal, &snapshot->list.unsaved);
}

bl_snapshot_report bl_snapshot_describe(const bl_snapshot *snapshot)
{
    return (bl_snapshot_report){.rows = snapshot->progress.rows,
                                .rows_expected = snapshot->progress.expected,
                                .tables_left = snapshot->list.pending_count};
}
