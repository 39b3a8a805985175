/* Follows one DDL statement, by what it did to each name as a whole. */
#include <stdlib.h>

#include "copy/internal.h"

typedef struct name_change {
    const bl_net_effect *effect;
    bl_copy_table *table; /* the one that will have this name */
    bool is_reused;       /* it had the name already, but its rows are gone */
} name_change;

typedef struct statement {
    bl_copy *copy;
    name_change *names;
    size_t count;
} statement;

static bl_copy_table *find(bl_copy *copy, const bl_net_effect *name)
{
    return name ? bl_copy_tables_find(&copy->tables, name->db, name->table) : NULL;
}

static bl_status list_names(statement *work, bl_error *err)
{
    const bl_net_effect *first = bl_capture_net_effects(work->copy->capture);
    size_t count = 0;
    for (const bl_net_effect *effect = first; effect; effect = effect->next)
        count++;
    if (!(work->names = calloc(count + 1, sizeof *work->names)))
        return bl_fail_memory(err);
    for (const bl_net_effect *effect = first; effect; effect = effect->next) {
        if (bl_selection_has_table(work->copy->names.selection, effect->db, effect->table))
            work->names[work->count++].effect = effect;
    }
    return BL_OK;
}

static void claim(name_change *name, bl_copy_table *table)
{
    if (name->table || !table || table->is_claimed)
        return;
    name->table = table;
    table->is_claimed = true;
}

/* A table that keeps its name keeps its views and grants too, so that comes first. */
static void assign_tables(statement *work)
{
    name_change *end = work->names + work->count;
    for (name_change *name = work->names; name < end; name++) {
        if (name->effect->rows_from == name->effect)
            claim(name, find(work->copy, name->effect));
    }
    for (name_change *name = work->names; name < end; name++)
        claim(name, find(work->copy, name->effect->rows_from));
    for (name_change *name = work->names; name < end; name++) {
        if (name->table || !name->effect->now.exists || work->copy->context->config->keep_dropped)
            continue;
        claim(name, find(work->copy, name->effect));
        name->is_reused = name->table != NULL;
    }
}

static bl_status drop_unclaimed(statement *work, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < work->count; i++) {
        bl_copy_table *table = find(work->copy, work->names[i].effect);
        if (table && !table->is_claimed)
            status = bl_copy_drop_table(work->copy, table, err);
    }
    return status;
}

/* The capture lists only the tables whose definitions it knows. */
static bl_status drop_database(bl_copy *copy, const char *db, bl_error *err)
{
    bl_copy_table **tables = bl_copy_tables_list(&copy->tables);
    bl_status status = tables ? BL_OK : bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && tables[i]; i++) {
        const bl_target_table *record = &tables[i]->record;
        if (!record->is_dropped && strcmp(record->source.db, db) == 0 &&
            bl_selection_has_table(copy->names.selection, db, record->source.table))
            status = bl_copy_drop_table(copy, tables[i], err);
    }
    free((void *)tables);
    return status;
}

static bl_status set_sources(statement *work, bl_error *err)
{
    bl_copy_tables *tables = &work->copy->tables;
    name_change *end = work->names + work->count;
    bl_status status = BL_OK;
    for (name_change *name = work->names; name < end; name++) {
        if (name->table) {
            name->table->is_claimed = false;
            bl_copy_tables_unlist(tables, name->table);
        }
    }
    for (name_change *name = work->names; status == BL_OK && name < end; name++) {
        if (name->table)
            status = bl_copy_tables_set_source(tables, name->table, name->effect->db,
                                               name->effect->table, err);
    }
    return status;
}

static bl_table_def *definition_of(const bl_copy *copy, const bl_net_effect *effect)
{
    return bl_definitions_known(bl_capture_definitions(copy->capture), effect->db, effect->table);
}

/* A sequence gets its row without an event. */
static bl_status reread_if_lacking(bl_copy *copy, const name_change *name, bl_error *err)
{
    const bl_net_effect *effect = name->effect;
    const bl_table_def *def = definition_of(copy, effect);
    bool has_its_rows = (name->table && !name->is_reused) || effect->rows_from == effect ||
                        !effect->now.has_rows || effect->cause.size > 0;
    if (!effect->now.exists || (has_its_rows && !(def && bl_table_def_is_sequence(def))) ||
        bl_capture_load_stage(copy->capture, effect->db, effect->table) >= BL_LOAD_FROM_START)
        return BL_OK;
    return bl_copy_reread(copy, effect->db, effect->table, "has rows that were not logged for it",
                          err);
}

/* The snapshot takes a table that it has to read for empty, whichever table had that name. */
static bl_status alter_table(bl_copy *copy, name_change *name, bl_error *err)
{
    const bl_net_effect *effect = name->effect;
    bl_load_stage stage = bl_capture_load_stage(copy->capture, effect->db, effect->table);
    bool is_moved = effect->rows_from != effect;
    bl_status status = name->is_reused || (is_moved && stage >= BL_LOAD_FROM_START)
                           ? bl_copy_empty_table(copy, name->table, err)
                           : BL_OK;
    if (status != BL_OK || !effect->now.exists)
        return status;
    return bl_copy_sync_def(copy, definition_of(copy, effect), (bl_sync_reason){.ddl = effect},
                            &name->table, err);
}

static bl_status rename_tables(statement *work, bl_error *err)
{
    bl_copy_table **tables = (bl_copy_table **)calloc(work->count + 1, sizeof(void *));
    if (!tables)
        return bl_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        if (work->names[i].table)
            tables[count++] = work->names[i].table;
    }
    bl_status status = bl_copy_rename_tables(work->copy, tables, err);
    free((void *)tables);
    return status;
}

/* Tables are altered under their old names, where the target can still be asked about them. */
static bl_status change_tables(statement *work, bl_error *err)
{
    name_change *end = work->names + work->count;
    bl_status status = BL_OK;
    for (name_change *name = work->names; status == BL_OK && name < end; name++) {
        status = reread_if_lacking(work->copy, name, err);
        if (status == BL_OK && name->table)
            status = alter_table(work->copy, name, err);
    }
    if (status == BL_OK)
        status = rename_tables(work, err);
    for (name_change *name = work->names; status == BL_OK && name < end; name++) {
        if (!name->table && name->effect->now.exists)
            status = bl_copy_sync_def(work->copy, definition_of(work->copy, name->effect),
                                      (bl_sync_reason){.ddl = name->effect}, &name->table, err);
    }
    return status;
}

static bl_status drop_databases(bl_copy *copy, const bl_outcome *outcome, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!effect->table &&
            (effect->kind == BL_EFFECT_DROP || effect->removal != BL_REMOVES_NOTHING))
            status = drop_database(copy, effect->db, err);
    }
    return status;
}

bl_status bl_copy_follow_ddl(bl_copy *copy, const bl_change *change, bl_error *err)
{
    statement work = {.copy = copy};
    copy->last_table = NULL;
    bl_copy_drop_links(copy);
    bl_status status = drop_databases(copy, change->outcome, err);
    if (status == BL_OK && (status = list_names(&work, err)) == BL_OK) {
        assign_tables(&work);
        status = drop_unclaimed(&work, err);
    }
    if (status == BL_OK)
        status = set_sources(&work, err);
    if (status == BL_OK)
        status = change_tables(&work, err);
    free(work.names);
    return status;
}
