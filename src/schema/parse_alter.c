/* The clauses of ALTER TABLE. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/names.h"

static void skip_clause(bl_parser *parser)
{
    bl_parser_skip_to(parser, ",");
}

/* What follows a partition operation is about partitions alone, commas included. */
static void skip_rest(bl_parser *parser)
{
    bl_parser_skip_to(parser, "");
}

static void parse_placed_column(bl_parser *parser, bl_edit *edit, bl_column_clause *clause)
{
    bl_parse_column(parser, edit, clause);
    clause->first = bl_parser_accept(parser, "FIRST");
    if (bl_parser_accept(parser, "AFTER"))
        clause->after = bl_parser_name(parser);
}

static void parse_add(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_accept(parser, "SYSTEM VERSIONING")) {
        edit->add_versioning = true;
        return;
    }
    if (!bl_parser_accept(parser, "COLUMN") && bl_parse_constraint(parser, edit))
        return;
    bool conditional = bl_parser_accept(parser, "IF NOT EXISTS");
    if (bl_parser_sees(parser, "(")) {
        bl_parse_elements(parser, edit, conditional);
        return;
    }
    bl_column_clause *clause = bl_edit_add_column(parser, edit, BL_COLUMN_ADD);
    if (!clause)
        return;
    clause->conditional = conditional;
    clause->column.name = bl_parser_column_name(parser);
    parse_placed_column(parser, edit, clause);
}

static bl_column_clause *parse_target(bl_parser *parser, bl_edit *edit, bl_column_action action)
{
    bl_column_clause *clause = bl_edit_add_column(parser, edit, action);
    if (!clause)
        return NULL;
    bl_parser_accept(parser, "COLUMN");
    clause->conditional = bl_parser_accept(parser, "IF EXISTS");
    clause->target = bl_parser_column_name(parser);
    return clause;
}

static void parse_change(bl_parser *parser, bl_edit *edit, bool renames)
{
    bl_column_clause *clause = parse_target(parser, edit, BL_COLUMN_CHANGE);
    if (!clause)
        return;
    clause->column.name =
        renames ? bl_parser_column_name(parser) : bl_parser_copy(parser, clause->target);
    parse_placed_column(parser, edit, clause);
}

static bl_key_clause *parse_key_target(bl_parser *parser, bl_edit *edit, bl_key_action action)
{
    bl_key_clause *key = bl_edit_add_key(parser, edit, action);
    if (!key)
        return NULL;
    key->conditional = bl_parser_accept(parser, "IF EXISTS");
    if (bl_parser_accept(parser, "PRIMARY KEY"))
        key->name = bl_parser_copy(parser, "PRIMARY");
    else
        key->name = bl_parser_name(parser);
    return key;
}

static void parse_drop(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_sees(parser, "PRIMARY KEY") || bl_parser_accept(parser, "KEY|INDEX")) {
        parse_key_target(parser, edit, BL_KEY_DROP);
    } else if (bl_parser_accept(parser, "CONSTRAINT")) {
        parse_key_target(parser, edit, BL_KEY_DROP_CONSTRAINT);
    } else if (bl_parser_accept(parser, "FOREIGN KEY")) {
        parse_key_target(parser, edit, BL_KEY_DROP_FOREIGN);
    } else if (bl_parser_sees(parser, "CHECK")) {
        skip_clause(parser);
    } else if (bl_parser_accept(parser, "SYSTEM VERSIONING")) {
        edit->drop_versioning = true;
    } else if (bl_parser_accept(parser, "PERIOD FOR|PERIOD IF EXISTS FOR")) {
        edit->drop_period |= !bl_parser_sees(parser, "SYSTEM_TIME");
        bl_parser_skip(parser);
    } else {
        parse_target(parser, edit, BL_COLUMN_DROP);
        bl_parser_accept(parser, "RESTRICT|CASCADE");
    }
}

static void parse_alter_column(bl_parser *parser, bl_edit *edit)
{
    bl_column_clause *clause = parse_target(parser, edit, BL_COLUMN_SET_DEFAULT);
    if (!clause)
        return;
    if (bl_parser_accept(parser, "SET DEFAULT")) {
        bl_parse_default(parser, &clause->column);
    } else if (!bl_parser_accept(parser, "DROP DEFAULT")) {
        clause->action = BL_COLUMN_SET_VISIBILITY;
        clause->column.invisible = bl_parser_sees(parser, "SET INVISIBLE");
        bl_parser_expect(parser, "SET INVISIBLE|SET VISIBLE");
    }
}

static void parse_rename(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_sees(parser, "COLUMN")) {
        bl_column_clause *clause = parse_target(parser, edit, BL_COLUMN_RENAME);
        bl_parser_expect(parser, "TO");
        if (clause)
            clause->column.name = bl_parser_name(parser);
    } else if (bl_parser_accept(parser, "KEY|INDEX")) {
        bl_key_clause *key = parse_key_target(parser, edit, BL_KEY_RENAME);
        bl_parser_expect(parser, "TO");
        if (key)
            key->new_name = bl_parser_name(parser);
    } else {
        bl_parser_accept(parser, "TO|AS|=");
        bl_parser_table_name(parser, &edit->rename_to);
    }
}

static void parse_convert(bl_parser *parser, bl_edit *edit)
{
    bl_parser_expect(parser, BL_CHARSET_KEYWORDS);
    edit->convert_to = (bl_charset_choice){true, bl_parser_charset(parser)};
    const bl_charset *charset =
        bl_parser_accept(parser, "COLLATE") ? bl_parser_collation(parser) : NULL;
    if (charset)
        edit->convert_to.charset = charset;
}

