/* The foreign keys after an edit, with the names that InnoDB gives them. */
#include <stdlib.h>

#include "schema/edit.h"
#include "schema/foreign_keys.h"
#include "schema/names.h"

static bool has_foreign_key(const bl_table_def *def, const char *name)
{
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        if (def->foreign_keys[i].name && bl_name_equal(def->foreign_keys[i].name, name))
            return true;
    }
    return false;
}

static bool drops_constraint(const bl_key_clause *clause)
{
    return clause->action == BL_KEY_DROP_FOREIGN || clause->action == BL_KEY_DROP_CONSTRAINT;
}

static bool is_dropped(const bl_edit *edit, const char *name)
{
    for (size_t i = 0; i < edit->key_count; i++) {
        if (drops_constraint(&edit->keys[i]) && bl_name_equal(edit->keys[i].name, name))
            return true;
    }
    return false;
}

static bl_foreign_key *append_key(bl_parser *parser, bl_table_def *def, const bl_foreign_key *from)
{
    def->foreign_keys = bl_parser_grow(parser, def->foreign_keys, &def->foreign_key_count,
                                       sizeof *def->foreign_keys, BL_MAX_KEYS, "foreign keys");
    bl_foreign_key *key = parser->failed ? NULL : &def->foreign_keys[def->foreign_key_count - 1];
    return key && bl_parser_allocated(parser, bl_foreign_key_copy(from, key)) ? key : NULL;
}

static void rename_columns(bl_parser *parser, bl_foreign_key *key, const char *const *origins,
                           const bl_table_def *def)
{
    for (size_t part = 0; part < key->columns.count; part++) {
        char **name = &key->columns.items[part];
        size_t index = 0;
        while (index < def->column_count && !bl_name_equal(origins[index], *name))
            index++;
        if (index < def->column_count)
            bl_parser_allocated(parser, bl_replace_name(name, def->columns[index].name));
    }
}

static char *make_name(bl_parser *parser, const bl_table_def *old, const bl_table_def *def)
{
    uint64_t before = bl_last_foreign_key_number(old);
    uint64_t now = bl_last_foreign_key_number(def);
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s" BL_FOREIGN_KEY_INFIX "%" PRIu64, def->name,
                     (before > now ? before : now) + 1);
    return bl_parser_take_text(parser, &name);
}

static void add_key(bl_parser *parser, const bl_key_clause *clause, const bl_table_def *old,
                    bl_table_def *def)
{
    const bl_foreign_key *stated = &clause->references;
    if (!stated->parent_table || (stated->name && has_foreign_key(def, stated->name)))
        return;
    bl_foreign_key *key = append_key(parser, def, stated);
    if (!key)
        return;
    for (size_t i = 0; i < clause->part_count && clause->parts[i].column; i++)
        bl_parser_allocated(parser, bl_text_list_add(&key->columns, clause->parts[i].column));
    if (key->parent_columns.count == 0 && parser->statement->mariadb)
        bl_parser_allocated(parser, bl_text_list_add_all(&key->parent_columns, &key->columns));
    if (!key->parent_db)
        key->parent_db = bl_parser_copy(parser, def->db);
    if (!key->name)
        key->name = make_name(parser, old, def);
}

static bool lists_cascade(const bl_table_def *def)
{
    for (size_t i = 0; i < def->foreign_key_count; i++) {
        if (bl_foreign_key_cascades(&def->foreign_keys[i]))
            return true;
    }
    return false;
}

/* A key whose name we have guessed wrongly stays in the list, though it is gone. */
static bool drops_unlisted_key(const bl_edit *edit, const bl_table_def *old, bool is_listed)
{
    for (size_t i = 0; i < edit->key_count; i++) {
        const bl_key_clause *clause = &edit->keys[i];
        bool is_certain = clause->action == BL_KEY_DROP_FOREIGN && !clause->conditional;
        if (drops_constraint(clause) && (is_certain || !is_listed) &&
            !has_foreign_key(old, clause->name))
            return true;
    }
    return false;
}

static bl_cascades cascades_after(const bl_edit *edit, const bl_table_def *old,
                                  const bl_table_def *def)
{
    bool is_listed =
        old->column_count == 0 || old->cascades == BL_CASCADES_NO || lists_cascade(old);
    if (old->cascades == BL_CASCADES_YES && drops_unlisted_key(edit, old, is_listed))
        return BL_CASCADES_UNKNOWN;
    if (old->cascades == BL_CASCADES_UNKNOWN && lists_cascade(old))
        return BL_CASCADES_UNKNOWN;
    if (lists_cascade(def))
        return BL_CASCADES_YES;
    return is_listed ? BL_CASCADES_NO : old->cascades;
}

void bl_edit_foreign_keys(bl_parser *parser, const bl_edit *edit, const bl_table_def *old,
                          const char *const *origins, bl_table_def *def)
{
    for (size_t i = 0; i < old->foreign_key_count && !parser->failed; i++) {
        const bl_foreign_key *from = &old->foreign_keys[i];
        bl_foreign_key *key = is_dropped(edit, from->name) ? NULL : append_key(parser, def, from);
        if (key)
            rename_columns(parser, key, origins, def);
    }
    /* Other engines accept foreign keys, and forget them. */
    bool keeps_them = !def->engine || bl_name_equal(def->engine, "InnoDB");
    for (size_t i = 0; keeps_them && i < edit->key_count && !parser->failed; i++)
        add_key(parser, &edit->keys[i], old, def);
    if (!parser->failed)
        def->cascades = cascades_after(edit, old, def);
}
