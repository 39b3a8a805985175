/*
 * The event source for a server's whole log. It reads purged files from the archive and the others
 * from the server, and passes the torn end that a crash leaves in a file of MariaDB's.
 */
#include <stdlib.h>

#include "source/archive.h"
#include "source/dump.h"
#include "source/files.h"
#include "source/look_ahead.h"

/* From this version on, MySQL logs no rows of a transaction that it rolls back. */
enum {
    MYSQL_WITHOUT_LOGGED_ROLLBACKS = 80000
};

typedef struct server_log {
    bl_source source;
    bl_server *server;
    bool auxiliary;
    bl_gap_rules gaps;

    bl_source *part; /* a dump, or the archive's files */
    bool is_in_archive;
    const bl_event *event;
} server_log;

static void replace_part(server_log *self, bl_source *part, bool is_in_archive)
{
    bl_source_free(self->part);
    self->part = part;
    self->is_in_archive = is_in_archive;
}

static bl_status open_dump(server_log *self, const bl_source_start *start, bl_error *err)
{
    bl_source *part = NULL;
    bl_status status = bl_dump_open(self->server, start, &part, err);
    if (status == BL_OK)
        replace_part(self, part, false);
    return status;
}

/* BL_END unless the server has purged the start's file and the archive has it. */
static bl_status open_archive(server_log *self, const bl_source_start *start, bl_error *err)
{
    const bl_context *context = self->server->context;
    if (context->config->archives.count == 0)
        return BL_END;
    bl_file_list list = {0};
    bl_position oldest;
    bl_source *part = NULL;
    bl_status status = bl_archive_list(self->server, &list, &oldest, err);
    size_t index = bl_file_list_find(&list, start->at.position.file);
    if (status == BL_OK && index == list.count)
        status = BL_END;
    if (status == BL_OK) {
        bl_file_list_keep(&list, index, list.count);
        status = bl_files_open_list(context, &list, start, true, &part, err);
    }
    if (status == BL_OK)
        replace_part(self, part, true);
    if (status == BL_OK && !self->auxiliary)
        bl_log(context, BL_LOG_INFO, "reading the archive from " BL_POSITION_FORMAT " up to %s",
               BL_POSITION_ARGS(start->at.position), oldest.file);
    bl_file_list_clear(&list);
    return status;
}

static bl_source_start start_at(const server_log *self, bl_resume_point at)
{
    return (bl_source_start){.at = at, .auxiliary = self->auxiliary, .gaps = self->gaps};
}

static bl_source_start start_of(const server_log *self, const char *file)
{
    bl_resume_point at = {0};
    bl_position_set(&at.position, file, BL_FIRST_OFFSET);
    return start_at(self, at);
}

/* Goes on in the server's first file after the one that has ended. BL_END if there is none. */
static bl_status continue_on_server(server_log *self, const bl_gap_rules *rules,
                                    const bl_file_end *end, bl_error *err)
{
    bl_log_files files;
    bl_file_head head = {0};
    bl_status status = bl_server_log_files(self->server, &files, err);
    size_t index = 0;
    while (index < files.count && bl_file_compare(files.ends[index].file, end->at.file) <= 0)
        index++;
    if (status == BL_OK && index == files.count)
        status = BL_END;
    bl_source_start start = start_of(self, status == BL_OK ? files.ends[index].file : "");
    bl_next_file next = {.name = start.at.position.file, .head = &head};
    if (status == BL_OK)
        status = bl_dump_read_head(self->server, next.name, &head, err);
    if (status == BL_OK && !self->is_in_archive && !head.after_restart)
        status = BL_END;
    if (status == BL_OK)
        status = bl_check_for_gap(self->server->context, rules, end, next, err);
    bl_file_head_clear(&head);
    free(files.ends);
    return status == BL_OK ? open_dump(self, &start, err) : status;
}

/* While the archive was read, the server may have purged more files, and the archive got them. */
static bl_status continue_in_archive(server_log *self, const bl_file_end *end, bl_error *err)
{
    bl_file_list list = {0};
    bl_position oldest;
    bl_source *part = NULL;
    bl_status status = bl_archive_list(self->server, &list, &oldest, err);
    size_t index = 0;
    while (index < list.count && bl_file_compare(list.items[index].name, end->at.file) <= 0)
        index++;
    if (status == BL_OK && index == list.count)
        status = BL_END;
    if (status == BL_OK) {
        bl_source_start start = start_at(self, (bl_resume_point){0});
        bl_file_list_keep(&list, index, list.count);
        status = bl_files_open_list(self->server->context, &list, &start, true, &part, err);
    }
    if (status == BL_OK) {
        *bl_files_end(part) = *end;
        replace_part(self, part, true);
    }
    bl_file_list_clear(&list);
    return status;
}

