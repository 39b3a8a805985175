/* The event source that reads binlog files, one after another. */
#include "source/files.h"

#include <stdlib.h>

#include "source/file_probe.h"
#include "source/file_sequence.h"
#include "source/look_ahead.h"
#include "source/relay_log.h"
#include "source/start_check.h"

typedef struct files {
    bl_source source;
    const bl_context *context;
    bl_gap_rules rules;
    bl_file_sequence sequence;
    bl_log_file ahead; /* a second reader of the open file */
    bool is_followed;  /* by a server's files */

    bl_log_format format;
    bl_tracker tracker;
    bl_relay_log relay;
    bl_event event;
    bl_file_end end; /* as far as the file was read */
    bool warned_of_partial_transaction;

    bl_start_check start;
    bool from_file_start;
} files;

static bl_status fail_start_missing(const files *self, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "the start is " BL_POSITION_FORMAT ", but that file is not among those given",
                   BL_POSITION_ARGS(self->start.target.position));
}

static bl_next_file next_file(const files *self)
{
    const bl_file_sequence *sequence = &self->sequence;
    return (bl_next_file){sequence->current.name, &sequence->head,
                          sequence->current.basis == BL_NAME_FROM_ORDER};
}

/*
 * A file that ends with a shutdown leaves the checkpoint at its end, and need not be given again.
 */
static bl_status pass_missing_start(files *self, bl_error *err)
{
    bool is_proven = false;
    bl_file_end end = {.at = self->start.target.position, .may_be_early_copy = true};
    bl_status status = self->rules.list_read && end.at.offset > BL_FIRST_OFFSET
                           ? bl_find_gap(&self->rules, &end, next_file(self), &is_proven, err)
                           : BL_BLOCKED;
    self->start.active = status != BL_OK;
    return status == BL_BLOCKED ? fail_start_missing(self, err) : status;
}

/* BL_AGAIN for a file before the start. */
static bl_status check_order(files *self, bl_error *err)
{
    const bl_position *start = &self->start.target.position;
    const char *name = self->sequence.current.name;
    bool is_first = self->end.at.file[0] == '\0';
    if (is_first && self->start.active && !self->from_file_start) {
        int order = bl_file_compare(name, start->file);
        if (order != 0)
            return order < 0 ? BL_AGAIN : pass_missing_start(self, err);
        if (start->offset > BL_FIRST_OFFSET)
            return BL_OK;
    }
    /* The reader reports a first event that is damaged. */
    if (!self->sequence.head.is_read)
        return BL_OK;
    return bl_check_for_gap(self->context, &self->rules, &self->end, next_file(self), err);
}

static void count_under_own_name(files *self)
{
    const bl_file_sequence *sequence = &self->sequence;
    bl_tracker_start(&self->tracker, sequence->current.name, bl_log_file_offset(&sequence->file));
    self->tracker.at.resume_info.file_fingerprint =
        bl_file_fingerprint(sequence->head.time, sequence->head.server_id);
    self->relay.is_counted_with_earlier = false;
}

static void enter_file(files *self)
{
    const bl_file_head *head = &self->sequence.head;
    bool is_next = strcmp(self->end.next, self->sequence.current.name) == 0;
    self->format = (bl_log_format){.relay_log = head->format.relay_log};
    if (head->format.relay_log && self->relay.may_be_in_transaction && is_next) {
        self->relay.is_counted_with_earlier = true;
    } else {
        self->relay = (bl_relay_log){0};
        count_under_own_name(self);
    }
    /* Nothing marks a relay log as in use. */
    self->end = (bl_file_end){.server_id = head->server_id,
                              .may_be_early_copy = head->in_use || head->format.relay_log};
    bl_position_set(&self->end.at, self->sequence.current.name, BL_FIRST_OFFSET);
}

static bl_status open_next(files *self, bl_error *err)
{
    bl_status status =
        bl_file_sequence_open_next(&self->sequence, self->start.target.position.file, err);
    if (status == BL_OK)
        status = check_order(self, err);
    if (status == BL_OK)
        enter_file(self);
    else
        bl_log_file_close(&self->sequence.file);
    return status;
}

