/* Compares sets of GTIDs with what a server has executed and purged. */
#ifndef BL_RESUME_SERVER_GTIDS_H
#define BL_RESUME_SERVER_GTIDS_H

#include "source/server.h"

/* Adds to `missing` those of `wanted` that the server has not logged. */
BL_MUST_USE bl_status bl_query_missing_gtids(bl_server *server, const bl_gtid_set *wanted,
                                             bl_gtid_set *missing, bl_error *err);

/* Adds the part of MySQL's gtid_purged that was never in its binlog. */
BL_MUST_USE bl_status bl_query_unlogged_gtids(bl_server *server, bl_gtid_set *unlogged,
                                              bl_error *err);

/* BL_BLOCKED if a transaction that is not in `seen` is neither on the server nor in the archive. */
BL_MUST_USE bl_status bl_require_unpurged(bl_server *server, const bl_gtid_set *seen,
                                          bl_error *err);

#endif
