/* Chooses which offset to request so as to reach a position, which may be past 4 GiB. */
#ifndef BL_SOURCE_PLAN_H
#define BL_SOURCE_PLAN_H

#include "binlog/event.h"
#include "source/server.h"

typedef enum bl_plan_kind {
    BL_PLAN_OFFSET,    /* under 4 GiB: COM_BINLOG_DUMP's offset fits */
    BL_PLAN_SEEK,      /* COM_BINLOG_DUMP_GTID takes a 64-bit offset */
    BL_PLAN_ANCHOR,    /* read and discard from the last boundary under 4 GiB */
    BL_PLAN_FILE_START /* read and discard from the start of the file */
} bl_plan_kind;

typedef struct bl_plan {
    bl_plan_kind kind;
    uint64_t offset; /* to request; over 32 bits only for BL_PLAN_SEEK */
} bl_plan;

bl_plan bl_plan_choose(const bl_resume_point *target, const bl_server_facts *facts);

/* Logs where the stream starts. The plan is named only for a target past 4 GiB. */
void bl_plan_log(const bl_context *context, bl_plan plan, const bl_position *target);

#endif
