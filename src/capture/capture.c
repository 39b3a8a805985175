#include "capture/capture.h"

#include "capture/internal.h"
#include "os/clock.h"
#include "resume/locate.h"

/* A transaction gets its timestamp shortly before it is logged. */
enum {
    TIME_BOUND_GRACE_US = 2000000
};

/* After so many rows of a snapshot that are not chosen, the caller gets to run its timers. */
enum {
    MAX_SKIPPED_AT_ONCE = 16384
};

enum {
    STEPS_PER_CLOCK = 64
};

static bool has_started(const bl_capture *capture)
{
    return capture->position_confirmed && !capture->before_start;
}

/* Call it between transactions. */
static bool reached_until(const bl_capture *capture)
{
    const bl_bound *until = &capture->until;
    if (capture->context->config->snapshot == BL_SNAPSHOT_ONLY)
        return true;
    switch (until->kind) {
    case BL_BOUND_LOG_END:
    case BL_BOUND_POSITION:
    case BL_BOUND_TIME:
        return until->position.file[0] != '\0' &&
               bl_position_compare(&capture->checkpoint.at.position, &until->position) >= 0;
    case BL_BOUND_GTIDS:
        return bl_gtid_set_covers(&capture->checkpoint.executed, &until->gtids);
    default:
        return false;
    }
}

/* An idle server sends no later transaction, so once --until's time is past, stop at its end. */
static bl_status resolve_until_time(bl_capture *capture, bl_error *err)
{
    bl_bound *until = &capture->until;
    if (until->kind != BL_BOUND_TIME || !capture->server || until->position.file[0] != '\0' ||
        bl_wall_clock_ns() / 1000 <= until->time_us + TIME_BOUND_GRACE_US)
        return BL_AGAIN;
    bl_status status = bl_server_log_end(capture->server, &until->position, err);
    return status == BL_OK ? BL_AGAIN : status;
}

static bl_status end_of_files(bl_capture *capture, bl_error *err)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    if (!capture->in_transaction || capture->scanner.source->still_written)
        return BL_END;
    return bl_fail(err, BL_CORRUPT,
                   "%s is truncated: it ends inside the transaction that starts at offset %" PRIu64
                   ". Read an intact copy, or stop before it with --until",
                   checkpoint->at.position.file, checkpoint->transaction.start);
}

/* BL_END if the stream must advance first. */
static bl_status next_from_snapshot(bl_capture *capture, bl_error *err)
{
    bl_stream_position place = {&capture->checkpoint.at.position, capture->transactions};
    /* Changes before the start position would be older than the snapshot's rows. */
    if (capture->before_start)
        return BL_END;
    for (int i = 0; i < MAX_SKIPPED_AT_ONCE; i++) {
        bool is_chosen = true;
        bl_status status = bl_snapshot_next(capture->snapshot, place, &capture->change, err);
        if (status == BL_OK && capture->filter.is_active &&
            bl_capture_chooses_from_snapshot(capture, &is_chosen, err) != BL_OK) {
            capture->queue.failed = true; /* the row counts as read, so no checkpoint may follow */
            return bl_failure(err);
        }
        if (is_chosen)
            return status;
    }
    return BL_AGAIN;
}

static bool takes_pause(bl_capture *capture)
{
    bool has_reached =
        capture->pause_at.file[0] != '\0' &&
        bl_position_compare(&capture->checkpoint.at.position, &capture->pause_at) >= 0;
    if (!has_reached && !capture->pauses)
        return false;
    capture->pauses = false;
    if (has_reached)
        capture->pause_at.file[0] = '\0';
    return true;
}

static inline void note_step(bl_capture *capture, bl_status status, const bl_step *step)
{
    bl_backlog *backlog = &capture->backlog;
    backlog->is_idle = status == BL_AGAIN;
    backlog->was_idle |= backlog->is_idle;
    if (status == BL_OK && backlog->steps++ % STEPS_PER_CLOCK == 0)
        bl_capture_report_backlog(capture, step->event);
}

