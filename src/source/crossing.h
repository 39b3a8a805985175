/* Says once for each file that it has passed 4 GiB, or stops there. */
#ifndef BL_SOURCE_CROSSING_H
#define BL_SOURCE_CROSSING_H

#include "base/context.h"
#include "binlog/event.h"

/* Zero it and set `context`. */
typedef struct bl_crossing {
    const bl_context *context;
    char file[BL_FILE_NAME_SIZE];
    uint64_t count;
} bl_crossing;

/* For each event that ends at or past 4 GiB. */
BL_MUST_USE bl_status bl_crossing_note(bl_crossing *crossing, const bl_event *event, bl_error *err);

#endif
