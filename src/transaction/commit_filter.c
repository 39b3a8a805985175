#include "transaction/commit_filter.h"

/* Leaves room for record headers, so that an ordinary transaction never reaches the disk. */
enum {
    BUFFER_LIMIT = BL_SPOOL_MEMORY - 1024
};

void bl_commit_filter_clear(bl_commit_filter *filter)
{
    bl_prepared_clear(&filter->prepared);
    bl_event_buffer_clear(&filter->buffered);
    bl_event_buffer_clear(&filter->replay);
}

static void close_transaction(bl_commit_filter *filter)
{
    filter->open = false;
    filter->xa = false;
    filter->streaming = false;
    filter->logged_end = 0;
    filter->ending = BL_ENDING_UNKNOWN;
}

void bl_commit_filter_reset(bl_commit_filter *filter)
{
    close_transaction(filter);
    filter->draining = NULL;
    bl_event_buffer_clear(&filter->buffered);
    bl_event_buffer_clear(&filter->replay);
}

/* The functions below return BL_OK to pass the step on, and BL_AGAIN when they buffered it. */

static bl_status drain_before(bl_commit_filter *filter, bl_event_buffer *buffer,
                              const bl_step *step)
{
    filter->draining = buffer;
    filter->after_drain = *step;
    return BL_AGAIN;
}

/* A compressed transaction is one event, which was whole. */
static bl_status find_ending(bl_commit_filter *filter, const bl_event *event, bl_error *err)
{
    bl_source *source = filter->scanner->source;
    bl_status status = BL_OK;
    if (!event->in_payload && !filter->wants_only_prepared)
        status = source->find_commit(source, filter->logged_end, err);
    filter->ending = status == BL_OK ? BL_ENDING_COMMIT : BL_ENDING_IN_DOUBT;
    return status == BL_END ? BL_OK : status;
}

static bl_status buffer_or_pass(bl_commit_filter *filter, const bl_step *step, bl_error *err)
{
    bool may_be_undone = filter->xa || filter->buffered.last_savepoint > 0;
    if (!filter->open || ((filter->streaming || filter->skips_buffering) && !may_be_undone))
        return BL_OK;
    if (!may_be_undone &&
        bl_spool_size(filter->buffered.spool) + step->event->body.size > BUFFER_LIMIT) {
        bl_status status =
            filter->ending == BL_ENDING_UNKNOWN ? find_ending(filter, step->event, err) : BL_OK;
        if (status != BL_OK)
            return status;
        filter->streaming = filter->ending == BL_ENDING_COMMIT;
        if (filter->streaming)
            return drain_before(filter, &filter->buffered, step);
    }
    bool survives_rollback = step->role == BL_ROLE_STATEMENT || step->role == BL_ROLE_UNKNOWN;
    return bl_event_buffer_add(&filter->buffered, step->event, survives_rollback, err) == BL_OK
               ? BL_AGAIN
               : bl_failure(err);
}

static bl_status prepare_xa(bl_commit_filter *filter, bl_step *step, bl_error *err)
{
    bool one_phase = false;
    if (bl_xid_from_event(step->event, filter->xid, &one_phase, err) != BL_OK)
        return bl_failure(err);
    close_transaction(filter);
    if (one_phase) {
        step->role = BL_ROLE_XA_COMMIT;
        return drain_before(filter, &filter->buffered, step);
    }
    /* Add a dummy record, so that a transaction with no rows is stored too. */
    if (bl_event_buffer_add_savepoint(&filter->buffered, step->event, bl_span_text(""), err) !=
        BL_OK)
        return bl_failure(err);
    bl_spool *spool = filter->buffered.spool;
    filter->buffered.spool = NULL;
    bl_event_buffer_clear(&filter->buffered);
    return bl_prepared_add(&filter->prepared, filter->xid, spool, err);
}

