#include "client/connection.h"

#include <stdlib.h>

#include "client/channel.h"
#include "wire/server_errors.h"

typedef enum phase {
    PHASE_BROKEN, /* out of sync with the server */
    PHASE_IDLE,
    PHASE_ROWS,
    PHASE_SCRIPT,
    PHASE_DUMP
} phase;

struct bl_connection {
    bl_endpoint endpoint;
    bl_channel channel;
    bool mariadb;
    uint32_t version;
    phase phase;
    bl_buffer command;
    bl_span *cells;
    bl_cell_type *types;
    size_t cell_count;
    bool typed; /* the current rows use the binary protocol */
    bool has_statement;
    uint32_t statement;
};

/* Undoes whatever global settings would change how statements are read or answered. */
static const char session_setup[] =
    "SET NAMES utf8mb4, SESSION sql_mode = '', autocommit = 1, completion_type = 0, "
    "time_zone = '+00:00', sql_quote_show_create = 1, sql_big_selects = 1, "
    "sql_select_limit = 18446744073709551615"
    " /*!50708 , max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */"
    " /*!80030 , show_gipk_in_create_table_and_information_schema = ON */";

/*
 * A proxy writes its own greeting, and may answer a lone SELECT VERSION(). MariaDB's version text
 * can be configured too, but only the server runs these comments.
 */
static const char version_query[] =
    "SELECT @@global.version, 0 /*M! + 100000 */ /*M!100502 + 502 */";

static bl_status query_version(bl_connection *connection, bl_error *err)
{
    bl_result_row row;
    uint64_t least_mariadb = 0;
    bl_status status = bl_connection_query(connection, version_query, err);
    if (status == BL_OK)
        status = bl_connection_next_row(connection, 2, &row, err);
    if (status != BL_OK)
        return status == BL_END ? bl_fail(err, BL_FAILED, "the server tells no version") : status;
    connection->mariadb = bl_span_to_u64(row.cells[1], &least_mariadb) && least_mariadb > 0;
    connection->version = bl_version_from_text(row.cells[0]);
    if (connection->version < least_mariadb)
        connection->version = (uint32_t)least_mariadb;
    return BL_OK;
}

/* Spaces around a password in a file can belong to it, or be left by an editor. */
static bl_status log_in(bl_connection *connection, const bl_context *context, bl_error *err)
{
    bl_channel *channel = &connection->channel;
    bl_status status = bl_channel_open(channel, &connection->endpoint, err);
    if (status != BL_BLOCKED || err->server_code != BL_ER_ACCESS_DENIED ||
        !connection->endpoint.has_padded_password)
        return status;
    bl_endpoint_trim_password(&connection->endpoint);
    bl_channel_clear(channel);
    bl_channel_init(channel, context, context->config->connect_timeout);
    return bl_channel_open(channel, &connection->endpoint, err);
}

static bl_status open_connection(const bl_context *context, bool for_scripts, bl_connection **out,
                                 bl_error *err)
{
    bl_connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return bl_fail_memory(err);
    bl_channel *channel = &connection->channel;
    bl_channel_init(channel, context, context->config->connect_timeout);
    bl_status status = bl_endpoint_init(&connection->endpoint, context->config, err);
    if (status != BL_OK)
        goto fail;

    connection->endpoint.wants_scripts = for_scripts;
    status = log_in(connection, context, err);
    if (bl_is_error(status))
        bl_error_wrap(err, "cannot connect to %s", connection->endpoint.name);
    if (status != BL_OK)
        goto fail;
    connection->phase = PHASE_IDLE;
    if ((status = query_version(connection, err)) != BL_OK ||
        (status = bl_connection_execute(connection, session_setup, err)) != BL_OK)
        goto fail;

    channel->idle_timeout_ms = for_scripts ? 0 : context->config->read_timeout;
    bl_log(context, BL_LOG_DEBUG, "connected to %s with %s %s", connection->endpoint.name,
           channel->tls ? bl_tls_version(channel->tls) : "no",
           channel->tls ? bl_tls_cipher(channel->tls) : "TLS");
    *out = connection;
    return BL_OK;
fail:
    bl_connection_free(connection);
    return status;
}

