/* Tracks transaction boundaries, and dispatches each event. */
#include "binlog/tracker.h"
#include "capture/internal.h"
#include "resume/search.h"

static bl_status fail_uncommitted(bl_capture *capture, const char *how, bl_error *err)
{
    const bl_progress *progress = &capture->checkpoint.progress;
    const char *file = capture->checkpoint.at.position.file;
    return bl_fail(err, BL_BLOCKED,
                   "a transaction too large to buffer %s, after %" PRIu64
                   " of its changes were delivered. Undo those with the cursors from %s:%" PRIu64
                   ":%" PRIu64 " to %s:%" PRIu64 ":%" PRIu64,
                   how, progress->rows, file, progress->first.offset, progress->first.index, file,
                   progress->next.offset, progress->next.index - 1);
}

bl_status bl_capture_abandon_transaction(bl_capture *capture, bl_error *err)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    uint64_t start = checkpoint->transaction.start;
    if (checkpoint->progress.rows > 0) {
        (void)fail_uncommitted(capture, "ends without a commit", err);
        if (bl_capture_stop_or_skip(capture, start, err) != BL_AGAIN)
            return bl_failure(err);
    } else {
        bl_log(capture->context, BL_LOG_WARNING,
               "the transaction at " BL_POSITION_FORMAT
               " ends without a commit, as after a crash, and is left out",
               checkpoint->at.position.file, start);
    }
    bl_capture_leave_transaction(capture);
    return BL_OK;
}

/* This waits for the first new transaction, since the history already has the DDL of the others. */
static bl_status recheck_definitions(bl_capture *capture, const bl_event *event, bl_error *err)
{
    bl_search_start from = {.at.resume_info.anchor = event->resume_info.anchor};
    bl_position_set(&from.at.position, event->file, event->end);
    bl_status status = bl_definitions_recheck(&capture->definitions, &from, err);
    if (status == BL_END)
        status = bl_capture_stop_or_skip(capture, event->start, err);
    capture->checkpoint.needs_recheck = status != BL_OK && status != BL_AGAIN;
    return capture->checkpoint.needs_recheck ? status : BL_OK;
}

static bl_status open_transaction(bl_capture *capture, const bl_step *step, bl_error *err)
{
    static const bl_gtid_event anonymous = {0};
    const bl_gtid_event *opening = step->gtid ? step->gtid : &anonymous;
    const bl_event *event = step->event;
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (capture->in_transaction && bl_capture_abandon_transaction(capture, err) != BL_OK)
        return bl_failure(err);

    uint64_t time_us =
        opening->commit_us ? opening->commit_us : event->timestamp * UINT64_C(1000000);
    if (capture->until.kind == BL_BOUND_TIME && time_us >= capture->until.time_us &&
        !bl_snapshot_busy(capture->snapshot))
        return BL_END;
    if (capture->from.kind == BL_BOUND_TIME && time_us >= capture->from.time_us)
        capture->before_start = false;
    capture->already_seen = bl_gtid_set_should_skip(&checkpoint->skip, &opening->gtid);
    if (checkpoint->needs_recheck && capture->server && !capture->already_seen) {
        bl_status status = recheck_definitions(capture, event, err);
        if (status != BL_OK)
            return status;
    }

    bl_transaction *transaction = &checkpoint->transaction;
    transaction->start = transaction->begin_offset = event->start;
    transaction->commit_us = opening->commit_us;
    transaction->timestamp = capture->previous_timestamp = event->timestamp;
    transaction->thread_id = opening->thread_id;
    bl_gtid_format(&opening->gtid, transaction->gtid);
    checkpoint->timestamp = (uint32_t)(time_us / 1000000);

    capture->in_transaction = true;
    capture->has_begin = opening->begins;
    capture->gtid = opening->gtid;
    capture->transaction_end = opening->length ? event->start + opening->length : 0;
    capture->interrupted = checkpoint->interrupted_gtid[0] != '\0' &&
                           strcmp(checkpoint->interrupted_gtid, transaction->gtid) == 0;
    checkpoint->progress.begin_emitted |= capture->interrupted;
    capture->is_spare = !capture->before_start;
    if (bl_layouts_need_trim(&capture->layouts))
        bl_layouts_clear(&capture->layouts);
    return BL_OK;
}

static bl_status at_boundary(bl_capture *capture, const bl_step *step, bl_error *err)
{
    bl_capture_advance(capture, step);
    bl_stops_forget_before(&capture->stops, &capture->checkpoint.at.position);
    if (!capture->definitions.current)
        return BL_OK;
    bl_status status =
        bl_definitions_catch_up(&capture->definitions, &capture->checkpoint.at.position, err);
    if (status == BL_OK && !capture->definitions.current)
        status = bl_capture_check_rules_matched(capture, err);
    return status;
}

