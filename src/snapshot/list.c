#include "snapshot/list.h"

#include <stdlib.h>

#include "catalog/server_tables.h"
#include "schema/history.h"

#define TABLE_PREFIX "snapshot/table/"

static void free_table(void *value)
{
    bl_snapshot_table *table = value;
    if (!table)
        return;
    free(table->db);
    free(table->name);
    free(table->key);
    free(table->after);
    free(table);
}

void bl_snapshot_list_clear(bl_snapshot_list *list)
{
    bl_map_clear(&list->tables, free_table);
    bl_text_list_clear(&list->requests);
    bl_buffer_clear(&list->scratch);
    bl_journal_clear(&list->unsaved);
}

bl_snapshot_table *bl_snapshot_list_find(bl_snapshot_list *list, const char *db, const char *name)
{
    return bl_map_get(&list->tables, bl_name_key(&list->scratch, db, name));
}

/* NULL if out of memory. */
static bl_snapshot_table *find_or_add(bl_snapshot_list *list, const char *db, const char *name)
{
    bl_snapshot_table *table = bl_snapshot_list_find(list, db, name);
    if (table || list->scratch.failed || !(table = calloc(1, sizeof *table)))
        return table;
    table->db = strdup(db);
    table->name = strdup(name);
    void **slot = table->db && table->name
                      ? bl_map_slot(&list->tables, bl_buffer_view(&list->scratch))
                      : NULL;
    if (!slot) {
        free_table(table);
        return NULL;
    }
    *slot = table;
    return table;
}

/* The length suffix keeps keys unique when names contain dots. */
static const char *record_key(bl_snapshot_list *list, const bl_snapshot_table *table)
{
    bl_buffer_reset(&list->scratch);
    bl_buffer_printf(&list->scratch, TABLE_PREFIX "%s.%s/%zu", table->db, table->name,
                     strlen(table->db));
    const char *key = bl_buffer_terminated(&list->scratch);
    list->unsaved.failed |= list->scratch.failed;
    return key;
}

void bl_snapshot_list_store(bl_snapshot_list *list, const bl_snapshot_table *table)
{
    bl_journal_put_json(&list->unsaved, record_key(list, table),
                        json_pack("{ss ss sb sb sb ss* ss*}", "db", table->db, "table", table->name,
                                  "owed", table->pending, "again", table->reread, "has_output",
                                  table->has_output, "key", table->key, "after", table->after));
}

static void set_pending(bl_snapshot_list *list, bl_snapshot_table *table, bool pending)
{
    list->pending_count = list->pending_count - table->pending + pending;
    table->pending = pending;
    if (!pending || table->queued)
        return;
    table->queued = true;
    table->next = NULL;
    if (list->first)
        list->last->next = table;
    else
        list->first = table;
    list->last = table;
}

bl_snapshot_table *bl_snapshot_list_head(bl_snapshot_list *list)
{
    while (list->first && !list->first->pending) {
        list->first->queued = false;
        list->first = list->first->next;
    }
    return list->first;
}

static void start_over(bl_snapshot_list *list, bl_snapshot_table *table, bool pending)
{
    free(table->key);
    free(table->after);
    table->key = table->after = NULL;
    set_pending(list, table, pending);
    bl_snapshot_list_store(list, table);
}

void bl_snapshot_list_mark_done(bl_snapshot_list *list, bl_snapshot_table *table)
{
    table->has_output = true;
    start_over(list, table, false);
}

void bl_snapshot_list_rewind(bl_snapshot_list *list, bl_snapshot_table *table)
{
    start_over(list, table, true);
}

static bl_status restore_table(bl_snapshot_list *list, const char *key, json_t *record,
                               bl_error *err)
{
    const char *db = NULL;
    const char *name = NULL;
    const char *columns = NULL;
    const char *after = NULL;
    int pending = 0;
    int reread = 0;
    int has_output = 0;
    if (json_unpack(record, "{ss ss sb sb sb s?s s?s}", "db", &db, "table", &name, "owed", &pending,
                    "again", &reread, "has_output", &has_output, "key", &columns, "after",
                    &after) != 0)
        return bl_fail_record(key, err);
    /* No longer captured: forget it, so that it gets a new snapshot if it is captured again. */
    if (!bl_selection_has_table(list->selection, db, name)) {
        bl_journal_remove(&list->unsaved, key);
        return BL_OK;
    }
    bl_snapshot_table *table = find_or_add(list, db, name);
    if (!table)
        return bl_fail_memory(err);
    table->reread = reread;
    table->has_output = has_output;
    set_pending(list, table, pending);
    if (columns && after && (!(table->key = strdup(columns)) || !(table->after = strdup(after))))
        return bl_fail_memory(err);
    return BL_OK;
}

