/* Decides for each name that a statement used whether its rows changed without row events. */
#include <stdlib.h>

#include "capture/net_effects.h"
#include "change/fill.h"
#include "schema/edit.h"
#include "schema/online_change.h"
#include "schema/rewrites.h"

static bl_status is_left_out(const bl_net_effects *effects, const bl_net_effect *entry,
                             const char *column, bool *left_out, bl_error *err)
{
    bl_column_rule rule = BL_COLUMN_SHOWN;
    bl_status status = BL_OK;
    if (column)
        status = bl_selection_column_rule(effects->definitions->selection, entry->db, entry->table,
                                          &(bl_column_def){.name = (char *)column}, &rule, err);
    *left_out = rule.excluded || rule.omitted;
    return status;
}

static bool copy_fills(const bl_net_effects *effects, const bl_table_def *def,
                       const bl_rewrite *rewrite)
{
    if (!effects->for_copy || !def || strcmp(rewrite->how, BL_REWRITE_FILLS) != 0)
        return false;
    size_t index = bl_find_column(def, rewrite->column);
    return index < def->column_count && bl_column_fill_is_certain(&def->columns[index]);
}

static bl_status blame_rewrites(const bl_net_effects *effects, bl_net_effect *entry,
                                const bl_rewrites *rewrites, bl_error *err)
{
    for (size_t i = 0; i < rewrites->count && entry->cause.size == 0; i++) {
        const bl_rewrite *rewrite = &rewrites->items[i];
        bool left_out = false;
        if (is_left_out(effects, entry, rewrite->column, &left_out, err) != BL_OK)
            return bl_failure(err);
        if (!left_out && !copy_fills(effects, entry->now.effect->def, rewrite))
            bl_buffer_printf(&entry->cause, "%s%s %s", rewrite->column ? "column " : "values",
                             rewrite->column ? rewrite->column : "", rewrite->how);
    }
    return BL_OK;
}

static bl_status check_altered(const bl_net_effects *effects, bl_net_effect *entry, bl_error *err)
{
    const bl_effect *effect = entry->now.effect;
    if (!effect || !entry->now.has_rows)
        return BL_OK;
    if (effect->unlogged_rows || effect->may_discard_rows)
        bl_buffer_printf(&entry->cause, "the statement %s rows",
                         effect->unlogged_rows ? "removed or added" : "may have removed");
    return blame_rewrites(effects, entry, &effect->rewrites, err);
}

static bool is_shadow_of(const bl_net_effect *origin, const bl_net_effect *entry)
{
    bl_helper helper = bl_helper_of(origin->table);
    if (helper.role != BL_HELPER_SHADOW || strcmp(origin->db, entry->db) != 0)
        return false;
    const char *base = helper.base;
    while (base && strcmp(base, entry->table) != 0)
        base = bl_helper_next_base(base);
    return base != NULL;
}

/* The definition that an online schema change replaces, or NULL if this is no such change. */
static const bl_table_def *find_replaced(const bl_net_effects *effects, const bl_net_effect *entry)
{
    const bl_net_content *now = &entry->now;
    if (!now->origin || !now->has_rows || !now->effect->def || now->effect->rewrites.count > 0 ||
        !is_shadow_of(now->origin, entry))
        return NULL;
    if (entry->old_def)
        return entry->had_rows ? entry->old_def : NULL;
    return bl_helper_def(effects->definitions->history.schema, entry->db, entry->table, "del");
}

/* So that a schema record gives the names that columns had in the replaced table. */
static bool list_renames(const bl_table_def *old, bl_effect *effect)
{
    bl_parser memory = {0};
    for (size_t i = 0; i < effect->def->column_count; i++) {
        const bl_column_def *column = &effect->def->columns[i];
        const bl_column_def *origin = bl_online_change_origin(old, column);
        if (!origin || !column->original_name)
            continue;
        effect->column_changes =
            bl_parser_grow(&memory, effect->column_changes, &effect->column_change_count,
                           sizeof *effect->column_changes, SIZE_MAX, "changes");
        if (!memory.failed)
            effect->column_changes[effect->column_change_count - 1] =
                (bl_column_change){bl_parser_copy(&memory, origin->name),
                                   bl_parser_copy(&memory, column->name), false};
    }
    return !memory.failed;
}

static bl_status check_online_change(const bl_net_effects *effects, bl_net_effect *entry,
                                     const bl_table_def *old, bl_error *err)
{
    bl_effect *effect = entry->now.effect;
    bl_rewrites rewrites = {0};
    if (bl_online_change_may_lose_rows(old, effect->def))
        bl_buffer_text(&entry->cause, "a new unique key may have kept rows out of the new table");
    bool ok = bl_online_change_rewrites(old, effect->def, &rewrites) && list_renames(old, effect);
    bl_status status = ok ? blame_rewrites(effects, entry, &rewrites, err) : bl_fail_memory(err);
    bl_rewrites_clear(&rewrites);
    return status;
}

/* The tools' own tables come and go with every change. */
static bool is_helper(bl_net_effects *effects, const bl_net_effect *entry)
{
    bl_helper helper = bl_helper_of(entry->table);
    for (const char *base = helper.role != BL_HELPER_NONE ? helper.base : NULL; base;
         base = bl_helper_next_base(base)) {
        if (bl_definitions_known(effects->definitions, entry->db, base) ||
            bl_net_effects_find(effects, entry->db, base))
            return true;
    }
    return false;
}

static bl_status check_replaced(bl_net_effects *effects, bl_net_effect *entry, bl_error *err)
{
    const bl_schema *schema = effects->definitions->history.schema;
    const bl_net_content *now = &entry->now;
    const bl_table_def *replaced = find_replaced(effects, entry);
    bool is_half_swapped = !now->exists && !now->effect &&
                           bl_is_between_cut_over_steps(schema, entry->db, entry->table);
    entry->rows_from = replaced || is_half_swapped ? entry : NULL;
    if (replaced)
        return check_online_change(effects, entry, replaced, err);
    if (is_half_swapped || (!entry->had_rows && !now->has_rows) ||
        (effects->for_copy ? !now->has_rows : is_helper(effects, entry)))
        return BL_OK;
    if (now->origin)
        bl_buffer_printf(&entry->cause, "%s.%s was renamed to it", now->origin->db,
                         now->origin->table);
    else if (now->exists)
        bl_buffer_text(&entry->cause, now->has_rows ? "it was made from a partition"
                                                    : "it was replaced by a new table");
    else
        bl_buffer_text(&entry->cause, "it was dropped or renamed");
    return BL_OK;
}

static bool keeps_its_copy(const bl_net_effects *effects, const bl_net_effect *entry)
{
    const bl_net_effect *origin = entry->now.origin;
    return origin == entry ||
           (origin && effects->for_copy &&
            bl_selection_has_table(effects->definitions->selection, origin->db, origin->table));
}

bl_status bl_net_effects_find_causes(bl_net_effects *effects, bl_error *err)
{
    const bl_selection *selection = effects->definitions->selection;
    bl_status status = BL_OK;
    for (bl_net_effect *entry = effects->first; entry && status == BL_OK; entry = entry->next) {
        if (!bl_selection_has_table(selection, entry->db, entry->table))
            continue;
        entry->rows_from = keeps_its_copy(effects, entry) ? entry->now.origin : NULL;
        status = entry->rows_from ? check_altered(effects, entry, err)
                                  : check_replaced(effects, entry, err);
        if (status == BL_OK)
            status = bl_buffer_check(&entry->cause, err);
    }
    return status == BL_OK ? bl_selection_status(selection, err) : status;
}
