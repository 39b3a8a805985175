#include "catalog/server_programs.h"

#include <stdlib.h>

#include "schema/programs.h"

/* Each query returns a database, a name, a trigger's table and a body. */
static const char *const listings[] = {
    [BL_PROGRAM_VIEW] = "SELECT table_schema, table_name, '', view_definition "
                        "FROM information_schema.views WHERE table_schema <> 'sys'",
    [BL_PROGRAM_TRIGGER] = "SELECT trigger_schema, trigger_name, event_object_table, "
                           "action_statement FROM information_schema.triggers",
    [BL_PROGRAM_FUNCTION] = "SELECT routine_schema, routine_name, '', routine_definition "
                            "FROM information_schema.routines "
                            "WHERE routine_type = 'FUNCTION' AND routine_schema <> 'sys'",
};

static bl_status add(const bl_server_facts *facts, bl_schema *schema, bl_program_kind kind,
                     const bl_span *cells, bl_error *err)
{
    bl_program program = {
        .kind = kind,
        .name = {bl_span_dup(cells[0]), bl_span_dup(cells[1])},
        .table = bl_span_dup(cells[2]),
        .body = {.sql = cells[3],
                 .db = cells[0],
                 .server_version = facts->version,
                 .mariadb = facts->mariadb},
    };
    bool added =
        program.name.db && program.name.table && program.table && bl_program_add(schema, &program);
    bl_table_name_clear(&program.name);
    free(program.table);
    return added ? BL_OK : bl_fail_memory(err);
}

static bl_status read_kind(bl_server *server, bl_schema *schema, bl_program_kind kind,
                           bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_server_query(server, listings[kind], err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(server->connection, 4, &row, err)) == BL_OK)
        status = add(&server->facts, schema, kind, row.cells, err);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_read_programs(bl_server *server, bl_schema *schema, bl_error *err)
{
    bl_status status = BL_OK;
    for (bl_program_kind kind = 0; status == BL_OK && kind < BL_COUNT(listings); kind++)
        status = read_kind(server, schema, kind, err);
    return status;
}
