/* Resolves --from to a start position on a particular server. */
#ifndef BL_RESUME_ORIGIN_H
#define BL_RESUME_ORIGIN_H

#include "resume/bound.h"
#include "source/source.h"

typedef struct bl_origin {
    bl_source_start start;
    bool gtids_known; /* `executed` is exactly what was logged before the start */
    bl_gtid_set executed;
} bl_origin;

/* What the caller must know of the binlog before the start. It may take reading the whole file. */
typedef enum bl_origin_need {
    BL_ORIGIN_FOR_EVENTS,  /* nothing */
    BL_ORIGIN_FOR_CHANGES, /* the transaction that contains the start */
    BL_ORIGIN_FOR_STATE    /* also all earlier GTIDs, if that is quick */
} bl_origin_need;

/*
 * Turns "now" and "earliest" into positions. For a time in the past, sets `from->position` to the
 * binlog's current end, as an upper bound. The caller clears `origin->executed`.
 */
BL_MUST_USE bl_status bl_origin_find(bl_server *server, bl_bound *from, bl_origin_need need,
                                     bl_origin *origin, bl_error *err);

#endif
