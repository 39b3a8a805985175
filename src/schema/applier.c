/* Helpers that all apply_*.c files share: table names and the list of effects. */
#include <stdlib.h>

#include "schema/apply.h"
#include "schema/names.h"

void bl_effect_clear(bl_effect *effect)
{
    free(effect->db);
    free(effect->table);
    free(effect->old_db);
    free(effect->old_table);
    bl_table_name_clear(&effect->like);
    bl_table_def_release(effect->old_def);
    bl_table_def_release(effect->def);
    for (size_t i = 0; i < effect->column_change_count; i++) {
        free(effect->column_changes[i].from);
        free(effect->column_changes[i].to);
    }
    free(effect->column_changes);
    bl_rewrites_clear(&effect->rewrites);
    *effect = (bl_effect){0};
}

bool bl_outcome_removes_rows(const bl_outcome *outcome)
{
    for (size_t i = 0; i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (effect->removal != BL_REMOVES_NOTHING || effect->may_discard_rows ||
            (effect->unlogged_rows && effect->kind != BL_EFFECT_CREATE))
            return true;
    }
    return outcome->kind == BL_STATEMENT_TRUNCATE;
}

void bl_outcome_clear(bl_outcome *outcome)
{
    for (size_t i = 0; i < outcome->effect_count; i++)
        bl_effect_clear(&outcome->effects[i]);
    for (size_t i = 0; i < outcome->child_count; i++)
        bl_table_name_clear(&outcome->children[i]);
    free(outcome->effects);
    free(outcome->children);
    free(outcome->sql);
    free(outcome->db);
    *outcome = (bl_outcome){0};
}

void bl_outcome_affect_any_table(bl_outcome *outcome)
{
    outcome->kind = BL_STATEMENT_DML;
    outcome->any_table = true;
}

void bl_applier_fold_name(const bl_applier *applier, bl_table_name *name)
{
    if (applier->schema->fold_names && name->db)
        bl_name_fold(name->db);
    if (applier->schema->fold_names && name->table)
        bl_name_fold(name->table);
}

bool bl_applier_parse_name(bl_applier *applier, bl_table_name *name)
{
    if (applier->outcome->effect_count >= BL_MAX_STATEMENT_TABLES)
        bl_parser_fail(&applier->parser, "it names too many tables");
    if (!bl_parser_table_name(&applier->parser, name)) {
        bl_outcome_affect_any_table(applier->outcome);
        return false;
    }
    bl_applier_fold_name(applier, name);
    return true;
}

bl_effect *bl_applier_add_effect(bl_applier *applier, bl_effect_kind kind, const char *db,
                                 const char *table)
{
    /* Allocate through a fresh parser: a statement that failed to parse has effects too. */
    bl_parser memory = {0};
    bl_outcome *outcome = applier->outcome;
    bl_effect *effect = NULL;
    outcome->effects = bl_parser_grow(&memory, outcome->effects, &outcome->effect_count,
                                      sizeof *outcome->effects, SIZE_MAX, "effects");
    if (!memory.failed) {
        effect = &outcome->effects[outcome->effect_count - 1];
        effect->kind = kind;
        effect->db = bl_parser_copy(&memory, db);
        effect->table = bl_parser_copy(&memory, table);
        effect->reshapes = kind != BL_EFFECT_ROWS;
        if (table && kind != BL_EFFECT_DROP)
            effect->def = bl_table_def_retain(bl_schema_table(applier->schema, db, table));
    }
    return bl_parser_allocated(&applier->parser, !memory.failed) ? effect : NULL;
}
