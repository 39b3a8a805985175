#include "snapshot/read_ahead.h"

#include <stdlib.h>

#include "catalog/server_tables.h"
#include "schema/column_type.h"
#include "snapshot/chunk_thread.h"
#include "snapshot/internal.h"

enum {
    MOST_WASTED = 3 /* chunks of one table that could not be used */
};

typedef struct chunk_ahead {
    bl_snapshot_table *entry;
    unsigned restarts; /* of the entry, at the chunk's start */
    const bl_table *table;
    bl_key_order order;
    char *condition;
    bl_chunk_thread *thread;
    bl_window window;
} chunk_ahead;

struct bl_read_ahead {
    bl_snapshot *snapshot;
    size_t limit;
    chunk_ahead *chunks; /* in the order of their use */
    size_t count;
    bl_connection **idle;
    size_t idle_count;
};

bl_read_ahead *bl_read_ahead_new(bl_snapshot *snapshot, size_t connections)
{
    bl_read_ahead *ahead = calloc(1, sizeof *ahead);
    if (!ahead)
        return NULL;
    ahead->snapshot = snapshot;
    ahead->limit = connections;
    ahead->chunks = calloc(connections + 1, sizeof *ahead->chunks);
    ahead->idle = (bl_connection **)calloc(connections + 1, sizeof(bl_connection *));
    if (ahead->chunks && ahead->idle)
        return ahead;
    bl_read_ahead_free(ahead);
    return NULL;
}

static void keep_connection(bl_read_ahead *ahead, const chunk_ahead *chunk)
{
    bl_connection *connection =
        chunk->thread ? bl_chunk_thread_take_connection(chunk->thread) : NULL;
    if (connection && ahead->limit > 1)
        ahead->idle[ahead->idle_count++] = connection;
    else
        bl_connection_free(connection);
}

static void clear_chunk(bl_read_ahead *ahead, chunk_ahead *chunk)
{
    keep_connection(ahead, chunk);
    bl_chunk_thread_free(chunk->thread);
    bl_table_release(chunk->table);
    bl_window_clear(&chunk->window);
    free(chunk->condition);
    *chunk = (chunk_ahead){0};
}

/* Each chunk starts where the one before it ends, so the later ones go too. */
static void drop_from(bl_read_ahead *ahead, size_t first)
{
    for (size_t i = first; i < ahead->count; i++)
        bl_chunk_thread_cancel(ahead->chunks[i].thread);
    while (ahead->count > first)
        clear_chunk(ahead, &ahead->chunks[--ahead->count]);
}

void bl_read_ahead_stop(bl_read_ahead *ahead)
{
    if (!ahead)
        return;
    drop_from(ahead, 0);
    while (ahead->idle_count > 0)
        bl_connection_free(ahead->idle[--ahead->idle_count]);
}

void bl_read_ahead_free(bl_read_ahead *ahead)
{
    if (!ahead)
        return;
    bl_read_ahead_stop(ahead);
    free(ahead->chunks);
    free((void *)ahead->idle);
    free(ahead);
}

void bl_read_ahead_on_ddl(bl_read_ahead *ahead, const bl_snapshot_table *table)
{
    for (size_t i = 0; ahead && i < ahead->count; i++) {
        if (ahead->chunks[i].entry == table)
            drop_from(ahead, i);
    }
}

void bl_read_ahead_on_change(bl_read_ahead *ahead, const bl_snapshot_table *table,
                             const bl_change *change, bool replaces_row)
{
    for (size_t i = 0; ahead && i < ahead->count; i++) {
        chunk_ahead *chunk = &ahead->chunks[i];
        chunk->window.may_cascade |= change->may_cascade;
        if (chunk->entry == table && replaces_row)
            bl_window_add(&chunk->window, change);
        else if (chunk->entry == table)
            drop_from(ahead, i);
    }
}

/* The snapshot's own connection will meet the cause again, if it lasts. */
static bl_status give_up_table(bl_read_ahead *ahead, bl_snapshot_table *entry, bl_status status,
                               bl_error *err)
{
    if (!bl_is_error(status) || ahead->snapshot->server->replaced)
        return status;
    if (++entry->wasted_chunks == MOST_WASTED)
        bl_log(ahead->snapshot->context, BL_LOG_WARNING,
               "%s.%s is read through one connection, since more fail: %s", entry->db, entry->name,
               err->message);
    return BL_END;
}

