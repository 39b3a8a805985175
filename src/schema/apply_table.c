/* Statements on tables and their indexes. */
#include <stdlib.h>

#include "schema/apply.h"
#include "schema/foreign_keys.h"
#include "schema/names.h"

static const bl_table_entry absent = {.state = BL_ABSENT};
static const bl_table_entry unknown = {.state = BL_UNKNOWN};

static bl_table_entry get(const bl_applier *applier, const bl_table_name *name)
{
    return bl_schema_get_entry(applier->schema, name->db, name->table);
}

static void set(bl_applier *applier, const bl_table_name *name, bl_table_entry entry)
{
    bl_parser_allocated(&applier->parser,
                        bl_schema_set_entry(applier->schema, name->db, name->table, entry));
}

static bl_effect *add_effect(bl_applier *applier, bl_effect_kind kind, const bl_table_name *name)
{
    return bl_applier_add_effect(applier, kind, name->db, name->table);
}

static void mark_stale(bl_applier *applier, const bl_table_name *name, const char *statement)
{
    bl_buffer reason = {0};
    bl_buffer_printf(&reason, "%s was not followed: ", statement);
    bl_text_to_utf8(NULL, bl_span_text(applier->parser.problem), &reason);
    char *text = bl_parser_take_text(&applier->parser, &reason);
    if (text)
        set(applier, name, (bl_table_entry){.state = BL_STALE, .stale_reason = text});
    free(text);
}

/* The statement succeeded, so the source existed even if we list it as absent, as for a view. */
static void copy_table(bl_applier *applier, const bl_table_name *from, const bl_table_name *to)
{
    bl_table_entry entry = get(applier, from);
    set(applier, to, entry.state == BL_ABSENT ? unknown : entry);
}

static bl_effect *move_table(bl_applier *applier, const bl_table_name *from,
                             const bl_table_name *to)
{
    bl_table_def *old = bl_table_def_retain(get(applier, from).def);
    copy_table(applier, from, to);
    if (strcmp(from->db, to->db) != 0 || strcmp(from->table, to->table) != 0)
        set(applier, from, absent);
    bl_effect *effect = add_effect(applier, BL_EFFECT_RENAME, to);
    if (effect) {
        effect->old_db = bl_parser_copy(&applier->parser, from->db);
        effect->old_table = bl_parser_copy(&applier->parser, from->table);
        effect->old_def = bl_table_def_retain(old);
    }
    bl_table_def_release(old);
    return effect;
}

/* `effect` may be NULL. */
static void update_foreign_keys(bl_applier *applier, const bl_effect *effect)
{
    if (effect && !applier->parser.out_of_memory)
        bl_parser_allocated(&applier->parser,
                            bl_foreign_keys_follow(applier->schema, effect, applier->outcome));
}

static void use_db_charset(bl_applier *applier, const char *db, bl_charset_choice *choice)
{
    const bl_schema *schema = applier->schema;
    if (!choice->stated || choice->charset || applier->status != BL_OK)
        return;
    choice->charset = bl_schema_db_charset(schema, db);
    if (!choice->charset && schema->ask)
        applier->status = schema->ask(schema->user, db, &choice->charset, applier->err);
}

/* Stores `old` with the edit applied, or marks the table as stale if that fails. */
static void store_edited(bl_applier *applier, const bl_table_name *name, bl_edit *edit,
                         bl_table_def *old, const char *statement)
{
    bl_table_def_retain(old); /* the charset lookup may change the schema */
    edit->printed |= applier->parser.statement->printed;
    if (!applier->parser.failed) {
        use_db_charset(applier, name->db, &edit->default_charset);
        use_db_charset(applier, name->db, &edit->convert_to);
    }
    bl_table_def *def = bl_edit_apply(&applier->parser, edit, old);
    if (applier->status == BL_OK && def)
        set(applier, name, (bl_table_entry){.state = BL_DEFINED, .def = def});
    else if (applier->status == BL_OK)
        mark_stale(applier, name, statement);
    bl_table_def_release(def);
    bl_table_def_release(old);
}

static void fail_if_oversized(bl_applier *applier)
{
    if (applier->oversized)
        bl_parser_fail(&applier->parser, "it has more than %d bytes", BL_MAX_DDL_SIZE);
}

static void create_from(bl_applier *applier, const bl_table_name *name, bl_edit *edit)
{
    bl_table_def *empty = bl_table_def_new(bl_span_text(name->db), bl_span_text(name->table));
    edit->default_charset.stated = true;
    if (bl_parser_allocated(&applier->parser, empty != NULL))
        store_edited(applier, name, edit, empty, "CREATE TABLE");
    bl_table_def_release(empty);
}

