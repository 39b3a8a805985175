/* Decides what becomes of a table in the target when its definition is looked at. */
#include "copy/internal.h"
#include "schema/names.h"

static bl_load_stage stage_of(const bl_copy *copy, const bl_table *table)
{
    return bl_capture_load_stage(copy->capture, table->db, table->name);
}

bl_status bl_copy_reread(bl_copy *copy, const char *db, const char *table, const char *cause,
                         bl_error *err)
{
    bl_status status = bl_capture_reread(copy->capture, db, table, err);
    if (status == BL_OK)
        bl_log(copy->context, BL_LOG_INFO, "%s.%s %s. Reading it again", db, table, cause);
    if (status != BL_END)
        return status;
    bl_log(copy->context, BL_LOG_WARNING,
           "%s.%s %s, so its copy is wrong until `binlane state snapshot --to TARGET %s.%s "
           "--replace`. --on-unlogged reread does that by itself",
           db, table, cause, db, table);
    return BL_OK;
}

static bl_status note_changed_names(bl_copy *copy, const bl_design *design, bl_error *err)
{
    const bl_mapping *mapping = design->mapping;
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < mapping->count; i++) {
        const bl_field *field = &mapping->fields[i];
        if (strcmp(field->name, field->def.name) != 0 &&
            (!design->origins[i] || strcmp(design->origins[i]->name, field->name) != 0))
            status = bl_unfit_note(copy->tally, BL_UNFIT_NAME, mapping->table->db,
                                   mapping->table->name, field, err);
    }
    return status;
}

static bl_status name_design(bl_design *design, const bl_table_name *name, bl_error *err)
{
    const bl_table *source = design->mapping->table;
    bl_target_table *table = &design->table;
    bool ok = bl_replace_name(&table->source.db, source->db) &&
              bl_replace_name(&table->source.table, source->name) &&
              bl_replace_name(&table->name.db, name->db) &&
              bl_replace_name(&table->name.table, name->table);
    return ok ? BL_OK : bl_fail_memory(err);
}

static bool hides_differently(const bl_design *design)
{
    for (size_t i = 0; i < design->table.column_count; i++) {
        const bl_target_column *origin = design->origins[i];
        if (origin && !bl_texts_equal(origin->hiding, design->table.columns[i].hiding))
            return true;
    }
    return false;
}

/* The capture has seen to DDL. If the two disagreed on a definition, rereading would never end. */
static bl_status reread_if_unexplained(bl_copy *copy, bl_copy_table *own, const bl_design *design,
                                       bool *is_doubtful, bl_error *err)
{
    const bl_table *table = design->mapping->table;
    bool is_masked_anew = hides_differently(design);
    *is_doubtful =
        !own->is_empty && (is_masked_anew || (!design->effect && bl_design_reshapes(design)));
    if (!*is_doubtful)
        return BL_OK;
    if (own->was_reread && !design->effect) {
        bl_copy_warn_once(own, BL_WARNED_DEFINITION, "its columns keep changing without DDL");
        return BL_OK;
    }
    own->was_reread = !design->effect;
    return bl_copy_reread(copy, table->db, table->name,
                          is_masked_anew ? "has other masks than its copy"
                                         : "has other columns than its copy, and no DDL says why",
                          err);
}

/* Only the source can tell that no row holds a NULL. */
static void keep_nullable(bl_design *design, bl_alter_mode mode)
{
    for (size_t i = 0; i < design->table.column_count && !mode.is_empty; i++) {
        const bl_target_column *origin = design->origins[i];
        bl_target_column *column = &design->table.columns[i];
        bool is_vouched = design->effect && !mode.converts && origin && !origin->source_not_null;
        if (origin && !origin->not_null && !is_vouched && !design->mapping->fields[i].in_key)
            column->not_null = false;
    }
}

static bl_status replace_record(bl_copy *copy, bl_copy_table *own, bl_design *design,
                                bl_alter_mode mode, bl_error *err)
{
    json_t *before = bl_target_table_encode(&own->record);
    json_t *after = bl_target_table_encode(&design->table);
    bool is_same =
        json_equal(before, after) && !(design->effect && design->effect->column_change_count);
    json_decref(before);
    json_decref(after);
    if (is_same)
        return BL_OK;
    bl_status status = note_changed_names(copy, design, err);
    if (status != BL_OK || (status = bl_copy_plan_alter(copy, design, mode, err)) != BL_OK)
        return status;
    bl_mapping_clear(&own->mapping);
    bl_target_table_clear(&own->record);
    own->record = design->table;
    design->table = (bl_target_table){0};
    bl_copy_tables_store(&copy->tables, own);
    return BL_OK;
}

/* A cascade can move a row into the unread part of a table, and then the row comes twice. */
static bool can_add_key_late(const bl_copy *copy, const bl_design *design)
{
    return design->table.is_loading && copy->target->dialect->adds_key_late &&
           !bl_table_def_cascades_updates(design->mapping->table->def);
}

