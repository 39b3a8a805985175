/* Tells what kind of statement this is, and hands it on. */
#include "schema/follow.h"

#include <stdlib.h>

#include "schema/programs.h"
#include "schema/redact.h"
#include "schema/text.h"

/* What CREATE, ALTER and DROP can name, or start with, that holds no rows. */
#define OTHER_OBJECTS                                                                              \
    "USER|ROLE|VIEW|TRIGGER|PROCEDURE|FUNCTION|AGGREGATE|EVENT|PACKAGE|LIBRARY|SERVER|TABLESPACE|" \
    "UNDO|LOGFILE|INSTANCE|RESOURCE|SPATIAL REFERENCE|DEFINER|ALGORITHM|SQL SECURITY|PREPARE|"     \
    "JSON|MASKING|COMPRESSION_DICTIONARY|TEMPORARY|SYNONYM"

#define OTHER_STATEMENTS                                                                 \
    "GRANT|REVOKE|SET|FLUSH|ANALYZE|OPTIMIZE|REPAIR|CHECK|CHECKSUM|RENAME USER|INSTALL|" \
    "UNINSTALL|LOCK|UNLOCK|USE|CACHE INDEX|LOAD INDEX|RESET|PURGE|SHOW|DELETE HISTORY"

void bl_outcome_clear(bl_outcome *outcome)
{
    for (size_t i = 0; i < outcome->effect_count; i++) {
        bl_effect *effect = &outcome->effects[i];
        free(effect->db);
        free(effect->table);
        free(effect->old_db);
        free(effect->old_table);
        bl_table_def_release(effect->def);
    }
    free(outcome->effects);
    free(outcome->sql);
    *outcome = (bl_outcome){0};
}

void bl_follow_fold(const bl_follower *follower, bl_table_name *name)
{
    if (follower->schema->fold_names && name->db)
        bl_name_fold(name->db);
    if (follower->schema->fold_names && name->table)
        bl_name_fold(name->table);
}

static void affect_any_table(bl_outcome *outcome)
{
    outcome->kind = BL_STATEMENT_DML;
    outcome->any_table = true;
}

bool bl_follow_name(bl_follower *follower, bl_table_name *name)
{
    if (follower->outcome->effect_count >= BL_MAX_STATEMENT_TABLES)
        bl_parser_fail(&follower->parser, "it names too many tables");
    if (!bl_parser_table_name(&follower->parser, name)) {
        affect_any_table(follower->outcome);
        return false;
    }
    bl_follow_fold(follower, name);
    return true;
}

bl_effect *bl_follow_effect(bl_follower *follower, bl_effect_kind kind, const char *db,
                            const char *table)
{
    /* What was not understood has effects too, so the statement's own failure must not count. */
    bl_parser memory = {0};
    bl_outcome *outcome = follower->outcome;
    bl_effect *effect = NULL;
    outcome->effects = bl_parser_grow(&memory, outcome->effects, &outcome->effect_count,
                                      sizeof *outcome->effects, SIZE_MAX, "effects");
    if (!memory.failed) {
        effect = &outcome->effects[outcome->effect_count - 1];
        effect->kind = kind;
        effect->db = bl_parser_copy(&memory, db);
        effect->table = bl_parser_copy(&memory, table);
        effect->reshapes = kind != BL_EFFECT_ROWS;
        if (table && kind != BL_EFFECT_DROP)
            effect->def = bl_table_def_retain(bl_schema_table(follower->schema, db, table));
    }
    return bl_parser_allocated(&follower->parser, !memory.failed) ? effect : NULL;
}

static bool follow_create(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bool replace = bl_parser_accept(parser, "OR REPLACE");
    bl_parser_accept(parser, "ONLINE|OFFLINE");
    bool unique = bl_parser_sees(parser, "UNIQUE");
    if (bl_parser_accept(parser, "TABLE"))
        bl_follow_create_table(follower, false);
    else if (bl_parser_accept(parser, "SEQUENCE"))
        bl_follow_create_table(follower, true);
    else if (bl_parser_accept(parser, "TEMPORARY TABLE|TEMPORARY SEQUENCE"))
        bl_follow_temporary_tables(follower, true);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_follow_create_db(follower, replace);
    else if (bl_parser_accept(parser,
                              "INDEX|UNIQUE INDEX|FULLTEXT INDEX|SPATIAL INDEX|VECTOR INDEX"))
        bl_follow_create_index(follower, unique, replace);
    else
        return false;
    return true;
}

static bool follow_alter(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bool ignore = bl_parser_accept(parser, "IGNORE");
    bl_parser_accept(parser, "ONLINE|OFFLINE");
    ignore |= bl_parser_accept(parser, "IGNORE");
    if (bl_parser_accept(parser, "TABLE"))
        bl_follow_alter_table(follower, ignore);
    else if (bl_parser_accept(parser, "SEQUENCE"))
        bl_follow_alter_sequence(follower);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_follow_alter_db(follower);
    else
        return false;
    return true;
}

