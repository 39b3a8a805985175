#include "source/plan.h"

bl_plan bl_plan_choose(const bl_bookmark *target, const bl_server_facts *facts)
{
    /* The event before the target is read again: it shows that the file is still the same. */
    uint64_t witness = target->trail.event_start;
    uint64_t first = witness != 0 ? witness : target->position.offset;
    if (target->position.offset < BL_WRAP)
        return (bl_plan){BL_PLAN_OFFSET, first};
    if (facts->gtids && !facts->mariadb)
        return (bl_plan){BL_PLAN_SEEK, first};
    uint64_t anchor = target->trail.anchor;
    if (anchor > BL_FIRST_OFFSET && anchor < BL_WRAP)
        return (bl_plan){BL_PLAN_ANCHOR, anchor};
    return (bl_plan){BL_PLAN_FILE_START, BL_FIRST_OFFSET};
}

void bl_plan_log(const bl_context *context, bl_plan plan, const bl_position *target)
{
    if (plan.kind == BL_PLAN_OFFSET || plan.kind == BL_PLAN_SEEK)
        bl_log(context, BL_LOG_INFO, "resume plan for " BL_POSITION_FORMAT ": %s",
               BL_POSITION_ARGS(*target),
               plan.kind == BL_PLAN_SEEK ? "direct 64-bit seek" : "ask for that offset");
    else
        bl_log(context, BL_LOG_INFO,
               "resume plan for " BL_POSITION_FORMAT ": read from %s at offset %" PRIu64
               " and discard %" PRIu64 " bytes",
               BL_POSITION_ARGS(*target),
               plan.kind == BL_PLAN_ANCHOR ? "the anchor" : "the file's start", plan.offset,
               target->offset - plan.offset);
}
