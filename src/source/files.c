/* The event source that reads binlog files, one after another. */
#include <stdlib.h>

#include "binlog/tracker.h"
#include "source/log_file.h"
#include "source/source.h"
#include "source/start_check.h"

typedef struct files {
    bl_source source;
    const bl_context *context;
    const char **paths; /* in reading order */
    size_t count;
    size_t next_path;

    bl_log_file file;
    bool in_use;
    bl_log_format format;
    bl_tracker tracker;
    bl_event event;

    bl_start_check start;
    bool from_file_start;
} files;

static const char *name_of(const char *path)
{
    return (const char *)bl_base_name(bl_span_text(path)).data;
}

static bl_status open_next(files *self, bl_error *err)
{
    const char *path = self->paths[self->next_path++];
    const char *rotate_target = self->tracker.next.file;
    uint64_t rotate_number = 0;
    uint64_t number = 0;
    if (bl_file_number(rotate_target, &rotate_number) && bl_file_number(path, &number) &&
        number != rotate_number)
        bl_log(self->context, BL_LOG_WARNING,
               "%s is followed by %s, not by %s: the changes and DDL in between are not seen",
               self->tracker.at.position.file, rotate_target, name_of(path));
    self->format = (bl_log_format){0};
    self->in_use = false;
    bl_tracker_start(&self->tracker, name_of(path), BL_FIRST_OFFSET);
    return bl_log_file_open(&self->file, path, err);
}

static bl_status check_header(const files *self, bl_span header, bl_error *err)
{
    uint32_t size = bl_event_claimed_size(header);
    if (size < BL_EVENT_HEADER_SIZE || size > BL_MAX_EVENT_SIZE ||
        !bl_tracker_matches_header(&self->tracker, header, self->format.mariadb))
        return bl_fail(err, BL_CORRUPT,
                       "the event is corrupt: its length, %u, does not match its end position, or "
                       "is over the limit of 1 GiB",
                       size);
    return BL_OK;
}

/* BL_END at the end of the file, and before an event that the server is still writing. */
static bl_status read_event_bytes(files *self, bl_span *bytes, bl_error *err)
{
    size_t size = BL_EVENT_HEADER_SIZE;
    bl_status status = bl_log_file_peek(&self->file, size, bytes, err);
    if (status == BL_OK && bytes->size == size) {
        size = bl_event_claimed_size(*bytes);
        status = check_header(self, *bytes, err);
        if (status == BL_OK)
            status = bl_log_file_peek(&self->file, size, bytes, err);
    }
    if (status != BL_OK)
        return status;
    if (bytes->size == size) {
        bl_log_file_take(&self->file, size);
        return BL_OK;
    }
    self->source.still_written = self->in_use && self->next_path == self->count;
    if (bytes->size == 0 || self->source.still_written)
        return BL_END;
    return bl_fail(err, BL_CORRUPT, "the file is truncated: it ends %zu bytes into this event",
                   bytes->size);
}

static bl_status parse_and_track(files *self, bl_span bytes, bl_error *err)
{
    bl_event *event = &self->event;
    bool first = self->tracker.at.position.offset == BL_FIRST_OFFSET;
    bl_track_result tracked = BL_TRACK_ARTIFICIAL;
    if (bl_event_parse(&self->format, bytes, event, err) != BL_OK)
        return bl_failure(err);
    if (first != (event->type == BL_EVENT_FORMAT_DESCRIPTION))
        return bl_fail(err, BL_CORRUPT,
                       "a binlog has one format description, at its start (relay logs cannot be "
                       "read)");
    if (first)
        self->in_use = event->flags & BL_FLAG_FILE_IN_USE;
    if (event->type == BL_EVENT_START_ENCRYPTION)
        return bl_fail(err, BL_BLOCKED,
                       "the file is encrypted. Only its server can read it: use `binlane stream`");
    if (bl_tracker_update(&self->tracker, event, &tracked, err) != BL_OK)
        return bl_failure(err);
    if (tracked != BL_TRACK_IN_FILE)
        return bl_fail(
            err, BL_CORRUPT,
            "this is a heartbeat or an artificial event, which no server writes to a binlog file");
    return BL_OK;
}

static bl_status read_event(files *self, bl_error *err)
{
    bl_span bytes;
    uint64_t offset = self->tracker.at.position.offset;
    bl_status status = read_event_bytes(self, &bytes, err);
    if (status == BL_OK)
        status = parse_and_track(self, bytes, err);
    if (!bl_is_error(status))
        return status;
    bl_error_wrap(err, "event at " BL_POSITION_FORMAT, self->paths[self->next_path - 1], offset);
    if (status == BL_CORRUPT)
        bl_error_advise(err, "Read an intact copy, or stop before it with --until");
    return status;
}

/* Seeks from the format description to the event before the start, if its offset is known. */
static bl_status seek_to_start(files *self, bl_error *err)
{
    const bl_resume_point *target = &self->start.target;
    uint64_t offset = target->resume_info.event_start;
    if (offset <= self->event.end)
        return BL_OK;
    self->tracker.at.position.offset = offset;
    self->tracker.at.resume_info.anchor = target->resume_info.anchor;
    return bl_log_file_seek(&self->file, offset, err);
}