static bl_status alter(bl_copy *copy, bl_copy_table *own, bl_design *design, bl_sync_reason reason,
                       bl_error *err)
{
    bool is_doubtful = false;
    bl_status status = reason.starts_empty ? bl_copy_empty_table(copy, own, err) : BL_OK;
    if (status == BL_OK)
        status = reread_if_unexplained(copy, own, design, &is_doubtful, err);
    is_doubtful |= reason.ddl && reason.ddl->cause.size > 0;
    bl_load_stage stage = stage_of(copy, design->mapping->table);
    if (status == BL_OK && stage >= BL_LOAD_FROM_START && bl_design_reshapes(design))
        status = bl_copy_empty_table(copy, own, err);
    if (status != BL_OK || (status = name_design(design, &own->record.name, err)) != BL_OK)
        return status;

    bl_alter_mode mode = {.is_empty = own->is_empty, .converts = is_doubtful && !own->is_empty};
    bl_target_table *table = &design->table;
    table->is_adopted = own->record.is_adopted;
    table->is_loading = stage != BL_LOAD_NONE;
    table->lacks_key = own->record.lacks_key && !reason.needs_key && can_add_key_late(copy, design);
    keep_nullable(design, mode);
    status = bl_design_indexes(design, err);
    return status == BL_OK ? replace_record(copy, own, design, mode, err) : status;
}

/* The design is then made again, as a change to the table that was found. */
static bl_status adopt(bl_copy *copy, bl_design *design, const bl_inspection *found,
                       bl_copy_table **own, bl_error *err)
{
    bl_target_table record = {0};
    bl_status status = bl_copy_adopt(copy, design, found, &record, err);
    if (status == BL_OK)
        status = bl_copy_tables_add(&copy->tables, &record, own, err);
    bl_target_table_clear(&record);
    if (status != BL_OK)
        return status;
    bl_copy_tables_store(&copy->tables, *own);
    bl_design_clear(design);
    design->old = &(*own)->record;
    design->effect = NULL;
    if ((status = bl_design_columns(design, err)) != BL_OK)
        return status;
    return alter(copy, *own, design, (bl_sync_reason){.starts_empty = true}, err);
}

static bl_status create(bl_copy *copy, bl_design *design, bl_copy_table **own, bl_error *err)
{
    bl_target_table *table = &design->table;
    table->lacks_key = can_add_key_late(copy, design);
    bl_plan_create_table(&copy->plan, table);
    for (size_t i = 0; i < table->index_count; i++)
        bl_plan_create_index(&copy->plan, &table->name, &table->indexes[i]);
    bl_status status = bl_copy_tables_add(&copy->tables, table, own, err);
    if (status != BL_OK)
        return status;
    (*own)->is_empty = (*own)->is_inspected = true;
    bl_copy_tables_store(&copy->tables, *own);
    return BL_OK;
}

static bl_status add_table(bl_copy *copy, bl_design *design, bl_copy_table **own, bl_error *err)
{
    const bl_table *table = design->mapping->table;
    const bl_table_name source = {(char *)table->db, (char *)table->name};
    bl_table_name name = {0};
    bl_inspection found = {0};
    bl_status status = bl_copy_name_table(copy, &source, &name, err);
    if (status == BL_OK && (status = name_design(design, &name, err)) == BL_OK &&
        (status = note_changed_names(copy, design, err)) == BL_OK)
        status = bl_copy_claim_name(copy, &source, &name, &found, err);
    design->table.is_loading = stage_of(copy, table) != BL_LOAD_NONE;
    design->table.is_adopted = found.exists;
    if (status == BL_OK)
        status = bl_design_indexes(design, err);
    if (status == BL_OK)
        status =
            found.exists ? adopt(copy, design, &found, own, err) : create(copy, design, own, err);
    bl_inspection_clear(&found);
    bl_table_name_clear(&name);
    copy->links_generation = 0;
    return status;
}

static void warn_of_ambiguous_key(const bl_mapping *mapping, bl_copy_table *own)
{
    for (size_t part = 0; part < mapping->key_count; part++) {
        if (mapping->key[part]->is_ambiguous)
            bl_copy_warn_once(
                own, BL_WARNED_KEY,
                "its key column %s has an empty or repeated label, so two rows become "
                "one if their keys read alike",
                mapping->key[part]->def.name);
    }
}

bl_status bl_copy_sync(bl_copy *copy, const bl_table *table, bl_sync_reason reason,
                       bl_copy_table **own, bl_error *err)
{
    bl_mapping mapping;
    bl_design design = {
        .mapping = &mapping,
        .old = *own ? &(*own)->record : NULL,
        .effect = reason.ddl ? reason.ddl->now.effect : NULL,
        .server = reason.ddl || !*own ? bl_capture_definitions(copy->capture)->server : NULL,
    };
    copy->last_table = NULL;
    bl_status status = bl_mapping_init(&mapping, copy->target, table, err);
    if (status == BL_OK)
        status = bl_design_columns(&design, err);
    if (status == BL_OK)
        status =
            *own ? alter(copy, *own, &design, reason, err) : add_table(copy, &design, own, err);
    if (status == BL_OK)
        warn_of_ambiguous_key(&mapping, *own);
    bl_design_clear(&design);
    bl_mapping_clear(&mapping);
    return status;
}

bl_status bl_copy_sync_def(bl_copy *copy, bl_table_def *def, bl_sync_reason reason,
                           bl_copy_table **own, bl_error *err)
{
    const bl_table *table = NULL;
    bl_status status = def ? bl_capture_make_table(copy->capture, def, &table, err) : BL_OK;
    if (status == BL_OK && table)
        status = bl_copy_sync(copy, table, reason, own, err);
    bl_table_release(table);
    return status;
}