static bl_status work_until_change(bl_capture *capture, int timeout_ms, bl_error *err)
{
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN && capture->queued_count == 0) {
        if (capture->run.active) {
            status = bl_capture_next_row(capture, err);
            continue;
        }
        bool between = !capture->in_transaction && capture->position_confirmed;
        if (between && takes_pause(capture))
            return BL_AGAIN;
        if (between && bl_snapshot_busy(capture->snapshot)) {
            if ((status = next_from_snapshot(capture, err)) != BL_END)
                return status;
        } else if (between && reached_until(capture)) {
            return BL_END;
        }
        bl_step step;
        status = bl_commit_filter_next(&capture->commit_filter, timeout_ms, &step, err);
        note_step(capture, status, &step);
        if (status == BL_AGAIN)
            return resolve_until_time(capture, err);
        if (status != BL_OK)
            return status == BL_END ? end_of_files(capture, err) : status;
        if (capture->deferral.count > 0 && !bl_capture_can_take_back(capture, &step) &&
            (status = bl_capture_finish_deferred(capture, err)) != BL_OK)
            return status;
        bool had_started = capture->deferral.is_allowed = has_started(capture);
        status = bl_capture_handle_step(capture, &step, err);
        /* Return, so that the caller can save the start position before the first change. */
        if (!had_started && has_started(capture) && !bl_is_error(status)) {
            bl_capture_note_server(capture, &step.event->format);
            bl_status settled = bl_capture_settle_start(capture, err);
            /* No checkpoint may follow if the definitions that belong to it are missing. */
            capture->position_confirmed = settled == BL_OK;
            return settled == BL_OK ? status : settled;
        }
        /* Wait only once, or heartbeats would keep restarting the caller's timeout. */
        timeout_ms = 0;
    }
    return status;
}

static bl_status recover(bl_capture *capture, bl_error *err)
{
    if (capture->server && capture->server->replaced) {
        if (capture->snapshot)
            bl_snapshot_interrupt(capture->snapshot);
        bl_status status = bl_capture_fail_over(capture, err);
        return status == BL_OK ? BL_AGAIN : status;
    }
    if (!capture->scanner.source->bad_start || capture->from.kind != BL_BOUND_POSITION)
        return bl_failure(err);
    /* The start position was invalid, so do not save a checkpoint. */
    capture->position_confirmed = false;
    return bl_locate_advise(capture->context, capture->server, &capture->from.position, err);
}

/* Queues the records that must come before `capture->change`, and then that too. */
static bl_status queue_behind_others(bl_capture *capture, bl_error *err)
{
    bl_status status =
        capture->context->config->describe ? bl_capture_describe_change(capture, err) : BL_OK;
    if (status == BL_OK && (capture->queued_count > 0 || capture->queue.failed))
        status = bl_capture_queue_change(capture, err);
    capture->queue.failed |= status != BL_OK; /* the change counts as delivered, but is not */
    return status;
}

/* Deferred rows come before whatever `status` says, so their failure takes its place. */
static bl_status finish_deferred_first(bl_capture *capture, bl_status status, bl_error *err)
{
    bl_error failure;
    bl_status finished = bl_capture_finish_deferred(capture, &failure);
    if (bl_is_error(finished))
        *err = failure;
    return finished == BL_OK ? status : finished;
}

static bl_status produce(bl_capture *capture, int timeout_ms, bl_error *err)
{
    if (capture->queue.size > 0)
        bl_capture_empty_queue(capture);
    bl_status status = capture->finished ? BL_END : work_until_change(capture, timeout_ms, err);
    if (capture->deferral.is_last_change && status == BL_OK)
        return BL_OK;
    if (capture->deferral.count > 0)
        status = finish_deferred_first(capture, status, err);
    if (capture->deferral.has_failed)
        return status;
    if (status == BL_OK)
        status = queue_behind_others(capture, err);
    if (status == BL_END && bl_capture_check_rules_matched(capture, err) != BL_OK)
        status = bl_failure(err);
    if (status == BL_END && !capture->finished && !capture->definitions.resumed &&
        bl_filter_finish(&capture->filter, err) != BL_OK)
        status = bl_failure(err);
    capture->finished = status == BL_END;
    if (bl_is_error(status))
        status = recover(capture, err);
    if (bl_is_error(status) && !capture->stop_recorded)
        bl_capture_set_stop(capture, NULL, err);
    return status;
}