static bl_status leave_archive(server_log *self, bl_error *err)
{
    const bl_file_end end = *bl_files_end(self->part);
    bl_status status = continue_in_archive(self, &end, err);
    if (status == BL_END)
        status = continue_on_server(self, &self->gaps, &end, err);
    if (status == BL_END)
        return bl_fail(err, BL_BLOCKED, "the server has no file after %s: its log was reset",
                       end.at.file);
    return status;
}

/* Returns the error of the dump if there is no way around it. */
static bl_status recover_dump(server_log *self, bl_error *err)
{
    bl_error cause = *err;
    bl_source_start start = start_at(self, bl_dump_position(self->part));
    bl_gap_rules strict = {.list_read = self->gaps.list_read, .user = self->gaps.user};
    bl_status status =
        bl_dump_is_at_torn_event(self->part)
            ? continue_on_server(self, &strict, &(bl_file_end){.at = start.at.position}, err)
            : open_archive(self, &start, err);
    if (status != BL_END)
        return status;
    *err = cause;
    return bl_failure(err);
}

static bl_status log_next(bl_source *source, int timeout_ms, const bl_event **event, bl_error *err)
{
    server_log *self = (server_log *)source;
    bl_source *part = self->part;
    bl_status status = part->next(part, timeout_ms, event, err);
    self->event = *event;
    source->connected = part->connected;
    source->silent_ms = part->silent_ms;
    source->bad_start = part->bad_start;
    source->reconnects += part->reconnects;
    part->reconnects = 0;
    if (status == BL_END && self->is_in_archive)
        status = leave_archive(self, err);
    else if (status == BL_BLOCKED && !self->is_in_archive && !self->server->replaced)
        status = recover_dump(self, err);
    else
        return status;
    return status == BL_OK ? BL_AGAIN : status;
}

static bl_status log_find_commit(bl_source *source, uint64_t logged_end, bl_error *err)
{
    const server_log *self = (server_log *)source;
    const bl_log_format *format = &self->event->format;
    if (self->is_in_archive)
        return self->part->find_commit(self->part, logged_end, err);
    /* MySQL sends only whole transactions, and cuts off a torn one when it recovers. */
    if (!format->mariadb && format->server_version >= MYSQL_WITHOUT_LOGGED_ROLLBACKS)
        return BL_OK;
    bl_source_start start = {.at = bl_dump_position(self->part), .auxiliary = true};
    bl_source *ahead = NULL;
    bl_status status = bl_dump_open(self->server, &start, &ahead, err);
    if (status == BL_OK)
        status = bl_find_commit_in_source(ahead, err);
    bl_source_free(ahead);
    /* The stream itself reports the damage when it gets there. */
    bool is_damaged = (status == BL_BLOCKED || status == BL_CORRUPT) && !self->server->replaced;
    return is_damaged ? BL_END : status;
}

static void log_free(bl_source *source)
{
    server_log *self = (server_log *)source;
    bl_source_free(self->part);
    free(self);
}

static bl_status open_first_part(server_log *self, const bl_source_start *start, bl_error *err)
{
    bl_source_start first = *start;
    bl_status status = BL_OK;
    if (start->after)
        status = bl_archive_find_unseen(self->server, start->after, &first.at.position, err);
    if (status == BL_OK)
        status = open_archive(self, &first, err);
    return status == BL_END ? open_dump(self, start, err) : status;
}

bl_status bl_server_log_open(bl_server *server, const bl_source_start *start, bl_source **out,
                             bl_error *err)
{
    server_log *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->source = (bl_source){.next = log_next, .find_commit = log_find_commit, .free = log_free};
    self->server = server;
    self->auxiliary = start->auxiliary;
    self->gaps = start->gaps;
    bl_status status = open_first_part(self, start, err);
    if (status == BL_OK)
        *out = &self->source;
    else
        log_free(&self->source);
    return status;
}
