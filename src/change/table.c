#include "change/table.h"

#include <stdlib.h>

#include "change/table_def.h"
#include "change/table_plan.h"

static bool may_be_period(const bl_logged_column *column)
{
    return column->type == BL_LOGGED_TIMESTAMP && column->scale == 6 && !column->nullable;
}

/* System versioning needs two period columns, and appends row_end to the primary key. */
static bool may_have_history(const bl_table_map *map)
{
    size_t periods = 0;
    for (size_t i = 0; i < map->column_count; i++)
        periods += may_be_period(&map->columns[i]);
    bool key_allows = map->key_count == 0;
    for (size_t i = 0; i < map->key_count; i++)
        key_allows |= may_be_period(&map->columns[map->key[i]]);
    return periods >= 2 && key_allows;
}

static bool may_be_address(const bl_logged_column *column)
{
    return column->type == BL_LOGGED_STRING && bl_charset_is_binary(column->charset) &&
           (column->length == 4 || column->length == 16);
}

bool bl_table_map_suffices(const bl_table_map *map)
{
    if (!map->has_names || !map->mariadb)
        return map->has_names;
    for (size_t i = 0; i < map->column_count; i++) {
        if (may_be_address(&map->columns[i]) || bl_logged_is_old_temporal(map->columns[i].type))
            return false;
    }
    return !may_have_history(map);
}

static bl_status warn_of_useless_mask(const bl_table *table, const bl_column_def *column,
                                      bl_error *err)
{
    bl_table_factory *factory = table->factory;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s.%s.%s", table->db, table->name, column->name);
    void **seen = name.failed ? NULL : bl_map_slot(&factory->warned, bl_buffer_view(&name));
    bl_buffer_clear(&name);
    if (!seen)
        return bl_fail_memory(err);
    if (!*seen)
        bl_log(factory->context, BL_LOG_WARNING,
               "%s.%s.%s is not masked: column.mask.with.N.chars applies only to character "
               "columns. --mask-column masks a column of any type",
               table->db, table->name, column->name);
    *seen = factory;
    return BL_OK;
}

static bl_status fill_column(bl_table *table, size_t slot, bl_table_column *column, bl_error *err)
{
    const bl_column_rule *rule = &column->rule;
    *column = (bl_table_column){.def = &table->def->columns[slot], .slot = slot};
    if (bl_selection_column_rule(table->factory->selection, table->db, table->name, column->def,
                                 &column->rule, err) != BL_OK)
        return bl_failure(err);
    table->has_globs |= bl_column_rule_has_globs(rule);
    table->has_patterns |= bl_column_rule_has_patterns(rule);
    bool is_hidden = rule->mask || rule->hash || rule->omitted || bl_column_rule_has_globs(rule);
    if (rule->mask_length != BL_NO_LENGTH && !is_hidden)
        return warn_of_useless_mask(table, column->def, err);
    return BL_OK;
}

static bl_status fill_columns(bl_table *table, bl_table_column *columns, bl_error *err)
{
    const bl_table_def *def = table->def;
    bl_status status = BL_OK;
    for (size_t slot = 0; status == BL_OK && slot < def->column_count; slot++) {
        const bl_column_def *column = &def->columns[slot];
        if (column->row_end) {
            table->has_history = true;
            table->row_end_slot = slot;
        }
        if (!column->implicit || !(column->row_start || column->row_end))
            status = fill_column(table, slot, &columns[table->column_count++], err);
    }
    return status;
}

static bl_status list_columns(bl_table *table, bl_error *err)
{
    const bl_table_def *def = table->def;
    bl_table_column *columns = bl_new_items(def->column_count, sizeof *columns);
    bl_status status = columns ? fill_columns(table, columns, err) : bl_fail_memory(err);
    size_t size = table->column_count * sizeof *columns;
    if (status == BL_OK && !(table->columns = bl_pool_share(&table->factory->parts, columns, size)))
        status = bl_fail_memory(err);
    free(columns);
    if (status == BL_OK && table->anonymous)
        status = bl_selection_check_unnamed(table->factory->selection, table->db, table->name, err);
    if (status == BL_OK && def->partial)
        status = bl_selection_check_denied(table->factory->selection, def, table->slot_count, err);
    return status;
}

static bl_status add_key_column(bl_table *table, size_t slot, size_t *parts, bl_error *err)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        if (column->slot != slot)
            continue;
        if (bl_column_rule_has_globs(&column->rule))
            return bl_fail(err, BL_USAGE,
                           "%s matches %s.%s.%s, which is part of the table's key: keys would "
                           "collide or reveal the value. Narrow the pattern, or exclude the table",
                           column->rule.excluded ? "--exclude-column" : "--mask-column", table->db,
                           table->name, column->def->name);
        parts[table->key_count++] = i;
    }
    return BL_OK;
}

