/* Finds the event boundaries that an offset truncated to 32 bits can stand for. */
#ifndef BL_RESUME_LOCATE_H
#define BL_RESUME_LOCATE_H

#include "binlane/locate.h"
#include "source/server.h"

/* Reads the file from the server, or from the configured files if `server` is NULL. */
BL_MUST_USE bl_status bl_locate_in(const bl_context *context, bl_server *server,
                                   const bl_position *wrapped, bl_candidate_fn *report, void *user,
                                   bl_error *err);

/* For a start that is not an event boundary: appends the candidate positions to the error. */
bl_status bl_locate_advise(const bl_context *context, bl_server *server, const bl_position *start,
                           bl_error *err);

#endif
