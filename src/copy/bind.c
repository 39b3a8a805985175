/* Makes a table of the target ready for the rows of a bl_table. */
#include "copy/internal.h"
#include "database/names.h"

static bl_status fits_record(const bl_copy_table *own, const bl_mapping *mapping, bool *fits,
                             bl_error *err)
{
    bl_design design = {.mapping = mapping, .old = &own->record};
    bl_status status = bl_design_columns(&design, err);
    *fits = status == BL_OK && bl_design_fits_old(&design);
    bl_design_clear(&design);
    return status;
}

/* A new table can be made ahead of the checkpoint, since the same rows will ask for it again. */
static bl_status sync_for_row(bl_copy *copy, const bl_change *change, bl_copy_table **own,
                              bl_error *err)
{
    bool ddl_commits = copy->target->dialect->ddl_commits;
    if (ddl_commits && (*own || copy->has_changes))
        return BL_AGAIN;
    bl_sync_reason reason = {.needs_key = change->op != BL_OP_READ};
    bl_status status = bl_capture_check_definition(copy->capture, change->table->def, err);
    if (status == BL_OK)
        status = bl_copy_sync(copy, change->table, reason, own, err);
    return status == BL_OK ? bl_copy_run_plan(copy, false, err) : status;
}

static bl_status inspect(bl_copy *copy, bl_copy_table *own, bl_error *err)
{
    bl_inspection found = {0};
    bl_status status = bl_target_inspect(copy->target, &own->record.name, &found, err);
    own->is_inspected = status == BL_OK;
    own->needs_order = found.trigger || found.has_references;
    if (found.trigger)
        bl_log(copy->context, BL_LOG_WARNING,
               BL_TARGET_NAME_FORMAT
               " in the target has the trigger %s, which runs for each "
               "change. If the source has it too, drop it: it would run twice",
               BL_TARGET_NAME_ARGS(own->record.name), found.trigger);
    bl_inspection_clear(&found);
    return status;
}

static bl_status map_table(bl_copy *copy, const bl_change *change, bl_copy_table **own,
                           bl_error *err)
{
    bl_mapping mapping;
    bool fits = false;
    bl_status status = bl_mapping_init(&mapping, copy->target, change->table, err);
    if (status == BL_OK && *own)
        status = fits_record(*own, &mapping, &fits, err);
    fits =
        fits && !((*own)->record.lacks_key && change->op != BL_OP_READ && !change->is_read_later);
    if (status == BL_OK && (!fits || (*own)->batch.count > 0 || copy->deleted_from == *own))
        status = bl_copy_flush(copy, err);
    if (status == BL_OK && !fits)
        status = sync_for_row(copy, change, own, err);
    if (status != BL_OK || !*own) {
        bl_mapping_clear(&mapping);
        return status;
    }
    bl_mapping_clear(&(*own)->mapping);
    mapping.name = &(*own)->record.name;
    (*own)->mapping = mapping;
    bl_copy_mark_references(*own);
    return BL_OK;
}

static bool is_ready(const bl_copy_table *own, const bl_change *change)
{
    return own && own->mapping.table == change->table &&
           (!own->record.lacks_key || change->op == BL_OP_READ || change->is_read_later);
}

bl_status bl_copy_bind(bl_copy *copy, const bl_change *change, bl_copy_table **out, bl_error *err)
{
    bl_copy_table *own = copy->last_table;
    bl_status status = BL_OK;
    if (!is_ready(own, change))
        own = bl_copy_tables_find(&copy->tables, change->db, change->table_name);
    if (!is_ready(own, change))
        status = map_table(copy, change, &own, err);
    if (status == BL_OK && !own->is_inspected)
        status = inspect(copy, own, err);
    if (status == BL_OK && !bl_copy_has_links(copy) && (status = bl_copy_flush(copy, err)) == BL_OK)
        status = bl_copy_find_links(copy, err);
    *out = copy->last_table = status == BL_OK ? own : NULL;
    return status;
}
