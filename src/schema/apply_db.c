/* Statements on databases. */
#include <stdlib.h>

#include "schema/apply.h"
#include "schema/names.h"

/* The entry of the database named next, or else of the session's. NULL after a failure. */
static bl_db_entry *parse_db(bl_applier *applier, bool named, bl_table_name *name)
{
    bl_parser *parser = &applier->parser;
    if (named) {
        name->db = bl_parser_name(parser);
    } else {
        bl_buffer text = {0};
        bl_text_to_utf8(NULL, parser->statement->db, &text);
        name->db = bl_parser_take_text(parser, &text);
    }
    if (!name->db) {
        bl_outcome_affect_any_table(applier->outcome);
        return NULL;
    }
    bl_applier_fold_name(applier, name);
    bl_db_entry *entry = bl_schema_ensure_db(applier->schema, name->db);
    bl_parser_allocated(parser, entry != NULL);
    return entry;
}

/* If the options cannot be parsed, the character set becomes unknown. */
static bl_charset_choice parse_options(bl_parser *parser)
{
    bl_charset_choice choice = {0};
    while (!bl_parser_ended(parser)) {
        if (!bl_parse_charset_option(parser, &choice))
            bl_parser_skip(parser);
    }
    if (parser->failed)
        return (bl_charset_choice){.stated = true};
    if (!choice.charset)
        choice.charset = parser->statement->server_charset;
    return choice;
}

static void add_drop(bl_applier *applier, const char *db, const char *table, bl_removal removal)
{
    bl_effect *effect = bl_applier_add_effect(applier, BL_EFFECT_DROP, db, table);
    if (effect)
        effect->removal = removal;
}

static void drop_db(bl_applier *applier, const char *db, bl_db_entry *entry)
{
    add_drop(applier, db, NULL, entry->complete ? BL_REMOVES_NOTHING : BL_REMOVES_IF_PRESENT);
    for (const bl_map_entry *table = bl_map_next(&entry->tables, NULL); table;
         table = bl_map_next(&entry->tables, table)) {
        const bl_table_entry *known = table->value;
        if (known->state != BL_ABSENT)
            add_drop(applier, db, table->key, BL_REMOVES);
    }
    bl_db_entry_clear_tables(entry);
    *entry = (bl_db_entry){.state = BL_ABSENT, .complete = true};
    applier->schema->absent_count++;
}

static void create_db(bl_applier *applier, const char *db, bl_db_entry *entry, bool conditional)
{
    bl_charset_choice choice = parse_options(&applier->parser);
    bool may_have_existed = conditional && entry->state == BL_UNKNOWN;
    if (!conditional || entry->state != BL_DEFINED) {
        entry->state = BL_DEFINED;
        entry->charset = choice.charset;
        entry->complete = !may_have_existed && !applier->parser.statement->printed;
    }
    bl_effect *effect = bl_applier_add_effect(applier, BL_EFFECT_CREATE, db, NULL);
    if (effect)
        effect->if_absent = may_have_existed;
}

void bl_apply_create_db(bl_applier *applier, bool replace)
{
    bl_table_name name = {0};
    bool conditional = bl_parser_accept(&applier->parser, "IF NOT EXISTS");
    bl_db_entry *entry = parse_db(applier, true, &name);
    if (entry && replace)
        drop_db(applier, name.db, entry);
    if (entry)
        create_db(applier, name.db, entry, conditional);
    bl_table_name_clear(&name);
}

static bool sees_option(const bl_parser *parser)
{
    if (bl_parser_sees(parser, "DEFAULT|COLLATE|CHARACTER SET|CHAR SET|READ ONLY"))
        return true;
    /* These words can also be a database's name. If so, an option follows. */
    return bl_parser_sees(parser, "CHARSET|ENCRYPTION|COMMENT") &&
           !bl_parser_sees_next(parser,
                                "DEFAULT|COLLATE|CHARACTER|CHAR|CHARSET|READ|ENCRYPTION|COMMENT");
}

void bl_apply_alter_db(bl_applier *applier)
{
    bl_table_name name = {0};
    bl_db_entry *entry = parse_db(applier, !sees_option(&applier->parser), &name);
    if (entry) {
        bl_charset_choice choice = parse_options(&applier->parser);
        entry->state = BL_DEFINED;
        if (choice.stated)
            entry->charset = choice.charset;
        bl_effect *effect = bl_applier_add_effect(applier, BL_EFFECT_ALTER, name.db, NULL);
        if (effect)
            effect->reshapes = choice.stated;
    }
    bl_table_name_clear(&name);
}

void bl_apply_drop_db(bl_applier *applier)
{
    bl_table_name name = {0};
    bl_parser_accept(&applier->parser, "IF EXISTS");
    bl_db_entry *entry = parse_db(applier, true, &name);
    if (entry)
        drop_db(applier, name.db, entry);
    bl_table_name_clear(&name);
}
