/* The steps that empty, drop and rename whole tables. */
#include <stdlib.h>

#include "copy/internal.h"
#include "database/names.h"
#include "os/clock.h"

enum {
    MAX_ROWS_TO_DELETE = 100000
};

bl_status bl_copy_catch_up_plan(bl_copy *copy, bl_error *err)
{
    if (copy->target->dialect->ddl_commits)
        return BL_OK;
    return bl_target_state_run_plan(&copy->state, &copy->plan, err);
}

/* A DELETE is part of the transaction, so readers keep the old rows until the new ones are in. */
bl_status bl_copy_empty_table(bl_copy *copy, bl_copy_table *table, bl_error *err)
{
    const bl_table_name *name = &table->record.name;
    bl_inspection found = {0};
    bool is_large = false;
    if (table->is_empty)
        return BL_OK;
    table->is_empty = true;
    bl_target_state_begin(&copy->state);
    bl_status status = bl_target_has_rows(copy->target, name, MAX_ROWS_TO_DELETE, &is_large, err);
    if (status == BL_OK && is_large)
        status = bl_target_inspect(copy->target, name, &found, err);
    if (status == BL_OK && is_large && !found.has_references)
        bl_plan_add(&copy->plan, name, copy->target->dialect->empty_table, name);
    else if (status == BL_OK)
        status = bl_target_run(copy->target, err, "DELETE FROM %T", name);
    bl_inspection_clear(&found);
    return status;
}

char *bl_copy_spare_name(bl_copy *copy, const char *name, const char *infix)
{
    uint64_t now_ms = bl_wall_clock_ns() / 1000000;
    copy->last_mark = now_ms > copy->last_mark ? now_ms : copy->last_mark + 1;
    return bl_target_make_name(copy->target, "%s%s%" PRIu64, name, infix, copy->last_mark);
}

static bl_status vacate(bl_copy *copy, const bl_table_name *name, bl_error *err)
{
    bl_span key = bl_target_name_key(copy->target, name, &copy->tables.key);
    void **slot = copy->tables.key.failed ? NULL : bl_map_slot(&copy->vacated, key);
    if (slot)
        *slot = copy;
    return slot ? BL_OK : bl_fail_memory(err);
}

bl_status bl_copy_drop_table(bl_copy *copy, bl_copy_table *table, bl_error *err)
{
    const bl_table_name *name = &table->record.name;
    if (copy->context->config->keep_dropped) {
        bl_copy_tables_unlist(&copy->tables, table);
        table->record.is_dropped = true;
        bl_copy_tables_store(&copy->tables, table);
        return BL_OK;
    }
    bl_plan_add(&copy->plan, name, "DROP TABLE IF EXISTS %T", name);
    bl_status status = vacate(copy, name, err);
    bl_copy_tables_remove(&copy->tables, table);
    return status;
}

static bl_status move(bl_copy *copy, bl_copy_table *table, const bl_table_name *to, bl_error *err)
{
    copy->target->dialect->rename_table(&copy->plan, &table->record.name, to);
    bl_status status = vacate(copy, &table->record.name, err);
    return status == BL_OK ? bl_copy_tables_set_name(&copy->tables, table, to, err) : status;
}

static bl_status move_aside(bl_copy *copy, bl_copy_table *table, const char *infix, bl_error *err)
{
    bl_table_name spare = {strdup(table->record.name.db),
                           bl_copy_spare_name(copy, table->record.name.table, infix)};
    bl_status status =
        spare.db && spare.table ? move(copy, table, &spare, err) : bl_fail_memory(err);
    bl_table_name_clear(&spare);
    return status;
}

bl_status bl_copy_name_table(bl_copy *copy, const bl_table_name *source, bl_table_name *name,
                             bl_error *err)
{
    bool is_shortened = false;
    bl_status status = bl_target_name_table(copy->target, source, name, &is_shortened, err);
    if (status != BL_OK || !is_shortened)
        return status;
    return bl_unfit_note(copy->tally, BL_UNFIT_NAME, source->db, source->table, NULL, err);
}

bl_status bl_copy_claim_name(bl_copy *copy, const bl_table_name *source, const bl_table_name *name,
                             bl_inspection *found, bl_error *err)
{
    bl_copy_table *other = bl_copy_tables_find_name(&copy->tables, name);
    if (other && !other->record.is_dropped)
        return bl_fail_collision(&other->record.source, source, name, err);
    bl_status status = bl_check_name(&copy->names, source, name, err);
    if (status == BL_OK && other)
        status = move_aside(copy, other, "_dropped_", err);
    if (status == BL_OK)
        status = bl_target_inspect(copy->target, name, found, err);
    if (status != BL_OK)
        return status;
    if (!found->has_schema)
        bl_plan_create_schema(&copy->plan, name);
    if (bl_map_get(&copy->vacated, bl_target_name_key(copy->target, name, &copy->tables.key)))
        found->exists = false;
    return found->exists ? bl_check_foreign_table(copy->target, name, found, err) : BL_OK;
}

static bool is_listed(bl_copy_table *const *tables, const bl_copy_table *table)
{
    while (*tables && *tables != table)
        tables++;
    return *tables != NULL;
}

/* `later` are the tables that may yet move, and so can wait under a spare name. */
static bl_status rename_table(bl_copy *copy, bl_copy_table *table, const bl_table_name *name,
                              bl_copy_table *const *later, bl_error *err)
{
    bl_inspection found = {0};
    bl_copy_table *other = bl_copy_tables_find_name(&copy->tables, name);
    bl_status status = BL_OK;
    if (other && (other == table || is_listed(later, other)))
        status = move_aside(copy, other, "_moving_", err);
    if (status == BL_OK)
        status = bl_copy_claim_name(copy, &table->record.source, name, &found, err);
    if (status == BL_OK && found.exists)
        bl_plan_add(&copy->plan, name, "DROP TABLE %T", name);
    bl_inspection_clear(&found);
    return status == BL_OK ? move(copy, table, name, err) : status;
}

bl_status bl_copy_rename_tables(bl_copy *copy, bl_copy_table **tables, bl_error *err)
{
    bl_status status = BL_OK;
    for (; status == BL_OK && *tables; tables++) {
        const bl_target_table *record = &(*tables)->record;
        bl_table_name name = {0};
        if (record->is_dropped ||
            !bl_selection_has_table(copy->names.selection, record->source.db, record->source.table))
            continue;
        status = bl_copy_name_table(copy, &record->source, &name, err);
        if (status == BL_OK &&
            (strcmp(name.db, record->name.db) != 0 || strcmp(name.table, record->name.table) != 0))
            status = rename_table(copy, *tables, &name, tables + 1, err);
        bl_table_name_clear(&name);
    }
    return status;
}
