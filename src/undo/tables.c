#include "undo/tables.h"

#include <stdlib.h>

#include "schema/column_type.h"
#include "schema/history.h"
#include "schema/names.h"
#include "schema/online_change.h"

static void free_names(char **names, size_t count)
{
    for (size_t i = 0; names && i < count; i++)
        free(names[i]);
    free((void *)names);
}

static void free_table(bl_undo_table *table)
{
    free_names(table->names, table->logged->column_count);
    free_names(table->shadow_names, table->logged->column_count);
    free(table->swapped_name);
    bl_table_name_clear(&table->name);
    bl_sql_table_free(table->sql);
    bl_table_def_release(table->def);
    bl_table_release(table->logged);
    free(table);
}

void bl_undo_tables_clear(bl_undo_tables *tables)
{
    for (uint32_t i = 0; i < tables->count; i++)
        free_table(tables->items[i]);
    free((void *)tables->items);
    bl_table_cache_clear(&tables->by_id);
    bl_map_clear(&tables->by_name, NULL);
}

static bool copy_logged_names(bl_undo_table *table)
{
    const bl_table *logged = table->logged;
    table->name = (bl_table_name){strdup(logged->db), strdup(logged->name)};
    table->names = (char **)calloc(logged->column_count + 1, sizeof *table->names);
    bool copied = table->name.db && table->name.table && table->names;
    for (size_t i = 0; copied && i < logged->column_count; i++)
        copied = bl_replace_name(&table->names[i], logged->columns[i].def->name);
    return copied;
}

static bl_undo_table *add_table(bl_undo_tables *tables, const bl_table *logged)
{
    bl_undo_table **items = (bl_undo_table **)realloc(
        (void *)tables->items, (tables->count + 1) * sizeof(bl_undo_table *));
    if (!items)
        return NULL;
    tables->items = items;
    bl_undo_table *table = calloc(1, sizeof *table + logged->column_count * sizeof *table->columns);
    if (!table)
        return NULL;
    table->logged = bl_table_retain(logged);
    table->index = tables->count;
    items[tables->count++] = table;
    return copy_logged_names(table) ? table : NULL;
}

/* A server gives a table a new id whenever it opens it anew, so look it up by its name too. */
bl_undo_table *bl_undo_tables_get(bl_undo_tables *tables, const bl_table *logged)
{
    bl_undo_table *table = bl_table_cache_get(&tables->by_id, logged);
    if (table)
        return table;
    bl_buffer key = {0};
    void **slot = bl_map_slot(&tables->by_name, bl_name_key(&key, logged->db, logged->name));
    if (slot && !key.failed) {
        table = *slot;
        if (!table || table->logged->column_count != logged->column_count ||
            !bl_table_defs_alike(table->logged->def, logged->def))
            *slot = table = add_table(tables, logged);
    }
    bl_buffer_clear(&key);
    return bl_table_cache_put(&tables->by_id, logged, table);
}

static bool is_same(const bl_undo_tables *tables, const char *a, const char *b)
{
    return a && b && (tables->folds_names ? bl_name_equal(a, b) : strcmp(a, b) == 0);
}

static bool is_named(const bl_undo_tables *tables, const bl_undo_table *table, const char *db,
                     const char *name)
{
    return is_same(tables, table->name.db, db) && is_same(tables, table->name.table, name);
}

static bool is_helper_of(const bl_undo_tables *tables, const char *name, bl_helper_role role,
                         const char *base)
{
    bl_helper helper = bl_helper_of(name);
    for (const char *at = helper.base; helper.role == role && at; at = bl_helper_next_base(at)) {
        if (is_same(tables, at, base))
            return true;
    }
    return false;
}

static const bl_column_change *find_change(const bl_effect *effect, const char *name)
{
    for (size_t i = 0; name && i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (change->from && bl_name_equal(change->from, name))
            return change;
    }
    return NULL;
}

/* From here on, each function returns false if out of memory. */

static bool follow_columns(char **names, size_t count, const bl_effect *effect)
{
    for (size_t i = 0; i < count; i++) {
        const bl_column_change *change = find_change(effect, names[i]);
        if (change && !change->to) {
            free(names[i]);
            names[i] = NULL;
        } else if (change && !bl_replace_name(&names[i], change->to)) {
            return false;
        }
    }
    return true;
}

static bool follow_shadow(bl_undo_table *table, const bl_effect *effect)
{
    size_t count = table->logged->column_count;
    if (effect->kind == BL_EFFECT_CREATE || !table->shadow_names) {
        free_names(table->shadow_names, count);
        table->shadow_names = (char **)calloc(count + 1, sizeof *table->shadow_names);
        for (size_t i = 0; table->shadow_names && i < count; i++) {
            if (table->names[i] && !bl_replace_name(&table->shadow_names[i], table->names[i]))
                return false;
        }
    }
    return table->shadow_names && follow_columns(table->shadow_names, count, effect);
}

