/* Classifies a statement by its first keywords, and dispatches it to the apply_*.c files. */
#include "schema/apply.h"

#include "schema/programs.h"
#include "schema/redact.h"

/* Keywords after CREATE, ALTER or DROP that show that the object holds no rows. */
#define OTHER_OBJECTS                                                                              \
    "USER|ROLE|VIEW|TRIGGER|PROCEDURE|FUNCTION|AGGREGATE|EVENT|PACKAGE|LIBRARY|SERVER|TABLESPACE|" \
    "UNDO|LOGFILE|INSTANCE|RESOURCE|SPATIAL REFERENCE|DEFINER|ALGORITHM|SQL SECURITY|PREPARE|"     \
    "JSON|MASKING|COMPRESSION_DICTIONARY|TEMPORARY|SYNONYM"

#define OTHER_STATEMENTS                                                                 \
    "GRANT|REVOKE|SET|FLUSH|ANALYZE|OPTIMIZE|REPAIR|CHECK|CHECKSUM|RENAME USER|INSTALL|" \
    "UNINSTALL|LOCK|UNLOCK|USE|CACHE INDEX|LOAD INDEX|RESET|PURGE|SHOW|DELETE HISTORY"

static bool apply_create(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bool replace = bl_parser_accept(parser, "OR REPLACE");
    bl_parser_accept(parser, "ONLINE|OFFLINE");
    bool unique = bl_parser_sees(parser, "UNIQUE");
    bool fulltext = bl_parser_sees(parser, "FULLTEXT");
    if (bl_parser_accept(parser, "TABLE"))
        bl_apply_create_table(applier, false, replace);
    else if (bl_parser_accept(parser, "SEQUENCE"))
        bl_apply_create_table(applier, true, replace);
    else if (bl_parser_accept(parser, "TEMPORARY TABLE|TEMPORARY SEQUENCE"))
        bl_apply_temporary_tables(applier, true);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_apply_create_db(applier, replace);
    else if (bl_parser_accept(parser,
                              "INDEX|UNIQUE INDEX|FULLTEXT INDEX|SPATIAL INDEX|VECTOR INDEX"))
        bl_apply_create_index(applier, unique, fulltext, replace);
    else
        return false;
    return true;
}

static bool apply_alter(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bool ignore = bl_parser_accept(parser, "IGNORE");
    bl_parser_accept(parser, "ONLINE|OFFLINE");
    ignore |= bl_parser_accept(parser, "IGNORE");
    if (bl_parser_accept(parser, "TABLE"))
        bl_apply_alter_table(applier, ignore);
    else if (bl_parser_accept(parser, "SEQUENCE"))
        bl_apply_alter_sequence(applier);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_apply_alter_db(applier);
    else
        return false;
    return true;
}

static bool apply_drop(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    if (bl_parser_accept(parser, "TABLE|TABLES|SEQUENCE"))
        bl_apply_drop_tables(applier);
    else if (bl_parser_accept(parser, "TEMPORARY TABLE|TEMPORARY SEQUENCE"))
        bl_apply_temporary_tables(applier, false);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_apply_drop_db(applier);
    else if (bl_parser_accept(parser, "INDEX|ONLINE INDEX|OFFLINE INDEX"))
        bl_apply_drop_index(applier);
    else
        return false;
    return true;
}

static void apply_ddl(bl_applier *applier, bool (*apply)(bl_applier *))
{
    applier->outcome->kind = BL_STATEMENT_DDL;
    if (apply(applier))
        return;
    if (!bl_parser_sees(&applier->parser, OTHER_OBJECTS)) {
        bl_outcome_affect_any_table(applier->outcome);
        return;
    }
    applier->outcome->kind = BL_STATEMENT_OTHER;
    if (apply == apply_drop)
        bl_apply_program_drop(applier);
    else
        bl_apply_program_definition(applier, apply == apply_alter);
}

static void apply_truncate(bl_applier *applier)
{
    bl_table_name name = {0};
    applier->outcome->kind = BL_STATEMENT_TRUNCATE;
    if (bl_applier_parse_name(applier, &name) && !bl_applier_is_temporary(applier, &name))
        bl_applier_add_effect(applier, BL_EFFECT_ROWS, name.db, name.table);
    bl_table_name_clear(&name);
}

