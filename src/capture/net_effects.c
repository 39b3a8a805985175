#include "capture/net_effects.h"

#include <stdlib.h>

#include "schema/history.h"
#include "schema/online_change.h"

static void free_entry(void *value)
{
    bl_net_effect *entry = value;
    if (entry)
        bl_buffer_clear(&entry->cause);
    free(entry);
}

void bl_net_effects_clear(bl_net_effects *effects)
{
    bl_map_clear(&effects->by_name, free_entry);
    bl_buffer_clear(&effects->key);
    effects->first = effects->last = NULL;
}

bl_net_effect *bl_net_effects_find(bl_net_effects *effects, const char *db, const char *table)
{
    return bl_map_get(&effects->by_name, bl_name_key(&effects->key, db, table));
}

/* `existed` counts only if the statement has not used the name yet. NULL if out of memory. */
static bl_net_effect *use_name(bl_net_effects *effects, const char *db, const char *table,
                               bool existed, const bl_table_def *def)
{
    bl_net_effect *entry = bl_net_effects_find(effects, db, table);
    bl_span key = bl_buffer_view(&effects->key);
    if (entry || effects->key.failed || !(entry = calloc(1, sizeof *entry + key.size + 1)))
        return entry;
    void **slot = bl_map_slot(&effects->by_name, key);
    if (!slot) {
        free(entry);
        return NULL;
    }
    *slot = entry;
    *(effects->last ? &effects->last->next : &effects->first) = entry;
    effects->last = entry;

    const bl_table_note *note = bl_table_notes_find(effects->notes, db, table);
    entry->db = memcpy(entry + 1, key.data, key.size);
    entry->table = entry->db + strlen(db) + 1;
    entry->had_rows = existed && !(note && note->is_empty);
    entry->old_def = def;
    entry->now = (bl_net_content){existed, entry->had_rows, existed ? entry : NULL, NULL};
    return entry;
}

/* An account sees no table of a database that it has no privilege on. */
static bool was_removed(const bl_net_effects *effects, const bl_effect *effect)
{
    if (effect->removal != BL_REMOVES_IF_PRESENT)
        return effect->removal == BL_REMOVES ||
               (effect->kind == BL_EFFECT_DROP && effect->unlogged_rows);
    const bl_table_note *note = bl_table_notes_find(effects->notes, effect->db, effect->table);
    return (note && note->is_written) ||
           !bl_definitions_knows_all(effects->definitions, effect->db) ||
           !bl_schema_db_charset(effects->definitions->history.schema, effect->db);
}

/* Tables without a definition have no effect of their own. */
static bool drop_written_tables(bl_net_effects *effects, const char *db)
{
    const bl_map *notes = &effects->notes->tables;
    for (const bl_map_entry *item = NULL; (item = bl_map_next(notes, item));) {
        const bl_table_note *note = item->value;
        if (strcmp(item->key, db) != 0 || !note->is_written)
            continue;
        bl_net_effect *entry = use_name(effects, db, bl_name_key_table(item->key), true, NULL);
        if (!entry)
            return false;
        entry->now = (bl_net_content){0};
    }
    return true;
}

static bool replace_table(bl_net_effects *effects, bl_effect *effect)
{
    bool creates = effect->kind == BL_EFFECT_CREATE;
    if (creates && (!effect->reshapes || (effect->if_absent && !effect->starts_empty)))
        return true;
    bool existed = was_removed(effects, effect) ||
                   (creates && bl_is_between_cut_over_steps(effects->definitions->history.schema,
                                                            effect->db, effect->table));
    bl_net_effect *entry = use_name(effects, effect->db, effect->table, existed, NULL);
    if (entry)
        entry->now = (bl_net_content){creates, creates && effect->unlogged_rows, NULL, effect};
    return entry != NULL;
}

static bool change_table(bl_net_effects *effects, bl_effect *effect)
{
    bool renames = effect->kind == BL_EFFECT_RENAME;
    bl_net_effect *from =
        use_name(effects, renames ? effect->old_db : effect->db,
                 renames ? effect->old_table : effect->table, true, effect->old_def);
    bl_net_effect *to = use_name(effects, effect->db, effect->table, false, NULL);
    if (!from || !to)
        return false;
    bl_net_content content = from->now;
    content.has_rows |= effect->unlogged_rows;
    content.effect = effect;
    from->now = (bl_net_content){0};
    to->now = content;
    return true;
}

bl_status bl_net_effects_list(bl_net_effects *effects, bl_outcome *outcome, bl_error *err)
{
    bool ok = true;
    bl_net_effects_clear(effects);
    for (size_t i = 0; ok && i < outcome->effect_count; i++) {
        bl_effect *effect = &outcome->effects[i];
        if (!effect->table)
            ok = effect->removal == BL_REMOVES_NOTHING || drop_written_tables(effects, effect->db);
        else if (effect->kind == BL_EFFECT_CREATE || effect->kind == BL_EFFECT_DROP)
            ok = replace_table(effects, effect);
        else if (effect->kind != BL_EFFECT_ROWS)
            ok = change_table(effects, effect);
    }
    return ok ? BL_OK : bl_fail_memory(err);
}
