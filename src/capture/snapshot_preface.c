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
            free(name.db);
            free(name.table);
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

static void write_name(bl_buffer *sql, const char *before, const char *db, const char *table)
{
    bl_buffer_text(sql, before);
    bl_sql_identifier(sql, db);
    if (table) {
        bl_buffer_byte(sql, '.');
        bl_sql_identifier(sql, table);
    }
}

/* Sends `sql` and empties it. What was dropped meanwhile gives BL_AGAIN. */
static bl_status ask(bl_preface *preface, bl_server *server, bl_result_row *row, bl_error *err)
{
    const char *text = bl_buffer_terminated(&preface->sql);
    bl_status status = bl_buffer_check(&preface->sql, err);
    if (status == BL_OK)
        status = bl_server_query_row(server, text, 2, row, err);
    bl_buffer_reset(&preface->sql);
    return status == BL_BLOCKED && err->server_code != 0 && server->connection ? BL_AGAIN : status;
}

static bl_status create_db(bl_preface *preface, bl_server *server, const char *db, bl_error *err)
{
    bl_result_row row;
    bl_buffer_text(&preface->sql,
                   "SELECT MIN(default_character_set_name), MIN(default_collation_name) "
                   "FROM information_schema.schemata WHERE schema_name = ");
    bl_sql_string(&preface->sql, bl_span_text(db));
    bl_status status = ask(preface, server, &row, err);
    if (status != BL_OK || row.cells[0].size == 0)
        return status == BL_OK ? BL_AGAIN : status;
    write_name(&preface->sql, "CREATE DATABASE ", db, NULL);
    bl_buffer_printf(&preface->sql, " CHARSET %.*s COLLATE %.*s", BL_SPAN_ARGS(row.cells[0]),
                     BL_SPAN_ARGS(row.cells[1]));
    return BL_OK;
}

static bl_status create_table(bl_preface *preface, bl_server *server, const bl_table_name *name,
                              bl_error *err)
{
    bl_result_row row;
    write_name(&preface->sql, "SHOW CREATE TABLE ", name->db, name->table);
    bl_status status = ask(preface, server, &row, err);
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
    const bl_table_name *name = &preface->names.items[preface->next];
    bl_preface_step step = preface->step;
    move_on(preface);
    preface->effect = (bl_effect){
        .kind = step <= BL_PREFACE_DROP_DB ? BL_EFFECT_DROP : BL_EFFECT_CREATE,
        .db = name->db,
        .table =
            step == BL_PREFACE_DROP_TABLE || step == BL_PREFACE_CREATE_TABLE ? name->table : NULL};
    if (step == BL_PREFACE_CREATE_DB)
        return create_db(preface, server, name->db, err);
    if (step == BL_PREFACE_CREATE_TABLE)
        return create_table(preface, server, name, err);
    if (step == BL_PREFACE_DROP_TABLE)
        write_name(&preface->sql, "DROP TABLE IF EXISTS ", name->db, name->table);
    else
        write_name(&preface->sql, step == BL_PREFACE_USE ? "USE " : "DROP DATABASE IF EXISTS ",
                   name->db, NULL);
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
