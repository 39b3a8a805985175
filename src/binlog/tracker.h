/*
 * The position tracker. Event headers hold 32-bit positions, which wrap at 4 GiB. The tracker
 * starts from ROTATE's 64-bit offset, adds the length of each event that is really in the file, and
 * uses the headers only to check the sum. It does no I/O.
 */
#ifndef BL_BINLOG_TRACKER_H
#define BL_BINLOG_TRACKER_H

#include "binlog/event.h"

/* A zeroed tracker waits for the ROTATE that opens every dump. */
typedef struct bl_tracker {
    bl_resume_point at; /* where the next real event starts */
    bl_position next;   /* the target of this file's final ROTATE */
    bool allows_gaps;   /* the server skips transactions by GTID */
} bl_tracker;

typedef enum bl_track_result {
    BL_TRACK_IN_FILE,    /* the event is in the file */
    BL_TRACK_ARTIFICIAL, /* not in the file, and has no position */
    BL_TRACK_HEARTBEAT,  /* confirms the position, or moves it across a gap */
    BL_TRACK_UNKNOWN_GAP /* the server may have skipped an unknown number of bytes */
} bl_track_result;

void bl_tracker_start(bl_tracker *tracker, const char *file, uint64_t offset);

/* Sets the event's position. One that is not in the file starts and ends at the current offset. */
BL_MUST_USE bl_status bl_tracker_update(bl_tracker *tracker, bl_event *event,
                                        bl_track_result *result, bl_error *err);

/* The same for a relay log, whose headers have the positions of another file. */
void bl_tracker_count(bl_tracker *tracker, bl_event *event);

/* Whether a header's length and position match the tracked offset. Needs only the header. */
bool bl_tracker_matches_header(const bl_tracker *tracker, bl_span header, bool mariadb);

BL_MUST_USE bl_status bl_rotate_parse(const bl_event *event, bl_position *target, bl_error *err);

#endif
