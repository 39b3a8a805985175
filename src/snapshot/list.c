#include "snapshot/list.h"

#include <stdlib.h>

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
    free(table->filter);
    bl_moved_keys_clear(&table->moved);
    free(table);
}

void bl_snapshot_list_clear(bl_snapshot_list *list)
{
    bl_map_clear(&list->tables, free_table);
    bl_globs_clear(&list->requests);
    bl_globs_clear(&list->replace_requests);
    bl_buffer_clear(&list->scratch);
    bl_journal_clear(&list->removals);
}

bl_snapshot_table *bl_snapshot_list_find(bl_snapshot_list *list, const char *db, const char *name)
{
    bl_snapshot_table *table = bl_map_get(&list->tables, bl_name_key(&list->scratch, db, name));
    return table && !table->dropped ? table : NULL;
}

bl_snapshot_table *bl_snapshot_list_add(bl_snapshot_list *list, const char *db, const char *name)
{
    bl_snapshot_table *table = bl_map_get(&list->tables, bl_name_key(&list->scratch, db, name));
    if (table)
        table->dropped = false;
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

void bl_snapshot_list_store(bl_snapshot_list *list, bl_snapshot_table *table)
{
    if (!list->keeps_state || table->unsaved)
        return;
    table->unsaved = true;
    table->next_unsaved = list->first_unsaved;
    list->first_unsaved = table;
}

static void free_if_dropped(bl_snapshot_list *list, bl_snapshot_table *table)
{
    if (table->dropped && !table->queued && !table->unsaved)
        free_table(
            bl_map_remove(&list->tables, bl_name_key(&list->scratch, table->db, table->name)));
}

static json_t *encode_table(const bl_snapshot_table *table)
{
    return json_pack("{ss ss sb sb sb sb ss* ss* ss* so}", "db", table->db, "table", table->name,
                     "owed", table->pending, "again", table->reread, "replace", table->replaces,
                     "has_output", table->has_output, "key", table->key, "after", table->after,
                     "filter", table->filter, "moved", bl_json_texts(&table->moved.conditions));
}

void bl_snapshot_list_save(bl_snapshot_list *list, bl_journal *journal)
{
    bl_journal_take(journal, &list->removals);
    while (list->first_unsaved) {
        bl_snapshot_table *table = list->first_unsaved;
        list->first_unsaved = table->next_unsaved;
        table->unsaved = false;
        const char *key = bl_table_record_key(&list->scratch, TABLE_PREFIX, table->db, table->name);
        journal->failed |= list->scratch.failed;
        if (table->dropped)
            bl_journal_remove(journal, key);
        else
            bl_journal_put_json(journal, key, encode_table(table));
        free_if_dropped(list, table);
    }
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

void bl_snapshot_list_put_first(bl_snapshot_list *list, bl_snapshot_table *table)
{
    bl_snapshot_table *before = list->first;
    while (before->next != table)
        before = before->next;
    before->next = table->next;
    if (list->last == table)
        list->last = before;
    table->next = list->first;
    list->first = table;
}

static void start_over(bl_snapshot_list *list, bl_snapshot_table *table, bool pending)
{
    free(table->key);
    free(table->after);
    table->key = table->after = NULL;
    table->announced = false;
    table->restarts++;
    bl_moved_keys_clear(&table->moved);
    set_pending(list, table, pending);
    bl_snapshot_list_store(list, table);
}

void bl_snapshot_table_drop_filter(bl_snapshot_table *table)
{
    free(table->filter);
    table->filter = NULL;
}

void bl_snapshot_list_mark_done(bl_snapshot_list *list, bl_snapshot_table *table)
{
    bl_snapshot_table_drop_filter(table);
    table->has_output = true;
    table->replaces = table->is_new = false;
    start_over(list, table, false);
}

void bl_snapshot_list_rewind(bl_snapshot_list *list, bl_snapshot_table *table)
{
    start_over(list, table, true);
}

static void restore_moved_keys(bl_snapshot_list *list, bl_snapshot_table *table, json_t *moved)
{
    for (size_t i = 0; table->after && i < json_array_size(moved); i++) {
        const char *condition = json_string_value(json_array_get(moved, i));
        if (!condition || !bl_moved_keys_add_condition(&table->moved, condition))
            bl_snapshot_list_rewind(list, table);
    }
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
        bl_journal_remove(&list->removals, key);
        return BL_OK;
    }
    bl_snapshot_table *table = bl_snapshot_list_add(list, db, name);
    if (!table)
        return bl_fail_memory(err);
    table->reread = reread;
    table->has_output = has_output;
    table->replaces = json_equal(json_object_get(record, "replace"), json_true());
    set_pending(list, table, pending);
    if (columns && after && (!(table->key = strdup(columns)) || !(table->after = strdup(after))))
        return bl_fail_memory(err);
    const char *filter = json_string_value(json_object_get(record, "filter"));
    if (filter && !(table->filter = strdup(filter)))
        return bl_fail_memory(err);
    restore_moved_keys(list, table, json_object_get(record, "moved"));
    return BL_OK;
}

static bl_status restore_request(bl_snapshot_list *list, bl_globs *requests, const char *key,
                                 const char *prefix, bl_error *err)
{
    bl_journal_remove(&list->removals, key);
    return bl_selection_add_glob(list->selection, requests, key + strlen(prefix), err);
}

bl_status bl_snapshot_list_restore(void *user, const char *key, const bl_span *value, bl_error *err)
{
    bl_snapshot_list *list = user;
    if (strcmp(key, BL_SNAPSHOT_INHERITED_KEY) == 0) {
        list->inherited = true;
        return BL_OK;
    }
    if (bl_span_starts_with(bl_span_text(key), BL_SNAPSHOT_REQUEST_PREFIX))
        return restore_request(list, &list->requests, key, BL_SNAPSHOT_REQUEST_PREFIX, err);
    if (bl_span_starts_with(bl_span_text(key), BL_SNAPSHOT_REPLACE_PREFIX))
        return restore_request(list, &list->replace_requests, key, BL_SNAPSHOT_REPLACE_PREFIX, err);
    json_t *record = bl_json_load(*value);
    bl_status status = restore_table(list, key, record, err);
    json_decref(record);
    return status;
}

/* Keeps a dropped table pending: a new table may get its name. */
static void drop_table(bl_snapshot_list *list, bl_snapshot_table *table)
{
    if (table && table->pending) {
        bl_snapshot_list_rewind(list, table);
    } else if (table) {
        table->dropped = true;
        bl_snapshot_list_store(list, table);
        free_if_dropped(list, table);
    }
}

bl_status bl_snapshot_list_apply_ddl(bl_snapshot_list *list, const bl_effect *effect, bl_error *err)
{
    bool renamed = effect->kind == BL_EFFECT_RENAME;
    bl_snapshot_table *old =
        renamed ? bl_snapshot_list_find(list, effect->old_db, effect->old_table) : NULL;
    bl_snapshot_table *table = bl_snapshot_list_find(list, effect->db, effect->table);
    if (effect->kind == BL_EFFECT_DROP)
        drop_table(list, table);
    if (!(effect->starts_empty || (renamed && (old || table))) ||
        !bl_selection_has_table(list->selection, effect->db, effect->table))
        return BL_OK;
    if (!table && !(table = bl_snapshot_list_add(list, effect->db, effect->table)))
        return bl_fail_memory(err);
    /* A new table's rows are all in the binlog, but a renamed table's rows may not be. */
    bool has_its_rows = table->is_new && (!renamed || (old && !old->pending));
    bool lacks_rows = (renamed && (table->pending || (old && old->pending))) || table->replaces;
    if (lacks_rows && !has_its_rows)
        bl_snapshot_list_rewind(list, table);
    else
        bl_snapshot_list_mark_done(list, table);
    if (old != table)
        drop_table(list, old);
    return BL_OK;
}
