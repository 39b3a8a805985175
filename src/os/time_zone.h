/* A named time zone's offsets, from GLib, which is loaded on demand. libc knows one zone only. */
#ifndef BL_OS_TIME_ZONE_H
#define BL_OS_TIME_ZONE_H

#include "base/error.h"

typedef struct bl_time_zone bl_time_zone;

/* `name` is such as Europe/Berlin. BL_USAGE if it is not known. */
BL_MUST_USE bl_status bl_time_zone_open(const char *name, bl_time_zone **out, bl_error *err);
void bl_time_zone_free(bl_time_zone *zone);

/* The seconds that its clocks are ahead of UTC, at a time in seconds since 1970. */
int64_t bl_time_zone_offset(const bl_time_zone *zone, int64_t time);

#endif
