/*
 * With statement logging, the binlog also has statements on temporary tables, which hide permanent
 * tables of the same name. Only their names are kept, and only in memory.
 */
#include "schema/apply.h"

/* Bounds the map: sessions that end in a crash never log the drop of their tables. */
enum {
    MAX_TEMPORARY_TABLES = 1 << 16
};

static bl_span key_of(bl_applier *applier, const bl_table_name *name, bl_buffer *key)
{
    bl_buffer_le(key, applier->parser.statement->session, 8);
    bl_buffer_append(key, name->db, strlen(name->db) + 1);
    bl_buffer_text(key, name->table);
    bl_parser_allocated(&applier->parser, !key->failed);
    return bl_buffer_view(key);
}

static void remember(bl_applier *applier, const bl_table_name *name)
{
    bl_map *known = &applier->schema->temporary_tables;
    bl_buffer key = {0};
    if (known->count >= MAX_TEMPORARY_TABLES)
        bl_map_clear(known, NULL);
    void **slot = bl_map_slot(known, key_of(applier, name, &key));
    if (slot)
        *slot = known;
    bl_parser_allocated(&applier->parser, slot != NULL);
    bl_buffer_clear(&key);
}

static bool forget(bl_applier *applier, const bl_table_name *name)
{
    bl_buffer key = {0};
    void *found = bl_map_remove(&applier->schema->temporary_tables, key_of(applier, name, &key));
    bl_buffer_clear(&key);
    return found != NULL;
}

bool bl_applier_is_temporary(bl_applier *applier, const bl_table_name *name)
{
    bl_map *known = &applier->schema->temporary_tables;
    if (known->count == 0 || !applier->parser.statement->thread_specific)
        return false;
    bl_buffer key = {0};
    bool found = bl_map_get(known, key_of(applier, name, &key)) != NULL;
    bl_buffer_clear(&key);
    applier->named_temporary |= found;
    return found;
}

bool bl_apply_rename_temporary(bl_applier *applier, const bl_table_name *from,
                               const bl_table_name *to)
{
    if (!forget(applier, from))
        return false;
    remember(applier, to);
    applier->named_temporary = true;
    return true;
}

void bl_apply_temporary_tables(bl_applier *applier, bool creates)
{
    bl_parser *parser = &applier->parser;
    bl_table_name name = {0};
    applier->named_temporary = true;
    bl_parser_accept(parser, "IF NOT EXISTS|IF EXISTS");
    while (bl_parser_table_name(parser, &name)) {
        bl_applier_fold_name(applier, &name);
        if (creates)
            remember(applier, &name);
        else
            forget(applier, &name);
        if (creates || !bl_parser_accept(parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}
