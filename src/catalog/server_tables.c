#include "catalog/server_tables.h"

#include <stdlib.h>

#include "catalog/server_labels.h"
#include "schema/history.h"

#define LIST_TABLES                                                                       \
    "SELECT schema_name, NULL FROM information_schema.schemata UNION ALL "                \
    "SELECT table_schema, table_name FROM information_schema.tables WHERE table_type IN " \
    "('BASE TABLE', 'SYSTEM VERSIONED', 'SEQUENCE')"

void bl_table_names_clear(bl_table_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        bl_table_name_clear(&names->items[i]);
    free(names->items);
    *names = (bl_table_names){0};
}

static bl_status add_name(const bl_selection *selection, bl_table_names *names,
                          const bl_span *cells, bl_error *err)
{
    char db[BL_FILE_NAME_SIZE + 1];
    if (!bl_span_copy(cells[0], db, sizeof db) || !bl_selection_may_have_db(selection, db))
        return BL_OK;
    bl_table_name *items = realloc(names->items, (names->count + 1) * sizeof *items);
    if (!items)
        return bl_fail_memory(err);
    names->items = items;
    bl_table_name *name = &items[names->count++];
    name->db = strdup(db);
    name->table = cells[1].data ? bl_span_dup(cells[1]) : NULL;
    return name->db && (name->table || !cells[1].data) ? BL_OK : bl_fail_memory(err);
}

static int compare_names(const void *left, const void *right)
{
    const bl_table_name *a = left;
    const bl_table_name *b = right;
    if (!a->table != !b->table)
        return a->table ? 1 : -1;
    int order = strcmp(a->db, b->db);
    return order != 0 || !a->table ? order : strcmp(a->table, b->table);
}

bl_status bl_list_tables(bl_server *server, const bl_selection *selection, bl_table_names *names,
                         bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_server_query(server, LIST_TABLES, err);
    while (status == BL_OK) {
        status = bl_connection_next_row(server->connection, 2, &row, err);
        if (status == BL_OK)
            status = add_name(selection, names, row.cells, err);
    }
    if (status != BL_END)
        return status;
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    return bl_selection_status(selection, err);
}

bl_status bl_apply_show_create(const bl_server_facts *facts, bl_schema *schema, const char *db,
                               bl_span sql, bl_error *err)
{
    bl_statement statement = {.sql = sql,
                              .db = bl_span_text(db),
                              .server_version = facts->version,
                              .mariadb = facts->mariadb,
                              .explicit_defaults_for_timestamp = true,
                              .printed = true};
    bl_outcome outcome = {0};
    bl_status status = bl_schema_apply(schema, &statement, &outcome, err);
    bl_outcome_clear(&outcome);
    return status;
}

/* Unlike information_schema, SHOW CREATE waits for DDL that is logged but not yet visible. */
bl_status bl_read_definition(bl_server *server, bl_schema *schema, const char *db,
                             const char *table, bl_error *err)
{
    const char *pattern = table ? "SHOW CREATE TABLE {db}.{table}" : "SHOW CREATE DATABASE {db}";
    bl_sql_names names = {.db = db, .table = table};
    bl_result_row row;
    bl_status status = bl_server_query_pattern(server, pattern, &names, err);
    if (status == BL_OK)
        status = bl_first_row(server->connection, 2, &row, err);
    if (status == BL_BLOCKED && err->server_code != 0 && server->connection) {
        bl_log(server->context, BL_LOG_DEBUG, "%s", err->message);
        return BL_OK;
    }
    if (status == BL_OK)
        status = bl_apply_show_create(&server->facts, schema, db, row.cells[1], err);
    bl_table_def *def = status == BL_OK && table ? bl_schema_table(schema, db, table) : NULL;
    return def ? bl_confirm_labels(server, def, err) : status;
}

static bl_status read_missing(bl_current_defs *current, const bl_selection *selection,
                              const bl_schema *known, bl_error *err)
{
    bl_table_names names = {0};
    bl_status status = bl_list_tables(current->server, selection, &names, err);
    for (size_t i = 0; status == BL_OK && i < names.count; i++) {
        const bl_table_name *name = &names.items[i];
        bool is_known = name->table ? bl_schema_table(known, name->db, name->table) != NULL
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

bl_status bl_current_defs_record_ddl(void *user, const bl_outcome *outcome, const bl_event *event,
                                     bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < outcome->effect_count; i++) {
        const bl_effect *effect = &outcome->effects[i];
        /* CREATE … IF NOT EXISTS never changes a table that already existed. */
        if (effect->kind == BL_EFFECT_ROWS || !effect->reshapes || effect->if_absent)
            continue;
        status = record_ddl(user, effect->db, effect->table, event, err);
        if (status == BL_OK && effect->kind == BL_EFFECT_RENAME)
            status = record_ddl(user, effect->old_db, effect->old_table, event, err);
        /* The dropped database's tables are not all known, so record the DDL for all of them. */
        if (status == BL_OK && effect->kind == BL_EFFECT_DROP && !effect->table)
            status = record_ddl(user, "", effect->db, event, err);
    }
    return status;
}

bl_status bl_current_defs_search_ddl(bl_current_defs *current, const bl_search_start *from,
                                     bl_error *err)
{
    bl_status status = BL_OK;
    if (!current->searched)
        status = bl_search_ddl(current->server, from, &current->after, bl_current_defs_record_ddl,
                               current, err);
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
