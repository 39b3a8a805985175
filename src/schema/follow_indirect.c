/* The tables that DML may write through views, triggers and stored functions. */
#include "schema/follow.h"
#include "schema/programs.h"

/* The parser takes a semicolon for the end, but a body goes on after it. */
static bool has_more(const bl_parser *parser)
{
    return !bl_parser_ended(parser) || bl_cursor_left(&parser->lexer.in) > 0;
}

static void mark_due_for(const bl_schema *schema, const bl_effect *effect)
{
    for (bl_program *program = schema->programs; program; program = program->next) {
        const char *name = program->kind == BL_PROGRAM_VIEW ? program->name.table : program->table;
        program->due |=
            strcmp(name, effect->table) == 0 && strcmp(program->name.db, effect->db) == 0;
    }
}

static bool sees_call(const bl_parser *parser)
{
    bl_token_kind kind = bl_parser_kind(parser);
    return (kind == BL_TOKEN_WORD || kind == BL_TOKEN_NAME) && bl_parser_sees_next(parser, "(|.");
}

static void mark_called(bl_follower *follower, const bl_statement *statement)
{
    bl_table_name name = {0};
    bl_parser parser;
    for (bl_parser_init(&parser, statement); has_more(&parser); bl_lexer_advance(&parser.lexer)) {
        bl_parser ahead = parser;
        if (sees_call(&parser) && bl_parser_table_name(&ahead, &name) &&
            bl_parser_sees(&ahead, "(")) {
            bl_follow_fold(follower, &name);
            bl_program *function = bl_program_find(follower->schema, BL_PROGRAM_FUNCTION, &name);
            if (function)
                function->due = true;
        }
        bl_parser_allocated(&follower->parser, !ahead.out_of_memory);
    }
    bl_table_name_clear(&name);
}

/* Follows one part of a body with a parser of its own, for the same outcome. */
static void follow_part(bl_follower *follower, const bl_parser *at, void (*follow)(bl_follower *))
{
    bl_follower part = {.schema = follower->schema, .parser = *at, .outcome = follower->outcome};
    follow(&part);
    bl_parser_allocated(&follower->parser, !part.parser.out_of_memory);
}

static void follow_writes(bl_follower *follower, bl_parser *parser)
{
    for (; has_more(parser); bl_lexer_advance(&parser->lexer)) {
        /* After these, the same words start no statement. */
        if (bl_parser_sees(parser, ".|KEY UPDATE|FOR UPDATE"))
            bl_lexer_advance(&parser->lexer);
        else if (bl_parser_sees(parser, "CALL"))
            follower->outcome->any_table = true;
        else if (bl_parser_sees(parser, "INSERT|REPLACE|UPDATE|DELETE") &&
                 !bl_parser_sees(parser, "INSERT (|REPLACE ("))
            follow_part(follower, parser, bl_follow_dml);
    }
}

static void follow_body(bl_follower *follower, const bl_program *program)
{
    bl_parser parser;
    bl_parser_init(&parser, &program->body);
    if (program->body.sql.size == 0)
        follower->outcome->any_table = true;
    else if (program->kind == BL_PROGRAM_VIEW)
        follow_part(follower, &parser, bl_follow_view_tables);
    else
        follow_writes(follower, &parser);
    mark_called(follower, &program->body);
}

static bl_program *next_due(const bl_schema *schema)
{
    bl_program *program = schema->programs;
    while (program && (!program->due || program->followed))
        program = program->next;
    return program;
}

void bl_follow_indirect_writes(bl_follower *follower)
{
    bl_outcome *outcome = follower->outcome;
    size_t named = outcome->effect_count;
    bool has_functions = false;
    for (bl_program *program = follower->schema->programs; program; program = program->next) {
        program->due = program->followed = false;
        has_functions |= program->kind == BL_PROGRAM_FUNCTION;
    }
    if (has_functions)
        mark_called(follower, follower->parser.statement);

    for (size_t seen = 0; !follower->parser.out_of_memory;) {
        for (; seen < outcome->effect_count; seen++) {
            outcome->effects[seen].indirect = seen >= named;
            mark_due_for(follower->schema, &outcome->effects[seen]);
        }
        bl_program *program = next_due(follower->schema);
        if (!program)
            return;
        program->followed = true;
        follow_body(follower, program);
    }
}
