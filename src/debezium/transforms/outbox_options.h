/* The options of Debezium's outbox EventRouter. */
#ifndef BL_DEBEZIUM_TRANSFORMS_OUTBOX_OPTIONS_H
#define BL_DEBEZIUM_TRANSFORMS_OUTBOX_OPTIONS_H

#include "debezium/connect/regex.h"
#include "debezium/transforms/outbox_json.h"

typedef enum bl_outbox_place {
    BL_OUTBOX_HEADER,
    BL_OUTBOX_ENVELOPE,
    BL_OUTBOX_PARTITION
} bl_outbox_place;

/* An item of table.fields.additional.placement. */
typedef struct bl_outbox_extra {
    const char *column;
    bl_outbox_place place;
    const char *name;
} bl_outbox_extra;

typedef struct bl_outbox_options {
    const bl_context *context;
    const char *id; /* these name columns; the last two may be NULL */
    const char *key;
    const char *payload;
    const char *route;
    const char *timestamp;
    const char *version;
    bl_kc_regex *topic;
    bl_outbox_extra *extras;
    size_t extra_count;
    bool ignores_missing_extras;
    bool has_envelope; /* the value is a struct around the payload */
    bool empty_is_tombstone;
    bool fails_on_update;
    bool replaces_nulls;
    bool expands;
    bl_expansion_rules expansion;

    bool warned_of_update;
    bool warned_of_text;
} bl_outbox_options;

void bl_outbox_configure(void *opaque, const bl_kc_settings *settings);

#endif
