#include "source/plan.h"

bl_plan bl_plan_choose(const bl_resume_point *target, const bl_server_facts *facts)
{
    /* Read the event before the target again, to verify that the file has not changed. */
    uint64_t previous_event = target->resume_info.event_start;
    uint64_t first = previous_event != 0 ? previous_event : target->position.offset;
    if (target->position.offset < BL_WRAP)
        return (bl_plan){BL_PLAN_OFFSET, first};
    if (facts->gtids && !facts->mariadb)
        return (bl_plan){BL_PLAN_SEEK, first};
    uint64_t anchor = target->resume_info.anchor;
    if (anchor > BL_FIRST_OFFSET && anchor < BL_WRAP)
        return (bl_plan){BL_PLAN_ANCHOR, anchor};
    return (bl_plan){BL_PLAN_FILE_START, BL_FIRST_OFFSET};
}

void bl_plan_log(const bl_context *context, bl_plan plan, const bl_position *target)
{
    if (target->offset < BL_WRAP)
        bl_log(context, BL_LOG_INFO, "streaming from " BL_POSITION_FORMAT,
               BL_POSITION_ARGS(*target));
    else if (plan.kind == BL_PLAN_SEEK)
        bl_log(context, BL_LOG_INFO,
               "streaming from " BL_POSITION_FORMAT ", past 4 GiB: direct 64-bit seek",
               BL_POSITION_ARGS(*target));
    else
        bl_log(context, BL_LOG_INFO,
               "streaming from " BL_POSITION_FORMAT ", past 4 GiB: read from %s at offset %" PRIu64
               " and discard %" PRIu64 " bytes",
               BL_POSITION_ARGS(*target),
               plan.kind == BL_PLAN_ANCHOR ? "the anchor" : "the file's start", plan.offset,
               target->offset - plan.offset);
}
