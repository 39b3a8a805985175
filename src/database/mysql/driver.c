/* Scripts and queries through binlane's own client. */
#include <stdio.h>
#include <stdlib.h>

#include "client/sql.h"
#include "client/url.h"
#include "database/mysql/mysql.h"

#define LENIENT_MODE "ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
#define STRICT_MODE LENIENT_MODE ",STRICT_ALL_TABLES"

enum {
    PACKET_OVERHEAD = 64
};

/* Cascades are applied as statements, so the target's own foreign keys have nothing to do. */
static const char *const session_setup[] = {
    "SET sql_mode = '" STRICT_MODE "', foreign_key_checks = 0, sql_safe_updates = 0, "
    "wait_timeout = 86400, net_write_timeout = 86400",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
};

typedef struct mysql {
    bl_connection *connection;
    bool is_lenient;
} mysql;

static bl_connection *connection_of(const bl_target *target)
{
    return ((const mysql *)target->connection)->connection;
}

static bl_status read_settings(bl_target *target, bl_error *err)
{
    bl_result_row row;
    uint64_t packet_size = 0;
    bl_status status = bl_connection_query(
        connection_of(target), "SELECT @@max_allowed_packet, @@lower_case_table_names", err);
    if (status != BL_OK || (status = bl_first_row(connection_of(target), 2, &row, err)) != BL_OK)
        return status;
    if (!bl_span_to_u64(row.cells[0], &packet_size) || packet_size <= PACKET_OVERHEAD)
        return bl_fail(err, BL_BLOCKED, "its max_allowed_packet is not a size");
    target->max_script_size = (size_t)packet_size - PACKET_OVERHEAD;
    target->folds_names = !bl_span_is(row.cells[1], "0");
    return BL_OK;
}

static bool add_collation(bl_target *target, bl_span name)
{
    void **slot = bl_map_slot(&target->collations, name);
    if (slot)
        *slot = target;
    return slot != NULL;
}

/* MariaDB lists the collations that several character sets share by their full names elsewhere. */
static bl_status read_collations(bl_target *target, bl_error *err)
{
    bl_connection *connection = connection_of(target);
    bl_result_row row;
    bl_status status =
        bl_connection_query(connection,
                            "SELECT character_set_name, collation_name "
                            "/*M!101001 , full_collation_name */ "
                            "FROM information_schema.collation_character_set_applicability",
                            err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(connection, 2, &row, err)) == BL_OK) {
        if (!add_collation(target, row.cells[0]) ||
            !add_collation(target, row.cells[row.count - 1]))
            return bl_fail_memory(err);
    }
    return status == BL_END ? BL_OK : status;
}

static bl_status check_has_no_database(const char *address, bl_error *err)
{
    bl_settings account = {0};
    bl_url_parts parts;
    bl_status status = bl_url_split(address, &account, &parts, err);
    bl_settings_clear(&account);
    if (status != BL_OK || parts.path.size == 0)
        return status;
    return bl_fail(err, BL_USAGE,
                   "its URL names a database, but tables keep the source's database names. Leave "
                   "it out; --rename '*.*=NAME.*' puts them all in one");
}

static bl_status connect_target(bl_target *target, const char *address, bl_store_access access,
                                bl_error *err)
{
    (void)access;
    mysql *server = target->connection = calloc(1, sizeof *server);
    bl_status status = server ? check_has_no_database(address, err) : bl_fail_memory(err);
    if (status == BL_OK)
        status = bl_connection_open_for_scripts(&target->link, &server->connection, err);
    if (status != BL_OK)
        return status;
    (void)snprintf(target->name, sizeof target->name, "%s", bl_connection_name(server->connection));
    target->version = bl_connection_version(server->connection);
    target->mariadb = bl_connection_is_mariadb(server->connection);
    for (size_t i = 0; status == BL_OK && i < BL_COUNT(session_setup); i++)
        status = bl_connection_execute(server->connection, session_setup[i], err);
    if (status == BL_OK)
        status = read_settings(target, err);
    return status == BL_OK ? read_collations(target, err) : status;
}

static void close_connection(void *connection)
{
    bl_connection_free(((mysql *)connection)->connection);
    free(connection);
}

static bl_status send_script(bl_target *target, bl_span script, bl_span rows, bl_error *err)
{
    (void)rows;
    mysql *server = target->connection;
    bl_status status = BL_OK;
    if (server->is_lenient != target->wants_lenient)
        status = bl_connection_execute(server->connection,
                                       target->wants_lenient ? "SET sql_mode = '" LENIENT_MODE "'"
                                                             : "SET sql_mode = '" STRICT_MODE "'",
                                       err);
    server->is_lenient = target->wants_lenient;
    return status == BL_OK ? bl_connection_send_script(server->connection, script, err) : status;
}

static bl_status next_count(bl_target *target, uint64_t *count, bl_error *err)
{
    return bl_connection_next_count(connection_of(target), count, err);
}

static bl_status query(bl_target *target, bl_span sql, bl_error *err)
{
    return bl_connection_query_bytes(connection_of(target), sql, err);
}

static bl_status next_row(bl_target *target, size_t least, const bl_span **cells, bl_error *err)
{
    bl_result_row row = {0};
    bl_status status = bl_connection_next_row(connection_of(target), least, &row, err);
    *cells = row.cells;
    return status;
}

const bl_driver bl_mysql_driver = {
    connect_target, close_connection, send_script, next_count, query, next_row,
};
