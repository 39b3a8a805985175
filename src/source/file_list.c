/* Expands folders and index files. */
#include "source/file_list.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/folder.h"
#include "os/text_file.h"
#include "source/file_probe.h"

typedef struct lister {
    const bl_context *context;
    const char *known_name;
    bl_file_list *list;
} lister;

void bl_file_list_clear(bl_file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (bl_file_list){0};
}

size_t bl_file_list_find(const bl_file_list *list, const char *name)
{
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index].name, name) != 0)
        index++;
    return index;
}

/* What is wrong with a file is reported when its turn comes. */
static bl_status probe(bl_listed_file *listed, bl_error *err)
{
    bl_log_file file = BL_LOG_FILE_CLOSED;
    bl_file_head head = {0};
    bl_span magic = {0};
    bl_status status = bl_log_file_open(&file, listed->path, err);
    if (status == BL_OK)
        status = bl_log_file_peek(&file, BL_FIRST_OFFSET, &magic, err);
    listed->is_binlog = bl_span_is(magic, BL_BINLOG_MAGIC) || bl_span_is(magic, BL_ENCRYPTED_MAGIC);
    bl_log_file_take(&file, magic.size);
    if (status == BL_OK && listed->is_binlog)
        status = bl_file_peek_head(&file, &head, err);
    listed->time = head.time;
    listed->is_relay_log = head.format.relay_log;
    listed->is_compressed = file.decompressor != NULL;
    listed->stored_size = file.stored_size;
    bl_file_head_clear(&head);
    bl_log_file_close(&file);
    return status == BL_FAILED ? status : BL_OK;
}

static bl_status add_file(bl_file_list *list, const char *path, bl_error *err)
{
    bl_listed_file *items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return bl_fail_memory(err);
    list->items = items;
    bl_listed_file *listed = &items[list->count];
    *listed = (bl_listed_file){.path = strdup(path), .is_pipe = bl_path_is_pipe(path)};
    if (!listed->path)
        return bl_fail_memory(err);
    list->count++;
    bl_status status = bl_listed_file_name_by_path(listed, err);
    return status == BL_OK && !listed->is_pipe ? probe(listed, err) : status;
}

/* MariaDB 11.4 keeps a GTID index beside each file. */
static bool is_gtid_index(const char *path)
{
    return bl_span_ends_with(bl_uncompressed_name(bl_span_text(path)), ".idx");
}

/* A damaged file counts if its name puts it among the binlogs, so that it is not passed over. */
static bool belongs_to_log(const bl_file_list *found, const bl_listed_file *file, bool relay_logs)
{
    if (file->is_binlog)
        return file->is_relay_log == relay_logs;
    if (!bl_span_is(bl_uncompressed_name(bl_base_name(bl_span_text(file->path))), file->name))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const bl_listed_file *other = &found->items[i];
        if (other->is_binlog && other->is_relay_log == relay_logs &&
            bl_files_share_stem(other->name, file->name))
            return true;
    }
    return false;
}

static void remove_dropped(bl_file_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].path)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static void drop(bl_listed_file *file)
{
    free(file->path);
    file->path = NULL;
}

void bl_file_list_keep(bl_file_list *list, size_t first, size_t count)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i < first || i - first >= count)
            drop(&list->items[i]);
    }
    remove_dropped(list);
}

/* A replica's data folder has relay logs too. They are read only if there is no binlog. */
static void drop_other_files(bl_file_list *found)
{
    bool relay_logs = true;
    for (size_t i = 0; i < found->count; i++)
        relay_logs &= !found->items[i].is_binlog || found->items[i].is_relay_log;
    for (size_t i = 0; i < found->count; i++) {
        if (!belongs_to_log(found, &found->items[i], relay_logs))
            drop(&found->items[i]);
    }
    remove_dropped(found);
}

static bl_status choose_log(const lister *self, const char *folder, bl_file_list *found,
                            bl_error *err)
{
    const char *other = NULL;
    bool has_known = false;
    for (size_t i = 0; i < found->count; i++) {
        const char *name = found->items[i].name;
        has_known |= bl_files_share_stem(name, self->known_name);
        if (i > 0 && !bl_files_share_stem(name, found->items[0].name))
            other = name;
    }
    if (!other)
        return bl_file_list_arrange(self->context, found, self->known_name, err);
    if (!has_known)
        return bl_fail(
            err, BL_USAGE,
            "%s has files of more than one log, such as %s and %s. Name the files of one", folder,
            found->items[0].name, other);
    for (size_t i = 0; i < found->count; i++) {
        if (!bl_files_share_stem(found->items[i].name, self->known_name))
            drop(&found->items[i]);
    }
    remove_dropped(found);
    return bl_file_list_arrange(self->context, found, self->known_name, err);
}

