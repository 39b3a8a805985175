#include "format/sql_table.h"

#include <stdlib.h>

#include "schema/edit.h"
#include "value/sql_text.h"

static const bl_column_def *find_named(const bl_table_def *def, const char *name)
{
    size_t index = bl_find_column(def, name);
    return index < def->column_count ? &def->columns[index] : NULL;
}

/* The logged column that has become this one, or NULL. */
static const bl_sql_column *find_logged(const bl_sql_table *table, const bl_column_def *def)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].def == def)
            return &table->columns[i];
    }
    return NULL;
}

static bool is_computed(const bl_column_def *def)
{
    return def->generated || def->row_start || def->row_end;
}

static void set_column(bl_sql_column *column, const bl_column_def *logged, const char *name,
                       const bl_table_def *later)
{
    column->logged = logged;
    if (!name)
        return;
    column->def = later ? find_named(later, name) : logged;
    column->is_written = column->def && !is_computed(column->def);
    bl_sql_identifier(&column->name, name);
}

/* A definition that was made from a table map does not say, so any such column may. */
static void mark_auto_updates(bl_sql_table *table, const bl_table_def *def)
{
    for (size_t i = 0; i < table->column_count; i++) {
        bl_sql_column *column = &table->columns[i];
        if (!column->is_written)
            continue;
        bl_sql_type type = column->def->type;
        bool is_in_doubt = def->cascades == BL_CASCADES_UNKNOWN &&
                           (type == BL_SQL_TIMESTAMP || type == BL_SQL_DATETIME);
        column->may_auto_update = column->def->on_update || is_in_doubt;
    }
}

static bool key_has(const bl_table_def *def, const bl_key_def *key, const bl_column_def *column)
{
    for (size_t i = 0; key && i < key->column_count; i++) {
        if (&def->columns[key->columns[i]] == column)
            return true;
    }
    return false;
}

/* A key with a column that the rows lack cannot find them. */
static void mark_keys(bl_sql_table *table, const bl_table_def *def)
{
    const bl_key_def *key = bl_table_def_row_key(def);
    table->has_key = key && key->column_count > 0;
    for (size_t i = 0; table->has_key && i < key->column_count; i++)
        table->has_key = find_logged(table, &def->columns[key->columns[i]]) != NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        bl_sql_column *column = &table->columns[i];
        column->is_key = table->has_key && key_has(def, key, column->def);
        for (size_t at = 0; at < def->key_count; at++)
            column->is_indexed |= key_has(def, &def->keys[at], column->def);
    }
}

/* What ALTER TABLE gave the other rows. NULL if an INSERT needs none, or no literal is right. */
static const char *implicit_default(const bl_column_def *def)
{
    if (def->nullable || def->default_kind != BL_DEFAULT_NONE || def->auto_increment ||
        is_computed(def))
        return NULL;
    if (def->type <= BL_SQL_TIMESTAMP)
        return "0";
    if (bl_column_is_string(def) || def->type == BL_SQL_SET)
        return "''";
    return def->type == BL_SQL_JSON ? "'null'" : NULL;
}

static void add_later_column(bl_sql_table *table, const bl_column_def *def)
{
    if (implicit_default(def)) {
        bl_buffer_text(&table->filled_names, ", ");
        bl_sql_identifier(&table->filled_names, def->name);
        bl_buffer_printf(&table->filled_values, ", %s", implicit_default(def));
    }
    if (def->on_update) {
        bl_buffer_text(&table->kept, ", ");
        bl_sql_identifier(&table->kept, def->name);
        bl_buffer_text(&table->kept, " = ");
        bl_sql_identifier(&table->kept, def->name);
    }
}

static bool has_failed(const bl_sql_table *table)
{
    bool failed = table->name.failed || table->filled_names.failed || table->filled_values.failed ||
                  table->kept.failed;
    for (size_t i = 0; i < table->column_count; i++)
        failed |= table->columns[i].name.failed;
    return failed;
}

bl_sql_table *bl_sql_table_new(const bl_table *table, const bl_later_table *later)
{
    const bl_table_def *later_def = later ? later->def : NULL;
    bl_sql_table *made = calloc(1, sizeof *made + table->column_count * sizeof *made->columns);
    if (!made)
        return NULL;
    made->column_count = table->column_count;
    bl_sql_identifier(&made->name, later ? later->db : table->db);
    bl_buffer_byte(&made->name, '.');
    bl_sql_identifier(&made->name, later ? later->name : table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_column_def *logged = table->columns[i].def;
        set_column(&made->columns[i], logged, later ? later->columns[i] : logged->name, later_def);
    }
    mark_keys(made, later_def ? later_def : table->def);
    mark_auto_updates(made, later_def ? later_def : table->def);
    for (size_t i = 0; later_def && i < later_def->column_count; i++) {
        if (!find_logged(made, &later_def->columns[i]))
            add_later_column(made, &later_def->columns[i]);
    }
    if (!has_failed(made))
        return made;
    bl_sql_table_free(made);
    return NULL;
}

void bl_sql_table_free(void *table)
{
    bl_sql_table *self = table;
    if (!self)
        return;
    for (size_t i = 0; i < self->column_count; i++)
        bl_buffer_clear(&self->columns[i].name);
    bl_buffer_clear(&self->name);
    bl_buffer_clear(&self->filled_names);
    bl_buffer_clear(&self->filled_values);
    bl_buffer_clear(&self->kept);
    free(self);
}