bl_status bl_capture_next(bl_capture *capture, int timeout_ms, const bl_change **change,
                          bl_error *err)
{
    bl_change *next = &capture->change;
    capture->deferral.is_last_change = false;
    bl_status status = capture->queued_count > 0 ? BL_OK : produce(capture, timeout_ms, err);
    if (capture->queued_count > 0 && !bl_is_error(status)) {
        next = bl_capture_take_queued(capture);
        status = BL_OK;
    }
    if (status == BL_OK && capture->context->config->describe)
        next->seq = ++capture->seq;
    *change = next;
    return status;
}

static bool starts_in_future(const bl_capture *capture)
{
    return capture->server && capture->from.kind == BL_BOUND_TIME &&
           capture->from.position.file[0] == '\0';
}

bl_status bl_capture_reach_start(bl_capture *capture, bl_error *err)
{
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN && !has_started(capture) && !starts_in_future(capture) &&
           !(capture->before_start && capture->caught_up))
        status = bl_stop_requested(capture->context) ? BL_STOPPED
                                                     : produce(capture, BL_STOP_CHECK_MS, err);
    if (status == BL_OK && capture->queued_count == 0)
        return bl_capture_queue_change(capture, err);
    return status == BL_STOPPED || bl_is_error(status) ? status : BL_OK;
}

void bl_capture_release_server(bl_capture *capture)
{
    if (capture->snapshot)
        bl_snapshot_release_server(capture->snapshot);
}

void bl_capture_on_stall(bl_capture *capture, uint64_t more_ms, uint64_t total_ms)
{
    if (capture->snapshot)
        bl_snapshot_on_stall(capture->snapshot, more_ms, total_ms);
}

void bl_capture_end_reading(bl_capture *capture)
{
    if (capture->snapshot)
        bl_snapshot_interrupt(capture->snapshot);
}

const bl_definitions *bl_capture_definitions(const bl_capture *capture)
{
    return &capture->definitions;
}

const bl_stop *bl_capture_stop(const bl_capture *capture)
{
    return &capture->stops.last;
}

bool bl_capture_has_pending_change(const bl_capture *capture)
{
    return capture->queued_count > 0;
}

bool bl_capture_checkpoint_blocked(const bl_capture *capture)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    bool past_4gib =
        checkpoint->at.position.offset >= BL_WRAP || checkpoint->progress.next.offset >= BL_WRAP;
    return !has_started(capture) || capture->queued_count > 0 || capture->queue.failed ||
           capture->deferral.count > 0 ||
           (past_4gib && capture->context->config->past_4gib == BL_PAST_4GIB_HOLD);
}

bool bl_capture_can_save(const bl_capture *capture)
{
    return (capture->unsaved || capture->selection_record.is_unsaved ||
            bl_snapshot_unsaved(capture->snapshot)) &&
           !bl_capture_checkpoint_blocked(capture);
}

void bl_capture_save(bl_capture *capture, bl_journal *journal)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    bl_buffer_reset(&checkpoint->table_maps);
    if (checkpoint->inside)
        bl_layouts_save(&capture->layouts, &checkpoint->table_maps);
    journal->failed |= checkpoint->table_maps.failed;
    bl_journal_take(journal, &capture->definitions.history.unsaved);
    if (capture->snapshot)
        bl_snapshot_save(capture->snapshot, journal);
    bl_journal_take(journal, &capture->selection.matches->aliases.unsaved);
    if (capture->context->config->describe)
        bl_capture_save_seq(capture, journal);
    bl_selection_record_save(&capture->selection_record, journal);
    bl_stops_save(&capture->stops, journal);
    bl_prepared_save(&capture->commit_filter.prepared, journal);
    bl_journal_put_json(journal, BL_CHECKPOINT_KEY, bl_checkpoint_encode(checkpoint));
    capture->unsaved = false;
}

void bl_capture_describe(const bl_capture *capture, bl_capture_report *report)
{
    *report = (bl_capture_report){
        .position = capture->checkpoint.at.position,
        .timestamp = capture->checkpoint.timestamp,
        .connected = capture->scanner.source->connected,
        .is_current = bl_capture_is_current(capture),
        .silent_ms = capture->scanner.source->silent_ms,
        .reconnects = capture->scanner.source->reconnects,
        .files_past_4gib = capture->scanner.wrap_check.count,
    };
    if (capture->snapshot)
        report->snapshot = bl_snapshot_describe(capture->snapshot);
}
