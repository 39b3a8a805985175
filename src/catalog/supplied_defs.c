/* Definitions that an operator supplies: from a dump, or with `binlane state reload`. */
#include "catalog/definitions.h"
#include "catalog/dump_folder.h"
#include "os/folder.h"
#include "schema/entries.h"
#include "schema/programs.h"
#include "source/log_file.h"

enum {
    LARGEST_SCHEMA_FILE = 256 << 20
};

typedef struct copy_context {
    bl_definitions *definitions;
    const bl_schema *from;
    const bl_position *at;
} copy_context;

static bl_status copy_unverified(bl_definitions *definitions, const bl_schema *from, const char *db,
                                 const char *table, const bl_position *at, bl_error *err)
{
    if (table)
        bl_schema_table(from, db, table)->unverified = true;
    return bl_definitions_copy(definitions, from, db, table, at, err);
}

static bl_status copy_from_file(void *user, const char *db, const char *table, bl_error *err)
{
    const copy_context *work = user;
    const char *stale_reason = table ? bl_schema_stale_reason(work->from, db, table) : NULL;
    if (stale_reason)
        bl_log(work->definitions->context, BL_LOG_WARNING,
               "the schema file's definition of %s.%s cannot be parsed: %s", db, table,
               stale_reason);
    if (!bl_schema_defines(work->from, db, table))
        return BL_OK;
    return copy_unverified(work->definitions, work->from, db, table, work->at, err);
}

/* The caller frees the schema, also after an error. */
static bl_status read_dump(const bl_definitions *definitions, const char *path, bl_schema **out,
                           bl_error *err)
{
    bl_buffer text = {0};
    *out = bl_schema_new(definitions->selection->fold_names, NULL, NULL);
    if (!*out)
        return bl_fail_memory(err);
    bl_status status = bl_is_folder(path)
                           ? bl_dump_folder_read(path, LARGEST_SCHEMA_FILE, &text, err)
                           : bl_whole_file_read(path, LARGEST_SCHEMA_FILE, &text, err);
    if (status == BL_OK && bl_schema_load_dump(*out, bl_buffer_view(&text), err) != BL_OK)
        status = bl_error_wrap(err, "%s", path);
    bl_buffer_clear(&text);
    return status;
}

bl_status bl_definitions_load_file(bl_definitions *definitions, const char *path,
                                   const bl_position *at, bl_error *err)
{
    bl_schema *loaded = NULL;
    bl_status status = read_dump(definitions, path, &loaded, err);
    if (status == BL_OK)
        status =
            bl_schema_each(loaded, copy_from_file, &(copy_context){definitions, loaded, at}, err);
    if (status == BL_OK && !bl_programs_add_all(definitions->history.schema, loaded))
        status = bl_fail_memory(err);
    bl_schema_free(loaded);
    return status;
}

/* Definitions from a dump without USE have no database name. */
static bl_status set_database(bl_schema *schema, const char *db, const char *table, bl_error *err)
{
    bl_table_entry entry = bl_schema_get_entry(schema, db, table);
    return bl_schema_set_entry(schema, db, entry.def->name, entry) ? BL_OK : bl_fail_memory(err);
}

bl_status bl_definitions_load_table(bl_definitions *definitions, const char *path, const char *db,
                                    const char *table, const bl_position *at, bl_error *err)
{
    bl_schema *loaded = NULL;
    bl_status status = read_dump(definitions, path, &loaded, err);
    if (status == BL_OK && !bl_schema_defines(loaded, db, table))
        status = bl_fail(err, BL_USAGE, "%s does not define %s.%s", path, db, table);
    if (status == BL_OK)
        status = set_database(loaded, db, table, err);
    if (status == BL_OK)
        status = copy_unverified(definitions, loaded, db, table, at, err);
    bl_schema_free(loaded);
    return status;
}

bl_status bl_definitions_reload(bl_definitions *definitions, const char *db, const char *table,
                                const bl_position *at, bl_error *err)
{
    bl_schema *fresh = bl_schema_new(definitions->selection->fold_names, NULL, NULL);
    bl_status status = fresh ? bl_read_definition(definitions->server, fresh, db, table, err)
                             : bl_fail_memory(err);
    if (status == BL_OK && bl_schema_defines(fresh, db, table))
        status = copy_unverified(definitions, fresh, db, table, at, err);
    else if (status == BL_OK)
        bl_log(
            definitions->context, BL_LOG_WARNING,
            "cannot reload %s.%s: the server has no such table, or its definition cannot be parsed",
            db, table);
    bl_schema_free(fresh);
    return status;
}
