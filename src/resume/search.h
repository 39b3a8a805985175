/* Searches of a server's binlog, each on its own connection beside the main stream. */
#ifndef BL_RESUME_SEARCH_H
#define BL_RESUME_SEARCH_H

#include "schema/schema.h"
#include "source/server.h"
#include "transaction/prepared.h"

/* Whether the position is an event boundary between two transactions. */
BL_MUST_USE bl_status bl_search_is_between_transactions(bl_server *server,
                                                        const bl_position *position, bool *between,
                                                        bl_error *err);

/* When the server created the file, in seconds since the epoch. */
BL_MUST_USE bl_status bl_search_file_time(bl_server *server, const char *file, uint32_t *time,
                                          bl_error *err);

/* It may take over effects, and leave them zeroed. */
typedef bl_status bl_ddl_seen_fn(void *user, bl_outcome *outcome, const bl_event *event,
                                 bl_error *err);

typedef struct bl_ddl_observer {
    bl_ddl_seen_fn *seen;
    void *user;
    bl_schema *schema; /* the statements are applied to it; NULL if it is not needed */
} bl_ddl_observer;

/* Where a search starts and, if that is inside a transaction's rows, where the transaction ends. */
typedef struct bl_search_start {
    bl_resume_point at;
    uint64_t transaction_end; /* 0 if unknown */
} bl_search_start;

/* Reports every statement from `from` up to `until`. */
BL_MUST_USE bl_status bl_search_ddl(bl_server *server, const bl_search_start *from,
                                    const bl_position *until, bl_ddl_observer observer,
                                    bl_error *err);

/* Searches backwards from an XA COMMIT for its XA PREPARE, and adds that to `prepared` if found. */
BL_MUST_USE bl_status bl_search_xa_prepare(bl_server *server, const char *xid,
                                           const bl_position *commit, bl_prepared *prepared,
                                           bl_error *err);

#endif
