/*
 * Existing rows, read a chunk at a time between the stream's transactions. For each chunk:
 * take the log's end, let the stream reach it, and wait until all before it is visible; open a
 * view; let the stream reach the log's end again; then emit the rows that it did not touch
 * meanwhile.
 */
#ifndef BL_CAPTURE_SNAPSHOT_H
#define BL_CAPTURE_SNAPSHOT_H

#include "capture/capture.h"
#include "source/server.h"

typedef struct bl_snapshot bl_snapshot;

/* Leaves `*out` NULL when no snapshot was ever asked for. `stored` may be NULL. */
BL_MUST_USE bl_status bl_snapshot_open(bl_server *server, const bl_stored *stored, bool resumed,
                                       bl_snapshot **out, bl_error *err);
void bl_snapshot_free(bl_snapshot *snapshot);

bool bl_snapshot_busy(const bl_snapshot *snapshot);

/* Where the stream stands, between two transactions. */
typedef struct bl_stream_place {
    const bl_position *position;
    uint64_t transactions; /* a count that rises with each */
} bl_stream_place;

/*
 * While it is busy, between transactions. BL_OK with a change. BL_END when it is the stream's turn,
 * and BL_AGAIN when neither has anything yet.
 */
BL_MUST_USE bl_status bl_snapshot_next(bl_snapshot *snapshot, bl_stream_place place,
                                       bl_change *change, bl_error *err);

/* Sees each streamed row. False for one of a keyless table whose snapshot will contain it. */
bool bl_snapshot_admits(bl_snapshot *snapshot, const bl_change *change);

BL_MUST_USE bl_status bl_snapshot_see_statement(bl_snapshot *snapshot, const bl_outcome *outcome,
                                                bl_error *err);

void bl_snapshot_see_xa_commit(bl_snapshot *snapshot, const char *xid, bool one_phase);

/* Gives up the chunk under way, as when the server was replaced. */
void bl_snapshot_interrupt(bl_snapshot *snapshot);

bool bl_snapshot_unsaved(const bl_snapshot *snapshot);
void bl_snapshot_save(bl_snapshot *snapshot, bl_journal *journal);
void bl_snapshot_describe(const bl_snapshot *snapshot, bl_capture_report *report);

#endif
