/* libpq, loaded on demand, and a connection through it. */
#ifndef BL_DATABASE_POSTGRES_LIBPQ_H
#define BL_DATABASE_POSTGRES_LIBPQ_H

#include <libpq-fe.h>

#include "database/postgres/postgres.h"

/* clang-format off */
#define BL_LIBPQ_FUNCTIONS(X) \
    X(connectStartParams) X(connectPoll) X(status) X(socket) X(finish) X(errorMessage) \
    X(connectionNeedsPassword) X(setErrorVerbosity) X(setNoticeProcessor) X(setnonblocking) \
    X(host) X(port) X(db) X(serverVersion) X(sendQuery) X(setSingleRowMode) X(flush) \
    X(consumeInput) X(isBusy) X(getResult) X(resultStatus) X(resultErrorField) X(cmdTuples) \
    X(clear) X(putCopyData) X(putCopyEnd) X(nfields) X(getvalue) X(getlength) X(getisnull)
/* clang-format on */

/* Each member is the function PQMEMBER. */
typedef struct bl_libpq {
#define BL_LIBPQ_MEMBER(name) __typeof__(PQ##name) *(name);
    BL_LIBPQ_FUNCTIONS(BL_LIBPQ_MEMBER)
#undef BL_LIBPQ_MEMBER
} bl_libpq;

typedef struct bl_postgres {
    bl_libpq pq;
    PGconn *connection;
    bool has_results; /* that are not read yet */
    PGresult *row;
    bl_buffer cells;
} bl_postgres;

/* connect.c */

/* Sets the target's `connection` to a bl_postgres, even if it fails. */
BL_MUST_USE bl_status bl_postgres_connect(bl_target *target, const char *address, bl_error *err);
void bl_postgres_close(void *connection);

/* BL_OK when the socket is ready for the poll events, BL_AGAIN after the timeout, or BL_STOPPED. */
BL_MUST_USE bl_status bl_postgres_wait(bl_target *target, short events, uint64_t timeout_ms);

/* Sets the error to libpq's last message, on one line. */
bl_status bl_postgres_fail(const bl_postgres *postgres, bl_status status, bl_error *err);

#endif
