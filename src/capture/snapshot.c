#include "capture/snapshot.h"

#include <stdlib.h>

#include "capture/snapshot_chunk.h"
#include "capture/snapshot_preface.h"
#include "capture/snapshot_progress.h"
#include "capture/snapshot_view.h"
#include "capture/snapshot_window.h"
#include "client/clock.h"
#include "source/backoff.h"

enum {
    QUICK_TRIES = 20, /* a millisecond apart, before the stream goes on meanwhile */
    RETRY_MS = 20,
    TRIES_BEFORE_LOCKING = 20,
    LONG_WAIT_MS = 5000,
    ROWS_PER_REPORT = 1024
};

typedef enum phase {
    AIMING,
    OPENING,
    CATCHING_UP,
    READING
} phase;

struct bl_snapshot {
    const bl_context *context;
    bl_server *server;
    bl_snapshot_list list;
    bl_snapshot_progress progress;
    bl_backoff backoff;
    bl_transaction no_transaction;
    uint64_t run; /* makes cursors unique among runs */
    uint64_t index;
    bool from_first_row;
    bl_preface preface;

    phase phase;
    bl_snapshot_table *current;
    unsigned failed_views; /* of this chunk */
    bool stream_waits;     /* at the view's low end, since its changes cannot stand in for rows */
    bool first_in_table;

    bl_view view;
    unsigned tries;
    uint64_t first_try_ms;
    uint64_t next_try_ms;
    uint64_t transactions_at_low;
    bl_window window;
    bool reshaped; /* by DDL in the window */

    bl_table *table;
    bl_chunk chunk;
    bool has_row; /* the chunk's current row is past `current->after` */
    uint64_t serial;
};

bl_status bl_snapshot_open(bl_server *server, const bl_stored *stored, bool resumed,
                           bl_snapshot **out, bl_error *err)
{
    bl_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return bl_fail_memory(err);
    snapshot->context = snapshot->list.context = server->context;
    snapshot->server = snapshot->view.server = server;
    snapshot->run = bl_wall_clock_ns() / 1000000;
    snapshot->from_first_row = !resumed;
    snapshot->serial = UINT64_C(1) << 63; /* apart from the stream's */

    bl_snapshot_list *list = &snapshot->list;
    bl_status status = stored ? stored->scan(stored->store, BL_SNAPSHOT_PREFIX,
                                             bl_snapshot_list_restore, list, err)
                              : BL_OK;
    if (status == BL_OK)
        status = bl_snapshot_list_fill(list, server, resumed, err);
    if (status == BL_OK && list->owed_count > 0)
        status = bl_snapshot_progress_start(&snapshot->progress, list, server, err);
    const bl_config *config = server->context->config;
    if (!resumed && config->ddl && config->format == BL_FORMAT_DEBEZIUM)
        snapshot->preface.step = BL_PREFACE_SET;
    bool needed =
        config->snapshot != BL_SNAPSHOT_NONE || list->tables.count > 0 || list->unsaved.first;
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
    bl_preface_clear(&snapshot->preface);
    bl_chunk_clear(&snapshot->chunk);
    bl_table_release(snapshot->table);
    bl_window_clear(&snapshot->window);
    bl_view_drop(&snapshot->view);
    bl_snapshot_list_clear(&snapshot->list);
    free(snapshot);
}

bool bl_snapshot_busy(const bl_snapshot *snapshot)
{
    return snapshot && snapshot->list.owed_count > 0;
}

/* Turning the current row's key into SQL is too slow to do for each row. */
static void remember_place(bl_snapshot *snapshot)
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
    remember_place(snapshot);
    snapshot->phase = AIMING;
    snapshot->failed_views = 0;
}

void bl_snapshot_interrupt(bl_snapshot *snapshot)
{
    end_chunk(snapshot);
    bl_view_drop(&snapshot->view);
}