/* The rows live on in the shadow table, which now has the table's name. */
static void follow_swap(bl_undo_table *table)
{
    free(table->name.table);
    table->name.table = table->swapped_name;
    table->swapped_name = NULL;
    if (table->shadow_names) {
        free_names(table->names, table->logged->column_count);
        table->names = table->shadow_names;
        table->shadow_names = NULL;
    }
}

static bool follow_rename(const bl_undo_tables *tables, bl_undo_table *table,
                          const bl_effect *effect)
{
    free(table->swapped_name);
    table->swapped_name = NULL;
    if (is_helper_of(tables, effect->table, BL_HELPER_RETIRED, table->name.table) &&
        !bl_replace_name(&table->swapped_name, table->name.table))
        return false;
    return follow_columns(table->names, table->logged->column_count, effect) &&
           bl_replace_name(&table->name.db, effect->db) &&
           bl_replace_name(&table->name.table, effect->table);
}

static bool follow_own_effect(bl_undo_table *table, const bl_outcome *outcome,
                              const bl_effect *effect)
{
    table->is_dropped =
        effect->kind == BL_EFFECT_DROP || (effect->kind == BL_EFFECT_CREATE && !effect->if_absent);
    table->was_emptied |= outcome->kind == BL_STATEMENT_TRUNCATE;
    return follow_columns(table->names, table->logged->column_count, effect);
}

static bool follow_other_effect(const bl_undo_tables *tables, bl_undo_table *table,
                                const bl_effect *effect)
{
    bool is_in_db = is_same(tables, table->name.db, effect->db);
    bool is_renamed = effect->kind == BL_EFFECT_RENAME;
    if (is_in_db && is_renamed && is_same(tables, table->swapped_name, effect->table) &&
        is_helper_of(tables, effect->old_table, BL_HELPER_SHADOW, effect->table)) {
        follow_swap(table);
        return true;
    }
    if (is_in_db && effect->kind <= BL_EFFECT_ALTER &&
        is_helper_of(tables, effect->table, BL_HELPER_SHADOW, table->name.table))
        return follow_shadow(table, effect);
    table->has_lost_name |= (is_renamed || effect->kind == BL_EFFECT_CREATE) &&
                            is_same(tables, table->logged->db, effect->db) &&
                            is_same(tables, table->logged->name, effect->table);
    return true;
}

static bool follow_effect(const bl_undo_tables *tables, bl_undo_table *table,
                          const bl_outcome *outcome, const bl_effect *effect)
{
    if (!effect->table) {
        table->is_dropped =
            (effect->kind == BL_EFFECT_DROP || effect->removal != BL_REMOVES_NOTHING) &&
            is_same(tables, table->name.db, effect->db);
        return true;
    }
    if (effect->kind == BL_EFFECT_RENAME &&
        is_named(tables, table, effect->old_db, effect->old_table))
        return follow_rename(tables, table, effect);
    if (is_named(tables, table, effect->db, effect->table))
        return follow_own_effect(table, outcome, effect);
    return follow_other_effect(tables, table, effect);
}

/* Whether later rows under its logged name could be another table's, or have other columns. */
static bool was_touched(void *entry)
{
    const bl_undo_table *table = entry;
    if (!table || table->is_dropped || table->was_emptied || table->has_lost_name ||
        strcmp(table->name.db, table->logged->db) != 0 ||
        strcmp(table->name.table, table->logged->name) != 0)
        return true;
    for (size_t i = 0; i < table->logged->column_count; i++) {
        if (!table->names[i] || strcmp(table->names[i], table->logged->columns[i].def->name) != 0)
            return true;
    }
    return false;
}

bl_status bl_undo_tables_follow(bl_undo_tables *tables, const bl_outcome *outcome, bl_error *err)
{
    if (outcome->kind == BL_STATEMENT_DML || outcome->effect_count == 0)
        return BL_OK;
    for (uint32_t i = 0; i < tables->count; i++) {
        bl_undo_table *table = tables->items[i];
        for (size_t at = 0; at < outcome->effect_count && !table->is_dropped; at++) {
            if (!follow_effect(tables, table, outcome, &outcome->effects[at]))
                return bl_fail_memory(err);
        }
    }
    bl_map_remove_if(&tables->by_name, was_touched, NULL);
    bl_table_cache_clear(&tables->by_id);
    return BL_OK;
}