static bl_status append_list(bl_file_list *list, bl_file_list *more, bl_error *err)
{
    bl_listed_file *items = realloc(list->items, (list->count + more->count + 1) * sizeof *items);
    if (!items)
        return bl_fail_memory(err);
    list->items = items;
    for (size_t i = 0; i < more->count; i++)
        items[list->count++] = more->items[i];
    more->count = 0;
    return BL_OK;
}

static bl_status add_folder(const lister *self, const char *folder, bl_error *err)
{
    bl_text_list paths = {0};
    bl_file_list found = {0};
    bl_status status = bl_folder_list(folder, &paths, err);
    for (size_t i = 0; status == BL_OK && i < paths.count; i++) {
        if (!is_gtid_index(paths.items[i]))
            status = add_file(&found, paths.items[i], err);
    }
    drop_other_files(&found);
    if (status == BL_OK)
        status = bl_file_list_arrange(self->context, &found, self->known_name, err);
    if (status == BL_OK)
        status = choose_log(self, folder, &found, err);
    if (status == BL_OK)
        status = append_list(self->list, &found, err);
    bl_file_list_clear(&found);
    bl_text_list_clear(&paths);
    return status;
}

/* An index that was copied with its files still has their old paths, so look beside it first. */
static bool find_indexed(const char *index, bl_span line, bl_buffer *path)
{
    static const char *const suffixes[] = {"", ".gz", ".zst"};
    bl_span folder = bl_span_text(index);
    folder.size -= bl_base_name(folder).size;
    for (size_t i = 0; i <= BL_COUNT(suffixes); i++) {
        bool is_beside = i < BL_COUNT(suffixes);
        bl_buffer_reset(path);
        if (is_beside || !bl_span_starts_with(line, "/"))
            bl_buffer_span(path, folder);
        bl_buffer_span(path, is_beside ? bl_base_name(line) : line);
        bl_buffer_text(path, is_beside ? suffixes[i] : "");
        if (access(bl_buffer_terminated(path), F_OK) == 0)
            return true;
    }
    return false;
}

static bl_status add_indexed(const lister *self, const char *index, bl_span lines, bl_error *err)
{
    bl_buffer path = {0};
    bl_status status = BL_OK;
    size_t count = self->list->count;
    bl_span missing = {0};
    while (status == BL_OK && lines.size > 0) {
        bl_span line = bl_span_trim(bl_span_split(&lines, '\n'));
        if (line.size > 0 && find_indexed(index, line, &path))
            status = add_file(self->list, bl_buffer_terminated(&path), err);
        else if (line.size > 0)
            missing = line;
        if (status == BL_OK)
            status = bl_buffer_check(&path, err);
    }
    if (self->list->count > count && missing.size > 0)
        bl_log(self->context, BL_LOG_WARNING, "%s lists %.*s, which is missing", index,
               BL_SPAN_ARGS(missing));
    bl_buffer_clear(&path);
    return status;
}

/* Replaces the last file with those that it lists, if it is an index file. */
static bl_status expand_index(const lister *self, const char *path, bl_error *err)
{
    bl_file_list *list = self->list;
    size_t place = list->count - 1;
    bl_buffer text = {0};
    bl_status status = bl_text_file_read(path, &text, err);
    if (status == BL_OK)
        status = add_indexed(self, path, bl_buffer_view(&text), err);
    if (list->count > place + 1)
        drop(&list->items[place]);
    remove_dropped(list);
    bl_buffer_clear(&text);
    return status == BL_USAGE ? BL_OK : status;
}

static bl_status add_path(const lister *self, const char *path, bl_error *err)
{
    if (bl_is_folder(path))
        return add_folder(self, path, err);
    if (add_file(self->list, path, err) != BL_OK)
        return bl_failure(err);
    const bl_listed_file *added = &self->list->items[self->list->count - 1];
    return added->is_pipe || added->is_binlog ? BL_OK : expand_index(self, path, err);
}

bl_status bl_file_list_read(const bl_context *context, const bl_text_list *paths,
                            const char *known_name, bl_file_list *list, bl_error *err)
{
    const lister self = {context, known_name, list};
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < paths->count; i++) {
        if (i > 0 && strcmp(paths->items[i - 1], paths->items[i]) == 0)
            return bl_fail(err, BL_USAGE, "%s is named twice", paths->items[i]);
        if (paths->count == 1 || !is_gtid_index(paths->items[i]))
            status = add_path(&self, paths->items[i], err);
    }
    return status == BL_OK ? bl_file_list_arrange(context, list, known_name, err) : status;
}
