/* Scripts, COPY and queries through libpq, without blocking. */
#include <poll.h>

#include "database/postgres/libpq.h"

enum {
    MAX_SCRIPT_SIZE = (1 << 30) - 1024
};

/* Undoes whatever settings would change how values are read or printed, or end a long load. */
static const char session_setup[] =
    "SET standard_conforming_strings = on; SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD';"
    "SET IntervalStyle = postgres; SET extra_float_digits = 3; SET bytea_output = hex;"
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET jit = off;"
    "SET default_transaction_isolation = 'read committed'";

static bl_status fail_lost(bl_target *target, bl_error *err)
{
    (void)bl_postgres_fail(target->connection, BL_FAILED, err);
    return bl_error_wrap(err, "lost the connection to %s", target->name);
}

/*
 * Connections, deadlocks, resources, shutdowns, I/O, lock timeouts, and a primary that is no more.
 */
static bool is_transient(const char *state)
{
    static const char *const starts[] = {"08", "40", "53", "57", "58", "55P03", "25006"};
    for (size_t i = 0; i < BL_COUNT(starts); i++) {
        if (bl_span_starts_with(bl_span_text(state), starts[i]))
            return true;
    }
    return false;
}

static bl_status fail_result(bl_target *target, const PGresult *result, bl_error *err)
{
    const bl_libpq *pq = &((bl_postgres *)target->connection)->pq;
    const char *state = pq->resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq->resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = pq->resultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    if (!state || !message)
        return fail_lost(target, err);
    bl_span rest = bl_span_text(detail ? detail : "");
    bl_span line = bl_span_split(&rest, '\n');
    line.size -= bl_span_ends_with(line, ".");
    return bl_fail(err, is_transient(state) ? BL_FAILED : BL_BLOCKED, "%s%s%.*s (SQLSTATE %s)",
                   message, detail ? ". " : "", line.size > 300 ? 300 : (int)line.size, line.data,
                   state);
}

/* The server may be waiting for us to read, before it reads on. */
static bl_status flush(bl_target *target, bl_error *err)
{
    const bl_postgres *postgres = target->connection;
    for (int left; (left = postgres->pq.flush(postgres->connection)) != 0;) {
        bl_status status =
            left < 0 ? BL_OK : bl_postgres_wait(target, POLLIN | POLLOUT, UINT64_MAX);
        if (status != BL_OK)
            return status;
        if (left < 0 || !postgres->pq.consumeInput(postgres->connection))
            return fail_lost(target, err);
    }
    return BL_OK;
}

/* Replaces `row` with the next result. BL_END after the last. */
static bl_status receive(bl_target *target, bl_error *err)
{
    bl_postgres *postgres = target->connection;
    const bl_libpq *pq = &postgres->pq;
    pq->clear(postgres->row);
    postgres->row = NULL;
    while (postgres->has_results && pq->isBusy(postgres->connection)) {
        bl_status status = bl_postgres_wait(target, POLLIN, UINT64_MAX);
        if (status != BL_OK)
            return status;
        if (!pq->consumeInput(postgres->connection))
            return fail_lost(target, err);
    }
    postgres->row = postgres->has_results ? pq->getResult(postgres->connection) : NULL;
    postgres->has_results = postgres->row != NULL;
    if (!postgres->row)
        return BL_END;
    return pq->resultStatus(postgres->row) == PGRES_FATAL_ERROR
               ? fail_result(target, postgres->row, err)
               : BL_OK;
}

static bl_status start_query(bl_target *target, bl_span sql, bl_error *err)
{
    bl_postgres *postgres = target->connection;
    bl_status status = BL_OK;
    while (status == BL_OK || status == BL_BLOCKED)
        status = receive(target, err);
    if (status != BL_END)
        return status;
    if (!postgres->pq.sendQuery(postgres->connection, (const char *)sql.data))
        return fail_lost(target, err);
    postgres->has_results = true;
    return BL_OK;
}

static bl_status copy_rows(bl_target *target, bl_span rows, bl_error *err)
{
    const bl_postgres *postgres = target->connection;
    bl_status status = receive(target, err);
    if (status != BL_OK)
        return status == BL_END ? fail_lost(target, err) : status;
    if (rows.size > MAX_SCRIPT_SIZE)
        return bl_fail(err, BL_BLOCKED, "a row has more than the 1 GB that PostgreSQL takes");
    if (postgres->pq.putCopyData(postgres->connection, (const char *)rows.data, (int)rows.size) !=
            1 ||
        postgres->pq.putCopyEnd(postgres->connection, NULL) != 1)
        return fail_lost(target, err);
    return flush(target, err);
}

static bl_status send_script(bl_target *target, bl_span script, bl_span rows, bl_error *err)
{
    bl_status status = start_query(target, script, err);
    if (status == BL_OK)
        status = flush(target, err);
    return status == BL_OK && rows.size > 0 ? copy_rows(target, rows, err) : status;
}

static bl_status next_count(bl_target *target, uint64_t *count, bl_error *err)
{
    const bl_postgres *postgres = target->connection;
    bl_status status = receive(target, err);
    if (status != BL_OK ||
        !bl_span_to_u64(bl_span_text(postgres->pq.cmdTuples(postgres->row)), count))
        *count = 0;
    return status;
}

static bl_status query(bl_target *target, bl_span sql, bl_error *err)
{
    const bl_postgres *postgres = target->connection;
    bl_status status = start_query(target, sql, err);
    if (status != BL_OK)
        return status;
    postgres->pq.setSingleRowMode(postgres->connection);
    return flush(target, err);
}

static bl_status next_row(bl_target *target, size_t least, const bl_span **cells, bl_error *err)
{
    bl_postgres *postgres = target->connection;
    const bl_libpq *pq = &postgres->pq;
    bl_status status = receive(target, err);
    while (status == BL_OK && pq->resultStatus(postgres->row) != PGRES_SINGLE_TUPLE)
        status = receive(target, err);
    if (status != BL_OK)
        return status;
    if ((size_t)pq->nfields(postgres->row) < least)
        return bl_fail(err, BL_FAILED, "the target sent a row with too few columns");
    bl_span *out = (bl_span *)bl_buffer_reserve(&postgres->cells, least * sizeof *out);
    for (int i = 0; out && i < (int)least; i++) {
        bool is_null = pq->getisnull(postgres->row, 0, i);
        out[i] = bl_span_of(is_null ? NULL : pq->getvalue(postgres->row, 0, i),
                            (size_t)pq->getlength(postgres->row, 0, i));
    }
    *cells = out;
    return bl_buffer_check(&postgres->cells, err);
}

static bl_status connect_target(bl_target *target, const char *address, bl_store_access access,
                                bl_error *err)
{
    (void)access;
    target->max_script_size = MAX_SCRIPT_SIZE;
    bl_status status = bl_postgres_connect(target, address, err);
    if (status == BL_OK)
        status = send_script(target, bl_span_text(session_setup), bl_span_of(NULL, 0), err);
    while (status == BL_OK)
        status = receive(target, err);
    return status == BL_END ? BL_OK : status;
}

const bl_driver bl_postgres_driver = {
    connect_target, bl_postgres_close, send_script, next_count, query, next_row,
};
