/* The private state of a capture, shared by the files in this folder. */
#ifndef BL_CAPTURE_INTERNAL_H
#define BL_CAPTURE_INTERNAL_H

#include "capture/capture.h"
#include "capture/deferred.h"
#include "capture/net_effects.h"
#include "capture/observer.h"
#include "capture/selection_record.h"
#include "change/filter.h"
#include "change/layouts.h"
#include "os/meter.h"
#include "resume/bound.h"
#include "resume/checkpoint.h"
#include "snapshot/snapshot.h"
#include "transaction/commit_filter.h"

/* The state record with the last sequence number of --describe. */
#define BL_SEQ_KEY "seq"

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

/* See deferred.h. */
typedef struct bl_deferral {
    bl_finish_deferred_fn *finish; /* NULL if no event is deferred */
    void *user;
    size_t count;    /* of the events that are not settled */
    bool is_allowed; /* not in the step that reaches the start */
    bool is_last_change;
    bool has_failed;
    bl_deferred event;    /* the last one */
    bl_progress progress; /* of the transaction of the last one that was settled */
    bl_buffer closed;     /* transactions that do not count as executed yet */
    size_t closed_done;
} bl_deferral;

typedef struct bl_backlog {
    bl_log_files files; /* the server's, at the start */
    uint64_t total;     /* unread bytes at the meter's start, plus 1 so that 0 means not started */
    bl_meter meter;
    unsigned steps;
    bool is_idle;  /* the source had no further event */
    bool was_idle; /* since the last report */
} bl_backlog;

struct bl_capture {
    const bl_context *context;
    bl_needs needs;
    bool keeps_state;
    bl_selection selection;
    bl_selection_record selection_record;
    bl_unmatched_globs unmatched;
    bl_table_names new_tables; /* that the last run did not capture */
    bl_filter filter;
    bl_table_factory tables;
    bl_server *server; /* NULL when files are read */
    bl_scanner scanner;
    bl_commit_filter commit_filter;
    bl_definitions definitions;
    bl_layouts layouts;
    bl_table_notes notes;
    bool has_column_rules;
    bool checked_rules;
    bool logs_cascades;
    bool logged_ignored_dml;
    bool warned_partial_insert;
    bl_snapshot *snapshot; /* NULL unless a snapshot was ever requested */
    uint64_t transactions;

    bl_checkpoint checkpoint;
    bl_stops stops;
    bool stop_recorded;      /* this run has set `stops.last` */
    bool position_confirmed; /* the source has confirmed the checkpoint's position */
    bool has_settled;
    bool unsaved;
    bool caught_up;
    bl_backlog backlog;
    bool pauses; /* these two are for bl_capture_pause and bl_capture_pause_at */
    bl_position pause_at;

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
    bool is_spare;     /* so far it has changed no captured table */
    bl_gtid gtid;
    uint64_t transaction_end;    /* 0 if the binlog does not give it */
    uint32_t previous_timestamp; /* of its last event outside a payload; 0 when not known */
    bl_change_id counted;        /* the next index in a compressed or XA transaction */

    bl_row_run run;
    bl_deferral deferral;
    bl_outcome outcome;
    bl_net_effects net_effects;
    bl_buffer moved_map;
    bl_change change;
    bl_buffer queue;     /* of bl_change, each with a reference to its table */
    size_t queued_count; /* the last ones, which were not returned yet */
    uint64_t serial;
    uint64_t seq;
    uint64_t described_serial; /* of the table of the last row */
};

/* start.c: opens the source at the checkpoint, or else at --from. */
BL_MUST_USE bl_status bl_capture_start(bl_capture *capture, bl_error *err);
/* Resumes on the new server after a failover. */
BL_MUST_USE bl_status bl_capture_fail_over(bl_capture *capture, bl_error *err);

/* Call it once the source has confirmed the start, before the first checkpoint is saved. */
BL_MUST_USE bl_status bl_capture_settle_start(bl_capture *capture, bl_error *err);

/* start_log.c, in the order of their use */
void bl_capture_log_start(const bl_capture *capture);
BL_MUST_USE bl_status bl_capture_log_tables(bl_capture *capture, bl_error *err);
void bl_capture_log_new_tables(bl_capture *capture);
void bl_capture_warn_of_unmatched(bl_capture *capture);

/* backlog.c */
BL_MUST_USE bl_status bl_capture_measure_backlog(bl_capture *capture, bl_error *err);
void bl_capture_report_backlog(bl_capture *capture, const bl_event *event);
bool bl_capture_is_current(const bl_capture *capture);

/* restore.c */
BL_MUST_USE bl_status bl_capture_restore(bl_capture *capture, bl_store *store, bl_error *err);

/*
 * The functions below each handle one step. They return BL_OK if it produced a change in
 * `capture->change`, and BL_AGAIN if not or if its records are all in the queue.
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

/* signals.c. Acts on the rows of the event in `capture->run`, if they are new signals. */
BL_MUST_USE bl_status bl_capture_take_signals(bl_capture *capture, const bl_layout *layout,
                                              bl_error *err);
bool bl_capture_is_signal_table(const bl_capture *capture, const bl_layout *layout);

/* table_maps.c */
BL_MUST_USE bl_status bl_capture_handle_rows_query(bl_capture *capture, const bl_event *event);
BL_MUST_USE bl_status bl_capture_handle_table_map(bl_capture *capture, const bl_step *step,
                                                  bl_error *err);

/* row_changes.c */
BL_MUST_USE bl_status bl_capture_handle_rows(bl_capture *capture, const bl_step *step,
                                             bl_error *err);
