/* A replica may have been altered without logging, as rolling schema changes do. */
#include "catalog/definitions.h"
#include "schema/names.h"

enum {
    MAX_NAMED_TABLES = 5
};

typedef struct comparison {
    const bl_definitions *definitions;
    bl_schema *expected;
    bl_current_defs *actual;
    bl_buffer differences;
    size_t count;
} comparison;

static bl_status copy_entry(void *user, const char *db, const char *table, bl_error *err)
{
    const comparison *self = user;
    const bl_schema *known = self->definitions->history.schema;
    if (!bl_schema_defines(known, db, table))
        return BL_OK;
    return table ? bl_schema_put_table(self->expected, bl_schema_table(known, db, table), err)
                 : bl_schema_put_db(self->expected, db, bl_schema_db_charset(known, db), err);
}

static bl_status note_statement(void *user, bl_outcome *outcome, const bl_event *event,
                                bl_error *err)
{
    return bl_current_defs_record_ddl(((comparison *)user)->actual, outcome, event, err);
}

static bool have_same_labels(const bl_column_def *a, const bl_column_def *b)
{
    bool same = a->label_count == b->label_count;
    for (size_t i = 0; same && i < a->label_count; i++) {
        const bl_label *left = &a->labels[i];
        const bl_label *right = &b->labels[i];
        same =
            left->unsure || right->unsure ||
            bl_span_equal(bl_span_of(left->text, left->size), bl_span_of(right->text, right->size));
    }
    return same;
}

/* Sizes are in every table map, and are checked there. */
static bool decode_alike(const bl_column_def *a, const bl_column_def *b)
{
    return bl_name_equal(a->name, b->name) && a->type == b->type &&
           a->is_unsigned == b->is_unsigned &&
           (!a->charset || !b->charset || a->charset == b->charset) && have_same_labels(a, b);
}

/* The name of the first column that differs, or NULL. */
static const char *find_difference(const bl_table_def *expected, const bl_table_def *actual)
{
    for (size_t i = 0; i < expected->column_count && i < actual->column_count; i++) {
        if (!decode_alike(&expected->columns[i], &actual->columns[i]))
            return actual->columns[i].name;
    }
    if (expected->column_count == actual->column_count)
        return NULL;
    const bl_table_def *longer = expected->column_count > actual->column_count ? expected : actual;
    return longer->columns[longer->column_count - 1].name;
}

static bl_status compare_table(void *user, const char *db, const char *table, bl_error *err)
{
    comparison *self = user;
    if (!table || !bl_selection_has_table(self->definitions->selection, db, table))
        return BL_OK;
    const bl_table_def *expected = bl_schema_table(self->expected, db, table);
    const bl_table_def *actual = bl_schema_table(self->actual->schema, db, table);
    if (!expected || !actual || expected->partial != actual->partial ||
        bl_current_defs_conflicting_ddl(self->actual, db, table, &self->actual->before))
        return BL_OK;
    const char *column = find_difference(expected, actual);
    if (column && self->count++ < MAX_NAMED_TABLES)
        bl_buffer_printf(&self->differences, "%s%s.%s (column %s)", self->count > 1 ? ", " : "", db,
                         table, column);
    return bl_buffer_check(&self->differences, err);
}

static bl_status compare(comparison *self, const bl_search_start *from, bl_error *err)
{
    bl_server *server = self->definitions->server;
    bl_status status = bl_current_defs_read(server, self->definitions->selection, self->expected,
                                            &self->actual, err);
    if (status == BL_OK)
        status = bl_schema_each(self->definitions->history.schema, copy_entry, self, err);
    if (status == BL_OK)
        status = bl_search_ddl(server, from, &self->actual->after,
                               (bl_ddl_observer){note_statement, self, self->expected}, err);
    return status == BL_OK ? bl_schema_each(self->actual->schema, compare_table, self, err)
                           : status;
}

bl_status bl_definitions_recheck(bl_definitions *definitions, const bl_search_start *from,
                                 bl_error *err)
{
    const bl_server_facts *facts = &definitions->server->facts;
    comparison self = {definitions, bl_schema_new(facts->fold_names, NULL, NULL), NULL, {0}, 0};
    if (!self.expected)
        return bl_fail_memory(err);
    bl_schema_set_utf8_is_mb4(self.expected, facts->utf8_is_mb4);
    bl_status status = compare(&self, from, err);
    if (status == BL_OK && self.count > 0) {
        bl_error_set(
            err, BL_BLOCKED,
            "after the failover, the server defines %s%s otherwise than the earlier server "
            "did, and its log does not show since when. `binlane state reload STATE "
            "DB.TABLE` takes its definition from here on; then read the table again",
            bl_buffer_terminated(&self.differences),
            self.count > MAX_NAMED_TABLES ? " and more tables" : "");
        status = BL_END;
    }
    bl_current_defs_free(self.actual);
    bl_schema_free(self.expected);
    bl_buffer_clear(&self.differences);
    return status;
}