static bool is_next_chunk(const bl_snapshot *snapshot, const chunk_ahead *chunk)
{
    const bl_snapshot_table *current = snapshot->current;
    if (chunk->entry != current || chunk->restarts != current->restarts ||
        bl_moved_keys_are_many(&current->moved))
        return false;
    if (!chunk->condition || !current->after)
        return !chunk->condition && !current->after;
    return strcmp(chunk->condition, current->after) == 0;
}

bl_status bl_read_ahead_await(bl_read_ahead *ahead, bl_error *err)
{
    if (!ahead || ahead->count == 0)
        return BL_OK;
    chunk_ahead *chunk = &ahead->chunks[0];
    bl_status status = BL_END;
    if (is_next_chunk(ahead->snapshot, chunk))
        status =
            give_up_table(ahead, chunk->entry, bl_chunk_thread_await_rows(chunk->thread, err), err);
    if (status == BL_END)
        drop_from(ahead, 0);
    return status == BL_END ? BL_OK : status;
}

static bool can_stand_in(const bl_snapshot *snapshot, const chunk_ahead *chunk)
{
    const bl_table *table = snapshot->table;
    return table && snapshot->order.is_usable &&
           snapshot->order.descending == chunk->order.descending &&
           bl_table_defs_alike(table->def, chunk->table->def) &&
           bl_snapshot_trusts_window(snapshot, &chunk->window);
}

static void take_over_rows(bl_snapshot *snapshot, chunk_ahead *chunk)
{
    bl_chunk_thread_take_rows(chunk->thread, &snapshot->chunk);
    snapshot->chunk.query.table = snapshot->table;
    bl_window_clear(&snapshot->window);
    snapshot->window = chunk->window;
    chunk->window = (bl_window){0};
    snapshot->chunk_started = true;
    snapshot->moved_count = 0;
    snapshot->is_ahead = snapshot->view.exact = false;
    snapshot->view.high = snapshot->view.low;
}

/* BL_END if the server allows no more. All are given up then, since the stream may need one. */
static bl_status open_connection(bl_read_ahead *ahead, bl_connection **out, bl_error *err)
{
    const bl_snapshot *snapshot = ahead->snapshot;
    for (size_t i = 0; i < ahead->count; i++)
        keep_connection(ahead, &ahead->chunks[i]);
    if (ahead->idle_count > 0) {
        *out = ahead->idle[--ahead->idle_count];
        return BL_OK;
    }
    bl_status status = bl_open_reading_session(snapshot->server, out, err);
    if (!bl_is_error(status) || snapshot->server->replaced)
        return status;
    ahead->limit = 1;
    bl_log(snapshot->context, BL_LOG_WARNING,
           "the snapshot goes on with one connection: %s. Lower --snapshot-threads", err->message);
    return BL_END;
}

/* The next pending table, unless it must wait for its turn. */
static bl_snapshot_table *next_entry(bl_snapshot *snapshot, const bl_snapshot_table *after)
{
    bl_snapshot_table *entry = after->next;
    while (entry && !entry->pending)
        entry = entry->next;
    if (!entry || entry->replaces || entry->after || entry->wasted_chunks >= MOST_WASTED)
        return NULL;
    return snapshot->for_copy && bl_snapshot_pending_parent(snapshot, entry) ? NULL : entry;
}

/* BL_END for a table that is read with one query. */
static bl_status describe_table(bl_snapshot *snapshot, bl_connection *connection,
                                chunk_ahead *chunk, bl_error *err)
{
    bl_sql_names names = {.db = chunk->entry->db, .table = chunk->entry->name};
    bl_table_def *def = NULL;
    bl_status status = bl_query_definition(connection, &snapshot->server->facts, &names, &def, err);
    if (status == BL_OK && def)
        status = bl_table_from_def(snapshot->tables, def, &chunk->table, err);
    if (status == BL_OK && def)
        status = bl_key_order_read(connection, chunk->table, &chunk->order, err);
    bl_table_def_release(def);
    return status == BL_OK && !chunk->order.is_usable ? BL_END : status;
}

static bl_status start_thread(bl_read_ahead *ahead, chunk_ahead *chunk, bl_error *err)
{
    bl_snapshot *snapshot = ahead->snapshot;
    bl_connection *connection = NULL;
    bl_status status = open_connection(ahead, &connection, err);
    if (status == BL_OK && !chunk->table)
        status = describe_table(snapshot, connection, chunk, err);
    if (status == BL_END && connection)
        ahead->idle[ahead->idle_count++] = connection;
    else if (status != BL_OK)
        bl_connection_free(connection);
    if (status != BL_OK)
        return status;
    bl_chunk_query query = bl_snapshot_query(snapshot, chunk->entry, chunk->table, chunk->order);
    query.condition = chunk->condition;
    return bl_chunk_thread_start(snapshot->context, connection, &query, &chunk->thread, err);
}

