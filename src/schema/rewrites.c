#include "schema/rewrites.h"

#include <stdlib.h>

#include "schema/edit.h"

void bl_rewrites_clear(bl_rewrites *rewrites)
{
    for (size_t i = 0; i < rewrites->count; i++)
        free(rewrites->items[i].column);
    free(rewrites->items);
    *rewrites = (bl_rewrites){0};
}

bool bl_rewrites_add(bl_rewrites *rewrites, const char *column, const char *how)
{
    bl_parser memory = {0};
    rewrites->items = bl_parser_grow(&memory, rewrites->items, &rewrites->count,
                                     sizeof *rewrites->items, SIZE_MAX, "rewrites");
    if (!memory.failed)
        rewrites->items[rewrites->count - 1] = (bl_rewrite){bl_parser_copy(&memory, column), how};
    return !memory.failed;
}

const char *bl_added_column_rewrite(const bl_column_def *column, bool replaces_another)
{
    if (replaces_another)
        return "is replaced by a new column of the same name";
    bool stays_null = column->nullable && column->default_kind <= BL_DEFAULT_NULL &&
                      !column->generated && !column->auto_increment;
    return stays_null ? NULL : BL_REWRITE_FILLS;
}

static const char *rewrite_of(const bl_table_def *old, const bl_column_def *column,
                              const bl_conversion *conversion)
{
    if (column->implicit || column->denied)
        return NULL;
    const bl_column_def *origin = conversion->find_origin(conversion->user, column);
    if (origin)
        return bl_column_rewrite(origin, column, conversion);
    return bl_added_column_rewrite(column, bl_find_column(old, column->name) < old->column_count);
}

/* An expression's tokens are separated by spaces, so a match may also be part of a longer name. */
static bool may_read(const bl_column_def *generated, const bl_rewrite *rewrite)
{
    return !generated->expression || strcasestr(generated->expression, rewrite->column);
}

/* This matters when the column that changed is not captured, but one computed from it is. */
static bool add_dependents(const bl_table_def *def, bl_rewrites *rewrites)
{
    for (size_t i = 0; i < def->column_count; i++) {
        const bl_column_def *column = &def->columns[i];
        bool depends = false;
        for (size_t at = 0; column->generated && at < rewrites->count; at++)
            depends |= may_read(column, &rewrites->items[at]);
        if (depends && !bl_rewrites_add(rewrites, column->name, "is computed from changed values"))
            return false;
    }
    return true;
}

bool bl_rewrites_find(const bl_table_def *old, const bl_table_def *def,
                      const bl_conversion *conversion, bl_rewrites *rewrites)
{
    for (size_t i = 0; i < def->column_count; i++) {
        const char *how = rewrite_of(old, &def->columns[i], conversion);
        if (how && !bl_rewrites_add(rewrites, def->columns[i].name, how))
            return false;
    }
    return add_dependents(def, rewrites);
}
