#include "source/crossing.h"

#include <stdio.h>

bl_status bl_crossing_note(bl_crossing *crossing, const bl_event *event, bl_error *err)
{
    int policy = crossing->context->config->past_4gib;
    if (policy == BL_PAST_4GIB_FAIL)
        return bl_fail(err, BL_BLOCKED,
                       "%s passes 4 GiB at offset %" PRIu64
                       ", and --past-4gib is fail. With --past-4gib resume the stream goes on, "
                       "with true positions",
                       event->file, event->start);
    if (strcmp(crossing->file, event->file) == 0)
        return BL_OK;
    (void)snprintf(crossing->file, sizeof crossing->file, "%s", event->file);
    crossing->count++;
    bl_log(crossing->context, BL_LOG_WARNING,
           "%s has crossed 4 GiB, where the positions in its event headers wrap; %s", event->file,
           policy == BL_PAST_4GIB_HOLD ? "no checkpoint is saved until the next file"
                                       : "ours stay true, but other tools may misread it");
    return BL_OK;
}
