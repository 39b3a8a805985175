/* The server error codes that binlane handles specially. */
#ifndef BL_WIRE_SERVER_ERRORS_H
#define BL_WIRE_SERVER_ERRORS_H

#include "base/error.h"

enum {
    BL_ER_TOO_MANY_CONNECTIONS = 1040,
    BL_ER_DB_ACCESS_DENIED = 1044,
    BL_ER_ACCESS_DENIED = 1045,
    BL_ER_BAD_DB = 1049,
    BL_ER_BAD_TABLE = 1051,
    BL_ER_BAD_FIELD = 1054,
    BL_ER_NO_SUCH_THREAD = 1094,
    BL_ER_HOST_IS_BLOCKED = 1129,
    BL_ER_HOST_NOT_PRIVILEGED = 1130,
    BL_ER_TABLE_ACCESS_DENIED = 1142,
    BL_ER_COLUMN_ACCESS_DENIED = 1143,
    BL_ER_NO_SUCH_TABLE = 1146,
    BL_ER_TOO_MANY_USER_CONNECTIONS = 1203,
    BL_ER_LOCK_WAIT_TIMEOUT = 1205,
    BL_ER_LOCK_DEADLOCK = 1213,
    BL_ER_USER_LIMIT_REACHED = 1226,
    BL_ER_SPECIFIC_ACCESS_DENIED = 1227,
    BL_ER_FATAL_READING_BINLOG = 1236,
    BL_ER_COLLATIONS_DIFFER = 1267,
    BL_ER_NO_BINARY_LOGGING = 1381,
    BL_ER_TABLE_DEF_CHANGED = 1412,
    BL_ER_TOO_MANY_PREPARED_STATEMENTS = 1461,
    BL_ER_ACCESS_DENIED_NO_PASSWORD = 1698,
    BL_ER_PASSWORD_EXPIRED = 1862,
    BL_ER_SECURE_TRANSPORT_REQUIRED = 3159,
    BL_ER_MARIADB_SAME_SERVER_ID = 4052
};

/* Whether the server refused for lack of a privilege. */
static inline bool bl_is_denied(bl_status status, const bl_error *err)
{
    if (status != BL_BLOCKED)
        return false;
    int code = err->server_code;
    return code == BL_ER_DB_ACCESS_DENIED || code == BL_ER_ACCESS_DENIED ||
           code == BL_ER_TABLE_ACCESS_DENIED || code == BL_ER_COLUMN_ACCESS_DENIED ||
           code == BL_ER_SPECIFIC_ACCESS_DENIED;
}

/* Whether the server has no such table, or no such database. */
static inline bool bl_is_missing(bl_status status, const bl_error *err)
{
    return status == BL_BLOCKED &&
           (err->server_code == BL_ER_NO_SUCH_TABLE || err->server_code == BL_ER_BAD_DB);
}

#endif