/* MariaDB has two prefixes that run the statement after them. */
static void skip_prefixes(bl_parser *parser)
{
    while (bl_parser_accept(parser, "SET STATEMENT")) {
        bl_parser_skip_to(parser, "FOR");
        bl_parser_expect(parser, "FOR");
    }
    if (bl_parser_sees_next(parser, "FORMAT|INSERT|REPLACE|UPDATE|DELETE|SELECT|WITH") &&
        bl_parser_accept(parser, "ANALYZE") && bl_parser_accept(parser, "FORMAT ="))
        bl_parser_skip(parser);
}

/* A server logs exactly DELETE FROM `db`.`table` for a MEMORY table that its restart emptied. */
static bool accept_memory_table_delete(bl_parser *parser)
{
    bl_parser ahead = *parser;
    if (!bl_parser_accept(&ahead, "DELETE FROM") || bl_parser_kind(&ahead) != BL_TOKEN_NAME)
        return false;
    bl_parser_advance(&ahead);
    if (!bl_parser_accept(&ahead, ".") || bl_parser_kind(&ahead) != BL_TOKEN_NAME)
        return false;
    bl_parser_advance(&ahead);
    return bl_parser_ended(&ahead) && bl_parser_accept(parser, "DELETE FROM");
}

static void apply_statement(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    skip_prefixes(parser);
    if (bl_parser_accept(parser, "CREATE")) {
        apply_ddl(applier, apply_create);
    } else if (bl_parser_accept(parser, "ALTER")) {
        apply_ddl(applier, apply_alter);
    } else if (bl_parser_accept(parser, "DROP")) {
        apply_ddl(applier, apply_drop);
    } else if (bl_parser_accept(parser, "RENAME TABLE|RENAME TABLES")) {
        applier->outcome->kind = BL_STATEMENT_DDL;
        bl_apply_rename_tables(applier);
    } else if (bl_parser_accept(parser, "TRUNCATE TABLE|TRUNCATE") ||
               accept_memory_table_delete(parser)) {
        apply_truncate(applier);
    } else if (parser->failed ||
               (!bl_parser_ended(parser) && !bl_parser_sees(parser, OTHER_STATEMENTS))) {
        applier->outcome->kind = BL_STATEMENT_DML;
        bl_apply_dml(applier);
    }
}

static void apply_to_programs(bl_applier *applier)
{
    const bl_outcome *outcome = applier->outcome;
    if (outcome->kind == BL_STATEMENT_DML)
        bl_apply_indirect_writes(applier);
    for (size_t i = 0; i < outcome->effect_count && !applier->parser.out_of_memory; i++)
        bl_parser_allocated(&applier->parser,
                            bl_programs_apply_effect(applier->schema, &outcome->effects[i]));
}

static void store_redacted_sql(bl_applier *applier)
{
    bl_statement statement = *applier->parser.statement;
    bl_buffer sql = {0};
    if (applier->oversized)
        statement.sql.size = BL_MAX_DDL_SIZE;
    bl_redact(&statement, &sql);
    applier->outcome->sql = bl_parser_take_text(&applier->parser, &sql);
    applier->outcome->db = bl_span_dup(statement.db);
    applier->outcome->sql_mode = statement.sql_mode;
    bl_parser_allocated(&applier->parser, applier->outcome->db != NULL);
}

bl_status bl_schema_apply(bl_schema *schema, const bl_statement *statement, bl_outcome *outcome,
                          bl_error *err)
{
    bl_applier applier = {
        .schema = schema,
        .outcome = outcome,
        .oversized = statement->sql.size > BL_MAX_DDL_SIZE,
        .err = err,
    };
    *outcome = (bl_outcome){.kind = BL_STATEMENT_OTHER};
    bl_schema_trim(schema);
    bl_parser_init(&applier.parser, statement);
    apply_statement(&applier);
    if (!applier.parser.out_of_memory)
        apply_to_programs(&applier);
    if (applier.named_temporary && outcome->effect_count == 0 && !outcome->any_table)
        outcome->kind = BL_STATEMENT_OTHER;
    if (outcome->kind == BL_STATEMENT_DDL || outcome->kind == BL_STATEMENT_TRUNCATE)
        store_redacted_sql(&applier);
    if (applier.status == BL_OK && applier.parser.out_of_memory)
        applier.status = bl_fail_memory(err);
    if (applier.status != BL_OK)
        bl_outcome_clear(outcome);
    return applier.status;
}