bl_status bl_connection_open(const bl_context *context, bl_connection **out, bl_error *err)
{
    return open_connection(context, false, out, err);
}

bl_status bl_connection_open_for_scripts(const bl_context *context, bl_connection **out,
                                         bl_error *err)
{
    return open_connection(context, true, out, err);
}

static bl_buffer *begin_command(bl_connection *connection)
{
    bl_buffer_reset(&connection->command);
    return &connection->command;
}

/* Marks the connection as broken after a transport or protocol error, and says so in `err`. */
static bl_status fail_broken(bl_connection *connection, bl_status status, bl_error *err)
{
    connection->phase = PHASE_BROKEN;
    if (!bl_is_error(status))
        return status;
    return bl_error_wrap(err, "lost the connection to %s", connection->endpoint.name);
}

static bl_status send_command(bl_connection *connection, bl_error *err)
{
    bl_status status = bl_buffer_check(&connection->command, err);
    if (status != BL_OK)
        return status;
    connection->channel.framer.sequence = 0;
    status = bl_channel_send(&connection->channel, bl_buffer_view(&connection->command), err);
    return status == BL_OK ? BL_OK : fail_broken(connection, status, err);
}

void bl_connection_free(bl_connection *connection)
{
    if (!connection)
        return;
    /* Without COM_QUIT the server counts and logs an aborted connection. */
    if (connection->phase == PHASE_IDLE) {
        bl_error ignored;
        connection->channel.idle_timeout_ms = 1;
        bl_buffer_byte(begin_command(connection), BL_COMMAND_QUIT);
        (void)send_command(connection, &ignored);
    }
    bl_channel_clear(&connection->channel);
    bl_endpoint_clear(&connection->endpoint);
    bl_buffer_clear(&connection->command);
    free(connection->cells);
    free(connection->types);
    free(connection);
}

void bl_connection_set_context(bl_connection *connection, const bl_context *context)
{
    connection->channel.socket.context = context;
}

uint64_t bl_connection_idle_ms(const bl_connection *connection)
{
    return connection->channel.idle_ms;
}

bool bl_connection_is_mariadb(const bl_connection *connection)
{
    return connection->mariadb;
}

uint32_t bl_connection_version(const bl_connection *connection)
{
    return connection->version;
}

const char *bl_connection_name(const bl_connection *connection)
{
    return connection->endpoint.name;
}

const char *bl_connection_user(const bl_connection *connection)
{
    return bl_endpoint_get(&connection->endpoint, BL_SET_USER);
}

static bl_status fail_unusable(const bl_connection *connection, bl_error *err)
{
    if (bl_stop_requested(connection->channel.socket.context))
        return BL_STOPPED;
    return bl_fail(err, BL_FAILED, "the connection to %s cannot be used any more",
                   connection->endpoint.name);
}

/* The next row, column definition or event. BL_END at the EOF packet; an error also ends them. */
static inline bl_status receive_item(bl_connection *connection, int timeout_ms, bl_span *payload,
                                     bl_error *err)
{
    bl_status status = bl_channel_receive(&connection->channel, timeout_ms, payload, err);
    if (status != BL_OK)
        return status == BL_AGAIN ? BL_AGAIN : fail_broken(connection, status, err);
    bool failed = bl_packet_starts_with(*payload, BL_PACKET_ERROR);
    if (!failed && !bl_packet_is_eof(*payload))
        return BL_OK;
    /* Servers close the connection after a dump. */
    connection->phase = connection->phase == PHASE_DUMP ? PHASE_BROKEN : PHASE_IDLE;
    return failed ? bl_packet_read_error(*payload, err) : BL_END;
}

static bl_status skip_items(bl_connection *connection, bl_error *err)
{
    bl_span payload;
    bl_status status = BL_OK;
    while (status == BL_OK)
        status = receive_item(connection, BL_UNTIL_DEADLINE, &payload, err);
    return status == BL_END ? BL_OK : status;
}

static bl_status make_idle(bl_connection *connection, bl_error *err)
{
    if (connection->phase == PHASE_ROWS) {
        /* An error among the discarded rows must not fail the next command. */
        bl_status status = skip_items(connection, err);
        if (connection->phase != PHASE_IDLE)
            return status;
    }
    return connection->phase == PHASE_IDLE ? BL_OK : fail_unusable(connection, err);
}

