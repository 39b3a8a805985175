/* Fills in the effect of an ALTER TABLE: which columns it changed, and what became of the rows. */
#include <stdlib.h>

#include "schema/apply.h"
#include "schema/names.h"
#include "schema/rewrites.h"

static bool has_column(const bl_table_def *def, const char *name)
{
    return bl_find_column(def, name) < def->column_count;
}

/* A clause that failed to parse may lack its names. `old` may be NULL. */
static bool changes_column(const bl_column_clause *clause, const bl_table_def *old)
{
    bool is_decided = clause->conditional && old;
    if (clause->action == BL_COLUMN_ADD)
        return clause->column.name && !(is_decided && has_column(old, clause->column.name));
    if (clause->action > BL_COLUMN_RENAME || !clause->target ||
        (clause->action != BL_COLUMN_DROP && !clause->column.name))
        return false;
    return !is_decided || has_column(old, clause->target);
}

/* A statement may spell a column in another case. */
static const char *spelled_as_in(const bl_table_def *old, const char *name)
{
    return old && name && has_column(old, name) ? old->columns[bl_find_column(old, name)].name
                                                : name;
}

static bool list_column_changes(const bl_edit *edit, bl_effect *effect)
{
    bl_parser memory = {0};
    for (size_t i = 0; i < edit->column_count; i++) {
        const bl_column_clause *clause = &edit->columns[i];
        if (!changes_column(clause, effect->old_def))
            continue;
        effect->column_changes =
            bl_parser_grow(&memory, effect->column_changes, &effect->column_change_count,
                           sizeof *effect->column_changes, SIZE_MAX, "changes");
        if (memory.failed)
            break;
        effect->column_changes[effect->column_change_count - 1] = (bl_column_change){
            .from = bl_parser_copy(&memory, spelled_as_in(effect->old_def, clause->target)),
            .to = bl_parser_copy(&memory, clause->column.name),
            .redefined = clause->action == BL_COLUMN_CHANGE,
        };
        effect->opaque |= clause->conditional;
    }
    return !memory.failed;
}

static void describe_keys(const bl_edit *edit, bl_effect *effect)
{
    for (size_t i = 0; i < edit->key_count; i++) {
        const bl_key_clause *key = &edit->keys[i];
        effect->adds_unique_key |= key->unique;
        effect->opaque |= key->name && bl_name_equal(key->name, "PRIMARY");
    }
}

static bool redefines_column(const bl_effect *effect)
{
    for (size_t i = 0; i < effect->column_change_count; i++) {
        if (effect->column_changes[i].redefined)
            return true;
    }
    return false;
}

/* The old column that a column of the new definition continues, or NULL. */
static const bl_column_def *find_origin(const void *user, const bl_column_def *column)
{
    const bl_effect *effect = user;
    const char *name = column->name;
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (!change->to || !bl_name_equal(change->to, column->name))
            continue;
        if (!change->from)
            return NULL;
        name = change->from;
    }
    size_t index = bl_find_column(effect->old_def, name);
    return index < effect->old_def->column_count ? &effect->old_def->columns[index] : NULL;
}

static bool is_dropped(const bl_effect *effect, const char *name)
{
    for (size_t i = 0; i < effect->column_change_count; i++) {
        const bl_column_change *change = &effect->column_changes[i];
        if (!change->to && bl_name_equal(change->from, name))
            return true;
    }
    return false;
}

static const char *guess_rewrite(const bl_parser *parser, const bl_effect *effect,
                                 const bl_column_clause *clause)
{
    const bl_column_def *column = &clause->column;
    if (clause->action == BL_COLUMN_CHANGE)
        return "is redefined, and its earlier definition is not known";
    if (clause->action != BL_COLUMN_ADD)
        return NULL;
    bool is_implied_now = column->type == BL_SQL_TIMESTAMP && !clause->null_stated &&
                          !parser->statement->explicit_defaults_for_timestamp;
    return is_implied_now ? BL_REWRITE_FILLS
                          : bl_added_column_rewrite(column, is_dropped(effect, column->name));
}

/* Without the definitions, the clauses alone must tell. */
static bool guess_rewrites(const bl_parser *parser, const bl_edit *edit, bool lenient,
                           bl_effect *effect)
{
    bl_rewrites *rewrites = &effect->rewrites;
    if (!edit->is_whole)
        return bl_rewrites_add(rewrites, NULL, "may be changed: the statement is not understood");
    if (lenient && (edit->convert_to.stated || effect->opaque) &&
        !bl_rewrites_add(rewrites, NULL, "may be changed: the earlier definition is not known"))
        return false;
    for (size_t i = 0; i < edit->column_count; i++) {
        const bl_column_clause *clause = &edit->columns[i];
        const char *how = guess_rewrite(parser, effect, clause);
        if (how && !bl_rewrites_add(rewrites, clause->column.name, how))
            return false;
    }
    return true;
}

static bool list_rewrites(const bl_parser *parser, const bl_edit *edit, bl_effect *effect)
{
    bool lenient = edit->ignore || !(parser->statement->sql_mode & BL_MODE_STRICT);
    if (!effect->old_def || !effect->def)
        return guess_rewrites(parser, edit, lenient, effect);
    bl_conversion conversion = {
        .lenient = lenient,
        .grows_text = edit->convert_to.stated && !redefines_column(effect),
        .find_origin = find_origin,
        .user = effect,
    };
    return bl_rewrites_find(effect->old_def, effect->def, &conversion, &effect->rewrites);
}

void bl_applier_describe_alter(bl_applier *applier, const bl_edit *edit, bl_effect *effect)
{
    bl_parser *parser = &applier->parser;
    effect->opaque = !edit->is_whole || edit->default_charset.stated || edit->convert_to.stated ||
                     edit->add_versioning || edit->drop_versioning || edit->period_start;
    describe_keys(edit, effect);
    bl_parser_allocated(parser,
                        list_column_changes(edit, effect) && list_rewrites(parser, edit, effect));

    /* ALTER IGNORE deletes the rows that a unique key, a CHECK or the partitions would refuse. */
    bool may_refuse_rows = edit->limits_rows || edit->convert_to.stated || redefines_column(effect);
    effect->unlogged_rows = edit->unlogged_rows || (edit->ignore && effect->adds_unique_key);
    effect->may_discard_rows = edit->lists_values || (edit->ignore && may_refuse_rows);
}