/* The copy counts as newly created, so its columns have their original names. NULL if no memory. */
static bl_table_def *copy_as_new(const bl_table_def *from)
{
    bl_table_def *def = bl_table_def_copy(from);
    if (!def)
        return NULL;
    for (size_t i = 0; i < def->column_count; i++) {
        free(def->columns[i].original_name);
        def->columns[i].original_name = NULL;
    }
    bl_table_def_clear_foreign_keys(def);
    def->cascades = BL_CASCADES_NO;
    return def;
}

static void create_like(bl_applier *applier, const bl_table_name *like, const bl_table_name *name)
{
    const bl_table_def *from = get(applier, like).def;
    if (!from) {
        copy_table(applier, like, name);
        return;
    }
    bl_table_def *def = copy_as_new(from);
    if (bl_parser_allocated(&applier->parser, def != NULL))
        set(applier, name, (bl_table_entry){.state = BL_DEFINED, .def = def});
    bl_table_def_release(def);
}

static bl_removal removal_of(bl_entry_state before, bool conditional)
{
    if (!conditional || before == BL_DEFINED || before == BL_STALE)
        return BL_REMOVES;
    return before == BL_UNKNOWN ? BL_REMOVES_IF_PRESENT : BL_REMOVES_NOTHING;
}

static void create_table(bl_applier *applier, const bl_table_name *name, bool conditional,
                         bool sequence, bool replace)
{
    bl_parser *parser = &applier->parser;
    bl_entry_state before = get(applier, name).state;
    bl_table_name like = {0};
    bl_edit edit = {0};
    fail_if_oversized(applier);
    if (sequence)
        bl_parse_sequence(parser, &edit);
    else if (bl_parser_accept(parser, "LIKE|( LIKE"))
        bl_parser_table_name(parser, &like);
    else
        bl_parse_create(parser, &edit);

    bool existed = conditional && (before == BL_DEFINED || before == BL_STALE);
    bl_applier_fold_name(applier, &like);
    if (!existed && like.table && bl_applier_is_temporary(applier, &like))
        set(applier, name, unknown);
    else if (!existed && like.table)
        create_like(applier, &like, name);
    else if (!existed)
        create_from(applier, name, &edit);
    bl_effect *effect = add_effect(applier, BL_EFFECT_CREATE, name);
    if (effect) {
        effect->if_absent = conditional && before == BL_UNKNOWN;
        effect->reshapes = !existed;
        effect->starts_empty = !existed && !sequence && !edit.has_query;
        effect->removal = replace ? removal_of(before, true) : BL_REMOVES_NOTHING;
    }
    if (effect && !existed) {
        effect->like = like;
        like = (bl_table_name){0};
    }
    if (edit.has_query) {
        applier->outcome->kind = BL_STATEMENT_DML;
        add_effect(applier, BL_EFFECT_ROWS, name);
    }
    bl_table_name_clear(&like);
    bl_edit_clear(&edit);
}

void bl_apply_create_table(bl_applier *applier, bool sequence, bool replace)
{
    bl_table_name name = {0};
    bool conditional = bl_parser_accept(&applier->parser, "IF NOT EXISTS");
    if (bl_applier_parse_name(applier, &name))
        create_table(applier, &name, conditional, sequence, replace);
    bl_table_name_clear(&name);
}

static void apply_to_partner(bl_applier *applier, const bl_table_name *name, bl_edit *edit)
{
    bl_effect_kind kind = BL_EFFECT_ALTER;
    bl_applier_fold_name(applier, &edit->partner);
    if (edit->partner_role == BL_PARTNER_CREATED) {
        kind = BL_EFFECT_CREATE;
        copy_table(applier, name, &edit->partner);
    } else if (edit->partner_role == BL_PARTNER_ABSORBED) {
        kind = BL_EFFECT_DROP;
        set(applier, &edit->partner, absent);
    }
    bl_effect *effect = add_effect(applier, kind, &edit->partner);
    if (effect) {
        effect->reshapes = kind != BL_EFFECT_ALTER;
        effect->unlogged_rows = true;
        effect->like.db = bl_parser_copy(&applier->parser, name->db);
        effect->like.table = bl_parser_copy(&applier->parser, name->table);
    }
}

