/* Code shared by all kinds of change: cursors, duplicate filtering, checkpoints and stops. */
#include "capture/internal.h"

void bl_capture_leave_transaction(bl_capture *capture)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    capture->in_transaction = capture->has_begin = capture->already_seen = capture->interrupted =
        false;
    capture->transaction_end = 0;
    capture->counted = (bl_change_id){0};
    checkpoint->progress = (bl_progress){0};
    checkpoint->inside = false;
    bl_buffer_reset(&checkpoint->query);
    bl_layouts_end_statement(&capture->layouts);
}

static void reach_start(bl_capture *capture)
{
    const bl_bound *from = &capture->from;
    capture->before_start = false;
    if (from->kind == BL_BOUND_POSITION)
        capture->checkpoint.progress.next = (bl_change_id){from->position.offset, from->index};
}

bool bl_capture_wants(bl_capture *capture, uint64_t cursor_offset)
{
    const bl_position *goal = &capture->from.position;
    if (capture->before_start && cursor_offset >= goal->offset &&
        strcmp(capture->checkpoint.at.position.file, goal->file) == 0)
        reach_start(capture);
    return !capture->before_start && !capture->already_seen;
}

uint64_t *bl_capture_index(bl_capture *capture, const bl_step *step)
{
    if (capture->counted.offset != step->cursor_offset)
        capture->counted = (bl_change_id){step->cursor_offset, 0};
    return &capture->counted.index;
}

void bl_capture_init_change(bl_capture *capture, const bl_step *step, bl_op op)
{
    const bl_event *event = step->event;
    const bl_transaction *transaction = &capture->checkpoint.transaction;
    capture->change = (bl_change){
        .op = op,
        .file = event->file,
        .offset = event->start,
        .end = event->end,
        .cursor_file = capture->checkpoint.at.position.file,
        .cursor_offset = step->cursor_offset,
        .cursor_index = *bl_capture_index(capture, step),
        .shares_offset = event->in_payload || step->replayed,
        .serial = ++capture->serial,
        .transaction = transaction,
        .server_id = event->server_id,
        .thread_id = bl_capture_thread(capture, step),
        .timestamp = event->timestamp,
        .previous_timestamp =
            capture->previous_timestamp ? capture->previous_timestamp : event->timestamp,
        .time_ms = bl_transaction_time_ms(transaction, event->timestamp),
        .mariadb = event->format.mariadb,
        .query = bl_buffer_view(&capture->checkpoint.query),
    };
    if (event->in_payload)
        capture->change.row = capture->change.first_row = capture->change.cursor_index;
}

/* Emitted at the first captured change, so that other transactions get no begin record. */
static void emit_begin(bl_capture *capture)
{
    const bl_change *first = &capture->change;
    bl_change begin = {
        .op = BL_OP_BEGIN,
        .file = first->cursor_file,
        .offset = first->transaction->start,
        .end = first->transaction->start,
        .cursor_file = first->cursor_file,
        .cursor_offset = first->transaction->start,
        .serial = ++capture->serial,
        .transaction = first->transaction,
        .server_id = first->server_id,
        .thread_id = first->thread_id,
        .timestamp = first->transaction->timestamp,
        .time_ms = first->time_ms,
        .mariadb = first->mariadb,
    };
    capture->checkpoint.progress.begin_emitted = true;
    bl_capture_queue(capture, &begin);
}

static bool is_skipped(const bl_capture *capture, const bl_change *change)
{
    bl_stop_place place = {.kind = BL_STOP_AT_CHANGE, .index = change->cursor_index};
    bl_position_set(&place.position, change->cursor_file, change->cursor_offset);
    if (!bl_stops_skips(&capture->stops, &place, change->cursor_offset))
        return false;
    bl_log(capture->context, BL_LOG_WARNING,
           "skipping, as `binlane state skip` asked: the change to %s.%s at " BL_POSITION_FORMAT
           ":%" PRIu64,
           change->db, change->table_name ? change->table_name : "*",
           BL_POSITION_ARGS(place.position), place.index);
    return true;
}

bool bl_capture_deliver(bl_capture *capture)
{
    const bl_change *change = &capture->change;
    bl_progress *progress = &capture->checkpoint.progress;
    bl_change_id place = {change->cursor_offset, change->cursor_index};
    if (place.offset < progress->next.offset ||
        (place.offset == progress->next.offset && place.index < progress->next.index))
        return false;
    progress->next = (bl_change_id){place.offset, place.index + 1};
    capture->unsaved = true;

    if (change->op <= BL_OP_DELETE && progress->rows++ == 0)
        progress->first = place;
    if (capture->interrupted && progress->rows <= capture->checkpoint.interrupted_rows)
        return false;
    if (capture->stops.skip_count > 0 && is_skipped(capture, change))
        return false;
    if (!progress->begin_emitted && capture->has_begin && capture->context->config->transactions)
        emit_begin(capture);
    return true;
}

void bl_capture_advance(bl_capture *capture, const bl_step *step)
{
    const bl_event *event = step->event;
    bl_checkpoint *checkpoint = &capture->checkpoint;
    if (step->replayed || (event->in_payload && capture->in_transaction))
        return;
    checkpoint->at.position.offset = event->end;
    checkpoint->at.resume_info = event->resume_info;
    checkpoint->inside = capture->in_transaction;
    capture->unsaved = true;
    if (capture->before_start && !capture->in_transaction)
        bl_capture_wants(capture, event->end);
}

void bl_capture_set_stop(bl_capture *capture, const bl_stop_place *place, const bl_error *cause)
{
    bl_stop_set(&capture->stops.last, place, cause);
    capture->stops.last_unsaved = true;
    capture->stop_recorded = true;
}

bl_status bl_capture_stop_or_skip(bl_capture *capture, uint64_t cursor_offset, bl_error *err)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    uint64_t start = capture->in_transaction ? checkpoint->transaction.start : cursor_offset;
    bl_stop_place place = {.kind = BL_STOP_AT_EVENT};
    bl_position_set(&place.position, checkpoint->at.position.file, cursor_offset);
    if (bl_stops_skips(&capture->stops, &place, start)) {
        bl_log(capture->context, BL_LOG_WARNING, "skipping, as `binlane state skip` asked: %s",
               err->message);
        return BL_AGAIN;
    }
    bl_capture_set_stop(capture, &place, err);
    capture->unsaved = true;
    return bl_stop_advise(&capture->stops.last, capture->keeps_state, err);
}
