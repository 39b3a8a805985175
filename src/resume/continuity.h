/* Verifies that a server can resume a stream from its checkpoint without losing changes. */
#ifndef BL_RESUME_CONTINUITY_H
#define BL_RESUME_CONTINUITY_H

#include "resume/checkpoint.h"

/*
 * Sets `by_gtids` to false if the checkpoint's position is valid on this server. True means that
 * the position is another server's or was purged, but resuming by GTIDs is safe: the server has
 * every delivered transaction and has purged no other.
 */
BL_MUST_USE bl_status bl_verify_continuity(bl_server *server, const bl_checkpoint *checkpoint,
                                           bool *by_gtids, bl_error *err);

#endif
