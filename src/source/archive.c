#include "source/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/dump.h"
#include "source/file_probe.h"

static void keep_purged(bl_file_list *list, const char *oldest)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (bl_file_was_purged(list->items[i].name, oldest))
            list->items[kept++] = list->items[i];
        else
            free(list->items[i].path);
    }
    list->count = kept;
}

static bl_status list_before(const bl_context *context, const char *oldest, bl_file_list *list,
                             bl_error *err)
{
    const bl_text_list *paths = &context->config->archives;
    for (size_t i = 0; i < paths->count; i++) {
        if (bl_path_is_pipe(paths->items[i]))
            return bl_fail(err, BL_USAGE,
                           "--archive %s is a pipe, but an archive is read more than once. Save it "
                           "in a folder, or read it with `binlane read --state` first",
                           paths->items[i]);
        if (access(paths->items[i], R_OK) != 0)
            return bl_fail_errno(err, BL_USAGE, errno, "cannot open --archive %s", paths->items[i]);
    }
    bl_status status = bl_file_list_read(context, paths, oldest, list, err);
    keep_purged(list, oldest);
    return status;
}

bl_status bl_archive_list(bl_server *server, bl_file_list *list, bl_position *oldest, bl_error *err)
{
    bl_log_files files;
    bl_status status = bl_server_log_files(server, &files, err);
    if (status == BL_OK) {
        bl_position_set(oldest, files.ends[0].file, BL_FIRST_OFFSET);
        status = list_before(server->context, oldest->file, list, err);
    }
    free(files.ends);
    return status;
}

static bl_status prepend(bl_log_files *files, const bl_file_list *list, bl_error *err)
{
    bl_position *ends = realloc(files->ends, (files->count + list->count) * sizeof *ends);
    if (!ends)
        return bl_fail_memory(err);
    memmove(ends + list->count, ends, files->count * sizeof *ends);
    for (size_t i = 0; i < list->count; i++) {
        const bl_listed_file *file = &list->items[i];
        bl_position_set(&ends[i], file->name,
                        file->is_compressed ? BL_UNKNOWN_SIZE : file->stored_size);
    }
    *files = (bl_log_files){ends, files->count + list->count, list->count};
    return BL_OK;
}

bl_status bl_available_log_files(bl_server *server, bl_log_files *files, bl_error *err)
{
    bl_status status = bl_server_log_files(server, files, err);
    if (status != BL_OK || server->context->config->archives.count == 0)
        return status;
    bl_file_list list = {0};
    status = list_before(server->context, files->ends[0].file, &list, err);
    if (status == BL_OK)
        status = prepend(files, &list, err);
    bl_file_list_clear(&list);
    return status;
}

static bl_status read_head(const char *path, bl_file_head *head, bl_error *err)
{
    bl_log_file file = BL_LOG_FILE_CLOSED;
    bl_status status = bl_log_file_open(&file, path, err);
    if (status == BL_OK)
        status = bl_file_read_head(&file, path, head, err);
    bl_log_file_close(&file);
    return status;
}

static bool follows_only_seen(const bl_file_head *head, const bl_gtid_set *seen)
{
    return head->lists_gtids && bl_gtid_set_covers(seen, &head->earlier);
}

bl_status bl_archive_find_unseen(bl_server *server, const bl_gtid_set *seen, bl_position *start,
                                 bl_error *err)
{
    if (server->context->config->archives.count == 0)
        return BL_END;
    bl_file_list list = {0};
    bl_file_head head = {0};
    bl_position oldest;
    bl_status status = bl_archive_list(server, &list, &oldest, err);
    if (status == BL_OK)
        status = bl_dump_read_head(server, oldest.file, &head, err);
    size_t index = list.count;
    while (status == BL_OK && !follows_only_seen(&head, seen))
        status = index > 0 ? read_head(list.items[--index].path, &head, err) : BL_END;
    if (status == BL_OK && index == list.count)
        status = BL_END;
    if (status == BL_OK)
        bl_position_set(start, list.items[index].name, BL_FIRST_OFFSET);
    bl_file_head_clear(&head);
    bl_file_list_clear(&list);
    return status;
}
