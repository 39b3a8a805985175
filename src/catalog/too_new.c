/*
 * Notices that a supplied definition may be newer than the rows that it decoded. Nothing in a dump
 * says when it was valid, but DDL that the dump already reflects does not fit it, or leads back to
 * it.
 */
#include "catalog/definitions.h"
#include "schema/column_type.h"
#include "schema/edit.h"

static void release_def(void *def)
{
    bl_table_def_release(def);
}

void bl_definitions_forget_uses(bl_definitions *definitions)
{
    bl_map_clear(&definitions->unverified_uses, release_def);
}

bl_status bl_definitions_note_use(bl_definitions *definitions, const char *db, const char *table,
                                  bl_table_def *def, bl_error *err)
{
    if (!def || !def->unverified || definitions->complete)
        return BL_OK;
    bl_buffer key = {0};
    void **slot = bl_map_slot(&definitions->unverified_uses, bl_name_key(&key, db, table));
    bool failed = key.failed || !slot;
    bl_buffer_clear(&key);
    if (slot && !*slot)
        *slot = bl_table_def_retain(def);
    return failed ? bl_fail_memory(err) : BL_OK;
}

/* Such a statement fits the definition before it and the one after it equally well. */
static bool swaps_columns(const bl_effect *effect)
{
    bool renames = false;
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (!change->from || !change->to || !effect->old_def ||
            bl_find_column(effect->old_def, change->to) == effect->old_def->column_count)
            return false;
        renames |= strcmp(change->from, change->to) != 0;
    }
    return renames;
}

static bool swaps_tables(const bl_outcome *outcome, const bl_effect *effect)
{
    for (size_t i = 0; effect->old_table && effect->def->unverified && i < outcome->effect_count;
         i++) {
        const bl_effect *other = &outcome->effects[i];
        if (other > effect && strcmp(other->db, effect->old_db) == 0 &&
            strcmp(other->table, effect->old_table) == 0)
            return true;
    }
    return false;
}

static bool suggests_too_new(const bl_outcome *outcome, const bl_effect *effect,
                             const bl_table_def *used)
{
    if (!effect->reshapes || effect->kind == BL_EFFECT_DROP || effect->kind == BL_EFFECT_ROWS)
        return false;
    if (!effect->def || bl_table_defs_alike(effect->def, used))
        return true;
    return (effect->old_def == used && swaps_columns(effect)) || swaps_tables(outcome, effect);
}

static void check_effect(bl_definitions *definitions, const bl_outcome *outcome,
                         const bl_effect *effect, const bl_event *event)
{
    bl_buffer key = {0};
    bl_span name = bl_name_key(&key, effect->db, effect->table);
    const bl_table_def *used = bl_map_get(&definitions->unverified_uses, name);
    if (used && suggests_too_new(outcome, effect, used)) {
        bl_log(definitions->context, BL_LOG_WARNING,
               "the definition that was supplied for %s.%s may already include the DDL "
               "at " BL_POSITION_FORMAT ". If it does, the table's rows before that position were "
               "delivered with wrong columns: read them again with a --schema from before the DDL",
               effect->db, effect->table, event->file, event->start);
        bl_table_def_release(bl_map_remove(&definitions->unverified_uses, name));
    }
    bl_buffer_clear(&key);
}

bl_status bl_definitions_check_supplied(bl_definitions *definitions, const bl_outcome *outcome,
                                        const bl_event *event, bl_error *err)
{
    /* Past the binlog's end as it was at the start, no DDL can be older than a dump. */
    if (definitions->complete)
        bl_definitions_forget_uses(definitions);
    for (size_t i = 0; i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!effect->table)
            continue;
        if (definitions->resumed &&
            bl_definitions_note_use(definitions, effect->old_db ? effect->old_db : effect->db,
                                    effect->old_table ? effect->old_table : effect->table,
                                    effect->old_def, err) != BL_OK)
            return bl_failure(err);
        check_effect(definitions, outcome, effect, event);
    }
    return BL_OK;
}
