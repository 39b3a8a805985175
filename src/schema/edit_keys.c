/* The keys after an edit, with the names and the order that the server gives them. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

static bool is_primary(const char *name)
{
    return name && bl_name_equal(name, "PRIMARY");
}

static bool has_key(const bl_table_def *def, const char *name)
{
    for (size_t i = 0; i < def->key_count; i++) {
        if (def->keys[i].name && bl_name_equal(def->keys[i].name, name))
            return true;
    }
    return false;
}

static const bl_key_clause *find_clause(const bl_edit *edit, bl_key_action action, const char *name)
{
    for (size_t i = 0; i < edit->key_count; i++) {
        if (edit->keys[i].action == action && bl_name_equal(edit->keys[i].name, name))
            return &edit->keys[i];
    }
    return NULL;
}

static void remove_key(bl_table_def *def, size_t index)
{
    bl_key_def_clear(&def->keys[index]);
    def->key_count--;
    memmove(&def->keys[index], &def->keys[index + 1], (def->key_count - index) * sizeof *def->keys);
}

static bl_key_def *append_key(bl_parser *parser, bl_table_def *def, const char *name, size_t parts)
{
    bl_key_def *key = &def->keys[def->key_count++];
    *key = (bl_key_def){0};
    key->name = bl_parser_copy(parser, is_primary(name) ? "PRIMARY" : name);
    key->columns = calloc(parts + 1, sizeof *key->columns);
    bl_parser_allocated(parser, key->columns != NULL);
    return parser->failed ? NULL : key;
}

/* A key loses its dropped columns, and is dropped with the last of them. */
static void apply_to_old_key(bl_parser *parser, const bl_edit *edit, const bl_table_def *old,
                             const bl_key_def *from, const char *const *origins, bl_table_def *def)
{
    if (find_clause(edit, BL_KEY_DROP, from->name) ||
        (from->unique && find_clause(edit, BL_KEY_DROP_CONSTRAINT, from->name)))
        return;
    const bl_key_clause *rename = find_clause(edit, BL_KEY_RENAME, from->name);
    bl_key_def *key =
        append_key(parser, def, rename ? rename->new_name : from->name, from->column_count);
    if (!key)
        return;
    key->unique = from->unique;
    key->fulltext = from->fulltext;
    key->has_prefix = from->has_prefix;
    key->has_expression = from->has_expression;
    key->for_foreign_key = from->for_foreign_key && !rename;
    key->max_hidden = from->max_hidden;
    for (size_t part = 0; part < from->column_count; part++) {
        const char *name = old->columns[from->columns[part]].name;
        size_t index = 0;
        while (index < def->column_count && !bl_name_equal(origins[index], name))
            index++;
        if (index < def->column_count)
            key->columns[key->column_count++] = index;
    }
    if (key->column_count == 0 && !key->has_expression)
        remove_key(def, def->key_count - 1);
}

static const char *name_to_test(const bl_key_clause *clause)
{
    return clause->name ? clause->name : clause->parts[0].column;
}

/* IF NOT EXISTS looks at the table as it was, and at the clauses before its own. */
static bool already_exists(const bl_edit *edit, const bl_key_clause *clause,
                           const bl_table_def *old)
{
    const char *name = name_to_test(clause);
    if (!name)
        return false;
    for (const bl_key_clause *earlier = edit->keys; earlier < clause; earlier++) {
        if (earlier->action == BL_KEY_ADD && name_to_test(earlier) &&
            bl_name_equal(name_to_test(earlier), name))
            return true;
    }
    return has_key(old, name);
}

static void add_period_columns(const bl_table_def *def, bl_key_def *key)
{
    size_t start = def->column_count;
    size_t end = def->column_count;
    for (size_t i = 0; i < def->column_count; i++) {
        start = def->columns[i].period_start ? i : start;
        end = def->columns[i].period_end ? i : end;
    }
    if (start < def->column_count && end < def->column_count) {
        key->columns[key->column_count++] = end;
        key->columns[key->column_count++] = start;
    }
}

static void add_part(bl_parser *parser, const bl_key_part *part, const bl_table_def *def,
                     bl_key_def *key)
{
    if (!part->column) {
        key->has_expression = true;
        key->max_hidden++;
        return;
    }
    if (part->is_period) {
        add_period_columns(def, key);
        return;
    }
    size_t index = bl_find_column(def, part->column);
    if (index == def->column_count) {
        bl_parser_fail(parser, "a key has the column %s, which is not known", part->column);
        return;
    }
    const bl_column_def *column = &def->columns[index];
    if (part->prefix > 0 && (column->type == BL_SQL_TEXT || part->prefix != column->length))
        key->has_prefix = true;
    if (!column->row_end)
        key->columns[key->column_count++] = index;
}

