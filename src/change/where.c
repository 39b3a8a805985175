#include "change/where.h"

#include <stdlib.h>

#include "change/table_cache.h"
#include "change/where_terms.h"
#include "change/where_values.h"
#include "schema/names.h"

enum {
    MAX_WARNINGS = 10
};

/* In this order, AND gives the lesser of two and OR the greater. */
typedef enum answer {
    NO,
    NOT_LOGGED,
    YES
} answer;

typedef struct typed_value {
    bl_value value;
    bl_buffer own;
} typed_value;

/* A term as it applies to one table. */
typedef struct bound_term {
    bool fits; /* if not, it holds for no row */
    size_t slot;
    typed_value *values;
    size_t value_count;
} bound_term;

typedef struct bound_table {
    size_t count;
    bound_term terms[];
} bound_table;

struct bl_where {
    const bl_context *context;
    bl_buffer terms;       /* of bl_term */
    bool *has_fitted;      /* for each term */
    bl_table_cache tables; /* of bound_table */
    bool has_rows;
    unsigned warnings;
};

static const bl_term *term_at(const bl_where *where, size_t index)
{
    return (const bl_term *)where->terms.data + index;
}

static void free_bound_table(void *value)
{
    bound_table *table = value;
    for (size_t i = 0; i < table->count; i++) {
        for (size_t at = 0; at < table->terms[i].value_count; at++)
            bl_buffer_clear(&table->terms[i].values[at].own);
        free(table->terms[i].values);
    }
    free(table);
}

bl_status bl_where_new(const bl_context *context, bl_where **out, bl_error *err)
{
    const bl_text_list *texts = &context->config->conditions;
    bl_where *where = *out = calloc(1, sizeof *where);
    if (!where)
        return bl_fail_memory(err);
    where->context = context;
    where->tables.free_value = free_bound_table;
    for (size_t i = 0; i < texts->count; i++) {
        if (bl_terms_parse(texts->items[i], &where->terms, err) != BL_OK)
            return bl_failure(err);
    }
    where->has_fitted = calloc(bl_terms_count(&where->terms) + 1, sizeof(bool));
    return where->has_fitted ? BL_OK : bl_fail_memory(err);
}

void bl_where_free(bl_where *where)
{
    if (!where)
        return;
    bl_table_cache_clear(&where->tables);
    bl_terms_clear(&where->terms);
    free(where->has_fitted);
    free(where);
}

static bool is_about(const bl_term *term, const bl_table *table)
{
    size_t count = term->name.count;
    return (count < 2 || bl_name_equal(term->name.items[count - 2], table->name)) &&
           (count < 3 || bl_name_equal(term->name.items[0], table->db));
}

static const bl_table_column *find_column(const bl_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (bl_name_equal(table->columns[i].def->name, name))
            return &table->columns[i];
    }
    return NULL;
}

/* BL_END, with the reason in `err`, if a value is not of the column's type. */
static bl_status bind_values(const bl_term *term, const bl_column_def *column, bound_term *bound,
                             bl_error *err)
{
    if (!(bound->values = calloc(term->values.count + 1, sizeof *bound->values)))
        return bl_fail_memory(err);
    bound->value_count = term->values.count;
    for (size_t i = 0; i < bound->value_count; i++) {
        typed_value *typed = &bound->values[i];
        char *text = term->values.items[i];
        bool is_valid = bl_where_parse_value(column, text, &typed->own, &typed->value);
        if (typed->own.failed)
            return bl_fail_memory(err);
        if (!is_valid)
            return bl_fail(err, BL_END, "its %s column %s cannot be compared with \"%.100s\"",
                           column->type_name, column->name, text);
    }
    return BL_OK;
}

/* BL_END, with the reason in `err`, if the term does not fit the table. */
static bl_status bind_term(const bl_term *term, const bl_table *table, bound_term *bound,
                           bl_error *err)
{
    const char *name = bl_term_column(term);
    const bl_table_column *column = find_column(table, name);
    if (!column && table->anonymous)
        return bl_fail(err, BL_BLOCKED,
                       "--where needs the name of the column %s. Give the table's definition with "
                       "--schema FILE, or name the column by its place, as @1",
                       name);
    if (!column)
        return bl_fail(err, BL_END, "it has no column %s", name);
    if (bl_column_rule_has_globs(&column->rule) || bl_column_rule_has_patterns(&column->rule))
        return bl_fail(err, BL_USAGE,
                       "--where cannot test %s.%s.%s, which is masked or excluded: the choice of "
                       "rows would show its values",
                       table->db, table->name, name);
    bound->slot = column->slot;
    return bind_values(term, column->def, bound, err);
}

