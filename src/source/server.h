/* A server as the stream knows it: who it is, and what its log holds. */
#ifndef BL_SOURCE_SERVER_H
#define BL_SOURCE_SERVER_H

#include "binlog/gtid_set.h"
#include "client/sql.h"

enum {
    BL_IDENTITY_SIZE = 64
};

typedef struct bl_server_facts {
    char identity[BL_IDENTITY_SIZE]; /* MySQL's server_uuid, or mariadb-SERVER_ID */
    uint32_t version;
    bool mariadb;
    bool gtids; /* every transaction has one */
    bool logs_rows;
    bool full_images;
    bool fold_names;
} bl_server_facts;

typedef struct bl_server {
    const bl_context *context;
    bl_connection *connection; /* for queries; NULL while it is lost */
    bl_server_facts facts;
    bool replaced; /* another server now answers at the address */
} bl_server;

typedef struct bl_log_files {
    bl_position *ends; /* each file with its size, oldest first; there is at least one */
    size_t count;
} bl_log_files;

/* Refuses a server whose binary log is off. */
BL_MUST_USE bl_status bl_server_open(const bl_context *context, bl_server **out, bl_error *err);
void bl_server_free(bl_server *server);

/* One more connection. If another server answers, that sets `replaced` and is BL_BLOCKED. */
BL_MUST_USE bl_status bl_server_connect(bl_server *server, bl_connection **out, bl_error *err);

/* Takes whichever server answers now for the one that we talk to. */
BL_MUST_USE bl_status bl_server_adopt(bl_server *server, bl_error *err);

/* Reconnects as needed. The rows are then read from `server->connection`. */
BL_MUST_USE bl_status bl_server_query(bl_server *server, const char *sql, bl_error *err);

/* Likewise, with a pattern for bl_sql_fill. */
BL_MUST_USE bl_status bl_server_query_about(bl_server *server, const char *pattern,
                                            const bl_sql_names *names, bl_error *err);

/* The next row of a result, which must be there. */
BL_MUST_USE bl_status bl_first_row(bl_connection *connection, size_t least, bl_result_row *row,
                                   bl_error *err);

/* bl_server_query with the first row, which must be there. */
BL_MUST_USE bl_status bl_server_query_row(bl_server *server, const char *sql, size_t least,
                                          bl_result_row *row, bl_error *err);

/* Adds the GTIDs in the first cell to the set. */
BL_MUST_USE bl_status bl_server_query_gtids(bl_server *server, const char *sql, bl_gtid_set *set,
                                            bl_error *err);

BL_MUST_USE bl_status bl_server_log_end(bl_server *server, bl_position *end, bl_error *err);

/* The caller frees `files->ends`, also after an error. */
BL_MUST_USE bl_status bl_server_log_files(bl_server *server, bl_log_files *files, bl_error *err);

/* The file's size, or NULL when the server has no such file. */
const bl_position *bl_log_files_find(const bl_log_files *files, const char *file);

/* BL_BLOCKED, with the cause, unless the log reaches that position. */
BL_MUST_USE bl_status bl_log_files_require(const bl_log_files *files, const bl_position *position,
                                           bl_error *err);

/* Adds to a refusal the GRANT that lifts it. Returns the error's status. */
bl_status bl_server_advise_grant(const bl_server *server, bl_error *err);

#endif
