#include "copy/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "database/names.h"
#include "schema/history.h"
#include "schema/names.h"

#define RECORD_PREFIX "table/"

static void free_table(void *value)
{
    bl_copy_table *table = value;
    if (!table)
        return;
    bl_mapping_clear(&table->mapping);
    bl_target_table_clear(&table->record);
    free(table);
}

void bl_copy_tables_clear(bl_copy_tables *tables)
{
    bl_map_clear(&tables->by_name, free_table);
    bl_map_clear(&tables->by_source, NULL);
    bl_map_clear(&tables->of_other_streams, NULL);
    bl_buffer_clear(&tables->key);
    bl_journal_clear(&tables->unsaved);
}

static bl_span source_key(bl_copy_tables *tables, const char *db, const char *table)
{
    bl_name_key(&tables->key, db, table);
    bl_buffer_terminated(&tables->key);
    if (tables->folds_names && !tables->key.failed) {
        bl_name_fold((char *)tables->key.data);
        bl_name_fold((char *)tables->key.data + strlen(db) + 1);
    }
    return bl_buffer_view(&tables->key);
}

static bl_span name_key(bl_copy_tables *tables, const bl_table_name *name)
{
    return bl_target_name_key(tables->state->target, name, &tables->key);
}

bl_copy_table *bl_copy_tables_find(bl_copy_tables *tables, const char *db, const char *table)
{
    return bl_map_get(&tables->by_source, source_key(tables, db, table));
}

bl_copy_table *bl_copy_tables_find_name(bl_copy_tables *tables, const bl_table_name *name)
{
    return bl_map_get(&tables->by_name, name_key(tables, name));
}

static bool put(bl_copy_tables *tables, bl_map *map, bl_span key, void *value)
{
    void **slot = tables->key.failed ? NULL : bl_map_slot(map, key);
    if (slot)
        *slot = value;
    return slot != NULL;
}

static bool list_source(bl_copy_tables *tables, bl_copy_table *table)
{
    const bl_table_name *source = &table->record.source;
    return table->record.is_dropped ||
           put(tables, &tables->by_source, source_key(tables, source->db, source->table), table);
}

bl_status bl_copy_tables_add(bl_copy_tables *tables, bl_target_table *record, bl_copy_table **out,
                             bl_error *err)
{
    bl_copy_table *table = calloc(1, sizeof *table);
    if (!table || !put(tables, &tables->by_name, name_key(tables, &record->name), table)) {
        free(table);
        bl_target_table_clear(record);
        return bl_fail_memory(err);
    }
    table->record = *record;
    table->batch.mapping = &table->mapping;
    table->context = tables->state->target->context;
    *record = (bl_target_table){0};
    *out = table;
    return list_source(tables, table) ? BL_OK : bl_fail_memory(err);
}

static const char *record_key(bl_copy_tables *tables, const bl_table_name *name)
{
    const char *key = bl_table_record_key(&tables->key, RECORD_PREFIX, name->db, name->table);
    tables->unsaved.failed |= tables->key.failed;
    return key;
}

void bl_copy_tables_store(bl_copy_tables *tables, const bl_copy_table *table)
{
    bl_journal_put_json(&tables->unsaved, record_key(tables, &table->record.name),
                        bl_target_table_encode(&table->record));
}

void bl_copy_tables_unlist(bl_copy_tables *tables, bl_copy_table *table)
{
    const bl_table_name *source = &table->record.source;
    if (bl_copy_tables_find(tables, source->db, source->table) == table)
        bl_map_remove(&tables->by_source, bl_buffer_view(&tables->key));
    bl_mapping_clear(&table->mapping);
}

static void forget_name(bl_copy_tables *tables, const bl_copy_table *table)
{
    bl_map_remove(&tables->by_name, name_key(tables, &table->record.name));
    bl_journal_remove(&tables->unsaved, record_key(tables, &table->record.name));
}

void bl_copy_tables_remove(bl_copy_tables *tables, bl_copy_table *table)
{
    bl_copy_tables_unlist(tables, table);
    forget_name(tables, table);
    free_table(table);
}

