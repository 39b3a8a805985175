/*
 * A session that logs statements also logs those on its temporary tables, which hide permanent ones
 * of the same name. Only their names are kept, and only in memory.
 */
#include "schema/follow.h"

/* Sessions that a crash ended never drop theirs. */
enum {
    MOST_KEPT = 1 << 16
};

static bl_span key_of(bl_follower *follower, const bl_table_name *name, bl_buffer *key)
{
    bl_buffer_le(key, follower->parser.statement->session, 8);
    bl_buffer_append(key, name->db, strlen(name->db) + 1);
    bl_buffer_text(key, name->table);
    bl_parser_allocated(&follower->parser, !key->failed);
    return bl_buffer_view(key);
}

static void remember(bl_follower *follower, const bl_table_name *name)
{
    bl_map *known = &follower->schema->temporary_tables;
    bl_buffer key = {0};
    if (known->count >= MOST_KEPT)
        bl_map_clear(known, NULL);
    void **slot = bl_map_slot(known, key_of(follower, name, &key));
    if (slot)
        *slot = known;
    bl_parser_allocated(&follower->parser, slot != NULL);
    bl_buffer_clear(&key);
}

static bool forget(bl_follower *follower, const bl_table_name *name)
{
    bl_buffer key = {0};
    void *found = bl_map_remove(&follower->schema->temporary_tables, key_of(follower, name, &key));
    bl_buffer_clear(&key);
    return found != NULL;
}

bool bl_follow_is_temporary(bl_follower *follower, const bl_table_name *name)
{
    bl_map *known = &follower->schema->temporary_tables;
    if (known->count == 0 || !follower->parser.statement->thread_specific)
        return false;
    bl_buffer key = {0};
    bool found = bl_map_get(known, key_of(follower, name, &key)) != NULL;
    bl_buffer_clear(&key);
    follower->named_temporary |= found;
    return found;
}

bool bl_follow_rename_temporary(bl_follower *follower, const bl_table_name *from,
                                const bl_table_name *to)
{
    if (!forget(follower, from))
        return false;
    remember(follower, to);
    follower->named_temporary = true;
    return true;
}

void bl_follow_temporary_tables(bl_follower *follower, bool creates)
{
    bl_parser *parser = &follower->parser;
    bl_table_name name = {0};
    follower->named_temporary = true;
    bl_parser_accept(parser, "IF NOT EXISTS|IF EXISTS");
    while (bl_parser_table_name(parser, &name)) {
        bl_follow_fold(follower, &name);
        if (creates)
            remember(follower, &name);
        else
            forget(follower, &name);
        if (creates || !bl_parser_accept(parser, ","))
            break;
    }
    bl_table_name_clear(&name);
}
