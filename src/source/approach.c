#include "source/approach.h"

#include <stdio.h>

#include "client/clock.h"

void bl_approach_start(bl_approach *approach, const bl_bookmark *target, const bl_context *progress)
{
    approach->active = true;
    approach->target = *target;
    approach->progress = progress;
    approach->reported_ms = bl_clock_ms();
}

void bl_event_make_mark(bl_event *event)
{
    event->type = BL_EVENT_HEARTBEAT;
    event->start = event->end;
    event->bytes = event->body = bl_span_of(NULL, 0);
}

bl_status bl_approach_fail(const bl_approach *approach, bl_source *source, const char *detail,
                           bl_error *err)
{
    const bl_bookmark *target = &approach->target;
    if (target->trail.file_mark != 0)
        return bl_fail(err, BL_BLOCKED,
                       "%s has the name of the file that was read up to offset %" PRIu64
                       ", but different content (%s). The log was reset or rewritten, or this is "
                       "another server. `binlane state set` chooses a new start",
                       BL_POSITION_ARGS(target->position), detail);
    source->misplaced = true;
    return bl_fail(err, BL_BLOCKED, BL_POSITION_FORMAT " is not an event boundary: %s",
                   BL_POSITION_ARGS(target->position), detail);
}

static void report(bl_approach *approach, const bl_event *event)
{
    if (!approach->progress || !bl_progress_is_due(&approach->reported_ms))
        return;
    const bl_position *target = &approach->target.position;
    bl_log(approach->progress, BL_LOG_PROGRESS,
           "skipping to " BL_POSITION_FORMAT ": at %" PRIu64 " (%" PRIu64 "%%), %" PRIu64
           " MiB to go",
           BL_POSITION_ARGS(*target), event->end, event->end * 100 / target->offset,
           (target->offset - event->end) >> 20);
}

bl_status bl_approach_see(bl_approach *approach, bl_source *source, const bl_event *event,
                          bl_error *err)
{
    const bl_trail *expected = &approach->target.trail;
    uint64_t offset = approach->target.position.offset;
    if (strcmp(event->file, approach->target.position.file) != 0)
        return bl_approach_fail(approach, source, "the file ends before it", err);
    if (expected->file_mark != 0 && expected->file_mark != event->trail.file_mark)
        return bl_approach_fail(approach, source, "its fingerprint differs", err);
    if (event->end < offset) {
        report(approach, event);
        return BL_OK;
    }
    if (event->end > offset && event->start != offset) {
        char detail[128];
        (void)snprintf(detail, sizeof detail,
                       "the offset is inside the %s event from %" PRIu64 " to %" PRIu64,
                       bl_event_name(event->type), event->start, event->end);
        return bl_approach_fail(approach, source, detail, err);
    }
    if (expected->event_start != 0 && (expected->event_start != event->trail.event_start ||
                                       expected->event_mark != event->trail.event_mark))
        return bl_approach_fail(approach, source, "another event ends there", err);
    approach->active = false;
    return BL_OK;
}
