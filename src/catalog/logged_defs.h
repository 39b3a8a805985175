/* Definitions from the DDL in the part of the server's binlog that lies before a position. */
#ifndef BL_CATALOG_LOGGED_DEFS_H
#define BL_CATALOG_LOGGED_DEFS_H

#include "schema/schema.h"
#include "source/server.h"

/*
 * Reads the binlog from its oldest file up to `at`. `charset_at` gives a database's character set
 * at `at`. The caller frees the schema, also after an error.
 */
BL_MUST_USE bl_status bl_read_logged_defs(bl_server *server, const bl_position *at,
                                          bl_db_charset_fn *charset_at, void *user, bl_schema **out,
                                          bl_error *err);

#endif
