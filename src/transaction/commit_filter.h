/*
 * Lets only committed events through. A transaction is buffered until its end while it fits in
 * memory. A larger one is streamed once the source has found its commit. Any other, and one that
 * has a savepoint or is XA, is buffered whatever its size, on disk if need be.
 */
#ifndef BL_TRANSACTION_COMMIT_FILTER_H
#define BL_TRANSACTION_COMMIT_FILTER_H

#include "transaction/event_buffer.h"
#include "transaction/prepared.h"
#include "transaction/scanner.h"

/* Called for an XA COMMIT whose XA PREPARE was not seen, to add the transaction to `prepared`. */
typedef bl_status bl_find_prepared_fn(void *user, const char *xid, const bl_event *commit,
                                      bl_error *err);

typedef enum bl_ending {
    BL_ENDING_UNKNOWN,
    BL_ENDING_COMMIT,
    BL_ENDING_IN_DOUBT
} bl_ending;

/* Zero it and set `scanner`. `find_prepared` is optional. */
typedef struct bl_commit_filter {
    bl_scanner *scanner;
    bl_find_prepared_fn *find_prepared;
    void *user;
    bool wants_only_prepared; /* so the ending of other transactions does not matter */
    bool skips_buffering;     /* the caller itself drops a transaction that does not commit */
    bl_prepared prepared;

    bool open; /* between BEGIN and the transaction's end */
    bool xa;
    bool streaming;
    uint64_t logged_end; /* from the GTID event, or 0 */
    bl_ending ending;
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