static bl_status bind_terms(bl_where *where, const bl_table *table, bound_table *bound,
                            bl_error *err)
{
    for (size_t i = 0; i < bound->count; i++) {
        const bl_term *term = term_at(where, i);
        if (!is_about(term, table))
            continue;
        bl_status status = bind_term(term, table, &bound->terms[i], err);
        if (bl_is_error(status))
            return status;
        bound->terms[i].fits = status == BL_OK;
        where->has_fitted[i] |= status == BL_OK;
        if (status == BL_END && where->warnings++ < MAX_WARNINGS)
            bl_log(where->context, BL_LOG_WARNING, "--where does not fit %s.%s: %s", table->db,
                   table->name, err->message);
    }
    return BL_OK;
}

static bl_status bind_table(bl_where *where, const bl_table *table, const bound_table **out,
                            bl_error *err)
{
    size_t count = bl_terms_count(&where->terms);
    bound_table *bound = calloc(1, sizeof *bound + count * sizeof *bound->terms);
    if (!bound)
        return bl_fail_memory(err);
    bound->count = count;
    where->has_rows = true;
    if (bind_terms(where, table, bound, err) != BL_OK) {
        free_bound_table(bound);
        return bl_failure(err);
    }
    *out = bl_table_cache_put(&where->tables, table, bound);
    return *out ? BL_OK : bl_fail_memory(err);
}

static bool relates(const bl_term *term, const bound_term *bound, const bl_value *value)
{
    for (size_t i = 0; i < bound->value_count; i++) {
        if (term->relations & (1U << (bl_where_compare(value, &bound->values[i].value) + 1)))
            return true;
    }
    return false;
}

/* As in SQL, NULL is neither equal nor unequal to a value. */
static answer test_term(const bl_term *term, const bound_term *bound, const bl_change *change,
                        bl_term_image either)
{
    bool is_after = (term->image == BL_TERM_EITHER ? either : term->image) == BL_TERM_AFTER;
    const bl_value *row = is_after ? change->after : change->before;
    if (!row || !bound->fits)
        return NO;
    const bl_value *value = bl_row_value(row, change->before, bound->slot);
    if (value->type == BL_VALUE_ABSENT)
        return NOT_LOGGED;
    if (bound->value_count == 0)
        return (value->type == BL_VALUE_NULL) != term->negated ? YES : NO;
    return value->type != BL_VALUE_NULL && relates(term, bound, value) != term->negated ? YES : NO;
}

static answer both(answer a, answer b)
{
    return a < b ? a : b;
}

static answer one_of(answer a, answer b)
{
    return a > b ? a : b;
}

/* Tests the terms that name no image on the given one. */
static answer test_image(const bl_where *where, const bound_table *bound, const bl_change *change,
                         bl_term_image image)
{
    answer conditions = YES;
    answer alternatives = YES;
    answer terms = YES;
    for (size_t i = 0; i < bound->count; i++) {
        const bl_term *term = term_at(where, i);
        if (term->join != BL_TERM_AND) {
            alternatives = one_of(alternatives, terms);
            terms = YES;
        }
        if (term->join == BL_TERM_STARTS) {
            conditions = both(conditions, alternatives);
            alternatives = NO;
        }
        terms = both(terms, test_term(term, &bound->terms[i], change, image));
    }
    return both(conditions, one_of(alternatives, terms));
}

bl_status bl_where_test(bl_where *where, const bl_change *change, bool *holds, bl_error *err)
{
    const bound_table *bound = bl_table_cache_get(&where->tables, change->table);
    if (!bound && bind_table(where, change->table, &bound, err) != BL_OK)
        return bl_failure(err);
    answer result = change->before ? test_image(where, bound, change, BL_TERM_BEFORE) : NO;
    if (result != YES && change->after)
        result = one_of(result, test_image(where, bound, change, BL_TERM_AFTER));
    *holds = result == YES;
    if (result != NOT_LOGGED)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "--where tests a column that was not logged, since binlog_row_image was not "
                   "FULL. Choose by the table's key");
}

bl_status bl_where_check_used(const bl_where *where, bl_error *err)
{
    for (size_t i = 0; where->has_rows && i < bl_terms_count(&where->terms); i++) {
        if (!where->has_fitted[i])
            return bl_fail(err, BL_USAGE,
                           "where: none of the tables with changes has a column %s that takes this "
                           "comparison",
                           bl_term_column(term_at(where, i)));
    }
    return BL_OK;
}

const char *bl_where_images(const bl_where *where)
{
    unsigned used = 0;
    for (size_t i = 0; i < bl_terms_count(&where->terms); i++)
        used |= 1U << term_at(where, i)->image;
    if (used & 1U << BL_TERM_EITHER)
        return "the row before and the row after each change, and takes a change if either passes; "
               "before.COLUMN and after.COLUMN test one of them";
    if (used == 1U << BL_TERM_BEFORE)
        return "the row before each change, so it takes no insert";
    if (used == 1U << BL_TERM_AFTER)
        return "the row after each change, so it takes no delete";
    return "the image that each of its columns names";
}
