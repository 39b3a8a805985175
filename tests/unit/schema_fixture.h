/* A schema with a session, and definitions as one line of text. */
#ifndef BL_TESTS_SCHEMA_FIXTURE_H
#define BL_TESTS_SCHEMA_FIXTURE_H

#include <stdlib.h>

#include "unit.h"

#include "schema/names.h"
#include "schema/parser.h"
#include "schema/stored.h"

static bl_schema *schema;
static bl_statement session;
static bl_outcome outcome;
static bl_buffer line;
static bl_error err;

static inline void run_span(bl_span sql)
{
    bl_outcome_clear(&outcome);
    session.sql = sql;
    assert_ok(bl_schema_apply(schema, &session, &outcome, &err));
}

static inline void run(const char *sql)
{
    run_span(bl_span_text(sql));
}

static inline void use_mariadb(void)
{
    session.mariadb = true;
    session.server_version = 101119;
}

static inline int set_up(void **state)
{
    (void)state;
    schema = bl_schema_new(false, NULL, NULL);
    session = (bl_statement){
        .db = bl_span_text("d"),
        .server_charset = bl_charset_named("utf8mb4"),
        .server_version = 80402,
        .explicit_defaults_for_timestamp = true,
    };
    run("CREATE DATABASE d");
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    bl_outcome_clear(&outcome);
    bl_buffer_clear(&line);
    bl_schema_free(schema);
    return 0;
}

#define schema_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static inline void describe_column(const bl_column_def *column)
{
    bl_buffer_printf(&line, "%s %s", column->name, bl_stored_types[column->type]);
    for (size_t i = 0; i < column->label_count; i++)
        bl_buffer_printf(&line, "<%s>%s", column->labels[i].text,
                         column->labels[i].unsure ? "~" : "");
    if (column->charset && column->charset != bl_charset_named("utf8mb4"))
        bl_buffer_printf(&line, " %s", bl_charset_name(column->charset));
    bl_buffer_text(&line, column->is_unsigned ? " unsigned" : "");
    bl_buffer_text(&line, column->nullable ? "" : "!");
}

/* "a int!, b text latin1; PRIMARY(a)": "!" is NOT NULL, and utf8mb4 goes without saying. */
static inline const char *describe(const char *db, const char *table)
{
    const bl_table_def *def = bl_schema_table(schema, db, table);
    if (!def)
        return bl_schema_stale_reason(schema, db, table) ? "doubt" : "none";
    bl_buffer_reset(&line);
    for (size_t i = 0; i < def->column_count; i++) {
        bl_buffer_text(&line, i > 0 ? ", " : "");
        describe_column(&def->columns[i]);
    }
    for (size_t i = 0; i < def->key_count; i++) {
        const bl_key_def *key = &def->keys[i];
        bl_buffer_printf(&line, "; %s(", key->name);
        for (size_t part = 0; part < key->column_count; part++)
            bl_buffer_printf(&line, "%s%s", part > 0 ? "," : "",
                             def->columns[key->columns[part]].name);
        bl_buffer_text(&line, ")");
    }
    return bl_buffer_terminated(&line);
}

#define assert_table(table, expected) assert_string_equal(describe("d", (table)), (expected))

/* Runs a statement, and then looks at the table t. */
#define assert_gives(sql, expected)    \
    do {                               \
        run(sql);                      \
        assert_table("t", (expected)); \
    } while (0)

#endif
