#include "schema/history.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/position.h"
#include "base/state_json.h"
#include "schema/stored.h"

enum {
    KEY_SIZE = sizeof BL_HISTORY_PREFIX + 20
};

typedef struct entry {
    const char *server;
    bl_position position;
    const char *db;
    const char *table;
    json_t *exported;
} entry;

void bl_history_clear(bl_history *history)
{
    bl_journal_clear(&history->unsaved);
    bl_map_clear(&history->latest, free);
}

bl_span bl_name_key(bl_buffer *out, const char *db, const char *table)
{
    bl_buffer_reset(out);
    bl_buffer_append(out, db, strlen(db) + 1);
    bl_buffer_text(out, table ? table : "");
    return bl_buffer_view(out);
}

/* With `drop_earlier`, an entry that says a table is absent has nothing left to cancel. */
static bl_status replace_latest(bl_history *history, const char *key, const entry *found,
                                bool drop_earlier, bl_error *err)
{
    const char *state = json_string_value(json_object_get(found->exported, "state"));
    bool is_needless = drop_earlier && state && strcmp(state, bl_stored_states[BL_ABSENT]) == 0;
    bl_buffer name = {0};
    char *earlier = bl_map_remove(&history->latest, bl_name_key(&name, found->db, found->table));
    if (earlier && drop_earlier)
        bl_journal_remove(&history->unsaved, earlier);
    free(earlier);
    if (is_needless)
        bl_journal_remove(&history->unsaved, key);
    void **slot = is_needless ? NULL : bl_map_slot(&history->latest, bl_buffer_view(&name));
    bool failed = name.failed || (!is_needless && (!slot || !(*slot = strdup(key))));
    bl_buffer_clear(&name);
    return failed ? bl_fail_memory(err) : BL_OK;
}

bl_status bl_history_record(bl_history *history, bl_server_position place, const char *db,
                            const char *table, bl_error *err)
{
    json_t *exported = NULL;
    if (bl_schema_export(history->schema, db, table, &exported, err) != BL_OK) {
        /* The statement's earlier entries, such as a rename's old name, must not be saved alone. */
        history->unsaved.failed = true;
        return bl_failure(err);
    }
    char key[KEY_SIZE];
    (void)snprintf(key, sizeof key, BL_HISTORY_PREFIX "%020" PRIu64, history->next_number++);
    bl_journal_put_json(&history->unsaved, key,
                        json_pack("{ss so sI so so* sO}", "server", place.server, "file",
                                  bl_json_text(place.position->file), "pos",
                                  (json_int_t)place.position->offset, "db", bl_json_text(db),
                                  "table", bl_json_text(table), "entry", exported));
    bl_status status = history->unsaved.failed ? bl_fail_memory(err) : BL_OK;
    if (status == BL_OK && history->keeps_latest_only)
        status = replace_latest(
            history, key, &(entry){.db = db, .table = table, .exported = exported}, true, err);
    json_decref(exported);
    return status;
}

static bool read_entry(json_t *record, entry *out)
{
    const char *file = NULL;
    json_int_t offset = 0;
    if (json_unpack(record, "{ss ss sI ss s?s so}", "server", &out->server, "file", &file, "pos",
                    &offset, "db", &out->db, "table", &out->table, "entry", &out->exported) != 0)
        return false;
    bl_position_set(&out->position, file, (uint64_t)offset);
    return true;
}

/* Positions of different servers cannot be compared, but a previous server's are all earlier. */
static bool is_before(const entry *found, bl_server_position place)
{
    bool same_log =
        !found->server[0] || !place.server[0] || strcmp(found->server, place.server) == 0;
    return !same_log || bl_position_compare(&found->position, place.position) < 0;
}

bl_status bl_history_restore(bl_history *history, const char *key, bl_span value,
                             bl_server_position oldest, bl_server_position rewind, bl_error *err)
{
    json_t *record = bl_json_load(value);
    entry found = {0};
    uint64_t number = 0;
    bl_status status = BL_OK;
    if (!read_entry(record, &found) ||
        !bl_span_to_u64(bl_span_text(key + strlen(BL_HISTORY_PREFIX)), &number)) {
        status = bl_fail_record(key, err);
    } else if (rewind.position && !is_before(&found, rewind)) {
        bl_journal_remove(&history->unsaved, key);
    } else {
        status = bl_schema_import(history->schema, found.exported, err);
        bool is_old = history->keeps_latest_only || (oldest.position && is_before(&found, oldest));
        if (status == BL_OK && (is_old || oldest.position))
            status = replace_latest(history, key, &found, is_old, err);
    }
    history->next_number = number + 1;
    json_decref(record);
    return status;
}

/* The length suffix keeps keys unique when names contain dots. */
const char *bl_table_record_key(bl_buffer *out, const char *prefix, const char *db,
                                const char *table)
{
    bl_buffer_reset(out);
    bl_buffer_printf(out, "%s%s.%s/%zu", prefix, db, table, strlen(db));
    return bl_buffer_terminated(out);
}
