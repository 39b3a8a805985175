/*
 * MySQL Shell writes DB.sql and DB@TABLE.sql, each with a header that names its database.
 * mydumper writes DB-schema-create.sql and DB.TABLE-schema.sql, of which only the first names it.
 */
#include "catalog/dump_folder.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/position.h"
#include "base/reader.h"
#include "os/folder.h"
#include "source/log_file.h"

#define MYDUMPER_DATABASE "-schema-create.sql"

typedef struct folder_reader {
    bl_text_list paths;
    bool is_mydumper;
    size_t limit;
    bl_buffer *script;
    bl_map quoted_names; /* mydumper's prefix -> the database's name as its CREATE has it */
} folder_reader;

static bl_span name_of(const char *path)
{
    return bl_uncompressed_name(bl_base_name(bl_span_text(path)));
}

static bool contains(bl_span text, const char *part)
{
    return text.size > 0 && memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static bool defines_database(const folder_reader *self, bl_span name)
{
    if (self->is_mydumper)
        return bl_span_ends_with(name, MYDUMPER_DATABASE);
    return bl_span_ends_with(name, ".sql") && !contains(name, "@");
}

static bool defines_contents(const folder_reader *self, bl_span name)
{
    if (!self->is_mydumper)
        return bl_span_ends_with(name, ".sql") && contains(name, "@") &&
               !bl_span_starts_with(name, "@") && !bl_span_ends_with(name, ".pre.sql");
    return bl_span_ends_with(name, "-schema.sql") || bl_span_ends_with(name, "-schema-view.sql") ||
           bl_span_ends_with(name, "-schema-triggers.sql") ||
           bl_span_ends_with(name, "-schema-post.sql") ||
           bl_span_ends_with(name, "-schema-sequence.sql");
}

/* The part of a mydumper file's name that stands for the database. */
static bl_span prefix_of(bl_span name)
{
    size_t size = name.size - strlen(".sql");
    const uint8_t *dot = memchr(name.data, '.', size);
    while (!dot && size > 0 &&
           !bl_span_starts_with(bl_span_of(name.data + size, name.size - size), "-schema"))
        size--;
    return bl_span_of(name.data, dot ? (size_t)(dot - name.data) : size);
}

/* The first name in backticks, with them. */
static bl_span find_quoted_name(bl_span sql)
{
    bl_reader in = bl_reader_over(sql);
    while (bl_reader_left(&in) > 0 && bl_reader_peek(&in) != '`')
        bl_reader_skip(&in, 1);
    bl_reader start = in;
    while (bl_reader_peek(&in) == '`') {
        bl_reader_skip(&in, 1);
        while (bl_reader_left(&in) > 0 && bl_reader_u8(&in) != '`')
            continue;
    }
    return bl_reader_bytes(&start, bl_reader_left(&start) - bl_reader_left(&in));
}

static void switch_database(folder_reader *self, bl_span name, bl_span sql)
{
    bl_span prefix = prefix_of(name);
    bl_span quoted = defines_database(self, name) ? find_quoted_name(sql) : (bl_span){0};
    void **slot = bl_map_slot(&self->quoted_names, prefix);
    if (slot && !*slot && quoted.size > 0)
        self->script->failed |= !(*slot = bl_span_dup(quoted));
    self->script->failed |= !slot;
    if (slot && *slot)
        bl_buffer_printf(self->script, "USE %s;\n", (const char *)*slot);
    else
        bl_buffer_printf(self->script, "-- Host: Database: %.*s\n", BL_SPAN_ARGS(prefix));
}

static bl_status append_file(folder_reader *self, const char *path, bl_error *err)
{
    bl_buffer sql = {0};
    bl_status status = bl_whole_file_read(path, self->limit, &sql, err);
    if (status == BL_OK && self->script->size + sql.size > self->limit)
        status = bl_fail(err, BL_USAGE, "with %s, the definitions are over the limit of %zu MiB",
                         path, self->limit >> 20);
    if (status == BL_OK && self->is_mydumper)
        switch_database(self, name_of(path), bl_buffer_view(&sql));
    if (status == BL_OK) {
        bl_buffer_span(self->script, bl_buffer_view(&sql));
        bl_buffer_text(self->script, "\n;\nDELIMITER ;\n");
    }
    bl_buffer_clear(&sql);
    return status == BL_OK ? bl_buffer_check(self->script, err) : status;
}

static bl_status append_each(folder_reader *self, bool (*wanted)(const folder_reader *, bl_span),
                             bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < self->paths.count; i++) {
        if (wanted(self, name_of(self->paths.items[i])))
            status = append_file(self, self->paths.items[i], err);
    }
    return status;
}

bl_status bl_dump_folder_read(const char *folder, size_t limit, bl_buffer *script, bl_error *err)
{
    folder_reader self = {.limit = limit, .script = script};
    bl_status status = bl_folder_list(folder, &self.paths, err);
    for (size_t i = 0; i < self.paths.count; i++)
        self.is_mydumper |= bl_span_ends_with(name_of(self.paths.items[i]), "-schema.sql");
    if (status == BL_OK)
        status = append_each(&self, defines_database, err);
    if (status == BL_OK)
        status = append_each(&self, defines_contents, err);
    if (status == BL_OK && script->size == 0)
        status =
            bl_fail(err, BL_USAGE, "%s is not a dump folder of MySQL Shell or mydumper", folder);
    bl_map_clear(&self.quoted_names, free);
    bl_text_list_clear(&self.paths);
    return status;
}
