/* SQLite can add and drop a column. For another type or key, the table is built anew. */
#include "database/sqlite/sqlite.h"

static const bl_table_name draft = {"", "_binlane_draft"};

static bool needs_new_table(const bl_table_diff *diff)
{
    bool is_retyped = false;
    for (size_t i = 0; i < diff->table->column_count; i++) {
        const bl_target_column *old = diff->columns[i].old;
        is_retyped |= old && strcmp(old->type, diff->table->columns[i].type) != 0;
    }
    return is_retyped || diff->drops_key || diff->adds_key;
}

static void alter_in_place(bl_plan *plan, const bl_table_diff *diff)
{
    const bl_table_name *name = &diff->table->name;
    for (size_t i = 0; i < diff->table->column_count; i++) {
        const bl_target_column *column = &diff->table->columns[i];
        if (!diff->columns[i].old)
            bl_plan_add(plan, name, "ALTER TABLE %T ADD %I %s", name, column->name, column->type);
    }
    for (size_t i = 0; i < diff->dropped_count && !diff->keeps_dropped; i++)
        bl_plan_add(plan, name, "ALTER TABLE %T DROP %I", name, diff->dropped[i].name);
    bl_plan_fill_columns(plan, diff);
}

static void carry_column(bl_target *target, const char *name, const char *type, bl_buffer *body,
                         bl_buffer *values)
{
    bl_target_format(target, body, ", %I %s", name, type);
    bl_target_format(target, values, ", %I", name);
}

static void fill_draft(bl_plan *plan, const bl_table_diff *diff)
{
    bl_target *target = plan->target;
    bl_target_table table = *diff->table;
    bl_buffer body = {0};
    bl_buffer values = {0};
    table.lacks_key = true;
    bl_write_table_body(target, &table, &body);
    for (size_t i = 0; i < table.column_count; i++) {
        const bl_column_diff *column = &diff->columns[i];
        bl_buffer_text(&values, i > 0 ? ", " : "");
        bl_target_format(target, &values, column->old ? "%I" : "%s",
                         column->old    ? table.columns[i].name
                         : column->fill ? column->fill
                                        : "NULL");
    }
    for (size_t i = 0; i < diff->dropped_count && diff->keeps_dropped; i++)
        carry_column(target, diff->dropped[i].name, diff->dropped[i].type, &body, &values);
    for (size_t i = 0; i < diff->extras.count; i++)
        carry_column(target, diff->extras.items[i], diff->extra_types.items[i], &body, &values);
    if (table.key.columns.count > 0) {
        bl_buffer_text(&body, ", ");
        bl_write_key(target, &table.key, &body);
    }
    bl_plan_add(plan, &table.name, "CREATE TABLE %T (%s)", &draft, bl_buffer_terminated(&body));
    bl_plan_add(plan, &table.name, "INSERT INTO %T SELECT %s FROM %T", &draft,
                bl_buffer_terminated(&values), &table.name);
    plan->failed |= body.failed || values.failed;
    bl_buffer_clear(&body);
    bl_buffer_clear(&values);
}

/* The indexes and triggers go with the old table, so they are made again. */
static bl_status add_dependents(bl_plan *plan, const bl_table_name *name, bl_error *err)
{
    const bl_span *cells = NULL;
    bl_status status = bl_target_query(plan->target, err,
                                       "SELECT sql FROM sqlite_master WHERE type <> 'table' AND "
                                       "tbl_name = %L COLLATE NOCASE AND sql IS NOT NULL",
                                       name->table);
    while (status == BL_OK &&
           (status = bl_target_next_row(plan->target, 1, &cells, err)) == BL_OK) {
        bl_buffer sql = {0};
        bl_buffer_span(&sql, cells[0]);
        bl_plan_add_text(plan, name, &sql);
    }
    return status == BL_END ? BL_OK : status;
}

bl_status bl_sqlite_alter_table(bl_plan *plan, const bl_table_diff *diff, bl_error *err)
{
    const bl_table_name *name = &diff->table->name;
    if (!needs_new_table(diff)) {
        alter_in_place(plan, diff);
        return BL_OK;
    }
    fill_draft(plan, diff);
    bl_plan_add(plan, name, "DROP TABLE %T", name);
    /* Otherwise a view of the table, which is missing for now, would fail the rename. */
    bl_plan_add(plan, name, "PRAGMA legacy_alter_table = ON");
    bl_plan_add(plan, name, "ALTER TABLE %T RENAME TO %T", &draft, name);
    bl_plan_add(plan, name, "PRAGMA legacy_alter_table = OFF");
    return add_dependents(plan, name, err);
}
