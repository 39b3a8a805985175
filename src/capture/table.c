#include "capture/table.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "capture/table_def.h"
#include "capture/table_plan.h"

static bool may_be_period(const bl_logged_column *column)
{
    return column->type == BL_LOGGED_TIMESTAMP && column->scale == 6 && !column->nullable;
}

/* System versioning needs two such columns, and puts the second at the end of the primary key. */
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

/* Case is ignored, as the servers do for columns: a near miss would leak a value. */
static bool any_matches(const bl_text_list *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++) {
        if (fnmatch(globs->items[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bl_status mark_column(bl_table *table, bl_table_column *column, const bl_config *config,
                             bl_error *err)
{
    if (config->exclude_columns.count == 0 && config->mask_columns.count == 0)
        return BL_OK;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s.%s.%s", table->db, table->name, column->def->name);
    column->excluded = any_matches(&config->exclude_columns, bl_buffer_terminated(&name));
    column->masked = any_matches(&config->mask_columns, bl_buffer_terminated(&name));
    table->hides_values |= column->excluded || column->masked;
    bl_status status = bl_buffer_check(&name, err);
    bl_buffer_clear(&name);
    return status;
}

/* A glob that names a column cannot find it among @1, @2, …, and would let its values through. */
static bl_status check_globs_apply(const bl_table *table, const bl_text_list *globs, bl_error *err)
{
    bl_status status = BL_OK;
    bl_buffer name = {0};
    bl_buffer_printf(&name, "%s.%s", table->db, table->name);
    for (size_t i = 0; status == BL_OK && i < globs->count; i++) {
        const char *glob = globs->items[i];
        const char *dot = strrchr(glob, '.');
        if (dot && (dot[1] == '@' || strcmp(dot, ".*") == 0))
            continue;
        char *tables = dot ? strndup(glob, (size_t)(dot - glob)) : strdup("*");
        if (!tables || name.failed)
            status = bl_fail_memory(err);
        else if (fnmatch(tables, bl_buffer_terminated(&name), FNM_CASEFOLD) == 0)
            status = bl_fail(err, BL_BLOCKED,
                             "nothing names the columns of %s.%s, so %s cannot be hidden. Give the "
                             "table's definition with --schema",
                             table->db, table->name, glob);
        free(tables);
    }
    bl_buffer_clear(&name);
    return status;
}

static bl_status list_columns(bl_table *table, const bl_config *config, bl_error *err)
{
    const bl_table_def *def = table->def;
    table->columns = calloc(def->column_count + 1, sizeof *table->columns);
    bl_status status = table->columns ? BL_OK : bl_fail_memory(err);
    for (size_t slot = 0; status == BL_OK && slot < def->column_count; slot++) {
        const bl_column_def *column = &def->columns[slot];
        if (column->row_end) {
            table->has_history = true;
            table->row_end_slot = slot;
        }
        if (column->implicit && (column->row_start || column->row_end))
            continue;
        table->columns[table->column_count] = (bl_table_column){.def = column, .slot = slot};
        status = mark_column(table, &table->columns[table->column_count++], config, err);
    }
    if (status == BL_OK && table->anonymous)
        status = check_globs_apply(table, &config->exclude_columns, err);
    if (status == BL_OK && table->anonymous)
        status = check_globs_apply(table, &config->mask_columns, err);
    return status;
}

static bl_status add_key_column(bl_table *table, size_t slot, bl_error *err)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        if (column->slot != slot)
            continue;
        if (column->excluded || column->masked)
            return bl_fail(
                err, BL_USAGE,
                "%s matches %s.%s.%s, which is part of the table's key: keys would "
                "collide or give the value away. Narrow the pattern, or exclude the table",
                column->excluded ? "--exclude-column" : "--mask-column", table->db, table->name,
                column->def->name);
        table->key[table->key_count++] = i;
    }
    return BL_OK;
}

static bl_status list_key(bl_table *table, bl_error *err)
{
    const bl_key_def *key = bl_table_def_row_key(table->def);
    if (!key || key->column_count == 0)
        return BL_OK;
    table->key = calloc(key->column_count, sizeof *table->key);
    bl_status status = table->key ? BL_OK : bl_fail_memory(err);
    for (size_t i = 0; status == BL_OK && i < key->column_count; i++)
        status = add_key_column(table, key->columns[i], err);
    return status;
}

/* Takes over the caller's reference to `def`. `map` may be NULL. */
static bl_status make_table(const bl_context *context, bl_table_def *def, const bl_table_map *map,
                            bool anonymous, bl_table **out, bl_error *err)
{
    /* A definition from a dump may have no database, so the map's names come first. */
    const char *db = map ? map->db : def->db;
    const char *name = map ? map->table : def->name;
    size_t db_size = strlen(db) + 1;
    size_t name_size = strlen(name) + 1;
    bl_table *table = calloc(1, sizeof *table + db_size + name_size);
    if (!table) {
        bl_table_def_release(def);
        return bl_fail_memory(err);
    }
    table->references = 1;
    table->db = memcpy(table + 1, db, db_size);
    table->name = memcpy((char *)(table + 1) + db_size, name, name_size);
    table->def = def;
    table->anonymous = anonymous;
    table->slot_count = map ? map->column_count : def->column_count;
    bl_status status = list_columns(table, context->config, err);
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
    for (size_t i = 0; i < column->label_count; i++) {
        if (!column->labels[i].unsure)
            continue;
        bl_log(context, BL_LOG_WARNING,
               "the server prints a label of %s.%s.%s as '%s', where ? may stand for a character "
               "that it cannot print. With binlog_row_metadata=FULL, labels are exact",
               map->db, map->table, column->name, column->labels[i].text);
        return;
    }
}

bl_status bl_table_bind(const bl_context *context, const bl_table_map *map, bl_table_def *def,
                        bl_table **out, bl_error *err)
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
    for (size_t i = 0; i < bound->column_count; i++)
        warn_of_unsure_labels(context, map, &bound->columns[i]);
    return make_table(context, bound, map, !def && !map->has_names, out, err);
}

bl_status bl_table_from_def(const bl_context *context, bl_table_def *def, bl_table **out,
                            bl_error *err)
{
    return make_table(context, bl_table_def_retain(def), NULL, false, out, err);
}

bl_table *bl_table_retain(bl_table *table)
{
    if (table)
        table->references++;
    return table;
}

void bl_table_release(bl_table *table)
{
    if (!table || --table->references > 0)
        return;
    if (table->format_cache)
        table->free_format_cache(table->format_cache);
    bl_rows_plan_free(table->plan);
    bl_table_def_release(table->def);
    free(table->columns);
    free(table->key);
    free(table);
}

/* A current row ends at the last TIMESTAMP: in 2038, or from MariaDB 11.5 on in 2106. */
static bool is_history(const bl_value *row_end)
{
    if (row_end->type == BL_VALUE_UINT)
        return row_end->natural != UINT64_MAX;
    if (row_end->type != BL_VALUE_TIMESTAMP)
        return false;
    const bl_time *end = &row_end->time;
    bool in_2038 = end->year == 2038 && end->month == 1 && end->day == 19 && end->hour == 3 &&
                   end->minute == 14 && end->second == 7;
    return end->microsecond != 999999 || !(in_2038 || end->year == 2106);
}

static bool drop_history(size_t slot, bl_op *op, bl_value **before, bl_value **after)
{
    bool was_history = *before && is_history(&(*before)[slot]);
    if (*after &&
        ((*after)[slot].type == BL_VALUE_ABSENT ? was_history : is_history(&(*after)[slot])))
        *after = NULL;
    if (was_history)
        *before = NULL;
    if (*op == BL_OP_UPDATE && (!*before || !*after))
        *op = *before ? BL_OP_DELETE : BL_OP_INSERT;
    return *before || *after;
}

static void hide_values(const bl_table *table, bl_value *row)
{
    for (size_t i = 0; row && i < table->column_count; i++) {
        const bl_table_column *column = &table->columns[i];
        bl_value *value = &row[column->slot];
        if (column->excluded)
            value->type = BL_VALUE_ABSENT;
        else if (column->masked && value->type != BL_VALUE_ABSENT && value->type != BL_VALUE_NULL)
            *value = (bl_value){.type = BL_VALUE_TEXT, .bytes = bl_span_text("****")};
    }
}

bool bl_table_present(bl_table *table, bl_op *op, bl_value **before, bl_value **after)
{
    if (table->has_history && !drop_history(table->row_end_slot, op, before, after))
        return false;
    if (table->hides_values) {
        hide_values(table, *before);
        hide_values(table, *after);
    }
    return true;
}
