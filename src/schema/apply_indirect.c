/* Finds the tables that DML may write through views, triggers and stored functions. */
#include "schema/apply.h"
#include "schema/programs.h"

/* The parser stops at a semicolon, but a routine's body continues after it. */
static bool has_more(const bl_parser *parser)
{
    return !bl_parser_ended(parser) || bl_reader_left(&parser->lexer.in) > 0;
}

static void mark_reachable_from(const bl_schema *schema, const bl_effect *effect)
{
    for (bl_program *program = schema->programs; program; program = program->next) {
        const char *name = program->kind == BL_PROGRAM_VIEW ? program->name.table : program->table;
        program->reachable |=
            strcmp(name, effect->table) == 0 && strcmp(program->name.db, effect->db) == 0;
    }
}

static bool sees_call(const bl_parser *parser)
{
    bl_token_kind kind = bl_parser_kind(parser);
    return (kind == BL_TOKEN_WORD || kind == BL_TOKEN_NAME) && bl_parser_sees_next(parser, "(|.");
}

static void mark_called(bl_applier *applier, const bl_statement *statement)
{
    bl_table_name name = {0};
    bl_parser parser;
    for (bl_parser_init(&parser, statement); has_more(&parser); bl_lexer_advance(&parser.lexer)) {
        bl_parser ahead = parser;
        if (sees_call(&parser) && bl_parser_table_name(&ahead, &name) &&
            bl_parser_sees(&ahead, "(")) {
            bl_applier_fold_name(applier, &name);
            bl_program *function = bl_program_find(applier->schema, BL_PROGRAM_FUNCTION, &name);
            if (function)
                function->reachable = true;
        }
        bl_parser_allocated(&applier->parser, !ahead.out_of_memory);
    }
    bl_table_name_clear(&name);
}

/* Parses one statement of a body with its own parser, adding to the same outcome. */
static void scan_part(bl_applier *applier, const bl_parser *at, void (*scan)(bl_applier *))
{
    bl_applier part = {.schema = applier->schema, .parser = *at, .outcome = applier->outcome};
    scan(&part);
    bl_parser_allocated(&applier->parser, !part.parser.out_of_memory);
}

static void scan_writes(bl_applier *applier, bl_parser *parser)
{
    for (; has_more(parser); bl_lexer_advance(&parser->lexer)) {
        /* INSERT or UPDATE after a dot, KEY or FOR does not start a statement. */
        if (bl_parser_sees(parser, ".|KEY UPDATE|FOR UPDATE"))
            bl_lexer_advance(&parser->lexer);
        else if (bl_parser_sees(parser, "CALL"))
            applier->outcome->any_table = true;
        else if (bl_parser_sees(parser, "INSERT|REPLACE|UPDATE|DELETE") &&
                 !bl_parser_sees(parser, "INSERT (|REPLACE ("))
            scan_part(applier, parser, bl_apply_dml);
    }
}

static void scan_body(bl_applier *applier, const bl_program *program)
{
    bl_parser parser;
    bl_parser_init(&parser, &program->body);
    if (program->body.sql.size == 0)
        applier->outcome->any_table = true;
    else if (program->kind == BL_PROGRAM_VIEW)
        scan_part(applier, &parser, bl_apply_view_tables);
    else
        scan_writes(applier, &parser);
    mark_called(applier, &program->body);
}

static bl_program *next_to_scan(const bl_schema *schema)
{
    bl_program *program = schema->programs;
    while (program && (!program->reachable || program->scanned))
        program = program->next;
    return program;
}

void bl_apply_indirect_writes(bl_applier *applier)
{
    bl_outcome *outcome = applier->outcome;
    size_t named = outcome->effect_count;
    bool has_functions = false;
    for (bl_program *program = applier->schema->programs; program; program = program->next) {
        program->reachable = program->scanned = false;
        has_functions |= program->kind == BL_PROGRAM_FUNCTION;
    }
    if (has_functions)
        mark_called(applier, applier->parser.statement);

    for (size_t seen = 0; !applier->parser.out_of_memory;) {
        for (; seen < outcome->effect_count; seen++) {
            outcome->effects[seen].indirect = seen >= named;
            mark_reachable_from(applier->schema, &outcome->effects[seen]);
        }
        bl_program *program = next_to_scan(applier->schema);
        if (!program)
            return;
        program->scanned = true;
        scan_body(applier, program);
    }
}
