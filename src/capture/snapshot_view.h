/*
 * The snapshot's connection, and what its SELECT can see. A transaction is in the log a moment
 * before it is visible, or for long when semi-synchronous replication holds its commit back.
 */
#ifndef BL_CAPTURE_SNAPSHOT_VIEW_H
#define BL_CAPTURE_SNAPSHOT_VIEW_H

#include "capture/snapshot_xa.h"
#include "schema/schema.h"
#include "source/server.h"

/* Zero it and set `server`. */
typedef struct bl_view {
    bl_server *server;
    bl_connection *connection;
    bool ordered_commits;

    bl_position low; /* all before it must be visible */
    bool sampled;
    bl_gtid_set in_flight; /* MySQL: logged, and not yet committed, when `low` was taken */
    bl_xa_watch xa;        /* MariaDB */
    uint64_t one_phase_ms; /* MySQL 5.7: the latest that an XA COMMIT ONE PHASE was logged */
    uint64_t settled_ms;   /* when those before `low` are taken to be visible */

    /* Once it is open. */
    bl_position high;  /* nothing after it is visible */
    bool exact;        /* and all that touched the table before it is */
    bool may_miss_xa;  /* but for XA commits from `low` on */
    bl_table_def *def; /* NULL when the table is gone */
} bl_view;

/* Disconnects. The view can be used again. */
void bl_view_drop(bl_view *view);

/* For each XA COMMIT in the stream. */
void bl_view_see_xa_commit(bl_view *view, const char *xid, bool one_phase);

/* Ends the last view, and takes the log's end as `low`. */
BL_MUST_USE bl_status bl_view_aim(bl_view *view, bl_error *err);

/*
 * Opens a view of the table if all before `low` is visible, and is BL_AGAIN if not. `logged_since`
 * is a number of transactions that are known to follow `low` in the log.
 */
BL_MUST_USE bl_status bl_view_open(bl_view *view, const bl_sql_names *names, uint64_t logged_since,
                                   bl_error *err);

/* Opens an exact view by keeping writers off the table for a moment. */
BL_MUST_USE bl_status bl_view_open_locked(bl_view *view, const bl_sql_names *names, bl_error *err);

/* For an engine with no snapshots: keeps writers off until the next bl_view_aim, where allowed. */
BL_MUST_USE bl_status bl_view_hold_table(bl_view *view, const bl_sql_names *names, bl_error *err);

/* Whether an error comes from a race with other sessions, so that a new view will do. */
bool bl_view_lost_race(const bl_error *err);

#endif
