#include "snapshot/xa.h"

#include "binlog/query.h"
#include "os/clock.h"

enum {
    MAX_COMMITS = 10000,
    /* A transaction that XA RECOVER lists for this long is only prepared, not committing. */
    LONGEST_COMMIT_MS = 2000
};

/* The addresses of these are the map's values: the state of each XA transaction. */
static const char streamed, awaited, unseen;

void bl_xa_watch_clear(bl_xa_watch *watch)
{
    bl_map_clear(&watch->commits, NULL);
    watch->polled = false;
}

static bool put(bl_map *commits, const char *xid, const char *state)
{
    void **slot = bl_map_slot(commits, bl_span_text(xid));
    if (slot)
        *slot = (void *)state;
    return slot != NULL;
}

void bl_xa_watch_add(bl_xa_watch *watch, const char *xid)
{
    if (watch->commits.count >= MAX_COMMITS || !put(&watch->commits, xid, &streamed))
        bl_xa_watch_clear(watch);
}

void bl_xa_watch_require_all(bl_xa_watch *watch)
{
    for (bl_map_entry *entry = NULL; (entry = bl_map_next(&watch->commits, entry));) {
        if (entry->value == &streamed)
            entry->value = (void *)&awaited;
    }
}

/* The cells of XA RECOVER are formatID, gtrid_length, bqual_length and data. */
static bl_status read_xid(const bl_span *cells, char xid[BL_XID_SIZE], bl_error *err)
{
    uint64_t format = 0;
    uint64_t global_size = 0;
    bool valid = bl_span_to_u64(cells[0], &format) && bl_span_to_u64(cells[1], &global_size);
    bl_reader in = bl_reader_over(cells[3]);
    bl_span global = bl_reader_bytes(&in, global_size);
    if (!valid || bl_reader_overran(&in))
        return bl_fail(err, BL_BLOCKED, "cannot parse the result of XA RECOVER");
    return bl_xid_from_parts(global, bl_reader_rest(&in), (uint32_t)format, xid, err);
}

/* NULL for a listed transaction that the view need not wait for. */
static const char *state_of(const bl_xa_watch *watch, const char *xid)
{
    const char *state = bl_map_get(&watch->commits, bl_span_text(xid));
    if (!watch->polled)
        return state ? state : &unseen;
    bool timed_out = state == &unseen && bl_clock_ms() - watch->first_poll_ms > LONGEST_COMMIT_MS;
    return timed_out ? NULL : state;
}

static bl_status find_listed(const bl_xa_watch *watch, bl_connection *connection, bl_map *listed,
                             bool *waits, bl_error *err)
{
    bl_result_row row;
    char xid[BL_XID_SIZE];
    bl_status status = bl_connection_query(connection, "XA RECOVER", err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(connection, 4, &row, err)) == BL_OK &&
           (status = read_xid(row.cells, xid, err)) == BL_OK) {
        const char *state = state_of(watch, xid);
        *waits |= state && state != &streamed;
        if (state && !put(listed, xid, state))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

bl_status bl_xa_watch_check(bl_xa_watch *watch, bl_connection *connection, bl_error *err)
{
    if (watch->polled && watch->commits.count == 0)
        return BL_OK;
    bl_map listed = {0};
    bool waits = false;
    bl_status status = find_listed(watch, connection, &listed, &waits, err);
    if (status != BL_OK) {
        bl_map_clear(&listed, NULL);
        return status;
    }
    if (!watch->polled)
        watch->first_poll_ms = bl_clock_ms();
    watch->polled = true;
    bl_map_clear(&watch->commits, NULL);
    watch->commits = listed;
    return waits ? BL_AGAIN : BL_OK;
}
