#include "capture/internal.h"
#include "resume/spare.h"

enum {
    LARGEST_DEFERRED = 512 << 10 /* a larger event is not worth a copy, and may hold giant rows */
};

/* A transaction that closed while rows of it, or of an earlier one, were deferred. */
typedef struct closed_transaction {
    uint64_t number;
    bl_gtid gtid;
    bool is_spare;
} closed_transaction;

void bl_capture_allow_deferring(bl_capture *capture, bl_finish_deferred_fn *finish, void *user)
{
    /* These number or choose rows one by one. */
    if (capture->context->config->describe || capture->filter.where)
        return;
    capture->deferral.finish = finish;
    capture->deferral.user = user;
}

bl_deferred *bl_capture_deferred(bl_capture *capture)
{
    return capture->deferral.is_last_change ? &capture->deferral.event : NULL;
}

bl_status bl_capture_finish_deferred(bl_capture *capture, bl_error *err)
{
    bl_deferral *deferral = &capture->deferral;
    if (deferral->count == 0 || deferral->has_failed)
        return BL_OK;
    bl_status status = deferral->finish(deferral->user, err);
    deferral->has_failed = status != BL_OK;
    return status;
}

/* Whether all that bl_capture_deliver would do for the event's rows is to count them. */
static bool delivers_plainly(const bl_capture *capture, uint64_t cursor_offset, uint64_t index)
{
    const bl_progress *progress = &capture->checkpoint.progress;
    bool is_new = cursor_offset > progress->next.offset ||
                  (cursor_offset == progress->next.offset && index >= progress->next.index);
    return is_new && !capture->interrupted && capture->stops.skip_count == 0 &&
           (progress->begin_emitted || !capture->context->config->transactions) &&
           !(capture->snapshot && bl_snapshot_busy(capture->snapshot));
}

static bool can_defer(const bl_capture *capture, bool is_whole)
{
    const bl_row_run *run = &capture->run;
    const bl_change *change = &capture->change;
    bool may_warn = !is_whole && run->event.op == BL_OP_INSERT && !capture->warned_partial_insert;
    return capture->deferral.is_allowed && !run->step.replayed &&
           run->event.images.size - 1 < LARGEST_DEFERRED && !may_warn &&
           !(capture->filter.is_active && change->table->has_history) &&
           delivers_plainly(capture, change->cursor_offset, change->cursor_index) &&
           strcmp(change->file, change->cursor_file) == 0;
}

static void note_checkpoint(const bl_capture *capture, bool has_progress,
                            bl_earlier_checkpoint *out)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    out->offset = checkpoint->at.position.offset;
    out->resume_info = checkpoint->at.resume_info;
    out->timestamp = checkpoint->timestamp;
    out->inside = checkpoint->inside;
    out->has_progress = has_progress;
    out->progress = checkpoint->progress;
    out->uses = bl_buffer_view(&capture->layouts.uses);
}

/* The names of a layout and of an event's file may go before the copy does. */
static void describe_rows(const bl_capture *capture, bool is_whole, bl_stored_rows *out)
{
    out->change = capture->change;
    out->change.db = capture->change.table->db;
    out->change.table_name = capture->change.table->name;
    out->change.file = capture->change.cursor_file;
    out->change.rows = NULL;
    out->event = capture->run.event;
    out->is_whole = is_whole;
}

bool bl_capture_defer(bl_capture *capture, const bl_layout *layout)
{
    bl_deferral *deferral = &capture->deferral;
    bl_deferred *event = &deferral->event;
    const bl_row_run *run = &capture->run;
    bool is_whole = bl_rows_are_whole(run->rows);
    uint64_t count = 0;
    bl_error ignored;
    if (!can_defer(capture, is_whole))
        return false;
    /* The cursors in a compressed transaction count on from event to event. */
    if (run->step.event->in_payload &&
        bl_rows_count(layout->map, &run->event, &count, &ignored) != BL_OK)
        return false;
    capture->counted.index += count;
    describe_rows(capture, is_whole, &event->rows);
    note_checkpoint(capture, deferral->count == 0 || event->transactions != capture->transactions,
                    &event->earlier);
    event->delivered.rows = 0;
    memset(event->by_op, 0, sizeof event->by_op);
    event->event_type = run->step.event->type;
    event->transactions = capture->transactions;
    deferral->count++;
    deferral->is_last_change = true;
    return true;
}

