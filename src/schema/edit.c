#include "schema/edit.h"

#include <stdlib.h>

#include "schema/names.h"

static void clear_column_clause(bl_column_clause *clause)
{
    for (size_t i = 0; i < clause->label_count; i++)
        free(clause->labels[i].bytes);
    free(clause->labels);
    free(clause->target);
    free(clause->after);
    bl_column_def_clear(&clause->column);
}

static void clear_key_clause(bl_key_clause *clause)
{
    for (size_t i = 0; i < clause->part_count; i++)
        free(clause->parts[i].column);
    free(clause->parts);
    free(clause->name);
    free(clause->new_name);
    bl_foreign_key_clear(&clause->references);
}

void bl_edit_clear(bl_edit *edit)
{
    for (size_t i = 0; i < edit->column_count; i++)
        clear_column_clause(&edit->columns[i]);
    for (size_t i = 0; i < edit->key_count; i++)
        clear_key_clause(&edit->keys[i]);
    free(edit->columns);
    free(edit->keys);
    free(edit->engine);
    free(edit->comment);
    free(edit->period_start);
    free(edit->period_end);
    bl_table_name_clear(&edit->rename_to);
    bl_table_name_clear(&edit->partner);
    *edit = (bl_edit){0};
}

bl_column_clause *bl_edit_add_column(bl_parser *parser, bl_edit *edit, bl_column_action action)
{
    edit->columns = bl_parser_grow(parser, edit->columns, &edit->column_count,
                                   sizeof *edit->columns, BL_MAX_COLUMN_CLAUSES, "column clauses");
    if (parser->failed)
        return NULL;
    bl_column_clause *clause = &edit->columns[edit->column_count - 1];
    clause->action = action;
    return clause;
}

bl_key_clause *bl_edit_add_key(bl_parser *parser, bl_edit *edit, bl_key_action action)
{
    edit->keys = bl_parser_grow(parser, edit->keys, &edit->key_count, sizeof *edit->keys,
                                BL_MAX_KEYS, "keys");
    if (parser->failed)
        return NULL;
    bl_key_clause *clause = &edit->keys[edit->key_count - 1];
    clause->action = action;
    return clause;
}

bl_key_part *bl_edit_add_key_part(bl_parser *parser, bl_key_clause *key)
{
    key->parts = bl_parser_grow(parser, key->parts, &key->part_count, sizeof *key->parts,
                                BL_MAX_KEY_PARTS, "parts in a key");
    return parser->failed ? NULL : &key->parts[key->part_count - 1];
}

bool bl_edit_reshapes(const bl_edit *edit)
{
    for (size_t i = 0; i < edit->column_count; i++) {
        bl_column_action action = edit->columns[i].action;
        if (action != BL_COLUMN_SET_DEFAULT && action != BL_COLUMN_SET_VISIBILITY)
            return true;
    }
    for (size_t i = 0; i < edit->key_count; i++) {
        if (edit->keys[i].name && bl_name_equal(edit->keys[i].name, "PRIMARY"))
            return true;
    }
    return edit->default_charset.stated || edit->convert_to.stated || edit->add_versioning ||
           edit->drop_versioning || edit->period_start || edit->rename_to.table;
}

size_t bl_find_column(const bl_table_def *def, const char *name)
{
    size_t index = 0;
    while (index < def->column_count && !bl_name_equal(def->columns[index].name, name))
        index++;
    return index;
}
