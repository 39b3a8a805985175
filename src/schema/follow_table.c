/* Statements on tables and their indexes. */
#include <stdlib.h>

#include "schema/follow.h"
#include "schema/text.h"

static const bl_table_entry absent = {.state = BL_ABSENT};
static const bl_table_entry unknown = {.state = BL_UNKNOWN};

static bl_table_entry get(const bl_follower *follower, const bl_table_name *name)
{
    return bl_catalogue_get(follower->schema, name->db, name->table);
}

static void set(bl_follower *follower, const bl_table_name *name, bl_table_entry entry)
{
    bl_parser_allocated(&follower->parser,
                        bl_catalogue_set(follower->schema, name->db, name->table, entry));
}

static bl_effect *report(bl_follower *follower, bl_effect_kind kind, const bl_table_name *name)
{
    return bl_follow_effect(follower, kind, name->db, name->table);
}

static void doubt(bl_follower *follower, const bl_table_name *name, const char *statement)
{
    bl_buffer reason = {0};
    bl_buffer_printf(&reason, "%s was not followed: ", statement);
    bl_text_to_utf8(NULL, bl_span_text(follower->parser.problem), &reason);
    char *text = bl_parser_keep(&follower->parser, &reason);
    if (text)
        set(follower, name, (bl_table_entry){.state = BL_DOUBTED, .doubt = text});
    free(text);
}

/* What the server copied existed, even where we took it for absent, as we do a view. */
static void copy_table(bl_follower *follower, const bl_table_name *from, const bl_table_name *to)
{
    bl_table_entry entry = get(follower, from);
    set(follower, to, entry.state == BL_ABSENT ? unknown : entry);
}

static bl_effect *move_table(bl_follower *follower, const bl_table_name *from,
                             const bl_table_name *to)
{
    copy_table(follower, from, to);
    if (strcmp(from->db, to->db) != 0 || strcmp(from->table, to->table) != 0)
        set(follower, from, absent);
    bl_effect *effect = report(follower, BL_EFFECT_RENAME, to);
    if (effect) {
        effect->old_db = bl_parser_copy(&follower->parser, from->db);
        effect->old_table = bl_parser_copy(&follower->parser, from->table);
    }
    return effect;
}

static void use_db_charset(bl_follower *follower, const char *db, bl_charset_choice *choice)
{
    const bl_schema *schema = follower->schema;
    if (!choice->stated || choice->charset || follower->status != BL_OK)
        return;
    choice->charset = bl_schema_db_charset(schema, db);
    if (!choice->charset && schema->ask)
        follower->status = schema->ask(schema->user, db, &choice->charset, follower->err);
}

/* Stores what the edit makes of `old`, or a doubt. */
static void store_edited(bl_follower *follower, const bl_table_name *name, bl_edit *edit,
                         bl_table_def *old, const char *statement)
{
    bl_table_def_retain(old); /* since asking may change the schema */
    edit->printed |= follower->parser.statement->printed;
    if (!follower->parser.failed) {
        use_db_charset(follower, name->db, &edit->default_charset);
        use_db_charset(follower, name->db, &edit->convert_to);
    }
    bl_table_def *def = bl_edit_apply(&follower->parser, edit, old);
    if (follower->status == BL_OK && def)
        set(follower, name, (bl_table_entry){.state = BL_DEFINED, .def = def});
    else if (follower->status == BL_OK)
        doubt(follower, name, statement);
    bl_table_def_release(def);
    bl_table_def_release(old);
}

static void refuse_oversized(bl_follower *follower)
{
    if (follower->oversized)
        bl_parser_fail(&follower->parser, "it has more than %d bytes", BL_MAX_DDL_SIZE);
}

static void create_from(bl_follower *follower, const bl_table_name *name, bl_edit *edit)
{
    bl_table_def *empty = bl_table_def_new(bl_span_text(name->db), bl_span_text(name->table));
    edit->default_charset.stated = true;
    if (bl_parser_allocated(&follower->parser, empty != NULL))
        store_edited(follower, name, edit, empty, "CREATE TABLE");
    bl_table_def_release(empty);
}

static void create_table(bl_follower *follower, const bl_table_name *name, bool conditional,
                         bool sequence)
{
    bl_parser *parser = &follower->parser;
    bl_knowledge before = get(follower, name).state;
    bl_table_name model = {0};
    bl_edit edit = {0};
    refuse_oversized(follower);
    if (sequence)
        bl_parse_sequence(parser, &edit);
    else if (bl_parser_accept(parser, "LIKE|( LIKE"))
        bl_parser_table_name(parser, &model);
    else
        bl_parse_create(parser, &edit);

    bool existed = conditional && (before == BL_DEFINED || before == BL_DOUBTED);
    bl_follow_fold(follower, &model);
    if (!existed && model.table && bl_follow_is_temporary(follower, &model))
        set(follower, name, unknown);
    else if (!existed && model.table)
        copy_table(follower, &model, name);
    else if (!existed)
        create_from(follower, name, &edit);
    bl_effect *effect = report(follower, BL_EFFECT_CREATE, name);
    if (effect)
        effect->if_absent = conditional && before == BL_UNKNOWN;
    if (edit.has_query) {
        follower->outcome->kind = BL_STATEMENT_DML;
        report(follower, BL_EFFECT_ROWS, name);
    }
    bl_table_name_clear(&model);
    bl_edit_clear(&edit);
}

void bl_follow_create_table(bl_follower *follower, bool sequence)
{
    bl_table_name name = {0};
    bool conditional = bl_parser_accept(&follower->parser, "IF NOT EXISTS");
    if (bl_follow_name(follower, &name))
        create_table(follower, &name, conditional, sequence);
    bl_table_name_clear(&name);
}