static bool resize_rows(bl_connection *connection, size_t columns)
{
    if (columns == connection->cell_count)
        return true;
    free(connection->cells);
    free(connection->types);
    connection->cells = calloc(columns, sizeof *connection->cells);
    connection->types = calloc(columns, sizeof *connection->types);
    connection->cell_count = connection->cells && connection->types ? columns : 0;
    return connection->cell_count > 0;
}

static bl_status read_types(bl_connection *connection, bl_error *err)
{
    for (size_t i = 0; i < connection->cell_count; i++) {
        bl_span payload = {0};
        bl_status status = receive_item(connection, BL_UNTIL_DEADLINE, &payload, err);
        if (status != BL_OK && status != BL_END)
            return status;
        if (bl_packet_read_column(payload, &connection->types[i], err) != BL_OK)
            return fail_broken(connection, bl_failure(err), err);
    }
    return BL_OK;
}

static bl_status begin_rows(bl_connection *connection, size_t columns, bl_error *err)
{
    if (!resize_rows(connection, columns))
        return fail_broken(connection, bl_fail_memory(err), err);
    bl_status status = connection->typed ? read_types(connection, err) : BL_OK;
    if (status == BL_OK)
        status = skip_items(connection, err); /* the remaining column definitions */
    if (status == BL_OK)
        connection->phase = PHASE_ROWS;
    return status;
}

/* Sends the command, and takes the first payload of its answer. */
static bl_status exchange(bl_connection *connection, bl_span *payload, bl_error *err)
{
    bl_status status = make_idle(connection, err);
    if (status != BL_OK || (status = send_command(connection, err)) != BL_OK)
        return status;
    status = bl_channel_receive(&connection->channel, BL_UNTIL_DEADLINE, payload, err);
    return status == BL_OK ? BL_OK : fail_broken(connection, status, err);
}

static bl_status run_command(bl_connection *connection, bool typed, bl_error *err)
{
    bl_span payload = {0};
    size_t columns = 0;
    bl_status status = exchange(connection, &payload, err);
    if (status != BL_OK)
        return status;
    if ((status = bl_packet_read_result(payload, &columns, err)) != BL_OK)
        return err->server_code ? status : fail_broken(connection, status, err);
    connection->typed = typed;
    return columns > 0 ? begin_rows(connection, columns, err) : BL_OK;
}

static void write_query(bl_connection *connection, bl_span sql)
{
    bl_buffer *command = begin_command(connection);
    bl_buffer_byte(command, BL_COMMAND_QUERY);
    bl_buffer_span(command, sql);
}

bl_status bl_connection_query_bytes(bl_connection *connection, bl_span sql, bl_error *err)
{
    write_query(connection, sql);
    return run_command(connection, false, err);
}

bl_status bl_connection_query(bl_connection *connection, const char *sql, bl_error *err)
{
    return bl_connection_query_bytes(connection, bl_span_text(sql), err);
}

bl_status bl_connection_send_script(bl_connection *connection, bl_span sql, bl_error *err)
{
    write_query(connection, sql);
    bl_status status = make_idle(connection, err);
    if (status == BL_OK && (status = send_command(connection, err)) == BL_OK)
        connection->phase = PHASE_SCRIPT;
    return status;
}

bl_status bl_connection_next_count(bl_connection *connection, uint64_t *rows, bl_error *err)
{
    if (connection->phase != PHASE_SCRIPT)
        return connection->phase == PHASE_IDLE ? BL_END : fail_unusable(connection, err);
    bl_span payload = {0};
    bool has_more = false;
    bl_status status = bl_channel_receive(&connection->channel, BL_UNTIL_DEADLINE, &payload, err);
    if (status != BL_OK)
        return fail_broken(connection, status, err);
    status = bl_packet_read_ok(payload, rows, &has_more, err);
    if (status != BL_OK && !err->server_code)
        return fail_broken(connection, status, err);
    connection->phase = has_more ? PHASE_SCRIPT : PHASE_IDLE;
    return status;
}

