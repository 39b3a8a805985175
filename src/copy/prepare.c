/* Brings the target's tables in line with the definitions and the options, before rows need it. */
#include <stdlib.h>

#include "copy/internal.h"
#include "copy/options.h"
#include "database/names.h"

enum {
    TABLES_PER_COMMIT = 100 /* PostgreSQL locks each one until then, and has room for few locks */
};

typedef struct preparation {
    bl_copy *copy;
    const bl_schema *schema;
    size_t changed_count;
} preparation;

static bl_status run_and_commit(bl_copy *copy, bl_error *err)
{
    bl_status status = bl_copy_run_plan(copy, true, err);
    return status == BL_OK ? bl_copy_commit(copy, err) : status;
}

static bl_status check_record(bl_copy *copy, bl_copy_table *table, const bl_map *present,
                              bl_error *err)
{
    const bl_target_table *record = &table->record;
    const bl_table_name *source = &record->source;
    bool exists =
        bl_map_get(present, bl_target_name_key(copy->target, &record->name, &copy->tables.key));
    bool is_abandoned = record->is_loading && bl_capture_load_stage(copy->capture, source->db,
                                                                    source->table) == BL_LOAD_NONE;
    bool is_captured = !record->is_dropped &&
                       bl_selection_has_table(copy->names.selection, source->db, source->table);
    bl_status status = BL_OK;
    if (is_captured && (!exists || is_abandoned))
        status =
            bl_copy_reread(copy, source->db, source->table,
                           exists ? "was not copied to its end" : "is gone from the target", err);
    if (!exists)
        bl_copy_tables_remove(&copy->tables, table);
    return status;
}

static bl_status check_records(bl_copy *copy, bl_error *err)
{
    bl_map present = {0};
    bl_copy_table **tables = bl_copy_tables_list(&copy->tables);
    bl_status status =
        tables ? bl_target_list_tables(copy->target, &present, err) : bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && tables[i]; i++)
        status = check_record(copy, tables[i], &present, err);
    bl_map_clear(&present, NULL);
    free((void *)tables);
    return status;
}

static bl_status follow_rename_options(bl_copy *copy, bl_error *err)
{
    bl_copy_table **tables = bl_copy_tables_list(&copy->tables);
    bl_status status = tables ? bl_copy_rename_tables(copy, tables, err) : bl_fail_memory(err);
    free((void *)tables);
    return status == BL_OK ? run_and_commit(copy, err) : status;
}

static bl_status prepare_table(void *user, const char *db, const char *name, bl_error *err)
{
    preparation *work = user;
    bl_copy *copy = work->copy;
    bl_table_def *def = name && db[0] ? bl_schema_table(work->schema, db, name) : NULL;
    if (!def || !bl_selection_has_table(copy->names.selection, db, name))
        return BL_OK;
    bl_copy_table *table = bl_copy_tables_find(&copy->tables, db, name);
    const bl_journal_entry *last = copy->tables.unsaved.last;
    bl_status status = bl_copy_sync_def(copy, def, (bl_sync_reason){0}, &table, err);
    if (status != BL_OK || copy->tables.unsaved.last == last ||
        ++work->changed_count % TABLES_PER_COMMIT != 0)
        return status;
    return run_and_commit(copy, err);
}

bl_status bl_copy_prepare(bl_copy *copy, bl_error *err)
{
    preparation work = {copy, bl_capture_definitions(copy->capture)->history.schema, 0};
    bl_status status = bl_copy_flush(copy, err);
    copy->last_table = NULL;
    bl_copy_drop_links(copy);
    bl_copy_store_options(copy->context->config, &copy->tables.unsaved);
    if (status == BL_OK)
        status = check_records(copy, err);
    if (status == BL_OK)
        status = follow_rename_options(copy, err);
    if (status == BL_OK)
        status = bl_schema_each(work.schema, prepare_table, &work, err);
    if (status == BL_OK)
        status = run_and_commit(copy, err);
    return status == BL_OK ? bl_copy_find_links(copy, err) : status;
}

bl_status bl_copy_adapt(bl_copy *copy, bl_table_def *def, bl_error *err)
{
    bl_copy_table *table = bl_copy_tables_find(&copy->tables, def->db, def->name);
    bl_status status = bl_copy_flush(copy, err);
    if (status == BL_OK)
        status = bl_capture_check_definition(copy->capture, def, err);
    if (status == BL_OK)
        status = bl_copy_sync_def(copy, def, (bl_sync_reason){0}, &table, err);
    return status == BL_OK ? run_and_commit(copy, err) : status;
}