/* Returns `result`, the status of the transaction's last step, unless this fails. */
static bl_status close_transaction(bl_capture *capture, const bl_step *step, bl_status result,
                                   bl_error *err)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (result != BL_OK && result != BL_AGAIN)
        return result;
    bool is_spare =
        capture->is_spare && step->role != BL_ROLE_XA_PREPARE && step->role != BL_ROLE_INCIDENT;
    if (bl_capture_note_executed(capture, is_spare, err) != BL_OK)
        return bl_failure(err);
    capture->transactions++;
    if (!capture->before_start && !capture->already_seen)
        bl_filter_note_transaction(&capture->filter, &capture->gtid);
    bl_gtid_set_note_reached(&checkpoint->skip, &capture->gtid);
    if (capture->interrupted) {
        checkpoint->interrupted_gtid[0] = '\0';
        checkpoint->interrupted_rows = 0;
    }
    bl_capture_leave_transaction(capture);
    return at_boundary(capture, step, err) == BL_OK ? result : bl_failure(err);
}

static bl_status commit(bl_capture *capture, const bl_step *step)
{
    const bl_config *config = capture->context->config;
    const bl_observer *observer = capture->needs.observer;
    if (observer && observer->commit && step->role != BL_ROLE_ROLLBACK)
        bl_capture_observe_commit(capture, step);
    bool shows_empty = capture->needs.empty_transactions && step->role == BL_ROLE_COMMIT &&
                       bl_capture_wants(capture, step->cursor_offset) &&
                       bl_capture_chooses_transaction(capture, step);
    if (!config->transactions || !(capture->checkpoint.progress.begin_emitted || shows_empty))
        return BL_AGAIN;
    bl_capture_init_change(capture, step, BL_OP_COMMIT);
    return BL_OK;
}

static bl_status roll_back(bl_capture *capture, const bl_step *step, bl_error *err)
{
    if (capture->checkpoint.progress.rows == 0)
        return commit(capture, step);
    (void)fail_uncommitted(capture, "was rolled back", err);
    bl_event_wrap_error(step->event, err);
    return bl_capture_stop_or_skip(capture, step->cursor_offset, err);
}

bl_status bl_capture_find_prepared(void *user, const char *xid, const bl_event *commit,
                                   bl_error *err)
{
    bl_capture *capture = user;
    bl_prepared *prepared = &capture->commit_filter.prepared;
    if (!bl_capture_wants(capture, commit->start))
        return BL_OK;
    if (capture->server) {
        bl_position at;
        bl_position_set(&at, commit->file, commit->start);
        bl_log(capture->context, BL_LOG_INFO,
               "the XA transaction that commits at " BL_POSITION_FORMAT
               " was prepared before the start position; searching for its rows",
               BL_POSITION_ARGS(at));
        bl_status status = bl_search_xa_prepare(capture->server, xid, &at, prepared, err);
        if (status != BL_OK)
            return status;
        if (bl_prepared_find(prepared, xid))
            return bl_capture_search_xa_moves(capture, xid, commit, err);
    }
    bl_error_set(err, BL_BLOCKED,
                 "it commits the XA transaction %s, whose rows were logged by an XA PREPARE in "
                 "an earlier file that is not available",
                 xid);
    return bl_capture_stop_or_skip(capture, commit->start, err) == BL_AGAIN ? BL_OK
                                                                            : bl_failure(err);
}

static bl_status reject_event(bl_capture *capture, const bl_step *step, bl_error *err)
{
    if (!bl_capture_wants(capture, step->cursor_offset))
        return BL_AGAIN;
    if (step->role == BL_ROLE_INCIDENT)
        bl_error_set(err, BL_BLOCKED,
                     "the server reports an incident: changes were made that are not in its log. "
                     "Read the tables again with a snapshot");
    else if (step->event->type == BL_EVENT_PARTIAL_ROW_DATA && step->event->format.mariadb)
        bl_error_set(err, BL_BLOCKED,
                     "MariaDB 12.3 has split a large rows event into fragments, which binlane "
                     "cannot join. Raise the server's binlog_row_event_fragment_threshold");
    else
        bl_error_set(err, BL_BLOCKED,
                     "event type %u may hold data and is not known to this release of binlane",
                     step->event->type);
    bl_event_wrap_error(step->event, err);
    return bl_capture_stop_or_skip(capture, step->cursor_offset, err);
}