bl_status bl_snapshot_list_restore(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_snapshot_list *list = user;
    if (strcmp(key, BL_SNAPSHOT_INHERITED_KEY) == 0) {
        list->inherited = true;
        return BL_OK;
    }
    if (bl_span_starts_with(bl_span_text(key), BL_SNAPSHOT_REQUEST_PREFIX)) {
        bl_journal_remove(&list->unsaved, key);
        const char *glob = key + strlen(BL_SNAPSHOT_REQUEST_PREFIX);
        bool added = bl_selection_add_glob(list->selection, &list->requests, glob);
        return added ? BL_OK : bl_fail_memory(err);
    }
    json_t *record = bl_json_load(*value);
    bl_status status = restore_table(list, key, record, err);
    json_decref(record);
    return status;
}

static bool needs_snapshot(bl_snapshot_list *list, const bl_table_name *name)
{
    const bl_config *config = list->context->config;
    if (bl_selection_globs_match(list->selection, &list->requests, name->db, name->table))
        return true;
    return config->snapshot != BL_SNAPSHOT_NONE &&
           !bl_snapshot_list_find(list, name->db, name->table) &&
           bl_selection_snapshots(list->selection, name->db, name->table);
}

bl_status bl_snapshot_list_fill(bl_snapshot_list *list, bl_server *server, bool resumed,
                                bl_error *err)
{
    const bl_config *config = list->context->config;
    if (config->snapshot == BL_SNAPSHOT_NONE && list->requests.count == 0)
        return BL_OK;
    bl_table_names names = {0};
    bl_status status = bl_list_tables(server, list->selection, &names, err);
    for (size_t i = 0; status == BL_OK && i < names.count; i++) {
        const bl_table_name *name = &names.items[i];
        if (!name->table || !bl_selection_has_table(list->selection, name->db, name->table) ||
            !needs_snapshot(list, name))
            continue;
        bl_snapshot_table *table = find_or_add(list, name->db, name->table);
        if (!table) {
            status = bl_fail_memory(err);
            break;
        }
        table->reread = table->has_output = resumed;
        start_over(list, table,
                   !list->inherited || bl_selection_globs_match(list->selection, &list->requests,
                                                                name->db, name->table));
    }
    if (list->inherited && config->snapshot != BL_SNAPSHOT_NONE)
        bl_journal_remove(&list->unsaved, BL_SNAPSHOT_INHERITED_KEY);
    if (status == BL_OK && list->pending_count == 0 && (!resumed || list->requests.count > 0))
        bl_log(list->context, BL_LOG_WARNING,
               "the snapshot finds no table to read: none matches, or the account lacks the SELECT "
               "privilege");
    bl_table_names_clear(&names);
    return status;
}

bl_status bl_snapshot_list_apply_ddl(bl_snapshot_list *list, const bl_effect *effect, bl_error *err)
{
    const bl_snapshot_table *old =
        effect->kind == BL_EFFECT_RENAME
            ? bl_snapshot_list_find(list, effect->old_db, effect->old_table)
            : NULL;
    bl_snapshot_table *table = bl_snapshot_list_find(list, effect->db, effect->table);
    bool created = effect->kind == BL_EFFECT_CREATE && !effect->if_absent;
    /* Keep a dropped table pending: a new table may get its name. */
    if (effect->kind == BL_EFFECT_DROP && table && table->pending)
        bl_snapshot_list_rewind(list, table);
    else if (effect->kind == BL_EFFECT_DROP && table)
        bl_journal_remove(&list->unsaved, record_key(list, table));
    if ((!created && effect->kind != BL_EFFECT_RENAME) || !(created || old || table) ||
        !bl_selection_has_table(list->selection, effect->db, effect->table))
        return BL_OK;
    if (!table && !(table = find_or_add(list, effect->db, effect->table)))
        return bl_fail_memory(err);
    /* A new table's rows are all in the binlog, but a renamed table's rows may not be. */
    if (!created && (table->pending || (old && old->pending)))
        bl_snapshot_list_rewind(list, table);
    else
        bl_snapshot_list_mark_done(list, table);
    return BL_OK;
}
