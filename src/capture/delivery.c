#include <stdlib.h>

#include "capture/stream.h"

static void end_lead_in(bl_capture *capture)
{
    const bl_bound *from = &capture->from;
    capture->leading_in = false;
    if (from->kind == BL_BOUND_POSITION)
        capture->checkpoint.progress.next = (bl_change_place){from->position.offset, from->index};
}

bool bl_capture_wants(bl_capture *capture, uint64_t cursor_offset)
{
    const bl_position *goal = &capture->from.position;
    if (capture->leading_in && cursor_offset >= goal->offset &&
        strcmp(capture->checkpoint.at.position.file, goal->file) == 0)
        end_lead_in(capture);
    return !capture->leading_in && !capture->passed;
}

uint64_t *bl_capture_index(bl_capture *capture, const bl_step *step)
{
    if (capture->counted.offset != step->cursor_offset)
        capture->counted = (bl_change_place){step->cursor_offset, 0};
    return &capture->counted.index;
}

void bl_capture_describe_change(bl_capture *capture, const bl_step *step, bl_op op)
{
    const bl_event *event = step->event;
    const bl_transaction *transaction = &capture->checkpoint.transaction;
    uint64_t time_ms = transaction->commit_us / 1000;
    capture->change = (bl_change){
        .op = op,
        .file = event->file,
        .offset = event->start,
        .end = event->end,
        .cursor_file = capture->checkpoint.at.position.file,
        .cursor_offset = step->cursor_offset,
        .cursor_index = *bl_capture_index(capture, step),
        .shares_offset = event->packed || step->replayed,
        .serial = ++capture->serial,
        .transaction = transaction,
        .server_id = event->server_id,
        .timestamp = event->timestamp,
        .previous_timestamp =
            capture->previous_timestamp ? capture->previous_timestamp : event->timestamp,
        .time_ms = time_ms != 0 ? time_ms : (uint64_t)event->timestamp * 1000,
        .mariadb = event->format.mariadb,
        .query = bl_buffer_view(&capture->checkpoint.query),
    };
    if (event->packed)
        capture->change.row = capture->change.first_row = capture->change.cursor_index;
}

/* The begin record waits for the first change, so that other tables' transactions leave none. */
static void announce(bl_capture *capture)
{
    const bl_change *first = &capture->change;
    bl_change *begin = &capture->begin;
    *begin = (bl_change){
        .op = BL_OP_BEGIN,
        .file = first->cursor_file,
        .offset = first->transaction->start,
        .end = first->transaction->start,
        .cursor_file = first->cursor_file,
        .cursor_offset = first->transaction->start,
        .serial = ++capture->serial,
        .transaction = first->transaction,
        .server_id = first->server_id,
        .timestamp = first->transaction->timestamp,
        .time_ms = first->time_ms,
        .mariadb = first->mariadb,
    };
    capture->checkpoint.progress.announced = true;
    capture->owes_change = true;
}

bool bl_capture_deliver(bl_capture *capture)
{
    const bl_change *change = &capture->change;
    bl_progress *progress = &capture->checkpoint.progress;
    bl_change_place place = {change->cursor_offset, change->cursor_index};
    if (place.offset < progress->next.offset ||
        (place.offset == progress->next.offset && place.index < progress->next.index))
        return false;
    progress->next = (bl_change_place){place.offset, place.index + 1};
    capture->unsaved = true;

    if (change->op <= BL_OP_DELETE && progress->rows++ == 0)
        progress->first = place;
    if (capture->carried && progress->rows <= capture->checkpoint.carried_rows)
        return false;
    if (!progress->announced && capture->begun && capture->context->config->transactions)
        announce(capture);
    return true;
}

void bl_capture_advance(bl_capture *capture, const bl_step *step)
{
    const bl_event *event = step->event;
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (step->replayed || (event->packed && capture->in_transaction))
        return;
    checkpoint->at.position.offset = event->end;
    checkpoint->at.trail = event->trail;
    checkpoint->inside = capture->in_transaction;
    capture->unsaved = true;
    if (capture->leading_in && !capture->in_transaction)
        bl_capture_wants(capture, event->end);
}

static bool is_skipped(const bl_capture *capture, uint64_t cursor_offset)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    uint64_t first = capture->in_transaction ? checkpoint->transaction.start : cursor_offset;
    return checkpoint->skip_stop && checkpoint->stop_at.offset >= first &&
           checkpoint->stop_at.offset <= cursor_offset &&
           strcmp(checkpoint->stop_at.file, checkpoint->at.position.file) == 0;
}

bl_status bl_capture_refuse(bl_capture *capture, uint64_t cursor_offset, bl_error *err)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (is_skipped(capture, cursor_offset)) {
        bl_log(capture->context, BL_LOG_WARNING, "skipping, as `binlane state skip` asked: %s",
               err->message);
        return BL_AGAIN;
    }
    bl_position_set(&checkpoint->stop_at, checkpoint->at.position.file, cursor_offset);
    free(checkpoint->stop_reason);
    checkpoint->stop_reason = strdup(err->message);
    checkpoint->skip_stop = false;
    capture->unsaved = true;
    return bl_error_advise(err, "To go on without it, %s",
                           capture->keeps_state
                               ? "run `binlane state skip` and start again"
                               : "start --from a later position, or keep a --state and use "
                                 "`binlane state skip`");
}
