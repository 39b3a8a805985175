/* The result of `binlane stats --json`, as docs/accidents.md describes it. */
#include <stdlib.h>

#include "base/state_json.h"
#include "tools/stats.h"
#include "value/instant.h"

static const char *const op_names[] = {
    [BL_OP_INSERT] = "insert", [BL_OP_UPDATE] = "update", [BL_OP_DELETE] = "delete"};

/* These two take over both values, and give NULL if either is. */
static json_t *with_member(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_counts(json_t *object, uint64_t changes, uint64_t bytes)
{
    object = with_member(object, "changes", json_integer((json_int_t)changes));
    return with_member(object, "bytes", json_integer((json_int_t)bytes));
}

static json_t *with_tally(json_t *object, const bl_tally *tally)
{
    object = with_counts(object, bl_tally_sum(tally->changes), bl_tally_sum(tally->bytes));
    for (size_t op = 0; op < BL_COUNT(op_names); op++)
        object = with_member(object, op_names[op],
                             with_counts(json_object(), tally->changes[op], tally->bytes[op]));
    return object;
}

static json_t *with_names(json_t *object, const bl_table_tally *table)
{
    object = with_member(object, "db", bl_json_text(table->db));
    return with_member(object, "table", bl_json_text(table->name));
}

static json_t *text_or_null(const char *text)
{
    return text[0] != '\0' ? bl_json_text(text) : json_null();
}

static json_t *describe_place(const bl_transaction_tally *item)
{
    char time[BL_TIME_TEXT_SIZE];
    json_t *object = json_pack("{ss}", "time", bl_format_utc(item->time_ms / 1000, time));
    object = with_member(object, "file", bl_json_text(item->start.file));
    object = with_member(object, "pos", json_integer((json_int_t)item->start.offset));
    object = with_member(object, "end", json_integer((json_int_t)item->end));
    object = with_member(object, "gtid", text_or_null(item->gtid));
    return with_member(object, "thread",
                       item->thread_id ? json_integer(item->thread_id) : json_null());
}

static json_t *list_ranking(const bl_ranking *ranking, bool shows_queries)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ranking->count; i++) {
        const bl_transaction_tally *item = &ranking->items[i];
        json_t *object = with_names(describe_place(item), item->main_table);
        object = with_member(object, "tables", json_integer((json_int_t)item->table_count));
        object = with_member(object, "seconds", json_integer((json_int_t)item->seconds));
        if (shows_queries)
            object = with_member(object, "query", text_or_null(item->sql));
        list = with_item(list, with_tally(object, &item->tally));
    }
    return list;
}

static json_t *list_removals(const bl_tallies *tallies)
{
    json_t *list = json_array();
    uint64_t count = tallies->removal_count;
    for (uint64_t i = count > BL_STATS_LISTED ? count - BL_STATS_LISTED : 0; i < count; i++) {
        const bl_transaction_tally *item = &tallies->removals[i % BL_STATS_LISTED];
        list = with_item(list, with_member(describe_place(item), "sql", bl_json_text(item->sql)));
    }
    return list;
}

static json_t *list_minutes(const bl_buffer *minutes)
{
    const bl_minute_tally *items = (const void *)minutes->data;
    json_t *list = json_array();
    for (size_t i = 0; i < minutes->size / sizeof *items; i++) {
        char time[BL_TIME_TEXT_SIZE];
        json_t *object = json_pack("{ss}", "time", bl_format_utc(items[i].minute * 60, time));
        list = with_item(list, with_counts(object, items[i].changes, items[i].bytes));
    }
    return list;
}

static int compare_tables(const void *left, const void *right)
{
    const bl_table_tally *a = *(const bl_table_tally *const *)left;
    const bl_table_tally *b = *(const bl_table_tally *const *)right;
    uint64_t a_changes = bl_tally_sum(a->committed.changes);
    uint64_t b_changes = bl_tally_sum(b->committed.changes);
    if (a_changes != b_changes)
        return a_changes > b_changes ? -1 : 1;
    return strcmp(a->db, b->db) != 0 ? strcmp(a->db, b->db) : strcmp(a->name, b->name);
}

static json_t *list_tables(const bl_map *tables, bl_tally *total)
{
    const bl_table_tally **sorted =
        (const bl_table_tally **)calloc(tables->count + 1, sizeof(bl_table_tally *));
    size_t count = 0;
    if (!sorted)
        return NULL;
    for (const bl_map_entry *entry = NULL; (entry = bl_map_next(tables, entry));) {
        const bl_table_tally *table = entry->value;
        if (bl_tally_sum(table->committed.changes) > 0)
            sorted[count++] = table;
    }
    qsort((void *)sorted, count, sizeof(bl_table_tally *), compare_tables);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        bl_tally_add(total, &sorted[i]->committed);
        list = with_item(list,
                         with_tally(with_names(json_object(), sorted[i]), &sorted[i]->committed));
    }
    free((void *)sorted);
    return list;
}

json_t *bl_tallies_to_json(const bl_tallies *tallies, bool shows_queries)
{
    bl_tally total = {0};
    json_t *tables = list_tables(&tallies->tables, &total);
    json_t *result = json_pack("{sI}", "transactions", (json_int_t)tallies->transactions);
    result = with_member(with_tally(result, &total), "tables", tables);
    result = with_member(result, "largest", list_ranking(&tallies->largest, shows_queries));
    result = with_member(result, "longest", list_ranking(&tallies->longest, shows_queries));
    result = with_member(result, "removals", list_removals(tallies));
    return with_member(result, "minutes", list_minutes(&tallies->minutes));
}
