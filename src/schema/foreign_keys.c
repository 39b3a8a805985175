#include "schema/foreign_keys.h"

#include <stdlib.h>

#include "schema/entries.h"
#include "schema/names.h"
#include "schema/parser.h"

/* 0 if InnoDB has not made the name for this table. */
static uint64_t number_in_name(const char *name, const char *table)
{
    size_t size = strlen(table);
    uint64_t number = 0;
    bool is_made =
        name && strncmp(name, table, size) == 0 &&
        bl_span_starts_with(bl_span_text(name + size), BL_FOREIGN_KEY_INFIX) &&
        bl_span_to_u64(bl_span_text(name + size + strlen(BL_FOREIGN_KEY_INFIX)), &number);
    return is_made ? number : 0;
}

uint64_t bl_last_foreign_key_number(const bl_table_def *def)
{
    uint64_t last = 0;
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        uint64_t number = number_in_name(def->foreign_keys[i].name, def->name);
        last = number > last ? number : last;
    }
    return last;
}

static bool refers_to_old_name(const bl_schema *schema, const bl_foreign_key *key,
                               const bl_effect *effect)
{
    const char *db = effect->old_db ? effect->old_db : effect->db;
    const char *table = effect->old_table ? effect->old_table : effect->table;
    if (schema->fold_names)
        return bl_name_equal(key->parent_db, db) && bl_name_equal(key->parent_table, table);
    return strcmp(key->parent_db, db) == 0 && strcmp(key->parent_table, table) == 0;
}

static const char *new_column_name(const bl_effect *effect, const char *name)
{
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (change->from && change->to && bl_name_equal(change->from, name))
            return change->to;
    }
    return name;
}

static bool follow_parent(bl_foreign_key *key, const bl_effect *effect)
{
    bool ok = bl_replace_name(&key->parent_db, effect->db) &&
              bl_replace_name(&key->parent_table, effect->table);
    for (size_t i = 0; ok && i < key->parent_columns.count; i++) {
        char **name = &key->parent_columns.items[i];
        ok = bl_replace_name(name, new_column_name(effect, *name));
    }
    return ok;
}

static bool follow_own_table(bl_foreign_key *key, const bl_effect *effect)
{
    uint64_t number = number_in_name(key->name, effect->old_table);
    if (number == 0)
        return true;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s" BL_FOREIGN_KEY_INFIX "%" PRIu64, effect->table, number);
    bool ok = bl_replace_name(&key->name, bl_buffer_terminated(&name)) && !name.failed;
    bl_buffer_clear(&name);
    return ok;
}

static bool list_child(bl_outcome *outcome, const bl_table_def *def)
{
    bl_parser memory = {0};
    outcome->children = bl_parser_grow(&memory, outcome->children, &outcome->child_count,
                                       sizeof *outcome->children, SIZE_MAX, "tables");
    if (!memory.failed)
        outcome->children[outcome->child_count - 1] =
            (bl_table_name){bl_parser_copy(&memory, def->db), bl_parser_copy(&memory, def->name)};
    return !memory.failed;
}

static bool follow_in_table(const bl_schema *schema, bl_table_entry *entry, const bl_effect *effect,
                            bl_outcome *outcome)
{
    const bl_table_def *old = entry->def;
    bool is_renamed = effect->old_table && strcmp(old->db, effect->db) == 0 &&
                      strcmp(old->name, effect->table) == 0;
    bl_table_def *def = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < old->foreign_key_count; i++) {
        bool refers = refers_to_old_name(schema, &old->foreign_keys[i], effect);
        if (!refers && !is_renamed)
            continue;
        def = def ? def : bl_table_def_copy(old);
        ok = def && (!refers || follow_parent(&def->foreign_keys[i], effect)) &&
             (!is_renamed || follow_own_table(&def->foreign_keys[i], effect));
    }
    if (!def)
        return ok;
    bl_table_def_release(entry->def);
    entry->def = def;
    return ok && list_child(outcome, def);
}

static bool renames_something(const bl_effect *effect)
{
    bool renames = effect->kind == BL_EFFECT_RENAME;
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        renames |= change->from && change->to && strcmp(change->from, change->to) != 0;
    }
    return renames;
}

bool bl_foreign_keys_follow(bl_schema *schema, const bl_effect *effect, bl_outcome *outcome)
{
    bool ok = true;
    if (!schema->has_foreign_keys || !renames_something(effect))
        return true;
    for (const bl_map_entry *db = NULL; ok && (db = bl_map_next(&schema->dbs, db));) {
        const bl_map *tables = &((const bl_db_entry *)db->value)->tables;
        for (const bl_map_entry *item = NULL; ok && (item = bl_map_next(tables, item));) {
            bl_table_entry *entry = item->value;
            ok = !entry->def || follow_in_table(schema, entry, effect, outcome);
        }
    }
    return ok;
}
