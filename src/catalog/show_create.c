/* Parses the output of SHOW CREATE. */
#include "catalog/server_tables.h"

bl_status bl_apply_show_create(const bl_server_facts *facts, bl_schema *schema, const char *db,
                               bl_span sql, bl_error *err)
{
    bl_statement statement = {.sql = sql,
                              .db = bl_span_text(db),
                              .server_version = facts->version,
                              .mariadb = facts->mariadb,
                              .explicit_defaults_for_timestamp = true,
                              .printed = true};
    bl_outcome outcome = {0};
    bl_status status = bl_schema_apply(schema, &statement, &outcome, err);
    bl_outcome_clear(&outcome);
    return status;
}

bl_status bl_parse_definition(const bl_server_facts *facts, const bl_sql_names *names, bl_span sql,
                              bl_table_def **out, bl_error *err)
{
    bl_schema *schema = bl_schema_new(facts->fold_names, NULL, NULL);
    if (!schema)
        return bl_fail_memory(err);
    bl_status status = bl_apply_show_create(facts, schema, names->db, sql, err);
    const char *stale_reason = bl_schema_stale_reason(schema, names->db, names->table);
    *out = bl_table_def_retain(bl_schema_table(schema, names->db, names->table));
    if (status == BL_OK && !*out)
        status = bl_fail(err, BL_BLOCKED,
                         "its definition cannot be parsed (%s). Leave it out with --exclude",
                         stale_reason ? stale_reason : "the server prints another table's");
    bl_schema_free(schema);
    return status;
}
