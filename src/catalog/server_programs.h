/* Reads the server's current views, triggers and stored functions. */
#ifndef BL_CATALOG_SERVER_PROGRAMS_H
#define BL_CATALOG_SERVER_PROGRAMS_H

#include "schema/schema.h"
#include "source/server.h"

/* Adds those that are visible to the account and missing from the schema. */
BL_MUST_USE bl_status bl_read_programs(bl_server *server, bl_schema *schema, bl_error *err);

#endif