static void add_key(bl_parser *parser, const bl_key_clause *clause, bl_table_def *def)
{
    bl_key_def *key = append_key(parser, def, clause->name, 2 * clause->part_count);
    if (!key)
        return;
    key->unique = clause->unique;
    key->fulltext = clause->fulltext;
    key->for_foreign_key = clause->foreign;
    /* MariaDB hashes a unique key that is too long for its engine into a hidden column. */
    if (parser->statement->mariadb && key->unique && !is_primary(key->name))
        key->max_hidden = 1;
    for (size_t i = 0; i < clause->part_count; i++)
        add_part(parser, &clause->parts[i], def, key);
}

/* Whether another index can replace the implicit foreign key index at `index`. */
static bool is_redundant(const bl_table_def *def, size_t index)
{
    const bl_key_def *key = &def->keys[index];
    for (size_t i = 0; i < def->key_count; i++) {
        const bl_key_def *other = &def->keys[i];
        if (i == index || other->column_count < key->column_count || other->has_expression ||
            memcmp(key->columns, other->columns, key->column_count * sizeof *key->columns) != 0)
            continue;
        if (!other->for_foreign_key || other->column_count > key->column_count || i > index)
            return true;
    }
    return false;
}

static void name_key(bl_parser *parser, bl_table_def *def, bl_key_def *key)
{
    bool by_column = !key->has_expression && key->column_count > 0;
    const char *base = by_column ? def->columns[key->columns[0]].name : "functional_index";
    bl_buffer name = {0};
    bl_buffer_text(&name, base);
    for (int number = 2; !name.failed; number++) {
        const char *text = bl_buffer_terminated(&name);
        if (!is_primary(text) && !has_key(def, text))
            break;
        bl_buffer_reset(&name);
        bl_buffer_printf(&name, "%s_%d", base, number);
    }
    key->name = bl_parser_take_text(parser, &name);
}

/* The order decides which unique key stands in for a missing primary key. */
static int rank(const bl_table_def *def, const bl_key_def *key)
{
    bool nullable = key->has_expression;
    for (size_t i = 0; i < key->column_count; i++)
        nullable |= def->columns[key->columns[i]].nullable;
    if (is_primary(key->name))
        return 0;
    return key->unique ? 1 + key->has_prefix + 2 * nullable : 5;
}

static void sort_keys(bl_table_def *def)
{
    for (size_t i = 1; i < def->key_count; i++) {
        bl_key_def key = def->keys[i];
        size_t to = i;
        for (; to > 0 && rank(def, &def->keys[to - 1]) > rank(def, &key); to--)
            def->keys[to] = def->keys[to - 1];
        def->keys[to] = key;
    }
}

/* We may have guessed a key's name wrongly. That matters only if a unique key identifies rows. */
static void check_targets(bl_parser *parser, const bl_edit *edit, const bl_table_def *old)
{
    bool matters = !bl_table_def_primary_key(old) && bl_table_def_row_key(old);
    for (size_t i = 0; i < edit->key_count && matters; i++) {
        const bl_key_clause *clause = &edit->keys[i];
        if ((clause->action == BL_KEY_DROP || clause->action == BL_KEY_RENAME) &&
            !clause->conditional && !has_key(old, clause->name))
            bl_parser_fail(parser, "the previous definition has no key %s", clause->name);
    }
}

static void finish_keys(bl_parser *parser, bl_table_def *def)
{
    for (size_t i = def->key_count; i-- > 0;) {
        if (def->keys[i].for_foreign_key && is_redundant(def, i))
            remove_key(def, i);
    }
    for (size_t i = 0; i < def->key_count; i++) {
        if (!def->keys[i].name)
            name_key(parser, def, &def->keys[i]);
    }
    const bl_key_def *primary = bl_table_def_primary_key(def);
    for (size_t i = 0; primary && i < primary->column_count; i++)
        def->columns[primary->columns[i]].nullable = false;
    sort_keys(def);
}

void bl_edit_keys(bl_parser *parser, const bl_edit *edit, const bl_table_def *old,
                  const char *const *origins, bl_table_def *def)
{
    def->keys = bl_new_items(old->key_count + edit->key_count, sizeof *def->keys);
    if (!def->keys) {
        bl_parser_allocated(parser, false);
        return;
    }
    check_targets(parser, edit, old);
    for (size_t i = 0; i < old->key_count && !parser->failed; i++)
        apply_to_old_key(parser, edit, old, &old->keys[i], origins, def);
    for (size_t i = 0; i < edit->key_count && !parser->failed; i++) {
        const bl_key_clause *clause = &edit->keys[i];
        if (clause->action == BL_KEY_ADD &&
            !(clause->conditional && already_exists(edit, clause, old)))
            add_key(parser, clause, def);
    }
    if (def->key_count > BL_MAX_KEYS)
        bl_parser_fail(parser, "it leaves more than %d keys", BL_MAX_KEYS);
    if (!parser->failed)
        finish_keys(parser, def);
}
