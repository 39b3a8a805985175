/*
 * Filters out rolled-back events. A transaction is buffered until its end while it fits in memory;
 * a larger one is streamed from there on. One that has a savepoint or is XA can still be undone, so
 * it is buffered whatever its size, on disk if need be.
 */
#ifndef BL_TRANSACTION_COMMIT_FILTER_H
#define BL_TRANSACTION_COMMIT_FILTER_H

#include "transaction/event_buffer.h"
#include "transaction/prepared.h"
#include "transaction/scanner.h"

/* Called for an XA COMMIT whose XA PREPARE was not seen, to add the transaction to `prepared`. */
typedef bl_status bl_find_prepared_fn(void *user, const char *xid, const bl_event *commit,
                                      bl_error *err);

/* Zero it and set `scanner`. `find_prepared` is optional. */
typedef struct bl_commit_filter {
    bl_scanner *scanner;
    bl_find_prepared_fn *find_prepared;
    void *user;
    bl_prepared prepared;

    bool open; /* between BEGIN and the transaction's end */
    bool xa;
    bool streaming;
    bl_event_buffer buffered;

    bl_event_buffer replay;    /* a prepared transaction that has committed */
    bl_event_buffer *draining; /* the buffer being read back, or NULL */
    bl_step after_drain;       /* returned after the buffered events */
    char xid[BL_XID_SIZE];
} bl_commit_filter;

void bl_commit_filter_clear(bl_commit_filter *filter);

/* Discards the open transaction. Prepared XA transactions are kept. */
void bl_commit_filter_reset(bl_commit_filter *filter);

/* Never returns savepoints. Returns a one-phase XA PREPARE as BL_ROLE_XA_COMMIT. */
BL_MUST_USE bl_status bl_commit_filter_next(bl_commit_filter *filter, int timeout_ms, bl_step *step,
                                            bl_error *err);

#endif
