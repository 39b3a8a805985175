#include "database/plan.h"

void bl_plan_clear(bl_plan *plan)
{
    json_decref(plan->steps);
    plan->steps = NULL;
    plan->failed = false;
}

static void add_step(bl_plan *plan, const bl_table_name *table, bl_buffer *sql, bool creates)
{
    if (!plan->steps)
        plan->steps = json_array();
    json_t *step = json_pack("{ss ss ss sb}", "schema", table->db, "name", table->table, "sql",
                             bl_buffer_terminated(sql), "creates", creates);
    plan->failed |= json_array_append_new(plan->steps, step) != 0 || sql->failed;
    bl_buffer_clear(sql);
}

void bl_plan_add_text(bl_plan *plan, const bl_table_name *table, bl_buffer *sql)
{
    if (sql->size > 0 || sql->failed)
        add_step(plan, table, sql, false);
}

void bl_plan_add(bl_plan *plan, const bl_table_name *table, const char *pattern, ...)
{
    bl_buffer sql = {0};
    va_list arguments;
    va_start(arguments, pattern);
    bl_target_vformat(plan->target, &sql, pattern, arguments);
    va_end(arguments);
    bl_plan_add_text(plan, table, &sql);
}

void bl_plan_create_schema(bl_plan *plan, const bl_table_name *table)
{
    bl_buffer sql = {0};
    bl_target_format(plan->target, &sql, plan->target->dialect->create_schema, table->db);
    add_step(plan, table, &sql, true);
}

void bl_write_column_type(const bl_target_column *column, bl_buffer *sql)
{
    bl_buffer_printf(sql, " %s%s%s%s%s", column->type, column->not_null ? " NOT NULL" : " NULL",
                     column->preset ? " DEFAULT " : "", column->preset ? column->preset : "",
                     column->invisible ? " INVISIBLE" : "");
}

static void write_parts(bl_target *target, const bl_target_index *index, bl_buffer *sql)
{
    for (size_t i = 0; i < index->columns.count; i++) {
        bl_buffer_text(sql, i == 0 ? " (" : ", ");
        bl_target_format(target, sql, index->kind == BL_INDEX_LOWER_CASE ? "lower(%I)%s" : "%I%s",
                         index->columns.items[i], index->suffixes.items[i]);
    }
    bl_buffer_byte(sql, ')');
}

void bl_write_key(bl_target *target, const bl_target_index *key, bl_buffer *sql)
{
    if (!target->dialect->has_index_scopes)
        bl_target_format(target, sql, "CONSTRAINT %I ", key->name);
    bl_buffer_text(sql, "PRIMARY KEY");
    write_parts(target, key, sql);
}

void bl_write_table_body(bl_target *target, const bl_target_table *table, bl_buffer *sql)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_target_column *column = &table->columns[i];
        bl_target_format(target, sql, "%s%I", i > 0 ? ", " : "", column->name);
        bl_write_column_type(column, sql);
    }
    if (table->key.columns.count > 0 && !table->lacks_key) {
        bl_buffer_text(sql, ", ");
        bl_write_key(target, &table->key, sql);
    }
}

void bl_plan_create_table(bl_plan *plan, const bl_target_table *table)
{
    bl_buffer sql = {0};
    bl_target_format(plan->target, &sql, "CREATE TABLE %T (", &table->name);
    bl_write_table_body(plan->target, table, &sql);
    bl_buffer_printf(&sql, ")%s", plan->target->dialect->table_options);
    add_step(plan, &table->name, &sql, true);
}

void bl_plan_create_index(bl_plan *plan, const bl_table_name *table, const bl_target_index *index)
{
    bl_buffer sql = {0};
    bl_target_format(plan->target, &sql, "CREATE %s%sINDEX %I ON %T%s",
                     index->kind == BL_INDEX_UNIQUE ? "UNIQUE " : "",
                     index->kind == BL_INDEX_FULLTEXT ? "FULLTEXT " : "", index->name, table,
                     index->kind == BL_INDEX_HASH ? " USING hash" : "");
    write_parts(plan->target, index, &sql);
    bl_plan_add_text(plan, table, &sql);
}

void bl_plan_fill_columns(bl_plan *plan, const bl_table_diff *diff)
{
    const bl_table_name *name = &diff->table->name;
    bl_buffer sql = {0};
    for (size_t i = 0; i < diff->table->column_count; i++) {
        const bl_target_column *column = &diff->table->columns[i];
        if (!diff->columns[i].fill || bl_texts_equal(diff->columns[i].fill, column->preset))
            continue;
        bl_target_format(plan->target, &sql, sql.size == 0 ? "UPDATE %T SET " : ", ", name);
        bl_target_format(plan->target, &sql, "%I = %s", column->name, diff->columns[i].fill);
    }
    bl_plan_add_text(plan, name, &sql);
}

void bl_start_clause(bl_target *target, const bl_table_name *table, bl_buffer *sql)
{
    bl_target_format(target, sql, sql->size == 0 ? "ALTER TABLE %T " : ", ", table);
}

void bl_plan_rename_column(bl_plan *plan, const bl_table_name *table, const bl_target_column *from,
                           const char *to)
{
    bl_plan_add(plan, table, "ALTER TABLE %T RENAME COLUMN %I TO %I", table, from->name, to);
}

void bl_plan_drop_index(bl_plan *plan, const bl_table_name *table, const char *name)
{
    bl_plan_add(plan, table, "DROP INDEX IF EXISTS %T", &(bl_table_name){table->db, (char *)name});
}
