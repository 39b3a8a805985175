/*
 * Lets through only what was committed. A transaction waits for its end while it fits in memory,
 * and for as long as it takes once it has a savepoint or is XA. Any other streams on from there.
 */
#ifndef BL_CAPTURE_GATE_H
#define BL_CAPTURE_GATE_H

#include "capture/feed.h"
#include "capture/hold.h"
#include "capture/prepared.h"

/* Asked to add a transaction that commits, but whose XA PREPARE was not seen, to `prepared`. */
typedef bl_status bl_find_prepared_fn(void *user, const char *xid, const bl_event *commit,
                                      bl_error *err);

/* Zero it, and set `feed` and, if wanted, `find_prepared`. */
typedef struct bl_gate {
    bl_feed *feed;
    bl_find_prepared_fn *find_prepared;
    void *user;
    bl_prepared prepared;

    bool open; /* between BEGIN and its end */
    bool xa;
    bool streaming;
    bl_hold held;

    bl_hold replay;    /* of a prepared transaction */
    bl_hold *draining; /* one of the two, or NULL */
    bl_step last;      /* follows the drained events */
    char xid[BL_XID_SIZE];
} bl_gate;

void bl_gate_clear(bl_gate *gate);

/* Forgets the open transaction, but not the prepared ones. */
void bl_gate_reset(bl_gate *gate);

/* Savepoints never come out, and a one-phase XA_PREPARE comes out as BL_ROLE_XA_COMMIT. */
BL_MUST_USE bl_status bl_gate_next(bl_gate *gate, int timeout_ms, bl_step *step, bl_error *err);

#endif
