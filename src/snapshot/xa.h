/*
 * MariaDB includes an XA COMMIT in a read view's binlog position shortly before the view can see
 * its rows. XA RECOVER lists the transaction until then, so poll it.
 */
#ifndef BL_SNAPSHOT_XA_H
#define BL_SNAPSHOT_XA_H

#include "base/map.h"
#include "client/connection.h"

/* A zeroed struct is ready to use. */
typedef struct bl_xa_watch {
    bl_map commits; /* commits that may not be visible yet, by XID */
    bool polled;    /* XA RECOVER has been read, for commits that the stream did not see */
    uint64_t first_poll_ms;
} bl_xa_watch;

void bl_xa_watch_clear(bl_xa_watch *watch);

/* Call it for each XA COMMIT in the stream. */
void bl_xa_watch_add(bl_xa_watch *watch, const char *xid);

/* Requires the next view to see all commits recorded so far. */
void bl_xa_watch_require_all(bl_xa_watch *watch);

/* BL_AGAIN until the required commits are visible. */
BL_MUST_USE bl_status bl_xa_watch_check(bl_xa_watch *watch, bl_connection *connection,
                                        bl_error *err);

#endif
