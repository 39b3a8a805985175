/* The views, triggers and stored functions that a server has today. */
#ifndef BL_CAPTURE_PROGRAMS_H
#define BL_CAPTURE_PROGRAMS_H

#include "schema/schema.h"
#include "source/server.h"

/* Adds those that the account may see and that the schema lacks. */
BL_MUST_USE bl_status bl_read_programs(bl_server *server, bl_schema *schema, bl_error *err);

#endif
