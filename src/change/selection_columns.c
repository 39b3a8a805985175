/* The part of the selection that decides how each column is shown. */
#include <fnmatch.h>
#include <stdlib.h>

#include "change/selection.h"

/* Column names are case-insensitive on the server, and a missed match would leak a value. */
static bool any_glob_matches(const bl_text_list *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++) {
        if (fnmatch(globs->items[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static const bl_compiled_rule *first_match(const bl_selection *selection, bl_pattern_kind kind,
                                           const char *name)
{
    for (size_t i = 0; i < selection->rule_count; i++) {
        const bl_compiled_rule *rule = &selection->rules[i];
        if (rule->source->kind == kind && bl_patterns_match(rule->patterns, name))
            return rule;
    }
    return NULL;
}

/* A connector masks only character columns, since a mask must keep the column's type. */
static bool takes_pattern_mask(const bl_column_def *column)
{
    bool is_binary = column->charset && bl_charset_is_binary(column->charset);
    return column->type >= BL_SQL_CHAR && column->type <= BL_SQL_SET && !is_binary;
}

static void fill_rule(const bl_selection *selection, const char *name, const bl_column_def *column,
                      bl_column_rule *rule)
{
    rule->excluded = any_glob_matches(&selection->config->exclude_columns, name);
    rule->masked = any_glob_matches(&selection->config->mask_columns, name);
    rule->omitted = !bl_selection_lists_allow(selection, BL_PATTERN_INCLUDE_COLUMNS, name);
    const bl_compiled_rule *mask = first_match(selection, BL_PATTERN_MASK_COLUMNS, name);
    if (mask) {
        rule->mask_length = mask->source->length;
        rule->mask = takes_pattern_mask(column) ? mask->mask : NULL;
    }
    const bl_compiled_rule *limit = first_match(selection, BL_PATTERN_TRUNCATE_COLUMNS, name);
    if (limit)
        rule->max_length = limit->source->length;
}

bl_status bl_selection_column_rule(const bl_selection *selection, const char *db, const char *table,
                                   const bl_column_def *column, bl_column_rule *rule, bl_error *err)
{
    const bl_config *config = selection->config;
    *rule = BL_COLUMN_SHOWN;
    if (config->exclude_columns.count + config->mask_columns.count + selection->rule_count == 0)
        return BL_OK;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s.%s.%s", db, table, column->name);
    fill_rule(selection, bl_buffer_terminated(&name), column, rule);
    bl_status status = bl_buffer_check(&name, err);
    bl_buffer_clear(&name);
    return status == BL_OK ? bl_selection_status(selection, err) : status;
}

static bl_status fail_unnamed(const char *table, const char *rule, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "the column names of %s are unknown, so %s cannot be hidden. Give the table's "
                   "definition with --schema",
                   table, rule);
}

static bl_status check_glob(const char *glob, const char *table, bl_error *err)
{
    const char *dot = strrchr(glob, '.');
    if (dot && (dot[1] == '@' || strcmp(dot, ".*") == 0))
        return BL_OK;
    char *tables = dot ? strndup(glob, (size_t)(dot - glob)) : strdup("*");
    if (!tables)
        return bl_fail_memory(err);
    bool applies = fnmatch(tables, table, FNM_CASEFOLD) == 0;
    free(tables);
    return applies ? fail_unnamed(table, glob, err) : BL_OK;
}

static bl_status check_globs(const bl_text_list *globs, const char *table, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < globs->count; i++)
        status = check_glob(globs->items[i], table, err);
    return status;
}

static bool hides_by_name(const bl_selection *selection, const bl_compiled_rule *rule)
{
    bool hides = rule->source->kind >= BL_PATTERN_MASK_COLUMNS ||
                 rule->patterns == selection->lists[BL_PATTERN_EXCLUDE_COLUMNS];
    return hides && !strchr(rule->source->patterns, '@');
}

static bl_status check_patterns(const bl_selection *selection, const char *table, bl_error *err)
{
    bl_buffer prefix = {0};
    bl_buffer first_column = {0};
    bl_buffer_printf(&prefix, "%s.", table);
    bl_buffer_printf(&first_column, "%s.@1", table);
    bl_status status = prefix.failed || first_column.failed ? bl_fail_memory(err) : BL_OK;
    for (size_t i = 0; status == BL_OK && i < selection->rule_count; i++) {
        const bl_compiled_rule *rule = &selection->rules[i];
        if (hides_by_name(selection, rule) &&
            bl_patterns_match_prefix(rule->patterns, bl_buffer_terminated(&prefix)) &&
            !bl_patterns_match(rule->patterns, bl_buffer_terminated(&first_column)))
            status = fail_unnamed(table, rule->source->patterns, err);
    }
    bl_buffer_clear(&prefix);
    bl_buffer_clear(&first_column);
    return status == BL_OK ? bl_selection_status(selection, err) : status;
}

bl_status bl_selection_check_unnamed(const bl_selection *selection, const char *db,
                                     const char *table, bl_error *err)
{
    bl_buffer buffer = {0};
    bl_buffer_printf(&buffer, "%s.%s", db, table);
    const char *name = bl_buffer_terminated(&buffer);
    bl_status status = bl_buffer_check(&buffer, err);
    if (status == BL_OK)
        status = check_globs(&selection->config->exclude_columns, name, err);
    if (status == BL_OK)
        status = check_globs(&selection->config->mask_columns, name, err);
    if (status == BL_OK)
        status = check_patterns(selection, name, err);
    bl_buffer_clear(&buffer);
    return status;
}
