/* The part of the selection that deals with columns whose names are not known. */
#include "change/selection.h"
#include "schema/edit.h"

/* With `numbered`, columns are named @1, @2, …, and a rule that takes those names is left out. */
static const char *find_glob(const bl_selection *selection, const char *table, bool numbered)
{
    for (size_t i = 0; i < selection->columns.texts.count; i++) {
        const char *glob = selection->columns.texts.items[i];
        const char *dot = strrchr(glob, '.');
        bool takes_numbers = dot && (dot[1] == '@' || strcmp(dot, ".*") == 0);
        if (!(numbered && takes_numbers) && bl_globs_match_one(&selection->column_tables, i, table))
            return glob;
    }
    return NULL;
}

static const char *find_patterns(const bl_selection *selection, const char *table, bool numbered)
{
    bl_buffer prefix = {0};
    bl_buffer first_column = {0};
    const char *found = NULL;
    bl_buffer_printf(&prefix, "%s.", table);
    bl_buffer_printf(&first_column, "%s.@1", table);
    for (size_t i = 0; !found && i < selection->rule_count; i++) {
        const bl_compiled_rule *rule = &selection->rules[i];
        if (!bl_selection_rule_hides(selection, rule) ||
            !bl_patterns_match_prefix(rule->patterns, bl_buffer_terminated(&prefix)))
            continue;
        bool takes_numbers = strchr(rule->source->patterns, '@') ||
                             bl_patterns_match(rule->patterns, bl_buffer_terminated(&first_column));
        found = numbered && takes_numbers ? NULL : rule->source->patterns;
    }
    selection->matches->aliases.failed |= prefix.failed || first_column.failed;
    bl_buffer_clear(&prefix);
    bl_buffer_clear(&first_column);
    return found;
}

/* The text of a rule that could hide a column of the table, or NULL. */
static const char *find_rule(const bl_selection *selection, const char *db, const char *table,
                             bool numbered)
{
    bl_aliases *aliases = &selection->matches->aliases;
    bl_text_list names = {0};
    bl_text_list renamed = {0};
    const char *found = NULL;
    bl_aliases_list(aliases, db, table, NULL, &names);
    bl_aliases_list_columns(aliases, db, table, &renamed);
    for (size_t i = 0; !found && i < names.count; i++) {
        found = find_glob(selection, names.items[i], numbered);
        if (!found)
            found = find_patterns(selection, names.items[i], numbered);
    }
    if (!found && renamed.count > 0 && bl_selection_has_column_rules(selection))
        found = "a renamed column";
    bl_text_list_clear(&names);
    bl_text_list_clear(&renamed);
    return found;
}

bool bl_selection_may_hide(const bl_selection *selection, const char *db, const char *table)
{
    return selection->lists[BL_PATTERN_INCLUDE_COLUMNS] || find_rule(selection, db, table, false);
}

bl_status bl_selection_check_unnamed(const bl_selection *selection, const char *db,
                                     const char *table, bl_error *err)
{
    const char *rule = find_rule(selection, db, table, true);
    if (!rule)
        return bl_selection_status(selection, err);
    return bl_fail(err, BL_BLOCKED,
                   "the column names of %s.%s are unknown, so %s cannot be hidden. Give the "
                   "table's definition with --schema",
                   db, table, rule);
}

/* How many of the table's denied columns one --exclude-column can stand for. */
static size_t allowance_of(const bl_selection *selection, size_t index, const bl_table_def *def)
{
    const char *glob = selection->columns.texts.items[index];
    const char *column = strrchr(glob, '.') ? strrchr(glob, '.') + 1 : glob;
    if (!bl_glob_is_literal(column))
        return BL_MAX_COLUMNS;
    return bl_find_column(def, column) == def->column_count;
}

static size_t count_allowance(const bl_selection *selection, const char *table,
                              const bl_table_def *def)
{
    size_t allowance = 0;
    for (size_t i = 0; i < selection->config->exclude_columns.count; i++) {
        if (!bl_globs_match_one(&selection->column_tables, i, table))
            continue;
        allowance += allowance_of(selection, i, def);
        selection->matches->matched[i] = true;
    }
    bool has_list =
        selection->lists[BL_PATTERN_INCLUDE_COLUMNS] ||
        (selection->lists[BL_PATTERN_EXCLUDE_COLUMNS] && find_patterns(selection, table, false));
    return has_list ? BL_MAX_COLUMNS : allowance;
}

static size_t count_denied(const bl_table_def *def, size_t logged_count)
{
    size_t known = def->column_count + bl_table_def_max_hidden(def);
    size_t count = logged_count > known ? logged_count - known : 0;
    for (size_t i = 0; i < def->column_count; i++)
        count += def->columns[i].denied;
    return count > 0 ? count : 1;
}

size_t bl_selection_match_denied(const bl_selection *selection, const bl_table_def *def)
{
    bl_text_list names = {0};
    size_t allowance = 0;
    bl_aliases_list(&selection->matches->aliases, def->db, def->name, NULL, &names);
    for (size_t i = 0; i < names.count; i++)
        allowance += count_allowance(selection, names.items[i], def);
    bl_text_list_clear(&names);
    return allowance;
}

bl_status bl_selection_check_denied(const bl_selection *selection, const bl_table_def *def,
                                    size_t logged_count, bl_error *err)
{
    size_t allowance = bl_selection_match_denied(selection, def);
    if (bl_selection_status(selection, err) != BL_OK)
        return bl_failure(err);
    if (allowance >= count_denied(def, logged_count))
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "the account may not read every column of %s.%s. GRANT SELECT on the others, "
                   "or name each of them with --exclude-column",
                   def->db, def->name);
}