static bl_status resolve_xa(bl_commit_filter *filter, const bl_step *step, bl_error *err)
{
    if (bl_xid_from_text(step->argument, filter->xid, err) != BL_OK)
        return bl_failure(err);
    close_transaction(filter);
    if (step->role == BL_ROLE_XA_ROLLBACK) {
        bl_event_buffer_reset(&filter->buffered);
        bl_prepared_remove(&filter->prepared, filter->xid);
        return BL_OK;
    }
    if (!bl_prepared_find(&filter->prepared, filter->xid) && filter->find_prepared) {
        bl_status status = filter->find_prepared(filter->user, filter->xid, step->event, err);
        if (status != BL_OK)
            return status;
    }
    filter->replay.spool = bl_prepared_find(&filter->prepared, filter->xid);
    if (!filter->replay.spool)
        return BL_OK;
    bl_spool_share(filter->replay.spool);
    return drain_before(filter, &filter->replay, step);
}

static bl_status again_if_ok(bl_status status)
{
    return status == BL_OK ? BL_AGAIN : status;
}

static bl_status filter_step(bl_commit_filter *filter, bl_step *step, bl_error *err)
{
    if (!filter->buffered.spool && !(filter->buffered.spool = bl_spool_new()))
        return bl_fail_memory(err);
    switch (step->role) {
    case BL_ROLE_NEW_FILE:
    case BL_ROLE_GTID:
        /* Anything still buffered is from a transaction that a server crash cut off. */
        close_transaction(filter);
        bl_event_buffer_reset(&filter->buffered);
        filter->open = step->gtid && step->gtid->begins;
        filter->xa = step->gtid && step->gtid->prepares_xa;
        if (step->gtid && step->gtid->length > 0)
            filter->logged_end = step->event->start + step->gtid->length;
        return BL_OK;
    case BL_ROLE_XA_START:
    case BL_ROLE_BEGIN:
        filter->open = true;
        filter->xa |= step->role == BL_ROLE_XA_START;
        return BL_OK;
    case BL_ROLE_ROLLBACK:
    case BL_ROLE_COMMIT:
        if (step->role == BL_ROLE_ROLLBACK &&
            bl_event_buffer_roll_back(&filter->buffered, err) != BL_OK)
            return bl_failure(err);
        close_transaction(filter);
        return drain_before(filter, &filter->buffered, step);
    case BL_ROLE_SAVEPOINT:
        return again_if_ok(
            bl_event_buffer_add_savepoint(&filter->buffered, step->event, step->argument, err));
    case BL_ROLE_ROLLBACK_TO:
        return again_if_ok(
            bl_event_buffer_roll_back_to(&filter->buffered, step->event, step->argument, err));
    case BL_ROLE_XA_PREPARE:
        return prepare_xa(filter, step, err);
    case BL_ROLE_XA_COMMIT:
    case BL_ROLE_XA_ROLLBACK:
        return resolve_xa(filter, step, err);
    case BL_ROLE_UNKNOWN:
    case BL_ROLE_STATEMENT:
    case BL_ROLE_ROWS_QUERY:
    case BL_ROLE_TABLE_MAP:
    case BL_ROLE_ROWS:
        return buffer_or_pass(filter, step, err);
    default:
        return BL_OK;
    }
}

static bl_status drain(bl_commit_filter *filter, bl_step *step, bl_error *err)
{
    bl_event_buffer *buffer = filter->draining;
    bl_status status = bl_event_buffer_next(buffer, err);
    if (status == BL_OK) {
        const bl_event *event = &buffer->event;
        *step = (bl_step){.role = bl_role_of(event), .event = event};
        step->replayed = filter->after_drain.role == BL_ROLE_XA_COMMIT;
        step->thread_id = step->replayed ? filter->after_drain.thread_id : 0;
        step->cursor_offset = step->replayed ? filter->after_drain.cursor_offset : event->start;
    }
    if (status != BL_END)
        return status;

    if (buffer == &filter->replay) {
        bl_event_buffer_clear(buffer);
        bl_prepared_remove(&filter->prepared, filter->xid);
    } else {
        bl_event_buffer_reset(buffer);
    }
    filter->draining = NULL;
    *step = filter->after_drain;
    return BL_OK;
}

bl_status bl_commit_filter_next(bl_commit_filter *filter, int timeout_ms, bl_step *step,
                                bl_error *err)
{
    while (!filter->draining) {
        bl_status status = bl_scanner_next(filter->scanner, timeout_ms, step, err);
        if (status != BL_OK)
            return status;
        status = filter_step(filter, step, err);
        if (status != BL_AGAIN)
            return bl_is_error(status) ? bl_event_wrap_error(step->event, err) : status;
    }
    return drain(filter, step, err);
}
