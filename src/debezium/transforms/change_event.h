/* Where the parts of a change event are, for the transforms that look into one. */
#ifndef BL_DEBEZIUM_TRANSFORMS_CHANGE_EVENT_H
#define BL_DEBEZIUM_TRANSFORMS_CHANGE_EVENT_H

#include "debezium/connect/reshape.h"

typedef struct bl_change_event {
    bool is_envelope; /* otherwise the rest is not set, and the record passes unchanged */
    bl_kc_path before;
    bl_kc_path after;
    bl_kc_path op;
} bl_change_event;

static inline bool bl_is_envelope(const bl_kc_schema *schema)
{
    return schema->name && bl_span_ends_with(bl_span_text(schema->name), ".Envelope");
}

/* An envelope that an earlier transform has taken apart is BL_BLOCKED. */
BL_MUST_USE bl_status bl_change_event_find(const bl_kc_schema *schema, bl_change_event *out,
                                           bl_error *err);

static inline bool bl_change_event_is(const bl_change_event *event, const bl_kc_value *envelope,
                                      const char *op)
{
    const bl_kc_value *own = bl_kc_get(envelope, &event->op);
    return bl_kc_is_set(own) && bl_span_is(own->bytes, op);
}

#endif
