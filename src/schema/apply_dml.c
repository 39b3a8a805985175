/* Finds the tables that statement-format DML may have written. */
#include "schema/apply.h"

#define MODIFIERS "LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE"

static void parse_target(bl_applier *applier)
{
    bl_table_name name = {0};
    if (bl_applier_parse_name(applier, &name) && !bl_applier_is_temporary(applier, &name))
        bl_applier_add_effect(applier, BL_EFFECT_ROWS, name.db, name.table);
    bl_table_name_clear(&name);
}

static void skip_modifiers(bl_parser *parser)
{
    while (bl_parser_sees(parser, MODIFIERS))
        bl_parser_advance(parser);
}

/* Every table of a join counts, since aliases hide which of them is written. */
static void parse_join(bl_applier *applier, const char *end)
{
    bl_parser *parser = &applier->parser;
    bool at_table = true;
    while (!bl_parser_ended(parser) && !bl_parser_sees(parser, end)) {
        if (bl_parser_accept(parser, ",|JOIN|STRAIGHT_JOIN")) {
            at_table = true;
        } else if (bl_parser_accept(parser, "FOR JOIN|FOR ORDER BY|FOR GROUP BY|LATERAL|{ OJ")) {
            continue;
        } else if (bl_parser_accept(parser, ".") || !at_table ||
                   bl_parser_sees(parser, "( SELECT|( WITH|( VALUES|( TABLE|JSON_TABLE")) {
            bl_parser_skip(parser);
            at_table = false;
        } else if (!bl_parser_accept(parser, "(")) {
            parse_target(applier);
            at_table = false;
        }
    }
}

/* In DELETE FROM a, b USING …, the names before USING can be aliases. */
static void skip_delete_targets(bl_parser *parser)
{
    bl_parser ahead = *parser;
    bl_parser_skip_to(&ahead, "USING|JOIN|STRAIGHT_JOIN|WHERE");
    if (bl_parser_accept(&ahead, "USING"))
        *parser = ahead;
}

static void parse_delete(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bl_parser_skip_to(parser, "FROM");
    bl_parser_expect(parser, "FROM");
    skip_delete_targets(parser);
    parse_join(applier, "WHERE|ORDER BY|LIMIT|RETURNING");
}

void bl_apply_view_tables(bl_applier *applier)
{
    bl_parser_skip_to(&applier->parser, "FROM");
    bl_parser_expect(&applier->parser, "FROM");
    parse_join(applier, "WHERE|GROUP BY|HAVING|ORDER BY|LIMIT|WITH");
    applier->outcome->any_table |= applier->parser.failed;
}

void bl_apply_dml(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    if (bl_parser_accept(parser, "WITH"))
        bl_parser_skip_to(parser, "UPDATE|DELETE|SELECT");
    if (bl_parser_accept(parser, "INSERT|REPLACE")) {
        skip_modifiers(parser);
        bl_parser_accept(parser, "INTO");
        parse_target(applier);
    } else if (bl_parser_accept(parser, "UPDATE")) {
        skip_modifiers(parser);
        parse_join(applier, "SET");
    } else if (bl_parser_accept(parser, "DELETE")) {
        parse_delete(applier);
    } else if (bl_parser_accept(parser, "LOAD DATA|LOAD XML")) {
        bl_parser_skip_to(parser, "INTO");
        bl_parser_expect(parser, "INTO TABLE|INTO");
        parse_target(applier);
    }
    if (parser->failed || (applier->outcome->effect_count == 0 && !applier->named_temporary))
        applier->outcome->any_table = true;
}
