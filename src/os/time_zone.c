#include "os/time_zone.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "os/library.h"

enum {
    G_TIME_TYPE_UNIVERSAL = 2
};

/* The four functions are declared here, so that a build does not need GLib's headers. */
struct bl_time_zone {
    void *(*new_identifier)(const char *name);
    void (*unref)(void *zone);
    int (*find_interval)(void *zone, int type, int64_t time);
    int32_t (*get_offset)(void *zone, int interval);
    void *handle;
};

#define FUNCTION(name)                                     \
    {                                                      \
        "g_time_zone_" #name, offsetof(bl_time_zone, name) \
    }

static const bl_library_function functions[] = {FUNCTION(new_identifier), FUNCTION(unref),
                                                FUNCTION(find_interval), FUNCTION(get_offset)};

/* GLib would also take a path, and POSIX's UTC+3, whose sign means the opposite of Java's. */
static bool is_zone_name(const char *name)
{
    return name[0] != '/' && !strchr(name, '.') && (strchr(name, '/') || !strpbrk(name, "+-"));
}

bl_status bl_time_zone_open(const char *name, bl_time_zone **out, bl_error *err)
{
    bl_time_zone *zone = calloc(1, sizeof *zone);
    if (!zone)
        return bl_fail_memory(err);
    bl_status status =
        bl_library_load("libglib-2.0.so.0", functions, BL_COUNT(functions), zone, err);
    if (status != BL_OK)
        bl_error_advise(err, "Install GLib, or give an offset such as +02:00");
    else if (!is_zone_name(name) || !(zone->handle = zone->new_identifier(name)))
        status =
            bl_fail(err, BL_USAGE, "\"%s\" is not a time zone that the package tzdata has", name);
    if (status == BL_OK)
        *out = zone;
    else
        free(zone);
    return status;
}

void bl_time_zone_free(bl_time_zone *zone)
{
    if (zone)
        zone->unref(zone->handle);
    free(zone);
}

int64_t bl_time_zone_offset(const bl_time_zone *zone, int64_t time)
{
    return zone->get_offset(zone->handle,
                            zone->find_interval(zone->handle, G_TIME_TYPE_UNIVERSAL, time));
}