static void end_table(bl_snapshot *snapshot)
{
    bl_snapshot_list_settle(&snapshot->list, snapshot->current);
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

static bl_status aim(bl_snapshot *snapshot, bl_error *err)
{
    bl_snapshot_table *head = bl_snapshot_list_head(&snapshot->list);
    if (head != snapshot->current) {
        snapshot->current = head;
        snapshot->failed_views = 0;
        snapshot->stream_waits = false;
        snapshot->first_in_table = !head->after;
    }
    bl_window_clear(&snapshot->window);
    snapshot->reshaped = false;
    snapshot->tries = 0;
    bl_status status = bl_view_aim(&snapshot->view, err);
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

static bl_status adopt_definition(bl_snapshot *snapshot, const bl_sql_names *names, bl_error *err)
{
    bl_view *view = &snapshot->view;
    bl_table_release(snapshot->table);
    snapshot->table = NULL;
    if (!view->def)
        return BL_OK;
    if (bl_table_from_def(snapshot->context, view->def, &snapshot->table, err) != BL_OK)
        return bl_failure(err);
    bool versions_rows =
        !view->def->engine || bl_span_is_nocase(bl_span_text(view->def->engine), "InnoDB");
    if (snapshot->table->key_count > 0 || versions_rows)
        return BL_OK;
    return bl_view_hold_table(view, names, err);
}

static bl_status open_view(bl_snapshot *snapshot, bl_stream_place place, bl_error *err)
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
    if (status != BL_OK || (status = adopt_definition(snapshot, &names, err)) != BL_OK)
        return status;
    view->exact &= bl_position_compare(place.position, &view->high) <= 0;
    /* The rows may then be newer than the stream, which is about to repeat their last changes. */
    if (snapshot->stream_waits && !view->exact && snapshot->table && snapshot->table->key_count > 0)
        view->high = view->low;
    snapshot->phase = CATCHING_UP;
    return BL_OK;
}

static bool can_use_view(bl_snapshot *snapshot)
{
    if (snapshot->reshaped || !snapshot->current->owed)
        return false;
    if (snapshot->view.exact && !(snapshot->view.may_miss_xa && snapshot->window.has_xa))
        bl_window_clear(&snapshot->window);
    if (!snapshot->table || bl_window_fits(&snapshot->window, snapshot->table))
        return true;
    snapshot->stream_waits = snapshot->table->key_count > 0;
    snapshot->failed_views++;
    return false;
}

static void forget_place_of_other_key(bl_snapshot *snapshot)
{
    bl_snapshot_table *current = snapshot->current;
    bl_buffer key = {0};
    bl_chunk_describe_key(snapshot->table, &key);
    if (current->after && (!current->key || !bl_span_is(bl_buffer_view(&key), current->key)))
        bl_snapshot_list_rewind(&snapshot->list, current);
    bl_buffer_clear(&key);
}

static void describe(bl_snapshot *snapshot, const bl_position *position, bl_change *change)
{
    uint64_t now_ms = bl_wall_clock_ns() / 1000000;
    *change = (bl_change){
        .table = snapshot->table,
        .file = position->file,
        .offset = position->offset,
        .end = position->offset,
        .cursor_file = "snapshot",
        .cursor_offset = snapshot->run,
        .serial = ++snapshot->serial,
        .transaction = &snapshot->no_transaction,
        .timestamp = (uint32_t)(now_ms / 1000),
        .time_ms = now_ms,
        .mariadb = snapshot->server->facts.mariadb,
    };
}

/* Rows without a key cannot replace earlier ones, so a truncate record takes those back. */
static bl_status start_reading(bl_snapshot *snapshot, const bl_position *position,
                               bl_change *change, bool *emits, bl_error *err)
{
    bl_snapshot_table *current = snapshot->current;
    if (bl_position_compare(position, &snapshot->view.high) < 0)
        return BL_END;
    if (!can_use_view(snapshot)) {
        snapshot->phase = AIMING;
        return BL_OK;
    }
    if (!snapshot->table) {
        end_table(snapshot);
        return BL_OK;
    }
    forget_place_of_other_key(snapshot);
    bl_status status =
        bl_chunk_start(&snapshot->chunk, snapshot->view.connection, snapshot->table, current->after,
                       snapshot->context->config->snapshot_chunk, err);
    if (status != BL_OK)
        return status;
    snapshot->phase = READING;
    snapshot->backoff.delay_ms = 0;
    describe(snapshot, position, change);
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
    bl_status status = bl_connection_query_about(connection, "SELECT 1 FROM {db}.{table} LIMIT 1",
                                                 &names, &ignored);
    return status != BL_OK || bl_connection_next_row(connection, 1, &row, &ignored) != BL_END;
}

static unsigned marks_of_row(bl_snapshot *snapshot)
{
    unsigned marks = snapshot->current->again ? BL_MARK_READ_AGAIN : 0;
    marks |= snapshot->from_first_row ? BL_MARK_FIRST : 0;
    marks |= snapshot->first_in_table ? BL_MARK_FIRST_IN_TABLE : 0;
    snapshot->from_first_row = snapshot->first_in_table = false;
    if (!snapshot->chunk.table_done)
        return marks;
    const bl_snapshot_table *later = snapshot->current->next;
    while (later && (!later->owed || !has_rows(snapshot, later)))
        later = later->next;
    return marks | BL_MARK_LAST_IN_TABLE | (later ? 0 : BL_MARK_LAST);
}

static bl_status read_row(bl_snapshot *snapshot, bl_change *change, bool *emits, bl_error *err)
{
    bl_chunk *chunk = &snapshot->chunk;
    if (!bl_chunk_done(chunk)) {
        bl_status status = bl_chunk_next(chunk, err);
        if (status != BL_OK)
            return status;
        snapshot->has_row = true;
        bl_value *before = NULL;
        bl_value *after = chunk->row.values;
        change->op = BL_OP_READ;
        *emits = !bl_window_holds(&snapshot->window, snapshot->table, after) &&
                 bl_table_present(snapshot->table, &change->op, &before, &after);
        change->after = after;
    }
    if (*emits) {
        change->cursor_index = snapshot->index++;
        change->snapshot_marks = marks_of_row(snapshot);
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
    if (bl_view_lost_race(err)) {
        bl_log(snapshot->context, BL_LOG_INFO, "%s; trying again", err->message);
        snapshot->failed_views = failed_views;
        return BL_AGAIN;
    }
    if (status != BL_FAILED)
        return status;
    return bl_backoff_fail(&snapshot->backoff, snapshot->context, err) == BL_OK ? BL_AGAIN
                                                                                : BL_FAILED;
}

static bl_status tell_preface(bl_snapshot *snapshot, const bl_position *position, bl_change *change,
                              bl_error *err)
{
    bl_status status = bl_preface_next(&snapshot->preface, snapshot->server, err);
    describe(snapshot, position, change);
    change->op = BL_OP_DDL;
    change->db = snapshot->preface.effect.db;
    change->table_name = snapshot->preface.effect.table;
    change->outcome = &snapshot->preface.outcome;
    change->cursor_index = snapshot->index++;
    change->snapshot_marks = BL_MARK_PREFACE;
    return status;
}

bl_status bl_snapshot_next(bl_snapshot *snapshot, bl_stream_place place, bl_change *change,
                           bl_error *err)
{
    if (snapshot->preface.step != BL_PREFACE_DONE)
        return tell_preface(snapshot, place.position, change, err);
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
            status = aim(snapshot, err);
        else
            status = BL_END;
    }
    if (status >= BL_STOPPED)
        return recover(snapshot, status, err);
    finish_if_done(snapshot);
    return status == BL_OK && !emits ? BL_AGAIN : status;
}

bool bl_snapshot_admits(bl_snapshot *snapshot, const bl_change *change)
{
    bl_snapshot_table *table =
        bl_snapshot_list_find(&snapshot->list, change->db, change->table_name);
    if (!table || !table->owed)
        return true;
    if (table == snapshot->current && snapshot->phase != AIMING &&
        bl_place_compare(change->cursor_file, change->cursor_offset, &snapshot->view.low) >= 0)
        bl_window_note(&snapshot->window, change);
    if (change->table->key_count == 0 && !table->after)
        return false;
    if (!table->has_output) {
        table->has_output = true;
        bl_snapshot_list_store(&snapshot->list, table);
    }
    return true;
}

bl_status bl_snapshot_see_statement(bl_snapshot *snapshot, const bl_outcome *outcome, bl_error *err)
{
    bool was_busy = bl_snapshot_busy(snapshot);
    for (size_t i = 0; i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!effect->table)
            continue;
        if (bl_snapshot_list_follow(&snapshot->list, effect, err) != BL_OK)
            return bl_failure(err);
        bl_snapshot_table *table =
            bl_snapshot_list_find(&snapshot->list, effect->db, effect->table);
        snapshot->reshaped |= table && table == snapshot->current;
        /* It may have changed the order of the key, or what the rows read so far look like. */
        if (table && table->owed && table->after && effect->kind == BL_EFFECT_ALTER &&
            effect->reshapes)
            bl_snapshot_list_rewind(&snapshot->list, table);
    }
    if (was_busy)
        finish_if_done(snapshot);
    return BL_OK;
}

void bl_snapshot_see_xa_commit(bl_snapshot *snapshot, const char *xid, bool one_phase)
{
    if (bl_snapshot_busy(snapshot))
        bl_view_see_xa_commit(&snapshot->view, xid, one_phase);
}

bool bl_snapshot_unsaved(const bl_snapshot *snapshot)
{
    return snapshot && (snapshot->has_row || snapshot->list.unsaved.first);
}

void bl_snapshot_save(bl_snapshot *snapshot, bl_journal *journal)
{
    remember_place(snapshot);
    bl_journal_take(journal, &snapshot->list.unsaved);
}

void bl_snapshot_describe(const bl_snapshot *snapshot, bl_capture_report *report)
{
    report->snapshot_rows = snapshot->progress.rows;
    report->snapshot_rows_expected = snapshot->progress.expected;
    report->snapshot_tables_left = snapshot->list.owed_count;
}
