/* One logged-in connection to a server. */
#ifndef BL_CLIENT_CONNECTION_H
#define BL_CLIENT_CONNECTION_H

#include "base/buffer.h"
#include "base/context.h"
#include "wire/typed_rows.h"

typedef struct bl_connection bl_connection;

/*
 * Errors: BL_FAILED when a retry may help (network, shutdown, a killed session, too many
 * connections), BL_USAGE for a wrong URL or option, and BL_BLOCKED for every other server error.
 * `server_code` is set when the server sent the error. Every wait can return BL_STOPPED.
 */
BL_MUST_USE bl_status bl_connection_open(const bl_context *context, bl_connection **out,
                                         bl_error *err);

/* The same for a connection that runs scripts. It waits for an answer without a time limit. */
BL_MUST_USE bl_status bl_connection_open_for_scripts(const bl_context *context, bl_connection **out,
                                                     bl_error *err);
void bl_connection_free(bl_connection *connection);

/* For a thread that takes the connection over, and has a stop flag of its own. */
void bl_connection_set_context(bl_connection *connection, const bl_context *context);

bool bl_connection_is_mariadb(const bl_connection *connection);
uint32_t bl_connection_version(const bl_connection *connection); /* 80402 for 8.4.2 */
const char *bl_connection_name(const bl_connection *connection); /* host and port, or the socket */
uint64_t bl_connection_idle_ms(const bl_connection *connection); /* waited since the last byte */
const char *bl_connection_user(const bl_connection *connection);

/* The session uses utf8mb4. Unread rows of an earlier query are discarded. */
BL_MUST_USE bl_status bl_connection_query(bl_connection *connection, const char *sql,
                                          bl_error *err);

/* Runs a SELECT as a prepared statement, so that the server need not format numbers and times. */
BL_MUST_USE bl_status bl_connection_query_typed(bl_connection *connection, const char *sql,
                                                bl_error *err);

/* Runs a statement and discards its rows, if any. */
BL_MUST_USE bl_status bl_connection_execute(bl_connection *connection, const char *sql,
                                            bl_error *err);

/* Sends statements that return no rows, and does not wait for them. */
BL_MUST_USE bl_status bl_connection_send_script(bl_connection *connection, bl_span sql,
                                                bl_error *err);

/*
 * How many rows the script's next statement matched. BL_END after the last; an error ends it too.
 */
BL_MUST_USE bl_status bl_connection_next_count(bl_connection *connection, uint64_t *rows,
                                               bl_error *err);

/* Like bl_connection_query, for a statement that may hold any bytes. */
BL_MUST_USE bl_status bl_connection_query_bytes(bl_connection *connection, bl_span sql,
                                                bl_error *err);

/* Cells are valid until the next call on the connection. SQL NULL has a NULL `data`. */
typedef struct bl_result_row {
    const bl_span *cells;
    size_t count;
    const bl_cell_type *types; /* NULL where all cells are text */
} bl_result_row;

/* Rows are streamed. BL_END after the last. A row of fewer than `least` cells is an error. */
BL_MUST_USE bl_status bl_connection_next_row(bl_connection *connection, size_t least,
                                             bl_result_row *row, bl_error *err);

/* With `by_gtid`, MySQL's COM_BINLOG_DUMP_GTID. Otherwise an offset past 32 bits is refused. */
typedef struct bl_dump_request {
    const char *file;
    uint64_t offset;
    uint32_t replica_id;
    uint16_t flags;
    bool by_gtid;
    bl_span gtids; /* in the protocol's binary form */
} bl_dump_request;

BL_MUST_USE bl_status bl_connection_dump(bl_connection *connection, const bl_dump_request *request,
                                         bl_error *err);

/*
 * The next whole event of a dump, in place in the receive buffer and valid until the next call.
 * BL_AGAIN after `timeout_ms` (0 never waits), BL_END when the server ends the dump, and BL_FAILED
 * when it has sent nothing for the read timeout.
 */
BL_MUST_USE bl_status bl_connection_next_event(bl_connection *connection, int timeout_ms,
                                               bl_span *event, bl_error *err);

#endif
