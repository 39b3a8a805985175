/* The part of the selection that decides how each column is shown. */
#include <stdlib.h>

#include "change/selection.h"
#include "schema/names.h"
#include "schema/parser.h"

static void apply_globs(const bl_selection *selection, const char *name, bl_column_rule *rule)
{
    for (size_t i = 0; i < selection->columns.texts.count; i++) {
        if (!bl_globs_match_one(&selection->columns, i, name))
            continue;
        selection->matches->matched[i] = true;
        if (i < selection->config->exclude_columns.count)
            rule->excluded = true;
        else
            rule->masked = true;
    }
}

/* Of the rules that give a length, the first one counts. */
static void apply_patterns(const bl_selection *selection, const char *name, bl_column_rule *rule)
{
    for (size_t i = 0; i < selection->rule_count; i++) {
        const bl_compiled_rule *compiled = &selection->rules[i];
        bl_pattern_kind kind = compiled->source->kind;
        if (!bl_selection_rule_hides(selection, compiled) ||
            !bl_patterns_match(compiled->patterns, name))
            continue;
        selection->matches->matched[selection->columns.texts.count + i] = true;
        rule->omitted |= kind == BL_PATTERN_EXCLUDE_COLUMNS;
        if (kind == BL_PATTERN_MASK_COLUMNS && !rule->mask) {
            rule->mask_length = compiled->source->length;
            rule->mask = compiled->mask;
        }
        if (kind == BL_PATTERN_HASH_COLUMNS && !rule->hash) {
            rule->mask_length = rule->mask ? rule->mask_length : 0;
            rule->hash = &compiled->source->hash;
        }
        if (kind == BL_PATTERN_TRUNCATE_COLUMNS && rule->max_length == BL_NO_LENGTH)
            rule->max_length = compiled->source->length;
    }
}

static unsigned hiding_of(const bl_column_rule *rule)
{
    const bool ways[] = {rule->excluded,
                         rule->masked,
                         rule->omitted,
                         rule->mask != NULL,
                         rule->max_length != BL_NO_LENGTH,
                         rule->hash != NULL};
    unsigned bits = 0;
    for (size_t i = 0; i < BL_COUNT(ways); i++)
        bits |= (unsigned)ways[i] << i;
    return bits;
}

unsigned bl_selection_hiding(const bl_selection *selection, const char *name)
{
    bl_column_rule rule = BL_COLUMN_SHOWN;
    apply_globs(selection, name, &rule);
    apply_patterns(selection, name, &rule);
    return hiding_of(&rule);
}

/* A connector masks only character columns, since a mask must keep the column's type. */
static bool takes_pattern_mask(const bl_column_def *column)
{
    bool is_binary = column->charset && bl_charset_is_binary(column->charset);
    return column->type >= BL_SQL_CHAR && column->type <= BL_SQL_SET && !is_binary;
}

/* A connector cuts a hash to what JDBC gives as the column's length. */
static size_t hash_length_of(const bl_column_def *column)
{
    if (column->type == BL_SQL_SET)
        return 2 * column->label_count - 1;
    if (column->length > 0)
        return (size_t)column->length;
    return column->type == BL_SQL_CHAR || column->type == BL_SQL_ENUM ? 1 : SIZE_MAX;
}

static void note_hidden_name(bl_column_matches *matches, const char *column)
{
    char *name = strdup(column);
    if (name)
        bl_name_fold(name);
    void **slot = name ? bl_map_slot(&matches->hidden_names, bl_span_text(name)) : NULL;
    if (slot)
        *slot = matches;
    matches->aliases.failed |= !slot;
    free(name);
}

