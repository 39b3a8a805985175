#include "catalog/current_defs.h"

#include <stdlib.h>

#include "schema/history.h"
#include "schema/parser.h"
#include "schema/work_back.h"

enum {
    MAX_EFFECTS = 8192
};

static bl_status read_missing(bl_current_defs *current, const bl_selection *selection,
                              const bl_schema *known, bl_error *err)
{
    bl_table_names names = {0};
    bl_status status = bl_list_tables(current->server, selection, &names, err);
    for (size_t i = 0; status == BL_OK && i < names.count; i++) {
        const bl_table_name *name = &names.items[i];
        const bl_table_def *def =
            name->table ? bl_schema_table(known, name->db, name->table) : NULL;
        bool is_known = name->table ? def && def->cascades != BL_CASCADES_UNKNOWN
                                    : bl_schema_db_charset(known, name->db) != NULL;
        if (!is_known)
            status =
                bl_read_definition(current->server, current->schema, name->db, name->table, err);
    }
    bl_table_names_clear(&names);
    return status;
}

bl_status bl_current_defs_read(bl_server *server, const bl_selection *selection,
                               const bl_schema *known, bl_current_defs **out, bl_error *err)
{
    bl_current_defs *current = calloc(1, sizeof *current);
    if (!current)
        return bl_fail_memory(err);
    current->server = server;
    current->selection = selection;
    current->schema = bl_schema_new(server->facts.fold_names, NULL, NULL);
    bl_status status =
        current->schema ? bl_server_log_end(server, &current->before, err) : bl_fail_memory(err);
    if (status == BL_OK)
        status = read_missing(current, selection, known, err);
    if (status == BL_OK)
        status = bl_server_log_end(server, &current->after, err);
    if (status != BL_OK) {
        bl_current_defs_free(current);
        return status;
    }
    *out = current;
    return BL_OK;
}

void bl_current_defs_free(bl_current_defs *current)
{
    if (!current)
        return;
    bl_schema_free(current->schema);
    bl_map_clear(&current->last_ddl, free);
    for (size_t i = 0; i < current->effect_count; i++)
        bl_effect_clear(&current->effects[i].effect);
    free(current->effects);
    free(current);
}

static bl_status record_ddl(bl_current_defs *current, const char *db, const char *table,
                            const bl_event *event, bl_error *err)
{
    bl_buffer key = {0};
    void **slot = bl_map_slot(&current->last_ddl, bl_name_key(&key, db, table));
    bool failed = key.failed || !slot || (!*slot && !(*slot = calloc(1, sizeof(bl_position))));
    bl_buffer_clear(&key);
    if (failed)
        return bl_fail_memory(err);
    bl_position *last = *slot;
    if (last->file[0] == '\0' || bl_position_compare_at(event->file, event->start, last) > 0)
        bl_position_set(last, event->file, event->start);
    return BL_OK;
}

/* CREATE … IF NOT EXISTS never changes a table that already existed. */
static bool changes_definition(const bl_effect *effect)
{
    return effect->kind != BL_EFFECT_ROWS && effect->reshapes && !effect->if_absent;
}

bl_status bl_current_defs_record_ddl(bl_current_defs *current, const bl_outcome *outcome,
                                     const bl_event *event, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        if (!changes_definition(effect))
            continue;
        status = record_ddl(current, effect->db, effect->table, event, err);
        if (status == BL_OK && effect->kind == BL_EFFECT_RENAME)
            status = record_ddl(current, effect->old_db, effect->old_table, event, err);
        /* The dropped database's tables are not all known, so record the DDL for all of them. */
        if (status == BL_OK && effect->kind == BL_EFFECT_DROP && !effect->table)
            status = record_ddl(current, "", effect->db, event, err);
    }
    return status;
}

static bl_status keep_effect(bl_current_defs *current, bl_effect *effect, const bl_event *event,
                             bl_error *err)
{
    bl_parser memory = {0};
    current->effects = bl_parser_grow(&memory, current->effects, &current->effect_count,
                                      sizeof *current->effects, MAX_EFFECTS, "effects");
    current->has_too_many |= memory.failed;
    if (memory.failed)
        return memory.out_of_memory ? bl_fail_memory(err) : BL_OK;
    bl_logged_effect *kept = &current->effects[current->effect_count - 1];
    bl_position_set(&kept->at, event->file, event->start);
    bl_table_def_release(effect->old_def);
    bl_table_def_release(effect->def);
    bl_rewrites_clear(&effect->rewrites);
    effect->old_def = effect->def = NULL;
    kept->effect = *effect;
    *effect = (bl_effect){0};
    return BL_OK;
}

