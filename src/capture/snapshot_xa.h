/*
 * MariaDB counts an XA COMMIT into a view's position a moment before the view can see it. Until
 * then XA RECOVER still lists the transaction.
 */
#ifndef BL_CAPTURE_SNAPSHOT_XA_H
#define BL_CAPTURE_SNAPSHOT_XA_H

#include "base/map.h"
#include "client/connection.h"

/* A zeroed struct knows nothing of the commits so far. */
typedef struct bl_xa_watch {
    bl_map commits; /* that may not be visible yet, by XA id */
    bool surveyed;  /* those that the stream did not see are among them */
    uint64_t surveyed_ms;
} bl_xa_watch;

void bl_xa_watch_clear(bl_xa_watch *watch);

/* For each XA COMMIT in the stream. */
void bl_xa_watch_note(bl_xa_watch *watch, const char *xid);

/* The next view must see all that were noted so far. */
void bl_xa_watch_aim(bl_xa_watch *watch);

/* BL_AGAIN until it would. */
BL_MUST_USE bl_status bl_xa_watch_check(bl_xa_watch *watch, bl_connection *connection,
                                        bl_error *err);

#endif