static void follow_partner(bl_follower *follower, const bl_table_name *name, bl_edit *edit)
{
    bl_effect_kind kind = BL_EFFECT_ALTER;
    bl_follow_fold(follower, &edit->partner);
    if (edit->partner_role == BL_PARTNER_CREATED) {
        kind = BL_EFFECT_CREATE;
        copy_table(follower, name, &edit->partner);
    } else if (edit->partner_role == BL_PARTNER_ABSORBED) {
        kind = BL_EFFECT_DROP;
        set(follower, &edit->partner, absent);
    }
    bl_effect *effect = report(follower, kind, &edit->partner);
    if (effect) {
        effect->reshapes = kind != BL_EFFECT_ALTER;
        effect->unlogged_rows = true;
    }
}

static void alter_table(bl_follower *follower, const bl_table_name *name, bl_edit *edit)
{
    bl_follow_fold(follower, &edit->rename_to);
    if (bl_follow_is_temporary(follower, name)) {
        if (edit->rename_to.table)
            bl_follow_rename_temporary(follower, name, &edit->rename_to);
        return;
    }
    bool reshapes = follower->parser.failed || bl_edit_reshapes(edit);
    bl_table_def *old = get(follower, name).def;
    if (old)
        store_edited(follower, name, edit, old, "ALTER TABLE");
    bl_effect *effect = edit->rename_to.table ? move_table(follower, name, &edit->rename_to)
                                              : report(follower, BL_EFFECT_ALTER, name);
    if (effect) {
        effect->reshapes = reshapes || (old && !effect->def);
        effect->unlogged_rows = edit->unlogged_rows;
    }
    if (edit->partner_role != BL_PARTNER_NONE)
        follow_partner(follower, name, edit);
}

static bool adds_unique_key(const bl_edit *edit)
{
    for (size_t i = 0; i < edit->key_count; i++) {
        if (edit->keys[i].unique)
            return true;
    }
    return false;
}

void bl_follow_alter_table(bl_follower *follower, bool ignore)
{
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(&follower->parser, "IF EXISTS");
    if (bl_follow_name(follower, &name) &&
        !(conditional && get(follower, &name).state == BL_ABSENT)) {
        refuse_oversized(follower);
        bl_parse_alter(&follower->parser, &edit);
        /* ALTER IGNORE deletes the rows that a new unique key would refuse. */
        edit.unlogged_rows |= ignore && adds_unique_key(&edit);
        alter_table(follower, &name, &edit);
    }
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_follow_alter_sequence(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bl_parser_accept(parser, "IF EXISTS");
    if (bl_follow_name(follower, &name)) {
        bl_parser_skip_to(parser, "AS");
        if (bl_parser_ended(parser)) {
            alter_table(follower, &name, &edit);
        } else {
            bl_parse_sequence(parser, &edit);
            create_from(follower, &name, &edit);
            report(follower, BL_EFFECT_ALTER, &name);
        }
    }
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_follow_drop_tables(bl_follower *follower)
{
    bl_table_name name = {0};
    bl_parser_accept(&follower->parser, "IF EXISTS");
    while (bl_follow_name(follower, &name)) {
        set(follower, &name, absent);
        report(follower, BL_EFFECT_DROP, &name);
        if (!bl_parser_accept(&follower->parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}

void bl_follow_rename_tables(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bl_table_name from = {0};
    bl_table_name to = {0};
    bool conditional = bl_parser_accept(parser, "IF EXISTS");
    while (bl_follow_name(follower, &from)) {
        bl_parser_skip_to(parser, "TO");
        bl_parser_expect(parser, "TO");
        if (!bl_follow_name(follower, &to))
            break;
        bool missing = conditional && get(follower, &from).state == BL_ABSENT;
        if (!bl_follow_rename_temporary(follower, &from, &to) && !missing)
            move_table(follower, &from, &to);
        if (!bl_parser_accept(parser, ","))
            break;
    }
    bl_table_name_clear(&from);
    bl_table_name_clear(&to);
}

static bool parse_indexed_table(bl_follower *follower, bl_table_name *name)
{
    bl_parser_skip_to(&follower->parser, "ON");
    bl_parser_expect(&follower->parser, "ON");
    return bl_follow_name(follower, name);
}

static void add_key_drop(bl_parser *parser, bl_edit *edit, const char *name, bool conditional)
{
    bl_key_clause *key = bl_edit_add_key(parser, edit, BL_KEY_DROP);
    if (key) {
        key->name = bl_parser_copy(parser, name);
        key->conditional = conditional;
    }
}

void bl_follow_create_index(bl_follower *follower, bool unique, bool replace)
{
    bl_parser *parser = &follower->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(parser, "IF NOT EXISTS");
    char *key_name = bl_parser_name(parser);
    if (parse_indexed_table(follower, &name)) {
        if (replace)
            add_key_drop(parser, &edit, key_name, true);
        bl_key_clause *key = bl_edit_add_key(parser, &edit, BL_KEY_ADD);
        if (key) {
            key->name = bl_parser_copy(parser, key_name);
            key->unique = unique;
            key->conditional = conditional;
            bl_parse_key_parts(parser, key);
        }
        alter_table(follower, &name, &edit);
    }
    free(key_name);
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_follow_drop_index(bl_follower *follower)
{
    bl_parser *parser = &follower->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(parser, "IF EXISTS");
    char *key_name = bl_parser_name(parser);
    if (parse_indexed_table(follower, &name)) {
        add_key_drop(parser, &edit, key_name, conditional);
        alter_table(follower, &name, &edit);
    }
    free(key_name);
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}
