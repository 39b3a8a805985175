/* Servers answer almost every failed binlog dump with error 1236. This finds the actual cause. */
#ifndef BL_SOURCE_DUMP_ERROR_H
#define BL_SOURCE_DUMP_ERROR_H

#include "source/server.h"

/*
 * Rewrites the server's error in `err`. `at` is the dump's position, with no file name for a start
 * by GTIDs. Sets `unreadable` when the server found no event there.
 */
bl_status bl_dump_error_explain(bl_server *server, const bl_position *at, bool *unreadable,
                                bl_error *err);

#endif