static uint8_t *move_bytes(uint8_t *out, bl_span *bytes)
{
    if (bytes->size > 0)
        bytes->data = memcpy(out, bytes->data, bytes->size);
    return out + bytes->size;
}

bl_deferred *bl_deferred_copy(const bl_deferred *deferred, bl_arena *arena)
{
    const bl_rows_event *event = &deferred->rows.event;
    size_t size = deferred->earlier.uses.size + event->present.size + event->present_after.size +
                  event->images.size + deferred->rows.change.query.size;
    bl_deferred *copy = bl_arena_take(arena, sizeof *copy + sizeof(bl_transaction) + size);
    if (!copy)
        return NULL;
    *copy = *deferred;
    bl_transaction *transaction = (bl_transaction *)(copy + 1);
    *transaction = *deferred->rows.change.transaction;
    copy->rows.change.transaction = transaction;
    uint8_t *at = move_bytes((uint8_t *)(transaction + 1), &copy->earlier.uses);
    at = move_bytes(move_bytes(at, &copy->rows.event.present), &copy->rows.event.present_after);
    move_bytes(move_bytes(at, &copy->rows.event.images), &copy->rows.change.query);
    return copy;
}

static bl_status add_executed(bl_checkpoint *checkpoint, const bl_gtid *gtid, bool is_spare,
                              bool is_new, bl_error *err)
{
    if (gtid->kind == BL_GTID_NONE)
        checkpoint->gtids_known = false;
    if (is_new && bl_spare_note(checkpoint, gtid, is_spare, err) != BL_OK)
        return bl_failure(err);
    return bl_gtid_set_add(&checkpoint->executed, gtid, err);
}

bl_status bl_capture_note_executed(bl_capture *capture, bool is_spare, bl_error *err)
{
    bl_buffer *closed = &capture->deferral.closed;
    if (capture->deferral.count == 0)
        return add_executed(&capture->checkpoint, &capture->gtid, is_spare, !capture->already_seen,
                            err);
    closed_transaction entry = {capture->transactions, capture->gtid, is_spare};
    bl_buffer_append(closed, &entry, sizeof entry);
    return bl_buffer_check(closed, err);
}

/* Adds the GTIDs of the closed transactions that come before that number. */
static bl_status add_closed(bl_capture *capture, uint64_t number, bl_error *err)
{
    bl_deferral *deferral = &capture->deferral;
    const closed_transaction *entries = (const closed_transaction *)(void *)deferral->closed.data;
    size_t count = deferral->closed.size / sizeof *entries;
    for (; deferral->closed_done < count; deferral->closed_done++) {
        const closed_transaction *entry = &entries[deferral->closed_done];
        if (entry->number >= number)
            return BL_OK;
        if (add_executed(&capture->checkpoint, &entry->gtid, entry->is_spare, true, err) != BL_OK)
            return bl_failure(err);
    }
    deferral->closed.size = deferral->closed_done = 0;
    return BL_OK;
}

static void count_delivered(bl_deferral *deferral, const bl_deferred *event)
{
    bl_progress *progress = &deferral->progress;
    uint64_t offset = event->rows.change.cursor_offset;
    if (event->earlier.has_progress)
        *progress = event->earlier.progress;
    if (event->delivered.rows == 0)
        return;
    if (progress->rows == 0)
        progress->first = (bl_change_id){offset, event->delivered.first.index};
    progress->rows += event->delivered.rows;
    progress->next = (bl_change_id){offset, event->delivered.next.index};
}