/* The server limits prepared statements across all sessions. This command has no response. */
static bl_status close_statement(bl_connection *connection, bl_error *err)
{
    bl_buffer *command = begin_command(connection);
    bl_buffer_byte(command, BL_COMMAND_CLOSE_STATEMENT);
    bl_buffer_le(command, connection->statement, 4);
    connection->has_statement = false;
    bl_status status = make_idle(connection, err);
    return status == BL_OK ? send_command(connection, err) : status;
}

static bl_status prepare(bl_connection *connection, const char *sql, bl_error *err)
{
    bl_span payload = {0};
    bl_buffer *command = begin_command(connection);
    bl_buffer_byte(command, BL_COMMAND_PREPARE);
    bl_buffer_text(command, sql);
    bl_status status = exchange(connection, &payload, err);
    if (status != BL_OK)
        return status;
    if ((status = bl_packet_read_prepared(payload, &connection->statement, err)) != BL_OK)
        return err->server_code ? status : fail_broken(connection, status, err);
    connection->has_statement = true;
    return skip_items(connection, err); /* column definitions; the execute sends them again */
}

bl_status bl_connection_query_typed(bl_connection *connection, const char *sql, bl_error *err)
{
    bl_status status = connection->has_statement ? close_statement(connection, err) : BL_OK;
    if (status == BL_OK)
        status = prepare(connection, sql, err);
    if (status != BL_OK)
        return status;
    bl_packet_write_execute(begin_command(connection), connection->statement);
    return run_command(connection, true, err);
}

bl_status bl_connection_execute(bl_connection *connection, const char *sql, bl_error *err)
{
    bl_status status = bl_connection_query(connection, sql, err);
    return status == BL_OK && connection->phase == PHASE_ROWS ? skip_items(connection, err)
                                                              : status;
}

bl_status bl_connection_next_row(bl_connection *connection, size_t least, bl_result_row *row,
                                 bl_error *err)
{
    if (connection->phase != PHASE_ROWS)
        return connection->phase == PHASE_IDLE ? BL_END : fail_unusable(connection, err);
    bl_span payload = {0};
    bl_status status = receive_item(connection, BL_UNTIL_DEADLINE, &payload, err);
    if (status != BL_OK)
        return status;
    if (connection->cell_count < least)
        return bl_fail(err, BL_BLOCKED, "%s answered a query with %zu columns instead of %zu",
                       connection->endpoint.name, connection->cell_count, least);
    *row = (bl_result_row){connection->cells, connection->cell_count,
                           connection->typed ? connection->types : NULL};
    if (row->types)
        status = bl_packet_read_typed_row(payload, row->types, connection->cells, row->count, err);
    else
        status = bl_packet_read_row(payload, connection->cells, row->count, err);
    return status == BL_OK ? BL_OK : fail_broken(connection, status, err);
}

bl_status bl_connection_dump(bl_connection *connection, const bl_dump_request *request,
                             bl_error *err)
{
    const char *file = request->file ? request->file : "";
    bl_buffer *command = begin_command(connection);
    if (request->by_gtid)
        bl_packet_write_dump_gtid(command, file, request->offset, request->replica_id,
                                  request->flags, request->gtids);
    else if (request->offset <= UINT32_MAX)
        bl_packet_write_dump(command, file, (uint32_t)request->offset, request->replica_id,
                             request->flags);
    else
        return bl_fail(err, BL_USAGE, "a dump request without GTIDs cannot name %s:%" PRIu64, file,
                       request->offset);
    bl_status status = make_idle(connection, err);
    if (status == BL_OK && (status = send_command(connection, err)) == BL_OK)
        connection->phase = PHASE_DUMP;
    return status;
}

bl_status bl_connection_next_event(bl_connection *connection, int timeout_ms, bl_span *event,
                                   bl_error *err)
{
    if (connection->phase != PHASE_DUMP)
        return fail_unusable(connection, err);
    bl_span payload = {0};
    bl_status status = receive_item(connection, timeout_ms, &payload, err);
    if (status != BL_OK)
        return status;
    if (!bl_packet_starts_with(payload, BL_PACKET_OK))
        return fail_broken(connection,
                           bl_fail(err, BL_FAILED, "a packet of the dump holds no event"), err);
    *event = bl_span_of(payload.data + 1, payload.size - 1);
    return BL_OK;
}
