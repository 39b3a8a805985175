#include "source/wrap_check.h"

#include <stdio.h>

bl_status bl_wrap_check_event(bl_wrap_check *check, const bl_event *event, bl_error *err)
{
    int policy = check->context->config->past_4gib;
    if (policy == BL_PAST_4GIB_FAIL)
        return bl_fail(err, BL_BLOCKED,
                       "%s passes 4 GiB at offset %" PRIu64
                       ", and --past-4gib is fail. With --past-4gib resume the stream continues, "
                       "with correct 64-bit positions",
                       event->file, event->start);
    if (strcmp(check->file, event->file) == 0)
        return BL_OK;
    (void)snprintf(check->file, sizeof check->file, "%s", event->file);
    check->count++;
    bl_log(check->context, BL_LOG_WARNING,
           "%s has crossed 4 GiB, where the positions in its event headers wrap; %s", event->file,
           policy == BL_PAST_4GIB_HOLD
               ? "no checkpoint is saved until the next file"
               : "binlane's positions stay correct, but other tools may misread the file");
    return BL_OK;
}
