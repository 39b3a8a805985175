/* Questions that are answered by reading part of a server's log beside the stream. */
#ifndef BL_CAPTURE_LOOK_ASIDE_H
#define BL_CAPTURE_LOOK_ASIDE_H

#include "capture/prepared.h"
#include "schema/schema.h"
#include "source/server.h"

/* Whether a stream can start at this position: it is an event boundary between transactions. */
BL_MUST_USE bl_status bl_look_between_transactions(bl_server *server, const bl_position *position,
                                                   bool *between, bl_error *err);

/* When the server opened the file, in seconds. */
BL_MUST_USE bl_status bl_look_file_time(bl_server *server, const char *file, uint32_t *time,
                                        bl_error *err);

typedef bl_status bl_ddl_seen_fn(void *user, const bl_outcome *outcome, const bl_event *event,
                                 bl_error *err);

/* A place in the log, and if it is among a transaction's rows, where that ends. */
typedef struct bl_search_start {
    bl_bookmark at;
    uint64_t transaction_end; /* 0 where that is not known */
} bl_search_start;

/* Reports every statement from `from` up to `until`. */
BL_MUST_USE bl_status bl_look_for_ddl(bl_server *server, const bl_search_start *from,
                                      const bl_position *until, bl_ddl_seen_fn *seen, void *user,
                                      bl_error *err);

/* Searches backwards from a commit for its XA PREPARE, and adds it to `prepared` if it is found. */
BL_MUST_USE bl_status bl_look_for_prepared(bl_server *server, const char *xid,
                                           const bl_position *commit, bl_prepared *prepared,
                                           bl_error *err);

#endif