bl_status bl_capture_settle(bl_capture *capture, const bl_deferred *deferred, bl_error *err)
{
    bl_deferral *deferral = &capture->deferral;
    count_delivered(deferral, deferred);
    if (deferred->transactions == capture->transactions)
        capture->checkpoint.progress = deferral->progress;
    capture->unsaved = true;
    uint64_t settled = deferral->count == 1 ? UINT64_MAX : deferred->transactions;
    if (deferral->closed.size > 0 && add_closed(capture, settled, err) != BL_OK)
        return bl_failure(err);
    deferral->count--;
    return BL_OK;
}

/* The bytes may be the buffer's own. */
static void restore_buffer(bl_buffer *buffer, bl_span bytes)
{
    bl_buffer_reset(buffer);
    if (bytes.data == buffer->data)
        buffer->size = bytes.size;
    else
        bl_buffer_span(buffer, bytes);
}

static void restore_checkpoint(bl_capture *capture, const bl_deferred *deferred)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    const bl_earlier_checkpoint *earlier = &deferred->earlier;
    checkpoint->at.position.offset = earlier->offset;
    checkpoint->at.resume_info = earlier->resume_info;
    checkpoint->timestamp = earlier->timestamp;
    checkpoint->inside = earlier->inside;
    checkpoint->transaction = *deferred->rows.change.transaction;
    checkpoint->progress = capture->deferral.progress;
    restore_buffer(&checkpoint->query, deferred->rows.change.query);
    restore_buffer(&capture->layouts.uses, earlier->uses);
}

void bl_capture_rewind(bl_capture *capture, const bl_deferred *deferred)
{
    bl_deferral *deferral = &capture->deferral;
    bl_error ignored;
    count_delivered(deferral, deferred);
    restore_checkpoint(capture, deferred);
    capture->in_transaction = capture->unsaved = deferral->has_failed = true;
    /* While events count as deferred, no checkpoint is saved. */
    if (add_closed(capture, deferred->transactions, &ignored) == BL_OK &&
        !capture->checkpoint.query.failed && !capture->layouts.uses.failed)
        deferral->count = 0;
}

bl_status bl_capture_reject_deferred(bl_capture *capture, const bl_deferred *deferred,
                                     bl_error *err)
{
    const bl_change *change = &deferred->rows.change;
    bl_status status = bl_error_wrap(err, "row %" PRIu64, change->row);
    if (status != BL_BLOCKED && status != BL_CORRUPT) {
        bl_capture_set_stop(capture, NULL, err);
        return status;
    }
    const bl_event event = {
        .type = deferred->event_type, .file = change->file, .start = change->offset};
    bl_error_wrap(err, "table %s.%s", change->db, change->table_name);
    bl_event_wrap_error(&event, err);
    return bl_capture_stop_or_skip(capture, change->cursor_offset, err);
}

static bool can_take_back_start(const bl_capture *capture, const bl_gtid_event *opening)
{
    return !capture->in_transaction && !opening->prepares_xa &&
           capture->commit_filter.prepared.by_xid.count == 0 &&
           !capture->checkpoint.needs_recheck && !bl_layouts_need_trim(&capture->layouts);
}

static bool can_take_back_commit(const bl_capture *capture, const bl_event *event)
{
    const bl_current_defs *current = capture->definitions.current;
    return !capture->already_seen && !capture->interrupted &&
           !capture->context->config->transactions && capture->until.kind != BL_BOUND_GTIDS &&
           (!current || bl_position_compare_at(event->file, event->end, &current->after) < 0);
}

bool bl_capture_can_take_back(const bl_capture *capture, const bl_step *step)
{
    if (step->role == BL_ROLE_GTID)
        return can_take_back_start(capture, step->gtid);
    if (!capture->in_transaction || step->replayed)
        return false;
    if (step->role == BL_ROLE_COMMIT)
        return can_take_back_commit(capture, step->event);
    return step->role == BL_ROLE_BEGIN || step->role == BL_ROLE_ROWS ||
           step->role == BL_ROLE_TABLE_MAP || step->role == BL_ROLE_ROWS_QUERY;
}