static bool follow_drop(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    if (bl_parser_accept(parser, "TABLE|TABLES|SEQUENCE"))
        bl_follow_drop_tables(follower);
    else if (bl_parser_accept(parser, "TEMPORARY TABLE|TEMPORARY SEQUENCE"))
        bl_follow_temporary_tables(follower, false);
    else if (bl_parser_accept(parser, "DATABASE|SCHEMA"))
        bl_follow_drop_db(follower);
    else if (bl_parser_accept(parser, "INDEX|ONLINE INDEX|OFFLINE INDEX"))
        bl_follow_drop_index(follower);
    else
        return false;
    return true;
}

static void follow_ddl(bl_follower *follower, bool (*follow)(bl_follower *))
{
    follower->outcome->kind = BL_STATEMENT_DDL;
    if (follow(follower))
        return;
    if (!bl_parser_sees(&follower->parser, OTHER_OBJECTS)) {
        affect_any_table(follower->outcome);
        return;
    }
    follower->outcome->kind = BL_STATEMENT_OTHER;
    if (follow == follow_drop)
        bl_follow_program_drop(follower);
    else
        bl_follow_program_definition(follower, follow == follow_alter);
}

static void follow_truncate(bl_follower *follower)
{
    bl_table_name name = {0};
    follower->outcome->kind = BL_STATEMENT_TRUNCATE;
    if (bl_follow_name(follower, &name) && !bl_follow_is_temporary(follower, &name))
        bl_follow_effect(follower, BL_EFFECT_ROWS, name.db, name.table);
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
static bool accept_emptying(bl_parser *parser)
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

static void follow_statement(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    skip_prefixes(parser);
    if (bl_parser_accept(parser, "CREATE")) {
        follow_ddl(follower, follow_create);
    } else if (bl_parser_accept(parser, "ALTER")) {
        follow_ddl(follower, follow_alter);
    } else if (bl_parser_accept(parser, "DROP")) {
        follow_ddl(follower, follow_drop);
    } else if (bl_parser_accept(parser, "RENAME TABLE|RENAME TABLES")) {
        follower->outcome->kind = BL_STATEMENT_DDL;
        bl_follow_rename_tables(follower);
    } else if (bl_parser_accept(parser, "TRUNCATE TABLE|TRUNCATE") || accept_emptying(parser)) {
        follow_truncate(follower);
    } else if (parser->failed ||
               (!bl_parser_ended(parser) && !bl_parser_sees(parser, OTHER_STATEMENTS))) {
        follower->outcome->kind = BL_STATEMENT_DML;
        bl_follow_dml(follower);
    }
}

static void follow_programs(bl_follower *follower)
{
    const bl_outcome *outcome = follower->outcome;
    if (outcome->kind == BL_STATEMENT_DML)
        bl_follow_indirect_writes(follower);
    for (size_t i = 0; i < outcome->effect_count && !follower->parser.out_of_memory; i++)
        bl_parser_allocated(&follower->parser,
                            bl_programs_follow_effect(follower->schema, &outcome->effects[i]));
}

static void keep_sql(bl_follower *follower)
{
    bl_statement statement = *follower->parser.statement;
    bl_buffer sql = {0};
    if (follower->oversized)
        statement.sql.size = BL_MAX_DDL_SIZE;
    bl_redact(&statement, &sql);
    follower->outcome->sql = bl_parser_keep(&follower->parser, &sql);
}

bl_status bl_schema_apply(bl_schema *schema, const bl_statement *statement, bl_outcome *outcome,
                          bl_error *err)
{
    bl_follower follower = {
        .schema = schema,
        .outcome = outcome,
        .oversized = statement->sql.size > BL_MAX_DDL_SIZE,
        .err = err,
    };
    *outcome = (bl_outcome){.kind = BL_STATEMENT_OTHER};
    bl_parser_init(&follower.parser, statement);
    follow_statement(&follower);
    if (!follower.parser.out_of_memory)
        follow_programs(&follower);
    if (follower.named_temporary && outcome->effect_count == 0 && !outcome->any_table)
        outcome->kind = BL_STATEMENT_OTHER;
    if (outcome->kind == BL_STATEMENT_DDL || outcome->kind == BL_STATEMENT_TRUNCATE)
        keep_sql(&follower);
    if (follower.status == BL_OK && follower.parser.out_of_memory)
        follower.status = bl_fail_memory(err);
    if (follower.status != BL_OK)
        bl_outcome_clear(outcome);
    return follower.status;
}
