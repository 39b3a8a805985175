/* The steps from a table as it is to its design: indexes, then names, then all else. */
#include <stdlib.h>

#include "change/fill.h"
#include "copy/internal.h"
#include "schema/names.h"

typedef struct alteration {
    bl_copy *copy;
    bl_design *design;
    const bl_table_name *name;
    bl_inspection found;
    bl_table_diff diff;
} alteration;

static void clear_alteration(alteration *work)
{
    bl_table_diff *diff = &work->diff;
    for (size_t i = 0; diff->columns && i < diff->table->column_count; i++)
        free(diff->columns[i].fill);
    for (size_t i = 0; i < diff->dropped_count; i++)
        free(diff->dropped[i].name);
    free(diff->columns);
    free(diff->dropped);
    bl_text_list_clear(&diff->extras);
    bl_text_list_clear(&diff->extra_types);
    bl_inspection_clear(&work->found);
}

static bool has_index(const bl_target_table *table, const char *name)
{
    for (size_t i = 0; i < table->index_count; i++) {
        if (strcmp(table->indexes[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool has_column(const bl_target_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (bl_name_equal(table->columns[i].name, name))
            return true;
    }
    return false;
}

/* Returns the column's name from now on, on the heap: a spare one if it is `moved`. */
static char *move_column(alteration *work, const bl_target_column *column, bool moved,
                         const char *infix)
{
    bl_copy *copy = work->copy;
    char *name = moved ? bl_copy_spare_name(copy, column->name, infix) : strdup(column->name);
    if (name && moved)
        copy->target->dialect->rename_column(&copy->plan, work->name, column, name);
    copy->plan.failed |= !name;
    return name;
}

static void list_dropped(alteration *work)
{
    const bl_target_table *old = work->design->old;
    for (size_t i = 0; i < old->column_count; i++) {
        bl_target_column column = old->columns[i];
        if (bl_design_new_name(work->design, column.name))
            continue;
        column.name =
            move_column(work, &column, has_column(work->diff.table, column.name), "_dropped_");
        if (column.name)
            work->diff.dropped[work->diff.dropped_count++] = column;
    }
}

/* Those that the user has added, or that --keep-dropped has kept. */
static void list_extras(alteration *work)
{
    const bl_inspection *found = &work->found;
    for (size_t i = 0; i < found->columns.count; i++) {
        bl_target_column column = {.name = found->columns.items[i], .type = found->types.items[i]};
        if (has_column(work->design->old, column.name))
            continue;
        bool is_needed = has_column(work->diff.table, column.name);
        char *name = move_column(work, &column, is_needed, "_dropped_");
        if (name && is_needed)
            bl_log(work->copy->context, BL_LOG_WARNING,
                   "%s.%s now has a column %s, so the target's own column of that name becomes %s",
                   work->diff.table->source.db, work->diff.table->source.table, column.name, name);
        work->copy->plan.failed |= !name || !bl_text_list_add(&work->diff.extras, name) ||
                                   !bl_text_list_add(&work->diff.extra_types, column.type);
        free(name);
    }
}

static bool is_renamed(const bl_design *design, size_t index)
{
    const bl_target_column *origin = design->origins[index];
    return origin && strcmp(origin->name, design->table.columns[index].name) != 0;
}

/* Columns can trade names, so one whose name is needed goes by a spare name first. */
static void rename_columns(alteration *work)
{
    const bl_design *design = work->design;
    size_t count = design->table.column_count;
    char **names = (char **)calloc(count, sizeof *names);
    work->copy->plan.failed |= !names;
    for (size_t i = 0; names && i < count; i++) {
        if (is_renamed(design, i))
            names[i] =
                move_column(work, design->origins[i],
                            has_column(&design->table, design->origins[i]->name), "_moving_");
    }
    for (size_t i = 0; names && i < count; i++) {
        if (!names[i])
            continue;
        bl_target_column column = *design->origins[i];
        column.name = names[i];
        work->copy->target->dialect->rename_column(&work->copy->plan, work->name, &column,
                                                   design->table.columns[i].name);
        free(names[i]);
    }
    free((void *)names);
}

/* A column whose values are not known stays NULL. */
static bl_status find_fill(alteration *work, size_t index, bl_error *err)
{
    const bl_mapping *mapping = work->design->mapping;
    bl_buffer own = {0};
    bl_buffer text = {0};
    bl_value value;
    bl_status status = BL_OK;
    if (!work->design->effect || !bl_table_column_fill(mapping->columns[index], &own, &value)) {
        bl_target_column *column = &work->design->table.columns[index];
        column->not_null = column->invisible = false;
    } else if (value.type != BL_VALUE_NULL) {
        status =
            bl_write_field(mapping, &mapping->fields[index], &value, work->copy->tally, &text, err);
        work->diff.columns[index].fill = bl_span_dup(bl_buffer_view(&text));
        work->copy->plan.failed |= text.failed || !work->diff.columns[index].fill;
    }
    bl_buffer_clear(&own);
    bl_buffer_clear(&text);
    return status;
}

static bl_status compare_columns(alteration *work, bl_error *err)
{
    bl_design *design = work->design;
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < design->table.column_count; i++) {
        work->diff.columns[i].old = design->origins[i];
        if (!design->origins[i] && !work->diff.is_empty)
            status = find_fill(work, i, err);
    }
    return status;
}

static void compare_keys(alteration *work)
{
    const bl_target_table *old = work->design->old;
    const bl_target_table *table = work->diff.table;
    bool had_key = old->key.columns.count > 0 && !old->lacks_key;
    bool has_key = table->key.columns.count > 0 && !table->lacks_key;
    bool stays = had_key && has_key && bl_design_keeps_index(work->design, &old->key, &table->key);
    work->diff.drops_key = had_key && !stays && work->found.key_name;
    work->diff.adds_key = has_key && !stays;
}

static bl_status plan_steps(alteration *work, bl_error *err)
{
    bl_plan *plan = &work->copy->plan;
    const bl_dialect *dialect = plan->target->dialect;
    const bl_target_table *old = work->design->old;
    const bl_target_table *table = work->diff.table;
    for (size_t i = 0; i < old->index_count; i++) {
        if (!has_index(table, old->indexes[i].name))
            dialect->drop_index(plan, work->name, old->indexes[i].name);
    }
    list_dropped(work);
    list_extras(work);
    rename_columns(work);
    compare_keys(work);
    bl_status status = compare_columns(work, err);
    if (status == BL_OK)
        status = bl_copy_catch_up_plan(work->copy, err);
    if (status == BL_OK)
        status = dialect->alter_table(plan, &work->diff, err);
    for (size_t i = 0; i < table->index_count; i++) {
        if (!has_index(old, table->indexes[i].name))
            bl_plan_create_index(plan, work->name, &table->indexes[i]);
    }
    return status;
}

bl_status bl_copy_plan_alter(bl_copy *copy, bl_design *design, bl_alter_mode mode, bl_error *err)
{
    alteration work = {.copy = copy, .design = design, .name = &design->table.name};
    work.diff = (bl_table_diff){
        .old = design->old,
        .table = &design->table,
        .found = &work.found,
        .columns = calloc(design->table.column_count + 1, sizeof(bl_column_diff)),
        .dropped = calloc(design->old->column_count + 1, sizeof(bl_target_column)),
        .keeps_dropped = copy->context->config->keep_dropped && design->effect,
        .is_empty = mode.is_empty,
        .converts = mode.converts,
    };
    bl_status status = work.diff.columns && work.diff.dropped
                           ? bl_target_inspect(copy->target, work.name, &work.found, err)
                           : bl_fail_memory(err);
    if (status == BL_OK)
        status = plan_steps(&work, err);
    clear_alteration(&work);
    return status;
}
