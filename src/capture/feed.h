/* A source's events, taken out of their compressed payloads and named by their part in the log. */
#ifndef BL_CAPTURE_FEED_H
#define BL_CAPTURE_FEED_H

#include "binlog/payload.h"
#include "binlog/query.h"
#include "source/crossing.h"
#include "source/source.h"

typedef enum bl_role {
    BL_ROLE_UNKNOWN, /* may hold data, and is not understood */
    BL_ROLE_NOTHING, /* holds nothing that we deliver */
    BL_ROLE_NEW_FILE,
    BL_ROLE_ROTATE,
    BL_ROLE_EARLIER_GTIDS,
    BL_ROLE_INCIDENT,
    BL_ROLE_GTID, /* this and all after it are parts of a transaction */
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

/* Valid until the next step is asked for. */
typedef struct bl_step {
    bl_role role;
    const bl_event *event;
    const bl_gtid_event *gtid; /* BL_ROLE_GTID */
    bl_span argument;          /* a savepoint's name, or an XA id, as logged */
    uint32_t thread_id;        /* BL_ROLE_BEGIN */
    /* The offset that its cursors have: the event's own, or for XA that of the commit. */
    uint64_t cursor_offset;
    bool replayed; /* it was logged with an XA PREPARE */
} bl_step;

/* Zero it and set `source`, which stays the caller's. */
typedef struct bl_feed {
    bl_source *source;
    bl_payload payload;
    bl_event inner;
    bl_gtid_event gtid;
    bl_buffer scratch;
    uint64_t work; /* since the last BL_AGAIN */

    bl_crossing crossing; /* has a context only in the stream's own feed */
} bl_feed;

void bl_feed_clear(bl_feed *feed);

/* Also gives BL_AGAIN every few milliseconds of work, so that callers can see to other things. */
BL_MUST_USE bl_status bl_feed_next(bl_feed *feed, int timeout_ms, bl_step *step, bl_error *err);

/* Waits for as long as it takes. */
BL_MUST_USE bl_status bl_feed_wait(bl_feed *feed, bl_step *step, bl_error *err);

/* Passes over the rest of the current payload, if there is one. */
static inline void bl_feed_drop_payload(bl_feed *feed)
{
    feed->payload.left = 0;
}

/* By type alone, so every query is a BL_ROLE_STATEMENT. */
bl_role bl_role_of(const bl_event *event);

#endif
