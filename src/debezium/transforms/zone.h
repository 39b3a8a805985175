/* Moves times to another zone, as Debezium's TimezoneConverter does. */
#ifndef BL_DEBEZIUM_TRANSFORMS_ZONE_H
#define BL_DEBEZIUM_TRANSFORMS_ZONE_H

#include "debezium/connect/schema.h"
#include "debezium/connect/settings.h"
#include "os/time_zone.h"

typedef struct bl_zone {
    bl_time_zone *named;
    int64_t offset; /* in seconds, without `named` */
} bl_zone;

typedef enum bl_zone_shift {
    BL_SHIFT_NONE,
    BL_SHIFT_LOCAL,   /* a number that was a time in the zone becomes one in UTC */
    BL_SHIFT_INSTANT, /* the reverse */
    BL_SHIFT_TEXT     /* an ISO 8601 text gets the zone's offset */
} bl_zone_shift;

typedef struct bl_zone_field {
    bl_zone_shift shift;
    int64_t ticks_per_second;
} bl_zone_field;

bl_zone bl_zone_read(const bl_kc_settings *settings, const char *name);

/* What a field of a row, or of `source`, needs. */
bl_zone_field bl_zone_field_of(const bl_kc_field *field, bool in_source);

void bl_zone_convert(const bl_zone *zone, bl_zone_field field, bl_kc_value *value,
                     bl_kc_scope *scratch);

#endif
