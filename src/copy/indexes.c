/* The indexes that a table gets in the target. */
#include <stdlib.h>

#include "copy/design.h"
#include "database/names.h"
#include "os/clock.h"
#include "schema/names.h"
#include "schema/parser.h"

#define ROW_INDEX_NAME "binlane_rows"

enum {
    ROW_INDEX_COLUMNS = 8,
    ROW_INDEX_WIDTH = 2048,
    NAME_MARK_MASK = 0xffffff
};

static const bl_target_column *column_of(const bl_design *design, const bl_field *field)
{
    return &design->table.columns[field - design->mapping->fields];
}

static bool has_name(const bl_target_table *table, const char *name)
{
    for (size_t i = 0; table && i < table->index_count; i++) {
        if (table->indexes[i].name && bl_name_equal(table->indexes[i].name, name))
            return true;
    }
    return false;
}

/* A name that is unique in its schema outlives a rename of its table, so it gets a mark. */
static char *make_name(const bl_design *design, const char *source)
{
    const bl_target *target = design->mapping->target;
    uint64_t now = bl_wall_clock_ns();
    unsigned mark = (unsigned)(bl_hash(bl_span_of(&now, sizeof now)) & NAME_MARK_MASK);
    if (!target->dialect->has_index_scopes)
        return bl_target_make_name(target, "%s_%s_%06x", design->table.name.table, source, mark);
    if (has_name(&design->table, source) || has_name(design->old, source) ||
        bl_name_equal(source, "PRIMARY"))
        return bl_target_make_name(target, "%s_%06x", source, mark);
    return bl_target_make_name(target, "%s", source);
}

static const bl_target_index *find_old(const bl_design *design, const bl_target_index *index)
{
    for (size_t i = 0; design->old && i < design->old->index_count; i++) {
        const bl_target_index *old = &design->old->indexes[i];
        if (bl_design_keeps_index(design, old, index) && !has_name(&design->table, old->name))
            return old;
    }
    return NULL;
}

/* While a table is loaded, its rows are of different ages, and need not be unique. */
static bl_status add_index(bl_design *design, const char *source, bl_index_kind kind,
                           const bl_field *const *fields, size_t count, bl_error *err)
{
    bl_target_index index = {.kind = kind};
    bl_status status = count > 0 ? bl_design_index(design, fields, count, &index, err) : BL_OK;
    const bl_target_index *old = find_old(design, &index);
    bool is_wanted = !design->table.is_loading || (old && index.kind != BL_INDEX_UNIQUE);
    if (status != BL_OK || index.columns.count == 0 || !is_wanted) {
        bl_target_index_clear(&index);
        return status;
    }
    index.source = strdup(source);
    index.name = old ? strdup(old->name) : make_name(design, source);
    bl_target_index *added =
        index.source && index.name ? bl_target_table_add_index(&design->table) : NULL;
    if (added)
        *added = index;
    else
        bl_target_index_clear(&index);
    return added ? BL_OK : bl_fail_memory(err);
}

static bool can_be_indexed(const bl_design *design, const bl_field *field)
{
    return field && !column_of(design, field)->hiding &&
           (field->def.type < BL_SQL_JSON || field->def.type >= BL_SQL_UUID);
}

/* An index keeps its first columns, up to one that is hidden. It is then no longer unique. */
static bl_status add_key(bl_design *design, const bl_key_def *key, bl_error *err)
{
    const bl_table_def *def = design->mapping->table->def;
    const bl_field *fields[2 * BL_MAX_KEY_PARTS];
    size_t count = 0;
    bool wants_unique = design->mapping->target->context->config->indexes == BL_INDEXES_ALL;
    for (; count < key->column_count && count < BL_COUNT(fields); count++) {
        fields[count] = bl_mapping_find(design->mapping, def->columns[key->columns[count]].name);
        if (!can_be_indexed(design, fields[count]))
            break;
        wants_unique &= !fields[count]->is_ambiguous;
    }
    bool is_whole = count == key->column_count && !key->has_expression;
    bl_index_kind kind = key->unique && is_whole && wants_unique ? BL_INDEX_UNIQUE : BL_INDEX_PLAIN;
    return add_index(design, key->name, key->fulltext ? BL_INDEX_FULLTEXT : kind, fields, count,
                     err);
}

/* Without it, each update and delete would read the whole table. */
static bl_status add_row_index(bl_design *design, bl_error *err)
{
    const bl_field *fields[ROW_INDEX_COLUMNS];
    size_t count = 0;
    uint64_t width = 0;
    for (size_t i = 0; i < design->mapping->count && count < ROW_INDEX_COLUMNS; i++) {
        const bl_field *field = &design->mapping->fields[i];
        if (!can_be_indexed(design, field) || width + bl_field_width(field) > ROW_INDEX_WIDTH)
            continue;
        width += bl_field_width(field);
        fields[count++] = field;
    }
    return add_index(design, ROW_INDEX_NAME, BL_INDEX_PLAIN, fields, count, err);
}

static bl_status add_cascade_index(bl_design *design, const bl_foreign_key *key, bl_error *err)
{
    const bl_field *field = key->columns.count > 0 && bl_foreign_key_cascades(key)
                                ? bl_mapping_find(design->mapping, key->columns.items[0])
                                : NULL;
    if (!can_be_indexed(design, field) ||
        !bl_target_column_lacks_case_folding(column_of(design, field)))
        return BL_OK;
    return add_index(design, key->name, BL_INDEX_LOWER_CASE, &field, 1, err);
}

static bl_status name_key(bl_design *design, bl_error *err)
{
    bl_target_index *key = &design->table.key;
    const bl_target_table *old = design->old;
    if (key->columns.count == 0)
        return BL_OK;
    bool stays = old && old->key.name && bl_design_keeps_index(design, &old->key, key);
    key->name = stays ? strdup(old->key.name) : make_name(design, "pkey");
    return key->name ? BL_OK : bl_fail_memory(err);
}

bl_status bl_design_indexes(bl_design *design, bl_error *err)
{
    const bl_table_def *def = design->mapping->table->def;
    bl_status status = name_key(design, err);
    if (design->table.is_adopted ||
        design->mapping->target->context->config->indexes == BL_INDEXES_NONE)
        return status;
    for (size_t i = 0; status == BL_OK && i < def->key_count; i++) {
        if (&def->keys[i] != bl_table_def_row_key(def))
            status = add_key(design, &def->keys[i], err);
    }
    for (size_t i = 0; status == BL_OK && i < def->foreign_key_count; i++)
        status = add_cascade_index(design, &def->foreign_keys[i], err);
    return status == BL_OK && design->mapping->key_count == 0 ? add_row_index(design, err) : status;
}
