/* Keys and the other constraints of a table. */
#include <stdlib.h>

#include "schema/edit.h"

/* InnoDB takes SET DEFAULT for RESTRICT. */
static bl_parent_action parse_action(bl_parser *parser)
{
    if (bl_parser_accept(parser, "CASCADE"))
        return BL_PARENT_CASCADES;
    if (bl_parser_accept(parser, "SET NULL"))
        return BL_PARENT_SETS_NULL;
    bl_parser_expect(parser, "RESTRICT|SET DEFAULT|NO ACTION");
    return BL_PARENT_RESTRICTS;
}

static void parse_parent_columns(bl_parser *parser, bl_text_list *columns)
{
    do {
        char *name = bl_parser_name(parser);
        if (name && columns->count < BL_MAX_KEY_PARTS)
            bl_parser_allocated(parser, bl_text_list_add(columns, name));
        free(name);
    } while (bl_parser_accept(parser, ","));
    bl_parser_expect(parser, ")");
}

/* A parent without a database is in the table's own, not in the session's. */
void bl_parse_references(bl_parser *parser, bl_foreign_key *key)
{
    bl_foreign_key_clear(key);
    bl_parser_expect(parser, "REFERENCES");
    bl_parser_accept(parser, ".");
    key->parent_table = bl_parser_name(parser);
    if (bl_parser_accept(parser, ".")) {
        key->parent_db = key->parent_table;
        key->parent_table = bl_parser_name(parser);
    }
    if (bl_parser_accept(parser, "("))
        parse_parent_columns(parser, &key->parent_columns);
    bl_parser_accept(parser, "MATCH FULL|MATCH PARTIAL|MATCH SIMPLE");
    while (bl_parser_sees(parser, "ON DELETE|ON UPDATE")) {
        bl_parent_action *action =
            bl_parser_sees(parser, "ON DELETE") ? &key->on_delete : &key->on_update;
        bl_parser_accept(parser, "ON DELETE|ON UPDATE");
        *action = parse_action(parser);
    }
}

static void parse_key_part(bl_parser *parser, bl_key_part *part)
{
    if (bl_parser_sees(parser, "(")) {
        bl_parser_skip(parser);
    } else {
        part->column = bl_parser_name(parser);
        if (bl_parser_accept(parser, "(")) {
            part->prefix = bl_parser_number(parser);
            bl_parser_expect(parser, ")");
        }
        part->is_period = bl_parser_accept(parser, "WITHOUT OVERLAPS");
    }
    bl_parser_accept(parser, "ASC|DESC");
}

void bl_parse_key_parts(bl_parser *parser, bl_key_clause *key)
{
    bl_parser_expect(parser, "(");
    do {
        bl_key_part *part = bl_edit_add_key_part(parser, key);
        if (part)
            parse_key_part(parser, part);
    } while (bl_parser_accept(parser, ","));
    bl_parser_expect(parser, ")");
}

/* From the key's optional name on. `constraint` is the name given after CONSTRAINT, or NULL. */
static void parse_key(bl_parser *parser, bl_key_clause *key, const char *constraint)
{
    key->conditional |= bl_parser_accept(parser, "IF NOT EXISTS");
    if (!bl_parser_sees(parser, "(|USING"))
        key->name = bl_parser_name(parser);
    if (constraint && (key->foreign || !key->name)) {
        free(key->name);
        key->name = bl_parser_copy(parser, constraint);
    }
    if (bl_parser_accept(parser, "USING|TYPE"))
        bl_parser_skip(parser);
    bl_parse_key_parts(parser, key);
}

static bool sees_key(const bl_parser *parser)
{
    return bl_parser_sees(parser, "PRIMARY|UNIQUE|FOREIGN|KEY|INDEX|FULLTEXT|SPATIAL|"
                                  "VECTOR INDEX|VECTOR (") ||
           (parser->statement->mariadb && bl_parser_sees(parser, "VECTOR KEY"));
}

/* Before MySQL 8.0.16, and on MariaDB, the name after FOREIGN KEY names the constraint too. */
static void parse_foreign_key(bl_parser *parser, bl_key_clause *key, const char *constraint)
{
    const bl_statement *statement = parser->statement;
    bool takes_key_name = statement->mariadb || statement->server_version < 80016;
    bl_parse_references(parser, &key->references);
    key->references.name = bl_parser_copy(parser, takes_key_name ? key->name : constraint);
}

static void parse_any_key(bl_parser *parser, bl_edit *edit, const char *constraint,
                          bool conditional)
{
    bl_key_clause *key = bl_edit_add_key(parser, edit, BL_KEY_ADD);
    if (!key)
        return;
    bool primary = bl_parser_sees(parser, "PRIMARY");
    key->unique = primary || bl_parser_sees(parser, "UNIQUE");
    key->foreign = bl_parser_sees(parser, "FOREIGN");
    key->fulltext = bl_parser_sees(parser, "FULLTEXT");
    key->conditional = conditional;
    bl_parser_accept(parser, "PRIMARY|UNIQUE|FOREIGN|FULLTEXT|SPATIAL|VECTOR");
    bl_parser_accept(parser, "KEY|INDEX");
    parse_key(parser, key, constraint);
    if (key->foreign && bl_parser_sees(parser, "REFERENCES"))
        parse_foreign_key(parser, key, constraint);
    if (primary) {
        free(key->name);
        key->name = bl_parser_copy(parser, "PRIMARY");
    }
}

static void parse_period(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_accept(parser, "SYSTEM_TIME")) {
        bl_parser_skip(parser);
        return;
    }
    bl_parser_skip(parser);
    bl_parser_expect(parser, "(");
    free(edit->period_start);
    edit->period_start = bl_parser_name(parser);
    bl_parser_expect(parser, ",");
    free(edit->period_end);
    edit->period_end = bl_parser_name(parser);
    bl_parser_expect(parser, ")");
}

bool bl_parse_constraint(bl_parser *parser, bl_edit *edit)
{
    if (bl_parser_accept(parser, "PERIOD FOR|PERIOD IF NOT EXISTS FOR")) {
        parse_period(parser, edit);
        return true;
    }
    if (!sees_key(parser) && !bl_parser_sees(parser, "CONSTRAINT|CHECK"))
        return false;

    bool named = bl_parser_accept(parser, "CONSTRAINT");
    bool conditional = bl_parser_accept(parser, "IF NOT EXISTS");
    named = named && !bl_parser_sees(parser, "PRIMARY|UNIQUE|FOREIGN|CHECK");
    char *name = named ? bl_parser_name(parser) : NULL;
    if (bl_parser_accept(parser, "CHECK"))
        edit->limits_rows = true;
    else
        parse_any_key(parser, edit, name, conditional);
    free(name);
    bl_parser_skip_to(parser, ",|)|PARTITION|REMOVE PARTITIONING");
    return true;
}
