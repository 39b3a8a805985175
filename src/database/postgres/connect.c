/* Loads libpq and logs in. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/socket.h"
#include "database/postgres/libpq.h"
#include "os/clock.h"
#include "os/library.h"

static const bl_library_function functions[] = {
#define FUNCTION_ROW(name) {"PQ" #name, offsetof(bl_libpq, name)},
    BL_LIBPQ_FUNCTIONS(FUNCTION_ROW)};

bl_status bl_postgres_wait(bl_target *target, short events, uint64_t timeout_ms)
{
    const bl_postgres *postgres = target->connection;
    bl_socket socket = {.context = &target->link,
                        .fd = postgres->pq.socket(postgres->connection),
                        .awaited = events};
    uint64_t waited_ms = 0;
    return socket.fd < 0 ? BL_OK : bl_socket_wait(&socket, timeout_ms, &waited_ms);
}

bl_status bl_postgres_fail(const bl_postgres *postgres, bl_status status, bl_error *err)
{
    bl_span rest = bl_span_text(postgres->pq.errorMessage(postgres->connection));
    bl_span line = bl_span_trim(bl_span_split(&rest, '\n'));
    return bl_fail(err, status, "%.*s", BL_SPAN_ARGS(line));
}

/* libpq gives the SQLSTATE of a failed login only as part of its message. */
static bl_status fail_login(const bl_postgres *postgres, bl_error *err)
{
    static const char *const refusals[] = {
        " 28P01: ", " 28000: ", " 3D000: ", " 42501: ", "certificate", "SSL was required"};
    if (postgres->pq.connectionNeedsPassword(postgres->connection)) {
        (void)bl_postgres_fail(postgres, BL_BLOCKED, err);
        return bl_error_advise(err, "Put the password in the URL, in PGPASSWORD or in a "
                                    "--to-password-file");
    }
    bool is_refused = false;
    for (size_t i = 0; i < BL_COUNT(refusals); i++)
        is_refused |= strstr(postgres->pq.errorMessage(postgres->connection), refusals[i]) != NULL;
    return bl_postgres_fail(postgres, is_refused ? BL_BLOCKED : BL_FAILED, err);
}

static bl_status log_in(bl_target *target, bl_postgres *postgres, bl_error *err)
{
    uint64_t timeout_ms = target->link_config.connect_timeout;
    PostgresPollingStatusType need = PGRES_POLLING_WRITING;
    while (need == PGRES_POLLING_READING || need == PGRES_POLLING_WRITING) {
        bl_status status =
            bl_postgres_wait(target, need == PGRES_POLLING_READING ? POLLIN : POLLOUT, timeout_ms);
        if (status == BL_AGAIN)
            return bl_fail(err, BL_FAILED, "cannot connect to %s: timed out after %" PRIu64 " ms",
                           target->name, timeout_ms);
        if (status != BL_OK)
            return status;
        need = postgres->pq.connectPoll(postgres->connection);
    }
    return need == PGRES_POLLING_OK ? BL_OK : fail_login(postgres, err);
}

static const char **with_final_null(const bl_text_list *list)
{
    const char **items = (const char **)calloc(list->count + 1, sizeof *items);
    for (size_t i = 0; items && i < list->count; i++)
        items[i] = list->items[i];
    return items;
}

static bl_status start(bl_target *target, bl_postgres *postgres, const char *address, bl_error *err)
{
    bl_postgres_parameters parameters = {0};
    bl_status status =
        bl_postgres_read_url(address, target->link_config.password_file, &parameters, err);
    const char **keys = with_final_null(&parameters.keys);
    const char **values = with_final_null(&parameters.values);
    if (status == BL_OK && keys && values)
        postgres->connection = postgres->pq.connectStartParams(keys, values, 1);
    free((void *)keys);
    free((void *)values);
    bl_text_list_clear(&parameters.keys);
    bl_text_list_clear(&parameters.values);
    if (status != BL_OK || !postgres->connection)
        return status == BL_OK ? bl_fail_memory(err) : status;
    if (postgres->pq.status(postgres->connection) != CONNECTION_BAD)
        return BL_OK;
    bool is_misspelled = strstr(postgres->pq.errorMessage(postgres->connection), "invalid ");
    return bl_postgres_fail(postgres, is_misspelled ? BL_USAGE : BL_FAILED, err);
}

static void log_notice(void *user, const char *message)
{
    bl_span rest = bl_span_text(message);
    bl_span line = bl_span_split(&rest, '\n');
    bl_log(user, BL_LOG_DEBUG, "the target says: %.*s", BL_SPAN_ARGS(line));
}

bl_status bl_postgres_connect(bl_target *target, const char *address, bl_error *err)
{
    bl_postgres *postgres = target->connection = calloc(1, sizeof *postgres);
    if (!postgres)
        return bl_fail_memory(err);
    const bl_libpq *pq = &postgres->pq;
    if (bl_library_load("libpq.so.5", functions, BL_COUNT(functions), &postgres->pq, err) !=
        BL_OK) {
        bl_error_prepend(err, "postgres:// needs libpq");
        return bl_error_advise(err, "On Debian or Ubuntu, install libpq5");
    }
    bl_status status = start(target, postgres, address, err);
    if (status != BL_OK)
        return status;
    PGconn *connection = postgres->connection;
    (void)snprintf(target->name, sizeof target->name, "%s:%s/%s", pq->host(connection),
                   pq->port(connection), pq->db(connection));
    pq->setErrorVerbosity(connection, PQERRORS_VERBOSE);
    pq->setNoticeProcessor(connection, log_notice, &target->link);
    if ((status = log_in(target, postgres, err)) != BL_OK)
        return status;
    pq->setErrorVerbosity(connection, PQERRORS_TERSE);
    target->version = (uint32_t)pq->serverVersion(connection);
    return pq->setnonblocking(connection, 1) == 0 ? BL_OK
                                                  : bl_postgres_fail(postgres, BL_FAILED, err);
}

void bl_postgres_close(void *connection)
{
    bl_postgres *postgres = connection;
    if (postgres->row)
        postgres->pq.clear(postgres->row);
    if (postgres->connection)
        postgres->pq.finish(postgres->connection);
    bl_buffer_clear(&postgres->cells);
    free(postgres);
}
