/* Statements on views, triggers and stored functions. */
#include "schema/follow.h"
#include "schema/programs.h"

/* After ALGORITHM, DEFINER and the like. False for any other kind of object. */
static bool parse_kind(bl_parser *parser, bl_program_kind *kind)
{
    if (bl_parser_sees(parser, "ALGORITHM|DEFINER|SQL SECURITY|AGGREGATE"))
        bl_parser_skip_to(parser, "VIEW|TRIGGER|FUNCTION|PROCEDURE|EVENT|PACKAGE");
    if (bl_parser_accept(parser, "VIEW"))
        *kind = BL_PROGRAM_VIEW;
    else if (bl_parser_accept(parser, "TRIGGER"))
        *kind = BL_PROGRAM_TRIGGER;
    else if (bl_parser_accept(parser, "FUNCTION"))
        *kind = BL_PROGRAM_FUNCTION;
    else
        return false;
    return true;
}

static bool parse_name(bl_follower *follower, bl_table_name *name)
{
    bool named = bl_parser_table_name(&follower->parser, name);
    bl_follow_fold(follower, name);
    return named;
}

/* The rest of the statement. Names in a view are the session's, and in the others their own. */
static void add_with_body(bl_follower *follower, bl_program *program)
{
    bl_parser *parser = &follower->parser;
    bl_cursor rest = parser->lexer.in;
    program->body = *parser->statement;
    program->body.sql = bl_cursor_rest(&rest);
    program->body.thread_specific = false;
    if (program->kind != BL_PROGRAM_VIEW)
        program->body.db = bl_span_text(program->name.db);
    bl_parser_allocated(parser, bl_program_add(follower->schema, program));
}

static void define_trigger(bl_follower *follower, bl_program *trigger)
{
    bl_table_name table = {0};
    bl_parser_skip_to(&follower->parser, "ON");
    bl_parser_expect(&follower->parser, "ON");
    if (parse_name(follower, &table)) {
        trigger->table = table.table;
        add_with_body(follower, trigger);
    }
    bl_table_name_clear(&table);
}

void bl_follow_program_definition(bl_follower *follower, bool alters)
{
    bl_program program = {0};
    if (!parse_kind(&follower->parser, &program.kind) ||
        (alters && program.kind != BL_PROGRAM_VIEW))
        return;
    bool conditional = bl_parser_accept(&follower->parser, "IF NOT EXISTS");
    if (!parse_name(follower, &program.name))
        return;
    if (!conditional)
        bl_program_remove(follower->schema,
                          bl_program_find(follower->schema, program.kind, &program.name));
    if (program.kind == BL_PROGRAM_TRIGGER)
        define_trigger(follower, &program);
    else
        add_with_body(follower, &program);
    bl_table_name_clear(&program.name);
}

void bl_follow_program_drop(bl_follower *follower)
{
    bl_program_kind kind = BL_PROGRAM_VIEW;
    bl_table_name name = {0};
    if (!parse_kind(&follower->parser, &kind))
        return;
    bl_parser_accept(&follower->parser, "IF EXISTS");
    while (parse_name(follower, &name)) {
        bl_program_remove(follower->schema, bl_program_find(follower->schema, kind, &name));
        if (!bl_parser_accept(&follower->parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}
