/* What --from means on a particular server. */
#ifndef BL_CAPTURE_ORIGIN_H
#define BL_CAPTURE_ORIGIN_H

#include "capture/bound.h"
#include "source/source.h"

typedef struct bl_origin {
    bl_source_start start;
    bool gtids_known; /* `executed` is exactly what was logged before the start */
    bl_gtid_set executed;
} bl_origin;

/* What must be learnt about the log before the start, by reading from the start of its file. */
typedef enum bl_origin_need {
    BL_ORIGIN_FOR_EVENTS,  /* nothing */
    BL_ORIGIN_FOR_CHANGES, /* the transaction that the start is in */
    BL_ORIGIN_FOR_STATE    /* and all earlier GTIDs, unless that takes long */
} bl_origin_need;

/*
 * Turns "now" and "earliest" into positions, and gives a time the position by which it is surely
 * reached, if there is one. The caller clears `origin->executed`.
 */
BL_MUST_USE bl_status bl_origin_find(bl_server *server, bl_bound *from, bl_origin_need need,
                                     bl_origin *origin, bl_error *err);

#endif
