/* Servers answer almost every failed dump with error 1236. This tells its causes apart. */
#ifndef BL_SOURCE_DUMP_ERROR_H
#define BL_SOURCE_DUMP_ERROR_H

#include "source/server.h"

/*
 * Rewrites a refusal in `err`. `at` is where the dump stood, or has no file name for a start by
 * GTIDs. `unreadable` is set when the server found no event there.
 */
bl_status bl_dump_error_explain(bl_server *server, const bl_position *at, bool *unreadable,
                                bl_error *err);

#endif
