/* Watches the events before a target, to prove that it is the boundary it is taken for. */
#ifndef BL_SOURCE_APPROACH_H
#define BL_SOURCE_APPROACH_H

#include "base/context.h"
#include "source/source.h"

typedef struct bl_approach {
    bool active;
    bl_bookmark target;
    const bl_context *progress; /* where a long approach reports; NULL for nowhere */
    uint64_t reported_ms;
} bl_approach;

void bl_approach_start(bl_approach *approach, const bl_bookmark *target,
                       const bl_context *progress);

/* For each event and mark from the format description on. Clears `active` at the target. */
BL_MUST_USE bl_status bl_approach_see(bl_approach *approach, bl_source *source,
                                      const bl_event *event, bl_error *err);

/* The error for a log that ends, or a server that fails, before the target. */
bl_status bl_approach_fail(const bl_approach *approach, bl_source *source, const char *detail,
                           bl_error *err);

/* Turns an event into a mark at its end. */
void bl_event_make_mark(bl_event *event);

#endif
