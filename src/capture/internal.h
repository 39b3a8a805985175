/* The private state of a capture, shared by the files in this folder. */
#ifndef BL_CAPTURE_INTERNAL_H
#define BL_CAPTURE_INTERNAL_H

#include "capture/capture.h"
#include "catalog/definitions.h"
#include "change/layouts.h"
#include "resume/bound.h"
#include "resume/checkpoint.h"
#include "snapshot/snapshot.h"
#include "transaction/commit_filter.h"

/* The rows event being decoded. */
typedef struct bl_row_run {
    bool active;
    bl_step step;
    bl_rows_event event;
    bl_buffer inflated;
    bl_rows *rows;
    uint64_t row;
    bl_buffer masked_rows;

    /* The checkpoint before the event's last row advanced it, for bl_capture_undo_last. */
    uint64_t earlier_offset;
    bl_resume_info earlier_resume_info;
    bool earlier_inside;
    size_t earlier_uses_size;
} bl_row_run;

struct bl_capture {
    const bl_context *context;
    bl_needs needs;
    bool keeps_state;
    bl_selection selection;
    bl_table_factory tables;
    bl_server *server; /* NULL when files are read */
    bl_scanner scanner;
    bl_commit_filter commit_filter;
    bl_definitions definitions;
    bl_layouts layouts;
    bl_map warned; /* names of tables without a definition */
    bool logged_ignored_dml;
    bl_snapshot *snapshot; /* NULL unless a snapshot was ever requested */
    uint64_t transactions;

    bl_checkpoint checkpoint;
    bl_stops stops;
    bool stop_recorded;      /* this run has set `stops.last` */
    bool position_confirmed; /* the source has confirmed the checkpoint's position */
    bool unsaved;
    bool caught_up;

    bl_bound from;
    bool before_start; /* reading events before `from`, for context only */
    bool schema_is_at_start;
    bl_bound until;
    bool finished;

    /* The current transaction; the checkpoint has the rest. */
    bool in_transaction;
    bool has_begin;    /* it is a BEGIN … COMMIT group, not a lone statement */
    bool already_seen; /* its GTID is in `checkpoint.skip` */
    bool interrupted;  /* a failover interrupted it earlier */
    bl_gtid gtid;
    uint64_t transaction_end;    /* 0 if the binlog does not give it */
    uint32_t previous_timestamp; /* of its last event outside a payload; 0 when not known */
    bl_change_id counted;        /* the next index in a compressed or XA transaction */

    bl_row_run run;
    bl_outcome outcome;
    const bl_table *truncated;
    bl_change change;
    bl_change begin;
    bool change_pending;
    uint64_t serial;
};

/* start.c: opens the source at the checkpoint, or else at --from. */
BL_MUST_USE bl_status bl_capture_start(bl_capture *capture, bl_error *err);
/* Resumes on the new server after a failover. */
BL_MUST_USE bl_status bl_capture_fail_over(bl_capture *capture, bl_error *err);

/* restore.c */
BL_MUST_USE bl_status bl_capture_restore(bl_capture *capture, bl_store *store, bl_error *err);

/*
 * The functions below each handle one step. They return BL_OK if it produced a change in
 * `capture->change`, and BL_AGAIN if not.
 */

/* transaction.c */
BL_MUST_USE bl_status bl_capture_handle_step(bl_capture *capture, const bl_step *step,
                                             bl_error *err);
BL_MUST_USE bl_status bl_capture_abandon_transaction(bl_capture *capture, bl_error *err);
BL_MUST_USE bl_status bl_capture_find_prepared(void *user, const char *xid, const bl_event *commit,
                                               bl_error *err);

/* statements.c */
BL_MUST_USE bl_status bl_capture_handle_statement(bl_capture *capture, const bl_step *step,
                                                  bl_error *err);

/* row_changes.c */
BL_MUST_USE bl_status bl_capture_handle_rows(bl_capture *capture, const bl_step *step,
                                             bl_error *err);
BL_MUST_USE bl_status bl_capture_next_row(bl_capture *capture, bl_error *err);

/* delivery.c */

void bl_capture_leave_transaction(bl_capture *capture);

/* False before the start, and in a transaction that was seen before. */
bool bl_capture_wants(bl_capture *capture, uint64_t cursor_offset);

/* Fills in `capture->change`, except for its table and values. */
void bl_capture_init_change(bl_capture *capture, const bl_step *step, bl_op op);

/* The step's next cursor index. It keeps counting across a compressed or XA transaction. */
uint64_t *bl_capture_index(bl_capture *capture, const bl_step *step);

/* Counts `capture->change` as delivered. False if it was already delivered or is skipped. */
bool bl_capture_deliver(bl_capture *capture);

/* Moves the checkpoint to the end of the event, if a run can resume from there. */
void bl_capture_advance(bl_capture *capture, const bl_step *step);

/* `place` is NULL for a stop that cannot be skipped. */
void bl_capture_set_stop(bl_capture *capture, const bl_stop_place *place, const bl_error *cause);

/*
 * For an event that cannot be handled: records a stop at it and returns the error. If `binlane
 * state skip` covers the event, logs a warning and returns BL_AGAIN instead.
 */
bl_status bl_capture_stop_or_skip(bl_capture *capture, uint64_t cursor_offset, bl_error *err);

#endif
