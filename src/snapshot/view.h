/*
 * The snapshot's connection and its read view. A transaction is written to the binlog before it
 * becomes visible: briefly, or for a long time if semi-synchronous replication delays the commit.
 */
#ifndef BL_SNAPSHOT_VIEW_H
#define BL_SNAPSHOT_VIEW_H

#include "schema/schema.h"
#include "snapshot/xa.h"
#include "source/server.h"

#define BL_START_VIEW "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

/* Zero it and set `server`. */
typedef struct bl_view {
    bl_server *server;
    bl_connection *connection;
    bool ordered_commits;
    bool holds_locks;
    unsigned missing_count; /* times in a row that a listed table could not be found */

    bl_position low; /* low watermark: all transactions before it must be visible */
    bool sampled;
    bl_gtid_set in_flight;  /* MySQL: logged but not committed when `low` was taken */
    bl_xa_watch xa;         /* MariaDB */
    uint64_t one_phase_ms;  /* MySQL 5.7: when the last XA COMMIT ONE PHASE was seen */
    uint64_t visible_at_ms; /* when such commits before `low` are assumed to be visible */

    /* Set once the view is open. */
    bl_position high;  /* high watermark: no transaction after it is visible */
    bool exact;        /* every change to the table before `high` is visible */
    bool may_miss_xa;  /* except perhaps XA commits after `low` */
    bl_table_def *def; /* NULL when the table is gone */
} bl_view;

/* A connection for reading whole tables in chunks. */
BL_MUST_USE bl_status bl_open_reading_session(bl_server *server, bl_connection **out,
                                              bl_error *err);

/* Disconnects. The view can be used again. */
void bl_view_drop(bl_view *view);

/* Ends the transaction and its locks. The watermarks and the definition stay. */
BL_MUST_USE bl_status bl_view_release(bl_view *view, bl_error *err);

/* Call it for each XA COMMIT in the stream. */
void bl_view_on_xa_commit(bl_view *view, const char *xid, bool one_phase);

/* Ends the previous view, and sets `low` to the binlog's end. */
BL_MUST_USE bl_status bl_view_set_low(bl_view *view, bl_error *err);

/*
 * Opens a read view of the table. BL_AGAIN if a transaction before `low` is not visible yet, or
 * DDL got in the way.
 * `logged_since` is the number of transactions known to follow `low` in the binlog.
 */
BL_MUST_USE bl_status bl_view_open(bl_view *view, const bl_sql_names *names, uint64_t logged_since,
                                   bl_error *err);

/* Opens an exact view by briefly locking the table against writes. */
BL_MUST_USE bl_status bl_view_open_locked(bl_view *view, const bl_sql_names *names, bl_error *err);

/* For engines without MVCC: locks out writers until the next bl_view_set_low, if permitted. */
BL_MUST_USE bl_status bl_view_lock_table(bl_view *view, const bl_sql_names *names, bl_error *err);

/* Whether the error is a lock timeout, deadlock or concurrent DDL, so that a retry may work. */
bool bl_view_is_retryable(const bl_error *err);

#endif
