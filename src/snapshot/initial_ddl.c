#include "snapshot/initial_ddl.h"

#include <stdlib.h>

void bl_initial_ddl_clear(bl_initial_ddl *ddl)
{
    bl_table_names_clear(&ddl->names);
    bl_schema_free(ddl->schema);
    bl_buffer_clear(&ddl->sql);
}

static void keep_captured_tables(bl_table_names *names, const bl_selection *selection)
{
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        bl_table_name name = names->items[i];
        if (name.table && bl_selection_has_table(selection, name.db, name.table)) {
            names->items[kept++] = name;
        } else {
            bl_table_name_clear(&name);
        }
    }
    names->count = kept;
}

static bl_status set_charset(bl_initial_ddl *ddl, bl_server *server, bl_error *err)
{
    bl_result_row row;
    ddl->schema = bl_schema_new(server->facts.fold_names, NULL, NULL);
    bl_status status = ddl->schema ? bl_list_tables(server, ddl->selection, &ddl->names, err)
                                   : bl_fail_memory(err);
    if (status == BL_OK)
        status = bl_server_query_row(server, "SELECT @@character_set_server, @@collation_server", 2,
                                     &row, err);
    if (status != BL_OK)
        return status;
    bl_buffer_printf(&ddl->sql, "SET character_set_server=%.*s, collation_server=%.*s",
                     BL_SPAN_ARGS(row.cells[0]), BL_SPAN_ARGS(row.cells[1]));
    keep_captured_tables(&ddl->names, ddl->selection);
    ddl->effect = (bl_effect){.db = ""};
    ddl->step = ddl->names.count > 0 ? BL_INITIAL_DDL_DROP_TABLE : BL_INITIAL_DDL_DONE;
    return bl_selection_status(ddl->selection, err);
}

/* Returns BL_AGAIN if the table or database has been dropped meanwhile. */
static bl_status query_row(bl_server *server, const char *pattern, const bl_sql_names *names,
                           bl_result_row *row, bl_error *err)
{
    bl_status status = bl_server_query_pattern(server, pattern, names, err);
    if (status == BL_OK)
        status = bl_first_row(server->connection, 2, row, err);
    return status == BL_BLOCKED && err->server_code != 0 && server->connection ? BL_AGAIN : status;
}

static bl_status create_db(bl_initial_ddl *ddl, bl_server *server, const bl_sql_names *name,
                           bl_error *err)
{
    bl_result_row row;
    bl_status status =
        query_row(server,
                  "SELECT MIN(default_character_set_name), MIN(default_collation_name) "
                  "FROM information_schema.schemata WHERE schema_name = {'db'}",
                  name, &row, err);
    if (status != BL_OK || row.cells[0].size == 0)
        return status == BL_OK ? BL_AGAIN : status;
    bl_sql_fill(&ddl->sql, "CREATE DATABASE {db}", name);
    bl_buffer_printf(&ddl->sql, " CHARSET %.*s COLLATE %.*s", BL_SPAN_ARGS(row.cells[0]),
                     BL_SPAN_ARGS(row.cells[1]));
    return BL_OK;
}

static bl_status create_table(bl_initial_ddl *ddl, bl_server *server, const bl_sql_names *name,
                              bl_error *err)
{
    bl_result_row row;
    bl_status status = query_row(server, "SHOW CREATE TABLE {db}.{table}", name, &row, err);
    if (status != BL_OK)
        return status;
    bl_buffer_span(&ddl->sql, row.cells[1]);
    status = bl_apply_show_create(&server->facts, ddl->schema, name->db, row.cells[1], err);
    ddl->effect.def = bl_schema_table(ddl->schema, name->db, name->table);
    return status;
}

static void advance(bl_initial_ddl *ddl)
{
    const bl_table_name *names = ddl->names.items;
    bool drops = ddl->step == BL_INITIAL_DDL_DROP_TABLE;
    if (!drops && ddl->step != BL_INITIAL_DDL_CREATE_TABLE) {
        ddl->step++;
    } else if (++ddl->next == ddl->names.count) {
        ddl->next = 0;
        ddl->step = drops ? BL_INITIAL_DDL_DROP_DB : BL_INITIAL_DDL_DONE;
    } else if (!drops && strcmp(names[ddl->next].db, names[ddl->next - 1].db) != 0) {
        ddl->step = BL_INITIAL_DDL_DROP_DB;
    }
}

static bl_status take_step(bl_initial_ddl *ddl, bl_server *server, bl_error *err)
{
    static const char *const plain_steps[] = {
        [BL_INITIAL_DDL_DROP_TABLE] = "DROP TABLE IF EXISTS {db}.{table}",
        [BL_INITIAL_DDL_DROP_DB] = "DROP DATABASE IF EXISTS {db}",
        [BL_INITIAL_DDL_USE] = "USE {db}",
    };
    const bl_table_name *name = &ddl->names.items[ddl->next];
    bl_initial_ddl_step step = ddl->step;
    advance(ddl);
    ddl->effect = (bl_effect){
        .kind = step <= BL_INITIAL_DDL_DROP_DB ? BL_EFFECT_DROP : BL_EFFECT_CREATE,
        .db = name->db,
        .table = step == BL_INITIAL_DDL_DROP_TABLE || step == BL_INITIAL_DDL_CREATE_TABLE
                     ? name->table
                     : NULL};
    bl_sql_names names = {.db = name->db, .table = name->table};
    if (step == BL_INITIAL_DDL_CREATE_DB)
        return create_db(ddl, server, &names, err);
    if (step == BL_INITIAL_DDL_CREATE_TABLE)
        return create_table(ddl, server, &names, err);
    bl_sql_fill(&ddl->sql, plain_steps[step], &names);
    return BL_OK;
}

bl_status bl_initial_ddl_next(bl_initial_ddl *ddl, bl_server *server, bl_error *err)
{
    bl_buffer_reset(&ddl->sql);
    bl_status status = ddl->step == BL_INITIAL_DDL_SET ? set_charset(ddl, server, err)
                                                       : take_step(ddl, server, err);
    ddl->outcome = (bl_outcome){.kind = BL_STATEMENT_DDL,
                                .effects = &ddl->effect,
                                .effect_count = 1,
                                .sql = (char *)bl_buffer_terminated(&ddl->sql)};
    return status == BL_OK ? bl_buffer_check(&ddl->sql, err) : status;
}