BL_MUST_USE bl_status bl_capture_next_row(bl_capture *capture, bl_error *err);

/* deferred.c */

/* Makes the event in `capture->run` the last change, unless its rows must be decoded here. */
bool bl_capture_defer(bl_capture *capture, const bl_layout *layout);

/* Whether the step may be handled while events are deferred. */
bool bl_capture_can_take_back(const bl_capture *capture, const bl_step *step);

/* Adds the current transaction to the checkpoint's GTIDs, once all rows up to its end are out. */
BL_MUST_USE bl_status bl_capture_note_executed(bl_capture *capture, bool is_spare, bl_error *err);

/* choice.c: applies --op, --where, --gtid and --thread, and a connector's GTID sources. */

/* Checks the filter against the server, and logs what it will test. */
BL_MUST_USE bl_status bl_capture_start_filter(bl_capture *capture, bl_error *err);
bool bl_capture_chooses_transaction(const bl_capture *capture, const bl_step *step);

/* Whether some rows of the event in `capture->run` may be chosen. */
BL_MUST_USE bl_status bl_capture_chooses_event(const bl_capture *capture, const bl_layout *layout,
                                               bool *chooses, bl_error *err);

/* For `capture->change`, when it has come from the snapshot. */
BL_MUST_USE bl_status bl_capture_chooses_from_snapshot(bl_capture *capture, bool *chooses,
                                                       bl_error *err);

/* observer.c */

static inline bool bl_capture_only_counts(const bl_capture *capture)
{
    return capture->needs.observer && capture->needs.observer->rows && !capture->filter.where;
}

void bl_capture_observe_commit(bl_capture *capture, const bl_step *step);

/* Sets `capture->from` for a server, when --from is not given. */
BL_MUST_USE bl_status bl_capture_start_in_past(bl_capture *capture, bl_error *err);

/* Counts the rows of the event in `capture->run`. BL_END if that needs the table's definition. */
BL_MUST_USE bl_status bl_capture_observe_rows(bl_capture *capture, const bl_layout *layout,
                                              bl_error *err);

/* delivery.c */

static inline uint32_t bl_capture_thread(const bl_capture *capture, const bl_step *step)
{
    uint32_t thread_id = capture->checkpoint.transaction.thread_id;
    return thread_id != 0 ? thread_id : step->thread_id;
}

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

/* queue.c */

/* Copies the change. If that fails, so does the next bl_capture_queue_change. */
void bl_capture_queue(bl_capture *capture, const bl_change *change);
BL_MUST_USE bl_status bl_capture_queue_change(bl_capture *capture, bl_error *err);

/* The change is valid until the queue is emptied. */
bl_change *bl_capture_take_queued(bl_capture *capture);
void bl_capture_empty_queue(bl_capture *capture);

/* unlogged.c, for the DDL in `capture->outcome` */

/* Fills in `capture->net_effects`. With --on-unlogged fail, stops if any rows changed. */
BL_MUST_USE bl_status bl_capture_find_unlogged(bl_capture *capture, const bl_step *step,
                                               bl_error *err);

/* Warns or rereads, and queues schema records. Call it after bl_snapshot_on_statement. */
BL_MUST_USE bl_status bl_capture_report_effects(bl_capture *capture, const bl_step *step,
                                                bl_error *err);

/* describe.c */

BL_MUST_USE bl_status bl_capture_restore_seq(void *user, const char *key, const bl_span *value,
                                             bl_error *err);
void bl_capture_start_seq(bl_capture *capture);
void bl_capture_save_seq(const bl_capture *capture, bl_journal *journal);

/* Queues a schema record if one must come before `capture->change`. */
BL_MUST_USE bl_status bl_capture_describe_change(bl_capture *capture, bl_error *err);

/* Queues a schema record if the effect changed what it would say. */
BL_MUST_USE bl_status bl_capture_describe_effect(bl_capture *capture, const bl_step *step,
                                                 const bl_effect *effect, uint64_t index,
                                                 bl_error *err);

/* warnings.c */

void bl_capture_note_server(bl_capture *capture, const bl_log_format *format);

/* Both match the column rules against definitions, and warn of foreign keys that cascade. */
BL_MUST_USE bl_status bl_capture_survey_tables(bl_capture *capture, bl_error *err);
BL_MUST_USE bl_status bl_capture_survey_statement(bl_capture *capture, const bl_event *event,
                                                  bl_error *err);

/* Call it when no more old tables can turn up. Warns once of globs and rules that match nothing. */
BL_MUST_USE bl_status bl_capture_check_rules_matched(bl_capture *capture, bl_error *err);

BL_MUST_USE bl_status bl_capture_warn_anonymous(bl_capture *capture, const bl_layout *layout,
                                                bl_error *err);
void bl_capture_warn_if_partial_insert(bl_capture *capture);
void bl_capture_warn_of_credentials(const bl_capture *capture);

/* xa_moves.c */

BL_MUST_USE bl_status bl_capture_note_xa_moves(bl_capture *capture, const bl_event *event,
                                               bl_error *err);

/* For a transaction that was prepared before the start, and has just been found. */
BL_MUST_USE bl_status bl_capture_search_xa_moves(bl_capture *capture, const char *xid,
                                                 const bl_event *commit, bl_error *err);

/* Gives a table map of the transaction being committed its table's present name. */
BL_MUST_USE bl_status bl_capture_move_table_map(bl_capture *capture, bl_span *bytes, bl_error *err);

#endif