bl_status bl_copy_tables_set_source(bl_copy_tables *tables, bl_copy_table *table, const char *db,
                                    const char *name, bl_error *err)
{
    bl_table_name *source = &table->record.source;
    if (!bl_replace_name(&source->db, db) || !bl_replace_name(&source->table, name) ||
        !list_source(tables, table))
        return bl_fail_memory(err);
    bl_copy_tables_store(tables, table);
    return BL_OK;
}

bl_status bl_copy_tables_set_name(bl_copy_tables *tables, bl_copy_table *table,
                                  const bl_table_name *name, bl_error *err)
{
    bl_table_name *own = &table->record.name;
    forget_name(tables, table);
    if (!bl_replace_name(&own->db, name->db) || !bl_replace_name(&own->table, name->table) ||
        !put(tables, &tables->by_name, name_key(tables, own), table))
        return bl_fail_memory(err);
    bl_copy_tables_store(tables, table);
    return BL_OK;
}

static bl_status decode(const char *key, const bl_span *value, bl_target_table *record,
                        bl_error *err)
{
    json_t *json = bl_json_load(*value);
    bool is_valid = bl_target_table_decode(json, record);
    json_decref(json);
    if (is_valid)
        return BL_OK;
    bl_target_table_clear(record);
    (void)bl_fail_record(key, err);
    return bl_failure(err);
}

static bl_status load_own(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_target_table record = {0};
    bl_copy_table *table = NULL;
    bl_status status = decode(key, value, &record, err);
    return status == BL_OK ? bl_copy_tables_add(user, &record, &table, err) : status;
}

static bl_status load_other(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_copy_tables *tables = user;
    bl_target_table record = {0};
    bl_status status = decode(key, value, &record, err);
    if (status == BL_OK &&
        !put(tables, &tables->of_other_streams, name_key(tables, &record.name), tables))
        status = bl_fail_memory(err);
    bl_target_table_clear(&record);
    return status;
}

bl_status bl_copy_tables_load(bl_copy_tables *tables, bl_error *err)
{
    bl_target_state *state = tables->state;
    bl_copy_tables_clear(tables);
    bl_status status = state->store.scan(&state->store, RECORD_PREFIX, load_own, tables, err);
    if (status == BL_OK)
        status = bl_target_state_scan_others(state, RECORD_PREFIX, load_other, tables, err);
    return status;
}

bl_copy_table **bl_copy_tables_list(const bl_copy_tables *tables)
{
    bl_copy_table **list = (bl_copy_table **)calloc(tables->by_name.count + 1, sizeof(void *));
    size_t count = 0;
    for (const bl_map_entry *entry = NULL; list && (entry = bl_map_next(&tables->by_name, entry));)
        list[count++] = entry->value;
    return list;
}

bl_status bl_target_list_tables(bl_target *target, bl_map *names, bl_error *err)
{
    const bl_span *cells = NULL;
    bl_buffer key = {0};
    bl_status status = bl_target_query(target, err, "%s", target->dialect->list_tables);
    while (status == BL_OK && (status = bl_target_next_row(target, 2, &cells, err)) == BL_OK) {
        bl_table_name name = {bl_span_dup(cells[0]), bl_span_dup(cells[1])};
        void **slot = name.db && name.table
                          ? bl_map_slot(names, bl_target_name_key(target, &name, &key))
                          : NULL;
        if (slot && !key.failed)
            *slot = names;
        else
            status = bl_fail_memory(err);
        bl_table_name_clear(&name);
    }
    bl_buffer_clear(&key);
    return status == BL_END ? BL_OK : status;
}

void bl_copy_warn_once(bl_copy_table *table, bl_table_warning kind, const char *format, ...)
{
    if (table->warned & kind)
        return;
    table->warned |= kind;
    char reason[BL_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    bl_log(table->context, BL_LOG_WARNING,
           "the copy of %s.%s may be wrong: %s. `binlane verify --repair` finds and mends its rows",
           table->record.source.db, table->record.source.table, reason);
}
