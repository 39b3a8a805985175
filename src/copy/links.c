/* Finds the foreign keys whose cascades the copy must apply, since the source does not log them. */
#include <stdlib.h>

#include "copy/internal.h"

void bl_copy_drop_links(bl_copy *copy)
{
    const bl_map *tables = &copy->tables.by_name;
    for (const bl_map_entry *entry = NULL; copy->links && (entry = bl_map_next(tables, entry));) {
        bl_copy_table *table = entry->value;
        table->children = NULL;
        table->is_child = false;
    }
    while (copy->links) {
        bl_link *link = copy->links;
        copy->links = link->next_of_all;
        bl_table_def_release(link->def);
        free(link);
    }
    copy->links_generation = 0;
}

bool bl_copy_has_links(const bl_copy *copy)
{
    return copy->links_generation == bl_capture_definitions(copy->capture)->generation;
}

bl_field *bl_link_parent_field(const bl_link *link, const bl_mapping *parent, size_t part)
{
    const bl_text_list *names = &link->key->parent_columns;
    if (names->count == 0)
        return part < parent->key_count ? (bl_field *)parent->key[part] : NULL;
    return part < names->count ? bl_mapping_find(parent, names->items[part]) : NULL;
}

void bl_copy_mark_references(bl_copy_table *table)
{
    for (const bl_link *link = table->children; link; link = link->next) {
        for (size_t part = 0; part < link->key->columns.count; part++) {
            bl_field *field = bl_link_parent_field(link, &table->mapping, part);
            if (field)
                field->is_referenced = true;
        }
    }
}

static bool shows_all(const bl_target_table *table, const bl_text_list *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const bl_target_column *column = bl_target_table_find_source(table, names->items[i]);
        if (!column || column->hiding)
            return false;
    }
    return true;
}

static bool changes_generated_column(const bl_table_def *def, const bl_foreign_key *key)
{
    bool updates = key->on_delete == BL_PARENT_SETS_NULL || key->on_update != BL_PARENT_RESTRICTS;
    for (size_t i = 0; updates && i < def->column_count; i++) {
        for (size_t part = 0; part < key->columns.count; part++) {
            if (bl_column_may_use(&def->columns[i], key->columns.items[part]))
                return true;
        }
    }
    return false;
}

static bl_status add_link(bl_copy *copy, bl_copy_table *parent, bl_copy_table *child,
                          bl_table_def *def, const bl_foreign_key *key, bl_error *err)
{
    bl_link *link = malloc(sizeof *link);
    if (!link)
        return bl_fail_memory(err);
    *link = (bl_link){parent->children, copy->links, child, bl_table_def_retain(def), key};
    parent->children = copy->links = link;
    child->is_child = true;
    bl_copy_mark_references(parent);
    return BL_OK;
}

static bl_status follow_key(bl_copy *copy, bl_copy_table *child, bl_table_def *def,
                            const bl_foreign_key *key, bl_error *err)
{
    bl_copy_table *parent = bl_copy_tables_find(&copy->tables, key->parent_db, key->parent_table);
    const char *problem = NULL;
    if (!bl_selection_has_table(copy->names.selection, key->parent_db, key->parent_table))
        problem = "which is not captured";
    else if (parent && !(shows_all(&child->record, &key->columns) &&
                         shows_all(&parent->record, &key->parent_columns)))
        problem = "through a column that is masked or left out";
    bool can_follow = parent && !problem && key->columns.count > 0;
    if (can_follow && changes_generated_column(def, key))
        problem = "and may change a generated column";
    if (problem)
        bl_copy_warn_once(child, BL_WARNED_FOREIGN_KEY,
                          "its foreign key %s cascades without row events from %s.%s, %s",
                          key->name, key->parent_db, key->parent_table, problem);
    return can_follow ? add_link(copy, parent, child, def, key, err) : BL_OK;
}

static bl_status follow_keys(bl_copy *copy, bl_copy_table *child, bl_table_def *def, bl_error *err)
{
    bl_status status = BL_OK;
    if (def->cascades == BL_CASCADES_UNKNOWN)
        bl_copy_warn_once(child, BL_WARNED_FOREIGN_KEY,
                          "its foreign keys are not known for sure, and may cascade without row "
                          "events");
    for (size_t i = 0; status == BL_OK && i < def->foreign_key_count; i++) {
        if (bl_foreign_key_cascades(&def->foreign_keys[i]))
            status = follow_key(copy, child, def, &def->foreign_keys[i], err);
    }
    return status;
}

bl_status bl_copy_find_links(bl_copy *copy, bl_error *err)
{
    const bl_definitions *definitions = bl_capture_definitions(copy->capture);
    const bl_map *tables = &copy->tables.by_source;
    bl_status status = BL_OK;
    bl_copy_drop_links(copy);
    copy->links_generation = definitions->generation;
    if (definitions->server && definitions->server->facts.logs_cascades)
        return BL_OK;
    for (const bl_map_entry *entry = NULL;
         status == BL_OK && (entry = bl_map_next(tables, entry));) {
        bl_copy_table *child = entry->value;
        const bl_table_name *source = &child->record.source;
        bl_table_def *def = bl_definitions_known(definitions, source->db, source->table);
        if (def && def->cascades != BL_CASCADES_NO &&
            bl_selection_has_table(copy->names.selection, source->db, source->table))
            status = follow_keys(copy, child, def, err);
    }
    return status;
}
