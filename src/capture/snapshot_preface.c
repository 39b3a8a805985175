#include "capture/snapshot_preface.h"

#include <stdlib.h>

#include "capture/filter.h"

void bl_preface_clear(bl_preface *preface)
{
    bl_table_names_clear(&preface->names);
    bl_schema_free(preface->schema);
    bl_buffer_clear(&preface->sql);
}

static void keep_captured_tables(bl_table_names *names, const bl_config *config)
{
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        bl_table_name name = names->items[i];
        if (name.table && bl_filter_captures(config, name.db, name.table)) {
            names->items[kept++] = name;
        } else {
            bl_table_name_clear(&name);
        }
    }
    names->count = kept;
}

static bl_status set_charset(bl_preface *preface, bl_server *server, bl_error *err)
{
    bl_result_row row;
    preface->schema = bl_schema_new(server->facts.fold_names, NULL, NULL);
    bl_status status =
        preface->schema ? bl_list_tables(server, &preface->names, err) : bl_fail_memory(err);
    if (status == BL_OK)
        status = bl_server_query_row(server, "SELECT @@character_set_server, @@collation_server", 2,
                                     &row, err);
    if (status != BL_OK)
        return status;
    bl_buffer_printf(&preface->sql, "SET character_set_server=%.*s, collation_server=%.*s",
                     BL_SPAN_ARGS(row.cells[0]), BL_SPAN_ARGS(row.cells[1]));
    keep_captured_tables(&preface->names, server->context->config);
    preface->effect = (bl_effect){.db = ""};
    preface->step = preface->names.count > 0 ? BL_PREFACE_DROP_TABLE : BL_PREFACE_DONE;
    return BL_OK;
}

/* What was dropped meanwhile gives BL_AGAIN. */
static bl_status ask(bl_server *server, const char *pattern, const bl_sql_names *names,
                     bl_result_row *row, bl_error *err)
{
    bl_status status = bl_server_query_about(server, pattern, names, err);
    if (status == BL_OK)
        status = bl_first_row(server->connection, 2, row, err);
    return status == BL_BLOCKED && err->server_code != 0 && server->connection ? BL_AGAIN : status;
}

static bl_status create_db(bl_preface *preface, bl_server *server, const bl_sql_names *name,
                           bl_error *err)
{
    bl_result_row row;
    bl_status status = ask(server,
                           "SELECT MIN(default_character_set_name), MIN(default_collation_name) "
                           "FROM information_schema.schemata WHERE schema_name = {'db'}",
                           name, &row, err);
    if (status != BL_OK || row.cells[0].size == 0)
        return status == BL_OK ? BL_AGAIN : status;
    bl_sql_fill(&preface->sql, "CREATE DATABASE {db}", name);
    bl_buffer_printf(&preface->sql, " CHARSET %.*s COLLATE %.*s", BL_SPAN_ARGS(row.cells[0]),
                     BL_SPAN_ARGS(row.cells[1]));
    return BL_OK;
}

static bl_status create_table(bl_preface *preface, bl_server *server, const bl_sql_names *name,
                              bl_error *err)
{
    bl_result_row row;
    bl_status status = ask(server, "SHOW CREATE TABLE {db}.{table}", name, &row, err);
    if (status != BL_OK)
        return status;
    bl_buffer_span(&preface->sql, row.cells[1]);
    status = bl_apply_printed(&server->facts, preface->schema, name->db, row.cells[1], err);
    preface->effect.def = bl_schema_table(preface->schema, name->db, name->table);
    return status;
}

static void move_on(bl_preface *preface)
{
    const bl_table_name *names = preface->names.items;
    bool drops = preface->step == BL_PREFACE_DROP_TABLE;
    if (!drops && preface->step != BL_PREFACE_CREATE_TABLE) {
        preface->step++;
    } else if (++preface->next == preface->names.count) {
        preface->next = 0;
        preface->step = drops ? BL_PREFACE_DROP_DB : BL_PREFACE_DONE;
    } else if (!drops && strcmp(names[preface->next].db, names[preface->next - 1].db) != 0) {
        preface->step = BL_PREFACE_DROP_DB;
    }
}

static bl_status take_step(bl_preface *preface, bl_server *server, bl_error *err)
{
    static const char *const plain_steps[] = {
        [BL_PREFACE_DROP_TABLE] = "DROP TABLE IF EXISTS {db}.{table}",
        [BL_PREFACE_DROP_DB] = "DROP DATABASE IF EXISTS {db}",
        [BL_PREFACE_USE] = "USE {db}",
    };
    const bl_table_name *name = &preface->names.items[preface->next];
    bl_preface_step step = preface->step;
    move_on(preface);
    preface->effect = (bl_effect){
        .kind = step <= BL_PREFACE_DROP_DB ? BL_EFFECT_DROP : BL_EFFECT_CREATE,
        .db = name->db,
        .table =
            step == BL_PREFACE_DROP_TABLE || step == BL_PREFACE_CREATE_TABLE ? name->table : NULL};
    bl_sql_names names = {.db = name->db, .table = name->table};
    if (step == BL_PREFACE_CREATE_DB)
        return create_db(preface, server, &names, err);
    if (step == BL_PREFACE_CREATE_TABLE)
        return create_table(preface, server, &names, err);
    bl_sql_fill(&preface->sql, plain_steps[step], &names);
    return BL_OK;
}

bl_status bl_preface_next(bl_preface *preface, bl_server *server, bl_error *err)
{
    bl_buffer_reset(&preface->sql);
    bl_status status = preface->step == BL_PREFACE_SET ? set_charset(preface, server, err)
                                                       : take_step(preface, server, err);
    preface->outcome = (bl_outcome){.kind = BL_STATEMENT_DDL,
                                    .effects = &preface->effect,
                                    .effect_count = 1,
                                    .sql = (char *)bl_buffer_terminated(&preface->sql)};
    return status == BL_OK ? bl_buffer_check(&preface->sql, err) : status;
}
