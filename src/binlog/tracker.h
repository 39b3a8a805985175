/*
 * The position tracker. Event headers hold positions of 32 bits, which wrap at 4 GiB. The tracker
 * anchors on ROTATE's 64 bits, counts the length of each event that is really in the file, and uses
 * the headers only to check its count. It does no I/O.
 */
#ifndef BL_BINLOG_TRACKER_H
#define BL_BINLOG_TRACKER_H

#include "binlog/event.h"

/* A zeroed tracker waits for the ROTATE that opens every dump. */
typedef struct bl_tracker {
    bl_bookmark at;   /* where the next real event starts */
    bl_position next; /* what the ROTATE at the end of this file named */
    bool allows_gaps; /* the server leaves out transactions, by their GTIDs */
} bl_tracker;

typedef enum bl_sighting {
    BL_SEEN_REAL,      /* the event is in the file */
    BL_SEEN_NOTHING,   /* it is not, and says nothing of our place */
    BL_SEEN_HEARTBEAT, /* it is not, and confirms our place or moves it across a gap */
    BL_SEEN_BLIND_GAP  /* events may have been left out, and 32 bits cannot say how many bytes */
} bl_sighting;

void bl_tracker_start(bl_tracker *tracker, const char *file, uint64_t offset);

/* Gives the event its place. One that is not in the file starts and ends where we stand. */
BL_MUST_USE bl_status bl_tracker_see(bl_tracker *tracker, bl_event *event, bl_sighting *sighting,
                                     bl_error *err);

/* Whether a header's length and position agree with the count, for an event not yet whole. */
bool bl_tracker_expects(const bl_tracker *tracker, bl_span header, bool mariadb);

BL_MUST_USE bl_status bl_rotate_parse(const bl_event *event, bl_position *target, bl_error *err);

#endif
