/* Which tables a statement that was logged as text may have written. */
#include "schema/follow.h"

#define MODIFIERS "LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE"

static void follow_target(bl_follower *follower)
{
    bl_table_name name = {0};
    if (bl_follow_name(follower, &name) && !bl_follow_is_temporary(follower, &name))
        bl_follow_effect(follower, BL_EFFECT_ROWS, name.db, name.table);
    bl_table_name_clear(&name);
}

static void skip_modifiers(bl_parser *parser)
{
    while (bl_parser_sees(parser, MODIFIERS))
        bl_parser_advance(parser);
}

/* Every table of a join counts, since aliases hide which of them is written. */
static void follow_join(bl_follower *follower, const char *end)
{
    bl_parser *parser = &follower->parser;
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
            follow_target(follower);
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

static void follow_delete(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bl_parser_skip_to(parser, "FROM");
    bl_parser_expect(parser, "FROM");
    skip_delete_targets(parser);
    follow_join(follower, "WHERE|ORDER BY|LIMIT|RETURNING");
}

void bl_follow_view_tables(bl_follower *follower)
{
    bl_parser_skip_to(&follower->parser, "FROM");
    bl_parser_expect(&follower->parser, "FROM");
    follow_join(follower, "WHERE|GROUP BY|HAVING|ORDER BY|LIMIT|WITH");
    follower->outcome->any_table |= follower->parser.failed;
}

void bl_follow_dml(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    if (bl_parser_accept(parser, "WITH"))
        bl_parser_skip_to(parser, "UPDATE|DELETE|SELECT");
    if (bl_parser_accept(parser, "INSERT|REPLACE")) {
        skip_modifiers(parser);
        bl_parser_accept(parser, "INTO");
        follow_target(follower);
    } else if (bl_parser_accept(parser, "UPDATE")) {
        skip_modifiers(parser);
        follow_join(follower, "SET");
    } else if (bl_parser_accept(parser, "DELETE")) {
        follow_delete(follower);
    } else if (bl_parser_accept(parser, "LOAD DATA|LOAD XML")) {
        bl_parser_skip_to(parser, "INTO");
        bl_parser_expect(parser, "INTO TABLE|INTO");
        follow_target(follower);
    }
    if (parser->failed || (follower->outcome->effect_count == 0 && !follower->named_temporary))
        follower->outcome->any_table = true;
}
