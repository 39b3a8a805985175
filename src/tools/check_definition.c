/* Checks one table's definition. */
#include "tools/checker.h"

#include <stdlib.h>

#include "schema/edit.h"

#define CASCADING_RULES "ON DELETE CASCADE|ON DELETE SET|ON UPDATE CASCADE|ON UPDATE SET"

static void start_alter(bl_checker *checker, const char *db, const char *table)
{
    bl_sql_fill(&checker->fix, "ALTER TABLE {db}.{table}",
                &(bl_sql_names){.db = db, .table = table});
}

static void fix_keyless(bl_checker *checker, const bl_table_def *def)
{
    start_alter(checker, def->db, def->name);
    /* A table can have only one AUTO_INCREMENT column. */
    for (size_t i = 0; i < def->column_count; i++) {
        if (def->columns[i].auto_increment) {
            bl_buffer_text(&checker->fix, " ADD PRIMARY KEY (");
            bl_sql_identifier(&checker->fix, def->columns[i].name);
            bl_buffer_text(&checker->fix, ")");
            return;
        }
    }
    bl_buffer name = {0};
    bl_buffer_text(&name, "row_id");
    while (!name.failed && bl_find_column(def, bl_buffer_terminated(&name)) < def->column_count)
        bl_buffer_byte(&name, '_');
    bl_buffer_printf(
        &checker->fix, " ADD COLUMN %s BIGINT UNSIGNED NOT NULL AUTO_INCREMENT%s PRIMARY KEY",
        bl_buffer_terminated(&name), bl_checker_since(checker, 80023, 100303) ? " INVISIBLE" : "");
    checker->fix.failed |= name.failed;
    bl_buffer_clear(&name);
}

static void report_keyless(bl_checker *checker, const bl_statement *statement,
                           const bl_table_def *def)
{
    bl_parser parser;
    bl_parser_init(&parser, statement);
    bl_parser_skip_to(&parser, "PARTITION BY");
    bool partitioned = !bl_parser_ended(&parser);
    if (!partitioned)
        fix_keyless(checker, def);
    bl_checker_report(checker, BL_SEVERITY_WARNING, "keyless-table",
                      "%s.%s has no primary key, so its records are keyed by cursor and its "
                      "snapshot cannot resume part way%s",
                      def->db, def->name,
                      partitioned ? ". Add one that includes the columns that it is partitioned by"
                                  : "");
}

static void check_labels(bl_checker *checker, const bl_table_def *def, const bl_column_def *column)
{
    const bl_label *label = bl_column_unsure_label(column);
    if (!label || bl_checker_variable_is(checker, "binlog_row_metadata", "FULL"))
        return;
    const char *advice = "";
    if (*bl_checker_variable(checker, "binlog_row_metadata"))
        advice = bl_checker_fix_variable(checker, "binlog_row_metadata", "'FULL'");
    bl_checker_report(
        checker, BL_SEVERITY_WARNING, "labels",
        "label %zu of %s.%s.%s may differ from what SHOW CREATE TABLE shows, since the server "
        "prints \"?\" for characters such as emoji%s",
        (size_t)(label - column->labels) + 1, def->db, def->name, column->name, advice);
}

/* The parser is just past CONSTRAINT. The fix recreates the key without its cascade rules. */
static bool check_constraint(bl_checker *checker, bl_parser *parser, const char *db,
                             const char *table)
{
    char *name = bl_parser_name(parser);
    bool foreign = bl_parser_sees(parser, "FOREIGN KEY");
    const uint8_t *start = parser->lexer.token.text.data;
    bl_parser_skip_to(parser, ",|)|ON");
    bl_span key = bl_span_trim(bl_span_of(start, (size_t)(parser->lexer.token.text.data - start)));
    bl_parser_skip_to(parser, ",|)|" CASCADING_RULES);
    bool cascades = name && foreign && bl_parser_sees(parser, CASCADING_RULES);
    if (cascades) {
        start_alter(checker, db, table);
        bl_buffer_text(&checker->fix, " DROP FOREIGN KEY ");
        bl_sql_identifier(&checker->fix, name);
        bl_buffer_printf(&checker->fix, ", ADD %.*s", BL_SPAN_ARGS(key));
        bl_checker_report(checker, BL_SEVERITY_WARNING, "cascading-key",
                          "foreign key %s changes rows of %s.%s without logging them. After the "
                          "fix, the application must change those rows itself",
                          name, db, table);
    }
    free(name);
    return cascades;
}

/* Parses the DDL, since MariaDB's information_schema hides foreign keys from SELECT-only users. */
static size_t check_cascades(bl_checker *checker, const bl_statement *statement, const char *db,
                             const char *table)
{
    size_t count = 0;
    bl_parser parser;
    /*
     * From MySQL 9.6 on, the server itself runs cascades and logs their rows. A copy applies them.
     */
    if (bl_checker_variable_is(checker, "innodb_native_foreign_keys", "OFF") ||
        bl_checker_is_for_database(checker))
        return 0;
    bl_parser_init(&parser, statement);
    while (!bl_parser_ended(&parser)) {
        if (!bl_parser_accept(&parser, ", CONSTRAINT"))
            bl_parser_advance(&parser);
        else if (check_constraint(checker, &parser, db, table))
            count++;
    }
    checker->out_of_memory |= parser.out_of_memory;
    return count;
}

static void check_columns(bl_checker *checker, const bl_statement *statement,
                          const bl_table_def *def, bl_table_findings *findings)
{
    if (!bl_table_def_row_key(def)) {
        findings->keyless++;
        report_keyless(checker, statement, def);
    }
    for (size_t i = 0; i < def->column_count; i++)
        check_labels(checker, def, &def->columns[i]);
}

bl_status bl_check_definition(bl_checker *checker, const char *db, const char *table, bl_span sql,
                              bl_table_findings *findings, bl_error *err)
{
    bl_statement statement = {
        .sql = sql,
        .db = bl_span_text(db),
        .server_version = bl_connection_version(checker->connection),
        .mariadb = bl_connection_is_mariadb(checker->connection),
        .explicit_defaults_for_timestamp = true,
        .printed = true,
    };
    bl_outcome outcome;
    bl_schema *schema = bl_schema_new(false, NULL, NULL);
    if (!schema)
        return bl_fail_memory(err);
    bl_status status = bl_schema_apply(schema, &statement, &outcome, err);
    const char *stale_reason = bl_schema_stale_reason(schema, db, table);
    if (outcome.effect_count > 0 && outcome.effects[0].def)
        check_columns(checker, &statement, outcome.effects[0].def, findings);
    else if (stale_reason)
        bl_checker_report(checker, BL_SEVERITY_ERROR, "definition",
                          "%s.%s cannot be decoded, so --exclude it: %s", db, table, stale_reason);
    if (status == BL_OK)
        findings->cascades += check_cascades(checker, &statement, db, table);
    bl_outcome_clear(&outcome);
    bl_schema_free(schema);
    return status;
}
