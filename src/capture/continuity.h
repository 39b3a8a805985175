/* Proof that a server can take a stream on from its checkpoint with nothing lost. */
#ifndef BL_CAPTURE_CONTINUITY_H
#define BL_CAPTURE_CONTINUITY_H

#include "capture/checkpoint.h"

/*
 * Without `by_gtids`, the checkpoint's position holds on this server. With it, the server has all
 * that was seen and has purged nothing else, but the position is another server's or is gone.
 */
BL_MUST_USE bl_status bl_prove_continuity(bl_server *server, const bl_checkpoint *checkpoint,
                                          bool *by_gtids, bl_error *err);

#endif