static bl_status handle_in_transaction(bl_capture *capture, const bl_step *step, bl_error *err)
{
    switch (step->role) {
    case BL_ROLE_BEGIN:
    case BL_ROLE_XA_START:
        capture->has_begin = true;
        capture->checkpoint.transaction.begin_offset = step->event->start;
        capture->checkpoint.transaction.thread_id = step->thread_id;
        return BL_AGAIN;
    case BL_ROLE_TABLE_MAP:
        capture->has_begin = true;
        return bl_capture_handle_table_map(capture, step, err);
    case BL_ROLE_ROWS:
        return bl_capture_handle_rows(capture, step, err);
    case BL_ROLE_ROWS_QUERY:
        return bl_capture_handle_rows_query(capture, step->event);
    case BL_ROLE_STATEMENT:
        if (capture->has_begin || step->replayed)
            return bl_capture_handle_statement(capture, step, err);
        return close_transaction(capture, step, bl_capture_handle_statement(capture, step, err),
                                 err);
    case BL_ROLE_ROLLBACK:
        return close_transaction(capture, step, roll_back(capture, step, err), err);
    default:
        if (step->role == BL_ROLE_XA_COMMIT)
            bl_snapshot_on_xa_commit(capture->snapshot, capture->commit_filter.xid,
                                     step->event->type == BL_EVENT_XA_PREPARE);
        return close_transaction(capture, step, commit(capture, step), err);
    }
}

static bl_status enter_file(bl_capture *capture, const char *file, bl_error *err)
{
    bl_position *position = &capture->checkpoint.at.position;
    if (strcmp(position->file, file) == 0)
        return BL_OK;
    if (capture->in_transaction && bl_capture_abandon_transaction(capture, err) != BL_OK)
        return bl_failure(err);
    /* A --from cursor applies only to its own file. */
    capture->checkpoint.progress = (bl_progress){0};
    bl_position_set(position, file, BL_FIRST_OFFSET);
    capture->checkpoint.at.resume_info = (bl_resume_info){0};
    return BL_OK;
}

static bl_status handle_earlier_gtids(bl_capture *capture, const bl_event *event, bl_error *err)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (bl_gtid_set_read_event(&checkpoint->executed, event, &checkpoint->skip, err) != BL_OK)
        return bl_event_wrap_error(event, err);
    checkpoint->gtids_known = !capture->server || capture->server->facts.gtids;
    return BL_OK;
}

/* Events outside transactions. They advance the checkpoint too, so it moves while idle. */
static bl_status handle_outside_transaction(bl_capture *capture, const bl_step *step, bl_error *err)
{
    const bl_event *event = step->event;
    const bl_resume_point *at = &capture->checkpoint.at;
    bl_status status = step->replayed ? BL_OK : enter_file(capture, event->file, err);
    if (status == BL_OK && step->role == BL_ROLE_EARLIER_GTIDS)
        status = handle_earlier_gtids(capture, event, err);
    if (status == BL_OK && (step->role == BL_ROLE_UNKNOWN || step->role == BL_ROLE_INCIDENT))
        status = reject_event(capture, step, err);
    if (bl_is_error(status))
        return status;

    bool is_heartbeat = capture->position_confirmed && event->end == at->position.offset;
    capture->caught_up = is_heartbeat;
    capture->position_confirmed = true;
    if (is_heartbeat)
        return BL_AGAIN;
    /* MySQL logs an incident with a GTID but no commit, so it ends its transaction. */
    if (capture->in_transaction && step->role == BL_ROLE_INCIDENT && !capture->has_begin)
        return close_transaction(capture, step, BL_AGAIN, err);
    if (capture->in_transaction)
        return BL_AGAIN;
    status = at_boundary(capture, step, err);

    /* Move the checkpoint to the next file, so that it survives a purge of this one. */
    bl_position next;
    if (status == BL_OK && step->role == BL_ROLE_ROTATE &&
        (status = bl_rotate_parse(event, &next, err)) == BL_OK)
        status = enter_file(capture, next.file, err);
    return status == BL_OK ? BL_AGAIN : status;
}

bl_status bl_capture_handle_step(bl_capture *capture, const bl_step *step, bl_error *err)
{
    if (step->role < BL_ROLE_GTID)
        return handle_outside_transaction(capture, step, err);
    capture->caught_up = false;
    if (step->role == BL_ROLE_GTID || !capture->in_transaction) {
        bl_status status = open_transaction(capture, step, err);
        if (status != BL_OK || step->role == BL_ROLE_GTID)
            return status == BL_OK ? BL_AGAIN : status;
    }
    bl_status status = handle_in_transaction(capture, step, err);
    if (!step->event->in_payload)
        capture->previous_timestamp = step->event->timestamp;
    return status;
}