static bl_status check_header(const files *self, bl_span header, bl_error *err)
{
    uint32_t size = bl_event_claimed_size(header);
    if (size >= BL_EVENT_HEADER_SIZE && size <= BL_MAX_EVENT_SIZE &&
        (self->format.relay_log ||
         bl_tracker_matches_header(&self->tracker, header, self->format.mariadb)))
        return BL_OK;
    return bl_fail(err, BL_CORRUPT,
                   "the event is corrupt: its length, %u, does not match its end position, or is "
                   "over the limit of 1 GiB",
                   size);
}

/* `rest` is the size of an event that is not whole. After an earlier file, the next one decides. */
static bl_status reach_end(files *self, size_t rest, bl_error *err)
{
    bool is_last = !bl_file_sequence_has_more(&self->sequence) && !self->is_followed;
    bool is_cut = self->sequence.file.is_cut;
    bool is_closed = self->end.is_closed;
    self->source.still_written = is_last && self->end.may_be_early_copy && !is_closed && !is_cut;
    self->end.may_be_early_copy |= rest > 0 || is_cut;
    if (self->source.still_written || (!is_last && !is_closed))
        return BL_END;
    if (rest > 0)
        return bl_fail(err, BL_CORRUPT, "the file is truncated: it ends %zu bytes into this event",
                       rest);
    if (is_cut)
        return bl_fail(err, BL_CORRUPT, "the file's compressed data is truncated");
    if (!is_closed)
        bl_log(self->context, BL_LOG_WARNING,
               "%s ends at offset %" PRIu64 " without the event that closes a file, so it may be "
               "truncated, or a copy of a file that was still being written",
               self->sequence.current.path, self->end.at.offset);
    return BL_END;
}

/* BL_END at the end of the file, and before an event that the server is still writing. */
static bl_status read_event_bytes(files *self, bl_span *bytes, bl_error *err)
{
    bl_log_file *file = &self->sequence.file;
    size_t size = BL_EVENT_HEADER_SIZE;
    bl_status status = bl_log_file_peek(file, size, bytes, err);
    if (status == BL_OK && bytes->size == size) {
        size = bl_event_claimed_size(*bytes);
        status = check_header(self, *bytes, err);
        if (status == BL_OK)
            status = bl_log_file_peek(file, size, bytes, err);
    }
    return status == BL_OK && bytes->size < size ? reach_end(self, bytes->size, err) : status;
}

static bl_status note_next_file(files *self, bl_error *err)
{
    bl_position target;
    if (bl_rotate_parse(&self->event, &target, err) != BL_OK)
        return bl_failure(err);
    memcpy(self->end.next, target.file, sizeof self->end.next);
    return BL_OK;
}

static inline bl_status note_ending(files *self, bl_error *err)
{
    const bl_event *event = &self->event;
    bl_file_end *end = &self->end;
    bool is_own = !self->format.relay_log || (event->flags & BL_FLAG_RELAY_LOG);
    bool rotates = event->type == BL_EVENT_ROTATE && is_own;
    end->at.offset = bl_log_file_offset(&self->sequence.file);
    end->is_closed = rotates || event->type == BL_EVENT_STOP;
    end->time = event->timestamp;
    end->next[0] = '\0';
    return rotates ? note_next_file(self, err) : BL_OK;
}

static void track_relayed(files *self)
{
    if (bl_relay_log_track(&self->relay, &self->tracker, &self->event))
        return;
    bl_event_make_marker(&self->event);
    if (!self->start.active && !self->warned_of_partial_transaction)
        bl_log(
            self->context, BL_LOG_WARNING,
            "%s starts inside a transaction, which is left out. Give the relay log before it too",
            self->sequence.current.path);
    self->warned_of_partial_transaction |= !self->start.active;
}

static bl_status track(files *self, bl_error *err)
{
    bl_event *event = &self->event;
    bool is_first = self->end.at.offset == BL_FIRST_OFFSET;
    bool is_format = event->type == BL_EVENT_FORMAT_DESCRIPTION;
    if (is_first ? !is_format : is_format && !self->format.relay_log)
        return bl_fail(err, BL_CORRUPT, "a binlog has one format description, at its start");
    if (self->format.relay_log) {
        track_relayed(self);
        return BL_OK;
    }
    bl_track_result tracked = BL_TRACK_ARTIFICIAL;
    if (bl_tracker_update(&self->tracker, event, &tracked, err) != BL_OK)
        return bl_failure(err);
    if (tracked != BL_TRACK_IN_FILE)
        return bl_fail(
            err, BL_CORRUPT,
            "this is a heartbeat or an artificial event, which no server writes to a binlog file");
    return BL_OK;
}

