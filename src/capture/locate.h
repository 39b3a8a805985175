/* Which real positions an offset that was cut to 32 bits can mean. */
#ifndef BL_CAPTURE_LOCATE_H
#define BL_CAPTURE_LOCATE_H

#include "binlane/locate.h"
#include "source/server.h"

/* Reads the file from the server, or with none from the configured files. */
BL_MUST_USE bl_status bl_locate_in(const bl_context *context, bl_server *server,
                                   const bl_position *wrapped, bl_candidate_fn *report, void *user,
                                   bl_error *err);

/* Adds to the error of a start that is no boundary what it may have meant. */
bl_status bl_locate_advise(const bl_context *context, bl_server *server, const bl_position *start,
                           bl_error *err);

#endif
