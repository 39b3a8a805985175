/* How to reach a position on a server. Every start, restart and reconnect asks here. */
#ifndef BL_SOURCE_PLAN_H
#define BL_SOURCE_PLAN_H

#include "binlog/event.h"
#include "source/server.h"

typedef enum bl_plan_kind {
    BL_PLAN_OFFSET,    /* under 4 GiB, where the plain request fits */
    BL_PLAN_SEEK,      /* MySQL's GTID request takes 64 bits */
    BL_PLAN_ANCHOR,    /* from the last boundary under 4 GiB, discarding up to the target */
    BL_PLAN_FILE_START /* the same, with no such boundary known */
} bl_plan_kind;

typedef struct bl_plan {
    bl_plan_kind kind;
    uint64_t offset; /* to ask for; only BL_PLAN_SEEK's is past 32 bits */
} bl_plan;

bl_plan bl_plan_choose(const bl_bookmark *target, const bl_server_facts *facts);

void bl_plan_log(const bl_context *context, bl_plan plan, const bl_position *target);

#endif
