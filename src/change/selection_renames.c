/* The part of the selection that keeps columns hidden when they or their tables get new names. */
#include <stdlib.h>

#include "change/selection.h"
#include "schema/online_change.h"

typedef struct target {
    const bl_selection *selection;
    const char *db;
    const char *table;
    bool is_copy;
} target;

static bl_aliases *aliases_of(const target *to)
{
    return &to->selection->matches->aliases;
}

/* Only such names are kept, so that aliases do not pile up over many renames. */
static bool hides_more(const target *to, const char *column, const char *name)
{
    bl_text_list names = {0};
    unsigned hiding = bl_selection_hiding(to->selection, name);
    if (hiding != 0)
        bl_aliases_list(aliases_of(to), to->db, to->table, column, &names);
    for (size_t i = 0; i < names.count; i++)
        hiding &= ~bl_selection_hiding(to->selection, names.items[i]);
    bl_text_list_clear(&names);
    return hiding != 0;
}

static void add_column_names(const target *to, const char *column, const bl_text_list *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (hides_more(to, column, names->items[i]))
            bl_aliases_add(aliases_of(to), to->db, to->table, column, names->items[i], to->is_copy);
    }
}

static bool has_table_name(const target *to, const char *name)
{
    bl_text_list names = {0};
    bool found = false;
    bl_aliases_list(aliases_of(to), to->db, to->table, NULL, &names);
    for (size_t i = 0; i < names.count; i++)
        found |= strcmp(names.items[i], name) == 0;
    bl_text_list_clear(&names);
    return found;
}

static bool table_name_hides_more(const target *to, const char *name, const bl_table_def *def)
{
    if (!def || def->partial)
        return !has_table_name(to, name);
    bl_buffer full = {0};
    bool found = false;
    for (size_t i = 0; !found && i < def->column_count; i++) {
        bl_buffer_reset(&full);
        bl_buffer_printf(&full, "%s.%s", name, def->columns[i].name);
        found = hides_more(to, def->columns[i].name, bl_buffer_terminated(&full));
        aliases_of(to)->failed |= full.failed;
    }
    bl_buffer_clear(&full);
    return found;
}

/* Gives the target the names of another table and of its columns. `def` may be NULL. */
static void inherit(const target *to, const char *db, const char *table, const bl_table_def *def)
{
    bl_text_list names = {0};
    bl_text_list columns = {0};
    if (!bl_selection_may_hide(to->selection, db, table))
        return;
    bl_aliases_list(aliases_of(to), db, table, NULL, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (table_name_hides_more(to, names.items[i], def))
            bl_aliases_add(aliases_of(to), to->db, to->table, NULL, names.items[i], to->is_copy);
    }
    bl_aliases_list_columns(aliases_of(to), db, table, &columns);
    for (size_t i = 0; i < columns.count; i++) {
        bl_text_list_clear(&names);
        bl_aliases_list(aliases_of(to), db, table, columns.items[i], &names);
        add_column_names(to, columns.items[i], &names);
    }
    bl_text_list_clear(&names);
    bl_text_list_clear(&columns);
}

static bool is_rename(const bl_column_change *change)
{
    return change->from && change->to && strcmp(change->from, change->to) != 0;
}

/* Renames take effect together, so all old names are listed before any is added. */
static void rename_columns(const target *to, const bl_effect *effect, bool backwards)
{
    bl_text_list *names = calloc(effect->column_change_count + 1, sizeof *names);
    aliases_of(to)->failed |= !names;
    for (size_t i = 0; names && i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (is_rename(change))
            bl_aliases_list(aliases_of(to), to->db, to->table,
                            backwards ? change->to : change->from, &names[i]);
    }
    for (size_t i = 0; names && i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        add_column_names(to, backwards ? change->from : change->to, &names[i]);
        bl_text_list_clear(&names[i]);
    }
    free(names);
}

bl_status bl_selection_follow(const bl_selection *selection, const bl_effect *effect, bl_error *err)
{
    if (!effect->table || !bl_selection_has_column_rules(selection))
        return BL_OK;
    target to = {selection, effect->db, effect->table, effect->kind == BL_EFFECT_CREATE};
    if (effect->kind == BL_EFFECT_DROP)
        bl_aliases_drop(aliases_of(&to), effect->db, effect->table);
    else if (effect->kind == BL_EFFECT_RENAME)
        inherit(&to, effect->old_db, effect->old_table, effect->old_def);
    else if (effect->like.table)
        inherit(&to, effect->like.db, effect->like.table, effect->def);
    rename_columns(&to, effect, false);
    return bl_selection_status(selection, err);
}

bl_status bl_selection_follow_back(const bl_selection *selection, const bl_effect *effect,
                                   bl_error *err)
{
    if (!effect->table)
        return BL_OK;
    rename_columns(&(target){selection, effect->db, effect->table, false}, effect, true);
    bl_helper helper = bl_helper_of(effect->table);
    if (effect->kind == BL_EFFECT_RENAME)
        inherit(&(target){selection, effect->old_db, effect->old_table, false}, effect->db,
                effect->table, NULL);
    else if (helper.role == BL_HELPER_SHADOW)
        inherit(&(target){selection, effect->db, helper.base, false}, effect->db, effect->table,
                NULL);
    return bl_selection_status(selection, err);
}
