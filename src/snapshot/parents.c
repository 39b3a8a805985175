/* The order of tables for a copy, which needs a parent's rows to pass a cascade on. */
#include "snapshot/internal.h"

enum {
    MAX_PARENT_DEPTH = 64 /* foreign keys can form a circle */
};

bl_snapshot_table *bl_snapshot_pending_parent(bl_snapshot *snapshot, const bl_snapshot_table *child)
{
    const bl_table_def *def = bl_definitions_known(snapshot->for_copy, child->db, child->name);
    for (size_t i = 0; def && i < def->foreign_key_count; i++) {
        const bl_foreign_key *key = &def->foreign_keys[i];
        bl_snapshot_table *parent =
            bl_snapshot_list_find(&snapshot->list, key->parent_db, key->parent_table);
        if (parent && parent != child && parent->pending)
            return parent;
    }
    return NULL;
}

bl_snapshot_table *bl_snapshot_put_parents_first(bl_snapshot *snapshot, bl_snapshot_table *head)
{
    for (unsigned depth = 0; depth < MAX_PARENT_DEPTH; depth++) {
        bl_snapshot_table *parent = bl_snapshot_pending_parent(snapshot, head);
        if (!parent)
            break;
        bl_snapshot_list_put_first(&snapshot->list, parent);
        head = parent;
    }
    return head;
}
