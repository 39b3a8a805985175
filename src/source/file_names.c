/*
 * A binlog file does not hold its own name, only that of the next file. Files without that closing
 * event take their names from their paths, or else from the files around them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "source/file_list.h"
#include "source/file_probe.h"

enum {
    MIN_NUMBER_DIGITS = 6
};

/* What a common prefix or the like did to the names: "db1-bin.000001" for "bin.000001". */
typedef struct renaming {
    char given[BL_FILE_NAME_SIZE];
    char original[BL_FILE_NAME_SIZE];
} renaming;

/* The length up to the end of the last ".NNNNNN", or 0. */
static size_t numbered_length(bl_span name)
{
    size_t length = 0;
    for (size_t dot = 0; dot < name.size; dot++) {
        size_t end = dot + 1;
        while (name.data[dot] == '.' && end < name.size && bl_is_digit(name.data[end]))
            end++;
        if (end - dot > MIN_NUMBER_DIGITS)
            length = end;
    }
    return length;
}

static bool is_numbered(const bl_listed_file *file)
{
    return bl_file_stem(file->name).size > 0;
}

bl_status bl_listed_file_name_by_path(bl_listed_file *file, bl_error *err)
{
    bl_span name = bl_uncompressed_name(bl_base_name(bl_span_text(file->path)));
    if (numbered_length(name) > 0)
        name.size = numbered_length(name);
    if (!bl_span_copy(bl_span_is(name, "-") ? bl_span_text("stdin") : name, file->name,
                      sizeof file->name))
        return bl_fail(err, BL_USAGE, "the name %.*s is too long", BL_SPAN_ARGS(name));
    return BL_OK;
}

static bl_status read_own_name(const bl_context *context, const char *path,
                               char name[BL_FILE_NAME_SIZE], bl_error *err)
{
    bl_log_file file = {.fd = -1, .context = context};
    bl_file_head head = {0};
    name[0] = '\0';
    bl_status status = bl_log_file_open(&file, path, err);
    if (status == BL_OK)
        status = bl_file_read_head(&file, path, &head, err);
    if (status == BL_OK)
        status = bl_file_read_own_name(&file, head.format, name, err);
    bl_file_head_clear(&head);
    bl_log_file_close(&file);
    return status == BL_FAILED || status == BL_STOPPED ? status : BL_OK;
}

/* A checkpoint or an option may refer to a file by the name that it has now. */
static bool is_called_by_path(const bl_context *context, const bl_listed_file *file,
                              const char *known_name)
{
    bl_span name = bl_base_name(bl_span_text(file->path));
    bl_span until =
        bl_base_name(bl_span_text(context->config->until ? context->config->until : ""));
    bool is_named = bl_span_is(name, known_name) || bl_span_equal(name, bl_span_split(&until, ':'));
    /* A file of this log under another one's number would hide a gap. */
    return is_named && !bl_files_share_stem(file->name, (const char *)name.data);
}

static bl_status name_by_rotate(const bl_context *context, bl_listed_file *file, renaming *seen,
                                bl_error *err)
{
    char name[BL_FILE_NAME_SIZE];
    bl_status status = read_own_name(context, file->path, name, err);
    file->is_tail_read = true;
    if (status != BL_OK || name[0] == '\0')
        return status;
    uint64_t given = 0;
    uint64_t original = 0;
    if (bl_file_number(file->name, &given) && bl_file_number(name, &original) &&
        given == original) {
        memcpy(seen->given, file->name, sizeof seen->given);
        memcpy(seen->original, name, sizeof seen->original);
    }
    memcpy(file->name, name, sizeof file->name);
    file->basis = BL_NAME_FROM_ROTATE;
    return BL_OK;
}

static void undo_renaming(bl_listed_file *file, const renaming *seen)
{
    uint64_t number = 0;
    if (file->basis != BL_NAME_FROM_PATH || !bl_files_share_stem(file->name, seen->given) ||
        !bl_file_number(file->name, &number))
        return;
    bl_span stem = bl_file_stem(seen->original);
    (void)snprintf(file->name, sizeof file->name, "%.*s.%06" PRIu64, BL_SPAN_ARGS(stem), number);
}