/* `condition` selects the rows after `last`; NULL at its table's end. BL_END if none starts. */
static bl_status start_after(bl_read_ahead *ahead, const chunk_ahead *last, const char *condition,
                             bl_error *err)
{
    chunk_ahead chunk = {.entry =
                             condition ? last->entry : next_entry(ahead->snapshot, last->entry)};
    if (!chunk.entry)
        return BL_END;
    chunk.restarts = chunk.entry->restarts;
    if (condition) {
        chunk.table = bl_table_retain(last->table);
        chunk.order = last->order;
        chunk.condition = strdup(condition);
    }
    bl_status status =
        condition && !chunk.condition ? bl_fail_memory(err) : start_thread(ahead, &chunk, err);
    if (status == BL_OK) {
        ahead->chunks[ahead->count++] = chunk;
        return BL_OK;
    }
    status = give_up_table(ahead, chunk.entry, status, err);
    clear_chunk(ahead, &chunk);
    return status;
}

/* For a chunk that the snapshot's own connection is about to read. */
static bl_status start_after_view(bl_read_ahead *ahead, bl_error *err)
{
    bl_snapshot *snapshot = ahead->snapshot;
    const chunk_ahead own = {
        .entry = snapshot->current, .table = snapshot->table, .order = snapshot->order};
    char *condition = NULL;
    bl_status status = BL_OK;
    if (own.table && own.order.is_usable)
        status = bl_chunk_find_next(snapshot->view.connection,
                                    bl_snapshot_query(snapshot, own.entry, own.table, own.order),
                                    &condition, err);
    /* The chunk's own query will fail alike, and explain more. */
    if (status == BL_BLOCKED && !bl_view_is_retryable(err))
        status = BL_END;
    if (status == BL_OK)
        status = start_after(ahead, &own, condition, err);
    free(condition);
    return status;
}

static bl_status start_after_last(bl_read_ahead *ahead, bl_error *err)
{
    const chunk_ahead *last = &ahead->chunks[ahead->count - 1];
    const char *condition = NULL;
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN)
        status = bl_chunk_thread_await_next(last->thread, &condition, err);
    if (status != BL_OK)
        return status == BL_STOPPED ? status : BL_END;
    return start_after(ahead, last, condition, err);
}

/* A view that has failed before may be opened without waiting for commits. */
static bool may_start_chunks(const bl_snapshot *snapshot)
{
    const bl_snapshot_table *current = snapshot->current;
    return snapshot->failed_views == 0 && !snapshot->stream_waits &&
           !bl_snapshot_table_is_read(current) && !bl_moved_keys_are_many(&current->moved) &&
           current->wasted_chunks < MOST_WASTED;
}

/* The view's chunk still has its place if it was read ahead, and otherwise counts as a reader. */
static bl_status start_chunks(bl_read_ahead *ahead, bl_error *err)
{
    size_t most = ahead->snapshot->chunk_started ? ahead->limit + 1 : ahead->limit - 1;
    bl_status status = ahead->limit > 1 ? BL_OK : BL_END;
    while (status == BL_OK && ahead->count < most)
        status = ahead->count == 0 ? start_after_view(ahead, err) : start_after_last(ahead, err);
    return status == BL_END ? BL_OK : status;
}

static void drop_first(bl_read_ahead *ahead)
{
    clear_chunk(ahead, &ahead->chunks[0]);
    memmove(ahead->chunks, ahead->chunks + 1, --ahead->count * sizeof *ahead->chunks);
}

bl_status bl_read_ahead_advance(bl_read_ahead *ahead, bool is_at_low, bl_error *err)
{
    if (!ahead)
        return BL_OK;
    bl_snapshot *snapshot = ahead->snapshot;
    bool is_read = ahead->count > 0 && is_next_chunk(snapshot, &ahead->chunks[0]);
    if (is_read && can_stand_in(snapshot, &ahead->chunks[0])) {
        take_over_rows(snapshot, &ahead->chunks[0]);
    } else {
        snapshot->current->wasted_chunks += is_read;
        drop_from(ahead, 0);
    }
    bl_status status = is_at_low && may_start_chunks(snapshot) ? start_chunks(ahead, err) : BL_OK;
    if (!snapshot->chunk_started)
        return status;
    drop_first(ahead);
    return status == BL_OK ? bl_view_release(&snapshot->view, err) : status;
}
