/* The inside of a capture, shared by the files that make it up. */
#ifndef BL_CAPTURE_STREAM_H
#define BL_CAPTURE_STREAM_H

#include "capture/bound.h"
#include "capture/capture.h"
#include "capture/checkpoint.h"
#include "capture/definitions.h"
#include "capture/gate.h"
#include "capture/layouts.h"
#include "capture/snapshot.h"

/* The rows event whose rows are being handed out. */
typedef struct bl_row_run {
    bool active;
    bl_step step;
    bl_rows_event event;
    bl_buffer inflated;
    bl_rows *rows;
    uint64_t row;
} bl_row_run;

struct bl_capture {
    const bl_context *context;
    bool keeps_state;
    bl_server *server; /* NULL when files are read */
    bl_feed feed;
    bl_gate gate;
    bl_definitions definitions;
    bl_layouts layouts;
    bl_map warned; /* names of tables without a definition */
    bool passed_dml;
    bl_snapshot *snapshot; /* NULL unless one was ever asked for */
    uint64_t transactions;

    bl_checkpoint checkpoint;
    bool placed; /* the source has confirmed the checkpoint's position */
    bool unsaved;
    bool caught_up;

    bl_bound from;
    bool leading_in; /* events before `from` are being read for their context */
    bool schema_stands_for_start;
    bl_bound until;
    bool finished;

    /* The current transaction; the checkpoint has the rest. */
    bool in_transaction;
    bool begun;   /* it has more than one statement */
    bool passed;  /* it was seen before, by its GTID */
    bool carried; /* it is the one that a failover cut off */
    bl_gtid gtid;
    uint64_t transaction_end;    /* 0 where the log does not say */
    uint32_t previous_timestamp; /* of its last event outside a payload; 0 when not known */
    bl_change_place counted;     /* the next index in a compressed or XA transaction */

    bl_row_run run;
    bl_outcome outcome;
    bl_table *truncated;
    bl_change change;
    bl_change begin;
    bool owes_change;
    uint64_t serial;
};

/* start.c: opens the source at the checkpoint, or else at --from. */
BL_MUST_USE bl_status bl_capture_start(bl_capture *capture, bl_error *err);
/* Goes on with the server that took the place of ours. */
BL_MUST_USE bl_status bl_capture_fail_over(bl_capture *capture, bl_error *err);

/* restore.c */
BL_MUST_USE bl_status bl_capture_restore(bl_capture *capture, const bl_stored *stored,
                                         bl_error *err);

/*
 * The functions below take one step. They give BL_OK when that put a change in `capture->change`,
 * and BL_AGAIN when it did not.
 */

/* transaction.c */
BL_MUST_USE bl_status bl_capture_take_step(bl_capture *capture, const bl_step *step, bl_error *err);
void bl_capture_leave_transaction(bl_capture *capture);
BL_MUST_USE bl_status bl_capture_abandon_transaction(bl_capture *capture, bl_error *err);
BL_MUST_USE bl_status bl_capture_find_prepared(void *user, const char *xid, const bl_event *commit,
                                               bl_error *err);

/* statements.c */
BL_MUST_USE bl_status bl_capture_take_statement(bl_capture *capture, const bl_step *step,
                                                bl_error *err);

/* row_changes.c */
BL_MUST_USE bl_status bl_capture_take_rows(bl_capture *capture, const bl_step *step, bl_error *err);
BL_MUST_USE bl_status bl_capture_next_row(bl_capture *capture, bl_error *err);

/* delivery.c: what all kinds of change have in common. */

/* False before the start, and in a transaction that was seen before. */
bool bl_capture_wants(bl_capture *capture, uint64_t cursor_offset);

/* Fills in `capture->change` but for its table and values. */
void bl_capture_describe_change(bl_capture *capture, const bl_step *step, bl_op op);

/* The step's next cursor index: it runs on through a compressed or XA transaction. */
uint64_t *bl_capture_index(bl_capture *capture, const bl_step *step);

/* Counts `capture->change` as delivered. False if it was delivered by an earlier run. */
bool bl_capture_deliver(bl_capture *capture);

/* Moves the checkpoint to the end of the event, where one can stand there. */
void bl_capture_advance(bl_capture *capture, const bl_step *step);

/*
 * For what is not understood: notes the stop and returns it, with its place. If an operator has
 * said to skip there, it warns and gives BL_AGAIN.
 */
bl_status bl_capture_refuse(bl_capture *capture, uint64_t cursor_offset, bl_error *err);

#endif
