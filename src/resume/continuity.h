/* Verifies that a server can resume a stream from its checkpoint without losing changes. */
#ifndef BL_RESUME_CONTINUITY_H
#define BL_RESUME_CONTINUITY_H

#include "resume/checkpoint.h"

typedef enum bl_resume_way {
    BL_RESUME_BY_POSITION,
    BL_RESUME_BY_GTIDS,   /* the position was purged, or may be another server's */
    BL_RESUME_BY_FAILOVER /* by GTIDs, on another server */
} bl_resume_way;

/*
 * A way by GTIDs is safe: the server has every delivered transaction and has purged no other. It
 * waits for a replica that is behind, and takes spare MariaDB GTIDs back out of the checkpoint.
 */
BL_MUST_USE bl_status bl_verify_continuity(bl_server *server, bl_checkpoint *checkpoint,
                                           bl_resume_way *way, bl_error *err);

#endif
