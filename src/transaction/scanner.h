/* Iterates over a source's events, unpacks compressed transactions, and classifies each event. */
#ifndef BL_TRANSACTION_SCANNER_H
#define BL_TRANSACTION_SCANNER_H

#include "binlog/payload.h"
#include "binlog/query.h"
#include "source/source.h"
#include "source/wrap_check.h"

typedef enum bl_role {
    BL_ROLE_UNKNOWN, /* an unknown type that may hold data */
    BL_ROLE_NOTHING, /* holds nothing to deliver */
    BL_ROLE_NEW_FILE,
    BL_ROLE_ROTATE,
    BL_ROLE_EARLIER_GTIDS,
    BL_ROLE_INCIDENT,
    BL_ROLE_GTID, /* this and all later roles belong to a transaction */
    BL_ROLE_BEGIN,
    BL_ROLE_COMMIT,
    BL_ROLE_ROLLBACK,
    BL_ROLE_SAVEPOINT,
    BL_ROLE_ROLLBACK_TO,
    BL_ROLE_XA_START,
    BL_ROLE_XA_PREPARE,
    BL_ROLE_XA_COMMIT,
    BL_ROLE_XA_ROLLBACK,
    BL_ROLE_STATEMENT,
    BL_ROLE_ROWS_QUERY,
    BL_ROLE_TABLE_MAP,
    BL_ROLE_ROWS
} bl_role;

/* One event with its role. Valid until the next step is read. */
typedef struct bl_step {
    bl_role role;
    const bl_event *event;
    const bl_gtid_event *gtid; /* BL_ROLE_GTID */
    bl_span argument;          /* a savepoint's name, or an XA id, as logged */
    uint32_t thread_id;        /* of a query event, or of the XA COMMIT that replays the step */
    /* The offset in the cursors of its changes: the event's own, or for XA the commit's. */
    uint64_t cursor_offset;
    bool replayed; /* from a prepared XA transaction, returned at its commit */
} bl_step;

/* Zero it and set `source`, which it then owns. */
typedef struct bl_scanner {
    bl_source *source;
    bl_payload payload;
    bl_event inner;
    bl_gtid_event gtid;
    bl_buffer scratch;
    uint64_t work; /* bytes processed since the last BL_AGAIN */

    bl_wrap_check wrap_check; /* enabled only in the main stream */
} bl_scanner;

/* Frees the source too, and leaves the scanner zeroed. */
void bl_scanner_clear(bl_scanner *scanner);

/* Also returns BL_AGAIN after every few milliseconds of work, so that the caller can run timers. */
BL_MUST_USE bl_status bl_scanner_next(bl_scanner *scanner, int timeout_ms, bl_step *step,
                                      bl_error *err);

/* Like bl_scanner_next, but blocks until there is a step. */
BL_MUST_USE bl_status bl_scanner_wait(bl_scanner *scanner, bl_step *step, bl_error *err);

/* Skips the rest of the current compressed transaction, if there is one. */
static inline void bl_scanner_skip_payload(bl_scanner *scanner)
{
    scanner->payload.left = 0;
}

/* Looks only at the event type, so every query event is a BL_ROLE_STATEMENT. */
bl_role bl_role_of(const bl_event *event);

#endif