static void alter_table(bl_applier *applier, const bl_table_name *name, bl_edit *edit)
{
    bl_applier_fold_name(applier, &edit->rename_to);
    if (bl_applier_is_temporary(applier, name)) {
        if (edit->rename_to.table)
            bl_apply_rename_temporary(applier, name, &edit->rename_to);
        return;
    }
    edit->is_whole = !applier->parser.failed;
    bool reshapes = !edit->is_whole || bl_edit_reshapes(edit);
    bl_table_def *old = bl_table_def_retain(get(applier, name).def);
    /* The statement may refer to columns that a partial definition lacks. */
    if (old && old->partial && edit->column_count > 0)
        bl_parser_fail(&applier->parser, "the account may not see all of its columns");
    if (old)
        store_edited(applier, name, edit, old, "ALTER TABLE");
    bl_effect *effect = edit->rename_to.table ? move_table(applier, name, &edit->rename_to)
                                              : add_effect(applier, BL_EFFECT_ALTER, name);
    if (effect) {
        effect->reshapes = reshapes || (old && !effect->def);
        bl_table_def_release(effect->old_def);
        effect->old_def = bl_table_def_retain(old);
        bl_applier_describe_alter(applier, edit, effect);
    }
    update_foreign_keys(applier, effect);
    bl_table_def_release(old);
    if (edit->partner_role != BL_PARTNER_NONE)
        apply_to_partner(applier, name, edit);
}

void bl_apply_alter_table(bl_applier *applier, bool ignore)
{
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(&applier->parser, "IF EXISTS");
    if (bl_applier_parse_name(applier, &name) &&
        !(conditional && get(applier, &name).state == BL_ABSENT)) {
        fail_if_oversized(applier);
        bl_parse_alter(&applier->parser, &edit);
        edit.ignore = ignore;
        alter_table(applier, &name, &edit);
    }
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_apply_alter_sequence(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bl_parser_accept(parser, "IF EXISTS");
    if (bl_applier_parse_name(applier, &name)) {
        bl_parser_skip_to(parser, "AS");
        if (bl_parser_ended(parser)) {
            alter_table(applier, &name, &edit);
        } else {
            bl_parse_sequence(parser, &edit);
            create_from(applier, &name, &edit);
            add_effect(applier, BL_EFFECT_ALTER, &name);
        }
    }
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_apply_drop_tables(bl_applier *applier)
{
    bl_table_name name = {0};
    bool conditional = bl_parser_accept(&applier->parser, "IF EXISTS");
    while (bl_applier_parse_name(applier, &name)) {
        bl_effect *effect = add_effect(applier, BL_EFFECT_DROP, &name);
        if (effect)
            effect->removal = removal_of(get(applier, &name).state, conditional);
        set(applier, &name, absent);
        if (!bl_parser_accept(&applier->parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}

void bl_apply_rename_tables(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bl_table_name from = {0};
    bl_table_name to = {0};
    bool conditional = bl_parser_accept(parser, "IF EXISTS");
    while (bl_applier_parse_name(applier, &from)) {
        bl_parser_skip_to(parser, "TO");
        bl_parser_expect(parser, "TO");
        if (!bl_applier_parse_name(applier, &to))
            break;
        bool missing = conditional && get(applier, &from).state == BL_ABSENT;
        if (!bl_apply_rename_temporary(applier, &from, &to) && !missing)
            update_foreign_keys(applier, move_table(applier, &from, &to));
        if (!bl_parser_accept(parser, ","))
            break;
    }
    bl_table_name_clear(&from);
    bl_table_name_clear(&to);
}

static bool parse_indexed_table(bl_applier *applier, bl_table_name *name)
{
    bl_parser_skip_to(&applier->parser, "ON");
    bl_parser_expect(&applier->parser, "ON");
    return bl_applier_parse_name(applier, name);
}

static void add_key_drop(bl_parser *parser, bl_edit *edit, const char *name, bool conditional)
{
    bl_key_clause *key = bl_edit_add_key(parser, edit, BL_KEY_DROP);
    if (key) {
        key->name = bl_parser_copy(parser, name);
        key->conditional = conditional;
    }
}

void bl_apply_create_index(bl_applier *applier, bool unique, bool fulltext, bool replace)
{
    bl_parser *parser = &applier->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(parser, "IF NOT EXISTS");
    char *key_name = bl_parser_name(parser);
    if (parse_indexed_table(applier, &name)) {
        if (replace)
            add_key_drop(parser, &edit, key_name, true);
        bl_key_clause *key = bl_edit_add_key(parser, &edit, BL_KEY_ADD);
        if (key) {
            key->name = bl_parser_copy(parser, key_name);
            key->unique = unique;
            key->fulltext = fulltext;
            key->conditional = conditional;
            bl_parse_key_parts(parser, key);
        }
        alter_table(applier, &name, &edit);
    }
    free(key_name);
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}

void bl_apply_drop_index(bl_applier *applier)
{
    bl_parser *parser = &applier->parser;
    bl_table_name name = {0};
    bl_edit edit = {0};
    bool conditional = bl_parser_accept(parser, "IF EXISTS");
    char *key_name = bl_parser_name(parser);
    if (parse_indexed_table(applier, &name)) {
        add_key_drop(parser, &edit, key_name, conditional);
        alter_table(applier, &name, &edit);
    }
    free(key_name);
    bl_edit_clear(&edit);
    bl_table_name_clear(&name);
}