static bl_status list_key(bl_table *table, bl_error *err)
{
    const bl_key_def *key = bl_table_def_row_key(table->def);
    if (!key || key->column_count == 0)
        return BL_OK;
    size_t *parts = calloc(key->column_count, sizeof *parts);
    bl_status status = parts ? BL_OK : bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && i < key->column_count; i++)
        status = add_key_column(table, key->columns[i], parts, err);
    size_t size = table->key_count * sizeof *parts;
    if (status == BL_OK && !(table->key = bl_pool_share(&table->factory->parts, parts, size)))
        status = bl_fail_memory(err);
    free(parts);
    return status;
}

void bl_table_factory_clear(bl_table_factory *factory)
{
    bl_buffer_clear(&factory->free_ids);
    bl_map_clear(&factory->warned, NULL);
    bl_shapes_clear(&factory->shapes);
    bl_pool_clear(&factory->parts);
}

/* Reserves space in the free list for each new id, so that releasing an id cannot fail. */
static bool take_id(bl_table_factory *factory, uint32_t *id)
{
    bl_buffer *free_ids = &factory->free_ids;
    if (free_ids->size > 0) {
        free_ids->size -= sizeof *id;
        memcpy(id, free_ids->data + free_ids->size, sizeof *id);
        return true;
    }
    *id = factory->id_count++;
    return bl_buffer_reserve(free_ids, factory->id_count * sizeof *id) != NULL;
}

/* Takes over the caller's reference to `def`. `map` may be NULL. */
static bl_status make_table(bl_table_factory *factory, bl_table_def *def, const bl_table_map *map,
                            bool anonymous, const bl_table **out, bl_error *err)
{
    /* A definition from a dump may have no database, so the map's names come first. */
    const char *db = map ? map->db : def->db;
    const char *name = map ? map->table : def->name;
    size_t db_size = strlen(db) + 1;
    size_t name_size = strlen(name) + 1;
    bl_table *table = calloc(1, sizeof *table + db_size + name_size);
    if (!table || !take_id(factory, &table->id)) {
        free(table);
        bl_table_def_release(def);
        return bl_fail_memory(err);
    }
    table->references = 1;
    table->serial = ++factory->tables_made;
    table->factory = factory;
    table->db = memcpy(table + 1, db, db_size);
    table->name = memcpy((char *)(table + 1) + db_size, name, name_size);
    table->def = def;
    table->anonymous = anonymous;
    table->slot_count = map ? map->column_count : def->column_count;
    bl_status status = list_columns(table, err);
    table->is_plain = !table->has_globs && !table->has_patterns && !table->has_history;
    if (status == BL_OK)
        status = list_key(table, err);
    if (status == BL_OK && map)
        status = bl_table_make_plan(table, map, err);
    if (status == BL_OK)
        *out = table;
    else
        bl_table_release(table);
    return status;
}

static void warn_of_unsure_labels(const bl_context *context, const bl_table_map *map,
                                  const bl_column_def *column)
{
    const bl_label *label = bl_column_unsure_label(column);
    if (label)
        bl_log(context, BL_LOG_WARNING,
               "the server prints a label of %s.%s.%s as '%s', where ? may stand for a character "
               "that it cannot print. With binlog_row_metadata=FULL, labels are exact",
               map->db, map->table, column->name, label->text);
}

bl_status bl_table_bind(bl_table_factory *factory, const bl_table_map *map, bl_table_def *def,
                        const bl_table **out, bl_error *err)
{
    bl_status status = bl_table_map_check(map, err);
    if (status != BL_OK)
        return status;
    bl_table_def *bound = NULL;
    if (def && bl_def_check(def, map, err) == BL_OK)
        status = bl_def_complete(def, map, &bound, err);
    else if (def && !map->has_names)
        return BL_BLOCKED;
    else
        status = bl_def_from_map(map, def, &bound, err);
    if (status != BL_OK)
        return status;
    if (!bl_shapes_share(&factory->shapes, bound)) {
        bl_table_def_release(bound);
        return bl_fail_memory(err);
    }
    for (size_t i = 0; i < bound->column_count; i++)
        warn_of_unsure_labels(factory->context, map, &bound->columns[i]);
    return make_table(factory, bound, map, !def && !map->has_names, out, err);
}

bl_status bl_table_from_def(bl_table_factory *factory, bl_table_def *def, const bl_table **out,
                            bl_error *err)
{
    return make_table(factory, bl_table_def_retain(def), NULL, false, out, err);
}

const bl_table *bl_table_retain(const bl_table *table)
{
    if (table)
        ((bl_table *)table)->references++;
    return table;
}

static void free_table(bl_table *table)
{
    bl_buffer_append(&table->factory->free_ids, &table->id, sizeof table->id);
    bl_table_release_plan(table);
    bl_table_def_release(table->def);
    for (size_t i = 0; table->types && i < table->column_count; i++)
        free(table->types[i]);
    free((void *)table->types);
    bl_pool_release(&table->factory->parts, table->columns);
    bl_pool_release(&table->factory->parts, table->key);
    free(table);
}

void bl_table_release(const bl_table *table)
{
    if (table && --((bl_table *)table)->references == 0)
        free_table((bl_table *)table);
}