/* A marker comes first, so that the transaction starts in a file that the stream has entered. */
static void mark_own_name(files *self)
{
    count_under_own_name(self);
    self->event.file = self->tracker.at.position.file;
    self->event.end = self->tracker.at.position.offset;
    self->event.resume_info = self->tracker.at.resume_info;
    bl_event_make_marker(&self->event);
}

static bl_status take_event(files *self, bl_span bytes, bl_error *err)
{
    if (self->relay.is_counted_with_earlier && bl_is_gtid_event(bl_event_claimed_type(bytes))) {
        mark_own_name(self);
        return BL_OK;
    }
    bl_log_file_take(&self->sequence.file, bytes.size);
    bl_status status = bl_event_parse(&self->format, bytes, &self->event, err);
    if (status == BL_OK)
        status = track(self, err);
    return status == BL_OK ? note_ending(self, err) : status;
}

/* The copy that a server sends keeps the event that starts the encryption, but is readable. */
static bl_status read_event(files *self, bl_error *err)
{
    const char *path = self->sequence.current.path;
    uint64_t offset = bl_log_file_offset(&self->sequence.file);
    bool may_be_encrypted = self->event.type == BL_EVENT_START_ENCRYPTION;
    bl_span bytes;
    bl_status status = read_event_bytes(self, &bytes, err);
    if (status == BL_OK)
        status = take_event(self, bytes, err);
    if (!bl_is_error(status))
        return status;
    if (status == BL_CORRUPT && may_be_encrypted)
        return bl_fail_encrypted(path, err);
    bl_error_wrap(err, "event at " BL_POSITION_FORMAT, path, offset);
    if (status == BL_CORRUPT)
        bl_error_advise(err, "Read an intact copy, or stop before it with --until");
    return status;
}

/* Seeks from the format description to the event before the start, if its offset is known. */
static bl_status seek_to_start(files *self, bl_error *err)
{
    const bl_resume_point *target = &self->start.target;
    uint64_t offset = target->resume_info.event_start;
    if (self->event.start != BL_FIRST_OFFSET || offset <= self->event.end || self->format.relay_log)
        return BL_AGAIN;
    self->tracker.at.position.offset = offset;
    self->tracker.at.resume_info.anchor = target->resume_info.anchor;
    bl_status status = bl_log_file_seek(&self->sequence.file, offset, err);
    return status == BL_OK ? BL_AGAIN : status;
}

/* BL_AGAIN for an event that is discarded. */
static bl_status discard_until_start(files *self, bl_status status, bl_error *err)
{
    bl_event *event = &self->event;
    if (strcmp(self->tracker.at.position.file, self->start.target.position.file) != 0)
        return status;
    if (status == BL_END && !self->relay.may_be_in_transaction)
        return bl_start_check_fail(&self->start, &self->source, "the file ends before it", err);
    if (status == BL_CORRUPT && !self->from_file_start)
        return bl_start_check_fail(&self->start, &self->source, "no event can be read there", err);
    if (status == BL_OK)
        status = bl_start_check_event(&self->start, &self->source, event, err);
    if (status != BL_OK || self->from_file_start)
        return status;
    if (self->start.active)
        return seek_to_start(self, err);
    if (event->end == self->start.target.position.offset)
        bl_event_make_marker(event);
    return BL_OK;
}

/* Once a file is read to its end, the checkpoint names the next file, which may be absent. */
static bl_status finish(const files *self, bl_error *err)
{
    bool has_read_any = self->end.at.file[0] != '\0';
    return self->start.active && has_read_any ? fail_start_missing(self, err) : BL_END;
}

static bl_status files_next(bl_source *source, int timeout_ms, const bl_event **event,
                            bl_error *err)
{
    (void)timeout_ms;
    files *self = (files *)source;
    *event = &self->event;
    if (bl_stop_requested(self->context))
        return BL_STOPPED;
    bl_status status = BL_OK;
    if (self->sequence.file.fd < 0)
        status =
            bl_file_sequence_has_more(&self->sequence) ? open_next(self, err) : finish(self, err);
    if (status != BL_OK)
        return status;

    status = read_event(self, err);
    if (self->start.active)
        status = discard_until_start(self, status, err);
    if (status != BL_END)
        return status;
    bl_log_file_close(&self->sequence.file);
    bl_log_file_close(&self->ahead);
    return BL_AGAIN;
}

