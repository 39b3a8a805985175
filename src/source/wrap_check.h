/* Applies --past-4gib: warns once for each file that grows past 4 GiB, or fails. */
#ifndef BL_SOURCE_WRAP_CHECK_H
#define BL_SOURCE_WRAP_CHECK_H

#include "base/context.h"
#include "binlog/event.h"

/* Zero it and set `context`. */
typedef struct bl_wrap_check {
    const bl_context *context;
    char file[BL_FILE_NAME_SIZE];
    uint64_t count;
} bl_wrap_check;

/* Call for each event that ends at or past 4 GiB. */
BL_MUST_USE bl_status bl_wrap_check_event(bl_wrap_check *check, const bl_event *event,
                                          bl_error *err);

#endif