/* A compressed file must be unpacked to reach its end, so one file's renaming is used for all. */
static bl_status restore_names(const bl_context *context, bl_file_list *list,
                               const char *known_name, bl_error *err)
{
    renaming seen = {0};
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < list->count; i++) {
        bl_listed_file *file = &list->items[i];
        bool is_plausible = bl_files_share_stem(file->name, known_name) ||
                            bl_files_share_stem(file->name, seen.given);
        if (file->is_binlog && !file->is_tail_read && !(file->is_compressed && is_plausible))
            status = name_by_rotate(context, file, &seen, err);
        file->is_tail_read = true;
    }
    for (size_t i = 0; i < list->count; i++) {
        bl_listed_file *file = &list->items[i];
        undo_renaming(file, &seen);
        if (is_called_by_path(context, file, known_name))
            bl_span_copy(bl_base_name(bl_span_text(file->path)), file->name, sizeof file->name);
    }
    return status;
}

/* Files without a number come last. Of two copies, the more complete one comes first. */
static int compare_files(const void *first, const void *second)
{
    const bl_listed_file *a = first;
    const bl_listed_file *b = second;
    if (is_numbered(a) != is_numbered(b))
        return is_numbered(a) ? -1 : 1;
    int order = is_numbered(a) ? bl_file_compare(a->name, b->name) : 0;
    if (order != 0 || a->time != b->time)
        return order != 0 ? order : (a->time > b->time) - (a->time < b->time);
    order = (b->basis == BL_NAME_FROM_ROTATE) - (a->basis == BL_NAME_FROM_ROTATE);
    if (order == 0)
        order = b->is_compressed - a->is_compressed;
    return order != 0 ? order
                      : (b->stored_size > a->stored_size) - (b->stored_size < a->stored_size);
}

/* The first free name after a file that is not newer, unless the next file is older. */
static void name_by_order(const bl_file_list *numbered, bl_listed_file *file)
{
    char name[BL_FILE_NAME_SIZE];
    bool found = file->time < numbered->items[0].time &&
                 bl_file_neighbour(numbered->items[0].name, -1, name);
    for (size_t i = 0; !found && i < numbered->count; i++) {
        const bl_listed_file *next = i + 1 < numbered->count ? &numbered->items[i + 1] : NULL;
        found = numbered->items[i].time <= file->time &&
                bl_file_neighbour(numbered->items[i].name, 1, name) &&
                (!next || (file->time <= next->time && bl_file_compare(name, next->name) < 0));
    }
    if (!found)
        return;
    memcpy(file->name, name, sizeof file->name);
    file->basis = BL_NAME_FROM_ORDER;
}

static void drop_second_copies(bl_file_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const bl_listed_file *last = kept > 0 ? &list->items[kept - 1] : NULL;
        if (last && last->time == list->items[i].time && is_numbered(last) &&
            strcmp(last->name, list->items[i].name) == 0)
            free(list->items[i].path);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

/* How many files have numbers. 0 if the files must stay in the order given. */
static size_t count_of_one_log(const bl_file_list *list)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const bl_listed_file *file = &list->items[i];
        if (file->is_pipe ||
            (is_numbered(file) ? first && !bl_files_share_stem(file->name, first) : !file->time))
            return 0;
        first = is_numbered(file) ? file->name : first;
        count += is_numbered(file);
    }
    return count;
}

/* A shell sorts bin.1000000 before bin.999999, so the files of one log are sorted by number. */
bl_status bl_file_list_arrange(const bl_context *context, bl_file_list *list,
                               const char *known_name, bl_error *err)
{
    bl_status status = restore_names(context, list, known_name, err);
    bl_file_list numbered = {list->items, count_of_one_log(list)};
    if (status != BL_OK || numbered.count == 0)
        return status;
    qsort(list->items, list->count, sizeof *list->items, compare_files);
    while (numbered.count < list->count) {
        name_by_order(&numbered, &list->items[numbered.count]);
        if (!is_numbered(&list->items[numbered.count]))
            break;
        qsort(list->items, ++numbered.count, sizeof *list->items, compare_files);
    }
    drop_second_copies(list);
    return BL_OK;
}