/* The second reader stays open, so that a compressed file is unpacked only once more. */
static bl_status move_ahead_to(files *self, uint64_t offset, bl_error *err)
{
    bl_status status = BL_OK;
    if (self->ahead.fd < 0 || bl_log_file_offset(&self->ahead) > offset)
        status = bl_log_file_open_fd(&self->ahead, self->sequence.file.fd, err);
    return status == BL_OK ? bl_log_file_seek(&self->ahead, offset, err) : status;
}

/* After a crash, a commit may have reached the disk without the events before it. */
static bool can_seek_to_commit(const files *self)
{
    const bl_file_sequence *sequence = &self->sequence;
    return !sequence->head.in_use && !self->format.relay_log && !sequence->file.decompressor;
}

static bl_status files_find_commit(bl_source *source, uint64_t logged_end, bl_error *err)
{
    files *self = (files *)source;
    uint64_t offset = bl_log_file_offset(&self->sequence.file);
    bl_status status = move_ahead_to(self, offset, err);
    if (status == BL_OK && can_seek_to_commit(self)) {
        status = bl_find_commit_ending_at(&self->ahead, self->format, logged_end, err);
        if (status != BL_END)
            return status;
        status = move_ahead_to(self, offset, err);
    }
    return status == BL_OK ? bl_find_commit_in_file(&self->ahead, self->format, err) : status;
}

static uint64_t files_count_unread(const bl_source *source)
{
    return bl_file_sequence_count_unread(&((const files *)source)->sequence);
}

static void files_free(bl_source *source)
{
    files *self = (files *)source;
    bl_log_file_close(&self->ahead);
    bl_file_sequence_clear(&self->sequence);
    free(self);
}

static bool has_nameless_file(const bl_file_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].is_pipe || bl_file_stem(list->items[i].name).size == 0)
            return true;
    }
    return false;
}

/* If the list does not show the start's file, check_order looks for it as the files are opened. */
static bl_status find_start(files *self, const bl_source_start *start, bl_error *err)
{
    const bl_file_list *list = &self->sequence.list;
    size_t index = bl_file_list_find(list, start->at.position.file);
    bl_start_check_begin(&self->start, &start->at, start->auxiliary ? NULL : self->context);
    self->from_file_start = start->from_file_start;
    if (index == list->count && start->from_file_start && !has_nameless_file(list))
        return fail_start_missing(self, err);
    if (index < list->count && !start->from_file_start)
        self->sequence.next = index;
    return BL_OK;
}

bl_status bl_files_open_list(const bl_context *context, bl_file_list *list,
                             const bl_source_start *start, bool is_followed, bl_source **out,
                             bl_error *err)
{
    files *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->source = (bl_source){.next = files_next,
                               .find_commit = files_find_commit,
                               .count_unread = files_count_unread,
                               .free = files_free,
                               .connected = true};
    self->context = context;
    self->rules = start->gaps;
    self->is_followed = is_followed;
    self->ahead = (bl_log_file){.fd = -1, .context = context};
    bl_file_sequence_init(&self->sequence, context, list);
    if (start->at.position.file[0] != '\0' && find_start(self, start, err) != BL_OK) {
        files_free(&self->source);
        return bl_failure(err);
    }
    *out = &self->source;
    return BL_OK;
}

bl_file_end *bl_files_end(bl_source *source)
{
    return &((files *)source)->end;
}

bl_status bl_files_open(const bl_context *context, const bl_text_list *paths,
                        const bl_source_start *start, bl_source **out, bl_error *err)
{
    bl_file_list list = {0};
    bl_status status = bl_file_list_read(context, paths, start->at.position.file, &list, err);
    if (status == BL_OK && list.count == 0)
        status = bl_fail(err, BL_USAGE, "%s has no binlog file. Subfolders are not searched",
                         paths->items[0]);
    if (status == BL_OK)
        status = bl_files_open_list(context, &list, start, false, out, err);
    bl_file_list_clear(&list);
    return status;
}
