#include "capture/snapshot_xa.h"

#include "binlog/query.h"
#include "client/clock.h"

enum {
    MOST_NOTED = 10000,
    /* One that is listed for this long is merely prepared, and its commit is still to come. */
    LONGEST_COMMIT_MS = 2000
};

/* The map's values are the addresses of these. */
static const char noted, awaited, unseen;

void bl_xa_watch_clear(bl_xa_watch *watch)
{
    bl_map_clear(&watch->commits, NULL);
    watch->surveyed = false;
}

static bool put(bl_map *commits, const char *xid, const char *state)
{
    void **slot = bl_map_slot(commits, bl_span_text(xid));
    if (slot)
        *slot = (void *)state;
    return slot != NULL;
}

void bl_xa_watch_note(bl_xa_watch *watch, const char *xid)
{
    if (watch->commits.count >= MOST_NOTED || !put(&watch->commits, xid, &noted))
        bl_xa_watch_clear(watch);
}

void bl_xa_watch_aim(bl_xa_watch *watch)
{
    for (bl_map_entry *entry = NULL; (entry = bl_map_next(&watch->commits, entry));) {
        if (entry->value == &noted)
            entry->value = (void *)&awaited;
    }
}

/* The cells are the format, the sizes of the id's two parts, and those parts. */
static bl_status read_xid(const bl_span *cells, char xid[BL_XID_SIZE], bl_error *err)
{
    uint64_t format = 0;
    uint64_t global_size = 0;
    bool valid = bl_span_to_u64(cells[0], &format) && bl_span_to_u64(cells[1], &global_size);
    bl_cursor in = bl_cursor_over(cells[3]);
    bl_span global = bl_cursor_bytes(&in, global_size);
    if (!valid || bl_cursor_overran(&in))
        return bl_fail(err, BL_BLOCKED, "XA RECOVER answers in a form that is not known");
    return bl_xid_from_parts(global, bl_cursor_rest(&in), (uint32_t)format, xid, err);
}

/* NULL for a listed transaction that is of no concern. */
static const char *state_of(const bl_xa_watch *watch, const char *xid)
{
    const char *state = bl_map_get(&watch->commits, bl_span_text(xid));
    if (!watch->surveyed)
        return state ? state : &unseen;
    bool outlasted = state == &unseen && bl_clock_ms() - watch->surveyed_ms > LONGEST_COMMIT_MS;
    return outlasted ? NULL : state;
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
        *waits |= state && state != &noted;
        if (state && !put(listed, xid, state))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

bl_status bl_xa_watch_check(bl_xa_watch *watch, bl_connection *connection, bl_error *err)
{
    if (watch->surveyed && watch->commits.count == 0)
        return BL_OK;
    bl_map listed = {0};
    bool waits = false;
    bl_status status = find_listed(watch, connection, &listed, &waits, err);
    if (status != BL_OK) {
        bl_map_clear(&listed, NULL);
        return status;
    }
    if (!watch->surveyed)
        watch->surveyed_ms = bl_clock_ms();
    watch->surveyed = true;
    bl_map_clear(&watch->commits, NULL);
    watch->commits = listed;
    return waits ? BL_AGAIN : BL_OK;
}