static void fill_rule(const bl_selection *selection, const bl_text_list *names,
                      const bl_column_def *column, bl_column_rule *rule)
{
    for (size_t i = 0; i < names->count; i++) {
        apply_globs(selection, names->items[i], rule);
        apply_patterns(selection, names->items[i], rule);
    }
    if (hiding_of(rule) != 0)
        note_hidden_name(selection->matches, column->name);
    bl_patterns *included = selection->lists[BL_PATTERN_INCLUDE_COLUMNS];
    if (included && names->count > 0 && !bl_patterns_match(included, names->items[0]))
        rule->omitted = true;
    rule->hash_length = hash_length_of(column);
    if (takes_pattern_mask(column))
        return;
    rule->mask = NULL;
    rule->hash = NULL;
}

bl_status bl_selection_column_rule(const bl_selection *selection, const char *db, const char *table,
                                   const bl_column_def *column, bl_column_rule *rule, bl_error *err)
{
    *rule = BL_COLUMN_SHOWN;
    rule->excluded = column->denied;
    if (column->denied || !bl_selection_has_column_rules(selection))
        return BL_OK;
    bl_text_list names = {0};
    bl_aliases_list(&selection->matches->aliases, db, table, column->name, &names);
    fill_rule(selection, &names, column, rule);
    bl_text_list_clear(&names);
    return bl_selection_status(selection, err);
}

bl_status bl_selection_hides_any(const bl_selection *selection, const char *db, const char *table,
                                 const bl_table_def *def, bool *hides, bl_error *err)
{
    *hides = (!def || def->partial) && bl_selection_may_hide(selection, db, table);
    if (def && def->partial)
        bl_selection_match_denied(selection, def);
    for (size_t i = 0; def && i < def->column_count; i++) {
        bl_column_rule rule;
        if (bl_selection_column_rule(selection, db, table, &def->columns[i], &rule, err) != BL_OK)
            return bl_failure(err);
        *hides |= hiding_of(&rule) != 0;
    }
    return bl_selection_status(selection, err);
}

/* Strings count too, since under ANSI_QUOTES they may be names. */
bool bl_selection_hides_query(const bl_selection *selection, bl_span query)
{
    const bl_map *names = &selection->matches->hidden_names;
    bl_statement statement = {.sql = query, .server_version = UINT32_MAX};
    bl_lexer lexer;
    for (bl_lexer_init(&lexer, &statement); names->count > 0 && lexer.token.kind != BL_TOKEN_END;
         bl_lexer_advance(&lexer)) {
        char word[BL_MAX_NAME_SIZE];
        if (lexer.token.kind > BL_TOKEN_STRING ||
            !bl_span_copy(lexer.token.text, word, sizeof word))
            continue;
        bl_name_fold(word);
        if (bl_map_get(names, bl_span_text(word)))
            return true;
    }
    return false;
}

/* The globs are numbered first, and then a connector's rules. */
static bool is_unmatched(const bl_selection *selection, size_t number)
{
    size_t glob_count = selection->columns.texts.count;
    return !selection->matches->matched[number] &&
           (number < glob_count ||
            bl_selection_rule_hides(selection, &selection->rules[number - glob_count]));
}

bool bl_selection_has_unmatched(const bl_selection *selection)
{
    for (size_t i = 0; i < selection->columns.texts.count + selection->rule_count; i++) {
        if (is_unmatched(selection, i))
            return true;
    }
    return false;
}

void bl_selection_warn_unmatched(const bl_selection *selection, const bl_context *context)
{
    const bl_text_list *globs = &selection->columns.texts;
    for (size_t i = 0; i < globs->count; i++) {
        if (is_unmatched(selection, i))
            bl_log(context, BL_LOG_WARNING,
                   "--%s-column %s matches no column, so it hides nothing. Write it as "
                   "db.table.column, and check the spelling",
                   i < selection->config->exclude_columns.count ? "exclude" : "mask",
                   globs->items[i]);
    }
    for (size_t i = 0; i < selection->rule_count; i++) {
        const bl_compiled_rule *rule = &selection->rules[i];
        if (is_unmatched(selection, globs->count + i))
            bl_log(context, BL_LOG_WARNING,
                   "the column list %s matches no column, so it hides nothing. Each expression "
                   "must match all of db.table.column",
                   rule->source->patterns);
    }
}
