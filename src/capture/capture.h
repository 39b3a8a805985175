/*
 * Turns binlog events into committed changes, each delivered once. A checkpoint can be saved
 * between any two changes.
 */
#ifndef BL_CAPTURE_CAPTURE_H
#define BL_CAPTURE_CAPTURE_H

#include "base/store.h"
#include "catalog/definitions.h"
#include "change/change.h"
#include "change/needs.h"
#include "resume/stop.h"
#include "snapshot/snapshot.h"

typedef struct bl_capture bl_capture;

/* Validates the options that can be checked without a server. */
BL_MUST_USE bl_status bl_capture_check_options(const bl_config *config, bl_error *err);

/* `store` is NULL when no state is kept. It is read here, and not used afterwards. */
BL_MUST_USE bl_status bl_capture_open(const bl_context *context, bl_needs needs, bl_store *store,
                                      bl_capture **out, bl_error *err);
void bl_capture_free(bl_capture *capture);

/*
 * The change is valid until the next call. BL_AGAIN may be returned before the timeout, even if
 * more input is ready. After an error, the checkpoint is just before the failing event or row.
 */
BL_MUST_USE bl_status bl_capture_next(bl_capture *capture, int timeout_ms, const bl_change **change,
                                      bl_error *err);

/* Reads up to the start, so that a checkpoint can fix it. No change is lost. */
BL_MUST_USE bl_status bl_capture_reach_start(bl_capture *capture, bl_error *err);

/* These keep a snapshot from holding locks while the consumer is busy; see snapshot.h. */
void bl_capture_release_server(bl_capture *capture);
void bl_capture_on_stall(bl_capture *capture, uint64_t more_ms, uint64_t total_ms);

/* Call it when no more changes will be read. A checkpoint can still be saved. */
void bl_capture_end_reading(bl_capture *capture);

/* They also give the selection and the server. */
const bl_definitions *bl_capture_definitions(const bl_capture *capture);

/* Why bl_capture_next has failed. */
const bl_stop *bl_capture_stop(const bl_capture *capture);

/*
 * Moves the checkpoint back to before the last change, after the format has rejected it. False if
 * that is not possible. Either way, do not call bl_capture_next again.
 */
bool bl_capture_undo_last(bl_capture *capture);

/* True while more records must be read before a checkpoint, as after a begin or schema record. */
bool bl_capture_has_pending_change(const bl_capture *capture);

/* Whether there is unsaved progress and a checkpoint is allowed now. */
bool bl_capture_can_save(const bl_capture *capture);

/* Whether that, a deferred event or --past-4gib hold blocks checkpoints, or the start is ahead. */
bool bl_capture_checkpoint_blocked(const bl_capture *capture);

/* Adds to the journal the state as of the last change returned. */
void bl_capture_save(bl_capture *capture, bl_journal *journal);

/* hand_over.c: for a new capture that is to go on where this one stands. */

/* Makes bl_capture_next return BL_AGAIN once, as soon as it is between two transactions. */
void bl_capture_pause(bl_capture *capture);

/* Whether a new capture can take over now. Inside a transaction, it also pauses at its end. */
bool bl_capture_await_hand_over(bl_capture *capture);

/* Like bl_capture_save, for a capture without a state: adds all that a store would hold. */
BL_MUST_USE bl_status bl_capture_save_all(bl_capture *capture, bl_journal *journal, bl_error *err);

typedef struct bl_capture_report {
    bl_position position;
    uint32_t timestamp; /* of the last transaction */
    bool connected;
    bool is_current;    /* it has read all that the server has */
    uint64_t silent_ms; /* see bl_source */
    uint64_t reconnects;
    uint64_t files_past_4gib;
    bl_snapshot_report snapshot;
} bl_capture_report;

void bl_capture_describe(const bl_capture *capture, bl_capture_report *report);

#endif