static void parse_partner(bl_parser *parser, bl_edit *edit, bl_partner_role role)
{
    bl_parser_skip_to(parser, "TABLE");
    bl_parser_expect(parser, "TABLE");
    edit->partner_role = bl_parser_table_name(parser, &edit->partner) ? role : BL_PARTNER_NONE;
    edit->unlogged_rows = true;
}

static bool lists_values(const bl_parser *parser)
{
    bl_parser ahead = *parser;
    while (!bl_parser_ended(&ahead) && !bl_parser_sees(&ahead, "VALUES IN"))
        bl_parser_advance(&ahead);
    return !bl_parser_ended(&ahead);
}

static bool parse_partition_operation(bl_parser *parser, bl_edit *edit)
{
    edit->limits_rows |= bl_parser_sees(parser, "PARTITION BY");
    edit->lists_values |= bl_parser_sees(parser, "REORGANIZE PARTITION") && lists_values(parser);
    if (bl_parser_accept(parser, "EXCHANGE PARTITION"))
        parse_partner(parser, edit, BL_PARTNER_EXCHANGED);
    else if (bl_parser_accept(parser, "CONVERT PARTITION"))
        parse_partner(parser, edit, BL_PARTNER_CREATED);
    else if (bl_parser_sees(parser, "CONVERT TABLE"))
        parse_partner(parser, edit, BL_PARTNER_ABSORBED);
    else if (bl_parser_accept(parser, "DROP PARTITION|TRUNCATE PARTITION|DISCARD|IMPORT"))
        edit->unlogged_rows = true;
    else if (!bl_parser_accept(parser, "ADD PARTITION|COALESCE PARTITION|REORGANIZE PARTITION|"
                                       "ANALYZE PARTITION|CHECK PARTITION|OPTIMIZE PARTITION|"
                                       "REBUILD PARTITION|REPAIR PARTITION|PARTITION BY|"
                                       "REMOVE PARTITIONING|UPGRADE PARTITIONING"))
        return false;
    skip_rest(parser);
    return true;
}

/* ORDER BY has commas of its own, which must not be taken for those between clauses. */
static void skip_order(bl_parser *parser)
{
    for (;;) {
        free(bl_parser_column_name(parser));
        bl_parser_accept(parser, "ASC|DESC");
        bl_parser ahead = *parser;
        if (!bl_parser_accept(&ahead, ","))
            return;
        bl_parser_advance(&ahead);
        if (!bl_parser_ended(&ahead) && !bl_parser_sees(&ahead, ",|.|ASC|DESC|PARTITION BY"))
            return;
        bl_parser_advance(parser);
    }
}

static bool skip_plain_clause(bl_parser *parser)
{
    if (bl_parser_accept(parser, "ALGORITHM|LOCK")) {
        bl_parser_accept(parser, "=");
        bl_parser_skip(parser);
    } else if (bl_parser_accept(parser, "ALTER INDEX|ALTER KEY|ALTER CHECK|ALTER CONSTRAINT")) {
        skip_clause(parser);
    } else if (bl_parser_accept(parser, "ORDER BY")) {
        skip_order(parser);
    } else {
        return bl_parser_accept(parser, "FORCE|ENABLE KEYS|DISABLE KEYS|WITH VALIDATION|"
                                        "WITHOUT VALIDATION|SECONDARY_LOAD|SECONDARY_UNLOAD");
    }
    return true;
}

static void parse_clause(bl_parser *parser, bl_edit *edit)
{
    if (parse_partition_operation(parser, edit) || skip_plain_clause(parser))
        return;
    if (bl_parser_accept(parser, "ADD"))
        parse_add(parser, edit);
    else if (bl_parser_accept(parser, "DROP"))
        parse_drop(parser, edit);
    else if (bl_parser_accept(parser, "MODIFY"))
        parse_change(parser, edit, false);
    else if (bl_parser_accept(parser, "CHANGE"))
        parse_change(parser, edit, true);
    else if (bl_parser_accept(parser, "ALTER"))
        parse_alter_column(parser, edit);
    else if (bl_parser_accept(parser, "RENAME"))
        parse_rename(parser, edit);
    else if (bl_parser_accept(parser, "CONVERT TO"))
        parse_convert(parser, edit);
    else if (!bl_parse_table_option(parser, edit))
        bl_parser_unexpected(parser);
}

static void parse_changed_name(bl_parser *parser, bl_edit *edit)
{
    bl_column_clause *clause = parse_target(parser, edit, BL_COLUMN_RENAME);
    if (clause)
        clause->column.name = bl_parser_column_name(parser);
}

/* Masks follow renames, and a stale table stays stale, so look for new names after an error too. */
static void find_new_names(bl_parser *parser, bl_lexer start, bl_edit *edit)
{
    bl_parser again = {.lexer = start, .statement = parser->statement};
    while (!bl_parser_ended(&again)) {
        bl_parser_skip_to(&again, "RENAME|CHANGE");
        if (bl_parser_accept(&again, "CHANGE"))
            parse_changed_name(&again, edit);
        else if (bl_parser_accept(&again, "RENAME") && !bl_parser_sees(&again, "KEY|INDEX"))
            parse_rename(&again, edit);
    }
    parser->out_of_memory |= again.out_of_memory;
}

void bl_parse_alter(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_accept(parser, "WAIT"))
        bl_parser_skip(parser);
    bl_parser_accept(parser, "NOWAIT");
    bl_lexer start = parser->lexer;
    while (!bl_parser_ended(parser)) {
        if (!bl_parser_accept(parser, ","))
            parse_clause(parser, edit);
    }
    if (parser->failed)
        find_new_names(parser, start, edit);
    if (edit->engine && bl_name_equal(edit->engine, "BLACKHOLE"))
        edit->unlogged_rows = true;
}