static bl_status note_statement(void *user, bl_outcome *outcome, const bl_event *event,
                                bl_error *err)
{
    bl_current_defs *current = user;
    bl_status status = bl_current_defs_record_ddl(current, outcome, event, err);
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        bl_effect *effect = &outcome->effects[i];
        if (changes_definition(effect) &&
            (effect->kind == BL_EFFECT_RENAME ||
             bl_selection_may_have_db(current->selection, effect->db)))
            status = keep_effect(current, effect, event, err);
    }
    return status;
}

bl_status bl_current_defs_search_ddl(bl_current_defs *current, const bl_search_start *from,
                                     bl_error *err)
{
    bl_status status = BL_OK;
    if (!current->searched)
        status = bl_search_ddl(current->server, from, &current->after,
                               (bl_ddl_observer){.seen = note_statement, .user = current}, err);
    current->searched = status == BL_OK;
    return status;
}

static const bl_position *ddl_since(const bl_current_defs *current, const char *db,
                                    const char *table, const bl_position *since)
{
    bl_buffer key = {0};
    const bl_position *last = bl_map_get(&current->last_ddl, bl_name_key(&key, db, table));
    if (key.failed)
        last = &current->after;
    bl_buffer_clear(&key);
    return last && bl_position_compare(last, since) >= 0 ? last : NULL;
}

const bl_position *bl_current_defs_conflicting_ddl(const bl_current_defs *current, const char *db,
                                                   const char *table, const bl_position *at)
{
    const bl_position *since =
        bl_position_compare(at, &current->before) < 0 ? at : &current->before;
    const bl_position *found = ddl_since(current, db, table, since);
    return found ? found : ddl_since(current, "", db, since);
}

static bool is_named(const bl_sql_names *name, const char *db, const char *table)
{
    return db && strcmp(name->db, db) == 0 && (!table || strcmp(name->table, table) == 0);
}

/* Lists the table's effects from `at` on, and updates its name. False if the trail breaks. */
static bool follow_table(const bl_current_defs *current, const bl_position *at, bl_sql_names *name,
                         const bl_effect **trail, size_t *count)
{
    for (size_t i = 0; i < current->effect_count; i++) {
        const bl_logged_effect *logged = &current->effects[i];
        const bl_effect *effect = &logged->effect;
        bool is_renamed = is_named(name, effect->old_db, effect->old_table);
        if (bl_position_compare(&logged->at, at) < 0 ||
            !(is_renamed || is_named(name, effect->db, effect->table)) ||
            (!effect->table && effect->kind == BL_EFFECT_ALTER))
            continue;
        if (!effect->table || !(is_renamed || effect->kind == BL_EFFECT_ALTER) ||
            !bl_selection_may_have_db(current->selection, effect->db))
            return false;
        trail[(*count)++] = effect;
        *name = (bl_sql_names){.db = effect->db, .table = effect->table};
        if (bl_position_compare(&logged->at, &current->before) >= 0)
            return false;
    }
    return !current->has_too_many;
}

bl_status bl_current_defs_work_back(const bl_current_defs *current, const char *db,
                                    const char *table, const bl_position *at, bl_table_def **out,
                                    bl_error *err)
{
    const bl_effect **trail =
        (const bl_effect **)calloc(current->effect_count + 1, sizeof(bl_effect *));
    if (!trail)
        return bl_fail_memory(err);
    bl_sql_names name = {.db = db, .table = table};
    size_t count = 0;
    const bl_table_def *def = follow_table(current, at, &name, trail, &count) && count > 0
                                  ? bl_schema_table(current->schema, name.db, name.table)
                                  : NULL;
    bl_status status = def ? bl_def_work_back(def, trail, count, out, err) : BL_OK;
    free((void *)trail);
    return status;
}
