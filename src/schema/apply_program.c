/* Statements on views, triggers and stored functions. */
#include "schema/apply.h"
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

static bool parse_name(bl_applier *applier, bl_table_name *name)
{
    bool named = bl_parser_table_name(&applier->parser, name);
    bl_applier_fold_name(applier, name);
    return named;
}

/*
 * The body is the rest of the statement. Unqualified names in a view are in the session's database;
 * in a trigger or function they are in its own.
 */
static void add_with_body(bl_applier *applier, bl_program *program)
{
    bl_parser *parser = &applier->parser;
    bl_reader rest = parser->lexer.in;
    program->body = *parser->statement;
    program->body.sql = bl_reader_rest(&rest);
    program->body.thread_specific = false;
    if (program->kind != BL_PROGRAM_VIEW)
        program->body.db = bl_span_text(program->name.db);
    bl_parser_allocated(parser, bl_program_add(applier->schema, program));
}

static void define_trigger(bl_applier *applier, bl_program *trigger)
{
    bl_table_name table = {0};
    bl_parser_skip_to(&applier->parser, "ON");
    bl_parser_expect(&applier->parser, "ON");
    if (parse_name(applier, &table)) {
        trigger->table = table.table;
        add_with_body(applier, trigger);
    }
    bl_table_name_clear(&table);
}

void bl_apply_program_definition(bl_applier *applier, bool alters)
{
    bl_program program = {0};
    if (!parse_kind(&applier->parser, &program.kind) || (alters && program.kind != BL_PROGRAM_VIEW))
        return;
    bool conditional = bl_parser_accept(&applier->parser, "IF NOT EXISTS");
    if (!parse_name(applier, &program.name))
        return;
    if (!conditional)
        bl_program_remove(applier->schema,
                          bl_program_find(applier->schema, program.kind, &program.name));
    if (program.kind == BL_PROGRAM_TRIGGER)
        define_trigger(applier, &program);
    else
        add_with_body(applier, &program);
    bl_table_name_clear(&program.name);
}

void bl_apply_program_drop(bl_applier *applier)
{
    bl_program_kind kind = BL_PROGRAM_VIEW;
    bl_table_name name = {0};
    if (!parse_kind(&applier->parser, &kind))
        return;
    bl_parser_accept(&applier->parser, "IF EXISTS");
    while (parse_name(applier, &name)) {
        bl_program_remove(applier->schema, bl_program_find(applier->schema, kind, &name));
        if (!bl_parser_accept(&applier->parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}