/* BL_AGAIN for an event that is discarded. */
static bl_status discard_until_start(files *self, bl_status status, bl_error *err)
{
    bl_event *event = &self->event;
    if (strcmp(self->tracker.at.position.file, self->start.target.position.file) != 0)
        return status;
    if (status == BL_END)
        return bl_start_check_fail(&self->start, &self->source, "the file ends before it", err);
    if (status == BL_CORRUPT && !self->from_file_start)
        return bl_start_check_fail(&self->start, &self->source, "no event can be read there", err);
    if (status == BL_OK)
        status = bl_start_check_event(&self->start, &self->source, event, err);
    if (status != BL_OK || self->from_file_start)
        return status;
    if (self->start.active)
        return event->start == BL_FIRST_OFFSET && seek_to_start(self, err) != BL_OK
                   ? bl_failure(err)
                   : BL_AGAIN;
    if (event->end == self->start.target.position.offset)
        bl_event_make_marker(event);
    return BL_OK;
}

static bl_status files_next(bl_source *source, int timeout_ms, const bl_event **event,
                            bl_error *err)
{
    (void)timeout_ms;
    files *self = (files *)source;
    *event = &self->event;
    if (bl_stop_requested(self->context))
        return BL_STOPPED;
    if (self->file.fd < 0 && self->next_path == self->count)
        return BL_END;
    if (self->file.fd < 0 && open_next(self, err) != BL_OK)
        return bl_failure(err);

    bl_status status = read_event(self, err);
    if (self->start.active)
        status = discard_until_start(self, status, err);
    if (status != BL_END)
        return status;
    bl_log_file_close(&self->file);
    return BL_AGAIN;
}

static void files_free(bl_source *source)
{
    files *self = (files *)source;
    bl_log_file_close(&self->file);
    free(self->paths);
    free(self);
}

static int compare_paths(const void *a, const void *b)
{
    return bl_file_compare(name_of(*(const char *const *)a), name_of(*(const char *const *)b));
}

/* A shell sorts bin.1000000 before bin.999999, so sort the files of one binlog by number. */
static bl_status order_paths(files *self, bl_error *err)
{
    const char *first = name_of(self->paths[0]);
    const char *dot = strrchr(first, '.');
    size_t stem = dot ? (size_t)(dot - first) + 1 : 0;
    uint64_t number = 0;
    bool same_base_name = true;
    for (size_t i = 0; i < self->count; i++) {
        const char *name = name_of(self->paths[i]);
        if (strlen(name) >= BL_FILE_NAME_SIZE)
            return bl_fail(err, BL_USAGE, "the name %s is too long", name);
        same_base_name &= strncmp(name, first, stem) == 0 && bl_file_number(name, &number);
    }
    if (same_base_name)
        qsort(self->paths, self->count, sizeof *self->paths, compare_paths);
    for (size_t i = 1; i < self->count; i++) {
        if (strcmp(self->paths[i - 1], self->paths[i]) == 0)
            return bl_fail(err, BL_USAGE, "%s is named twice", self->paths[i]);
    }
    return BL_OK;
}

static bl_status find_start(files *self, const bl_source_start *start, bl_error *err)
{
    const bl_position *position = &start->at.position;
    size_t index = 0;
    while (index < self->count && strcmp(name_of(self->paths[index]), position->file) != 0)
        index++;
    /* Once a file is read to its end, the checkpoint names the next file, which may be absent. */
    bool all_read = bl_file_compare(name_of(self->paths[self->count - 1]), position->file) < 0;
    if (index == self->count && (start->from_file_start || !all_read))
        return bl_fail(err, BL_BLOCKED,
                       "the start is " BL_POSITION_FORMAT
                       ", but that file is not among those given",
                       BL_POSITION_ARGS(*position));
    bl_start_check_begin(&self->start, &start->at, self->context);
    self->from_file_start = start->from_file_start;
    self->next_path = start->from_file_start ? 0 : index;
    return BL_OK;
}

bl_status bl_files_open(const bl_context *context, const bl_text_list *paths,
                        const bl_source_start *start, bl_source **out, bl_error *err)
{
    files *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->source = (bl_source){.next = files_next, .free = files_free, .connected = true};
    self->context = context;
    self->file.fd = -1;
    self->count = paths->count;
    self->paths = calloc(paths->count, sizeof *self->paths);

    bl_status status = self->paths ? BL_OK : bl_fail_memory(err);
    if (status == BL_OK) {
        memcpy(self->paths, paths->items, paths->count * sizeof *self->paths);
        status = order_paths(self, err);
    }
    if (status == BL_OK && start->at.position.file[0] != '\0')
        status = find_start(self, start, err);
    if (status != BL_OK) {
        files_free(&self->source);
        return status;
    }
    *out = &self->source;
    return BL_OK;
}
