/* What each transform implements. To add one, define its bl_transform and list it in chain.c. */
#ifndef BL_DEBEZIUM_TRANSFORMS_TRANSFORM_H
#define BL_DEBEZIUM_TRANSFORMS_TRANSFORM_H

#include "debezium/connect/reshape.h"
#include "debezium/connect/settings.h"

/* One record at one transform. */
typedef struct bl_transform_call {
    void *options;
    void *plan; /* for the schema of `data`; NULL if its value is null */
    bl_kc_record *record;
    bl_kc_data *data; /* the record's key for CLASS$Key, or else its value */
} bl_transform_call;

/* Options and plans start zeroed. `apply` may leave running out of memory to the record's scopes.
 */
typedef struct bl_transform {
    const char *name; /* of the Java class */
    bool has_sides;   /* the name ends in $Key or $Value */
    bool plans_nulls; /* a null that has a schema gets a plan too */
    size_t options_size;
    size_t plan_size;

    /* These two may be NULL. */
    void (*configure)(void *options, const bl_kc_settings *settings);
    bl_status (*make_plan)(const bl_transform_call *call, bl_error *err);

    bl_status (*apply)(const bl_transform_call *call, bl_error *err);
} bl_transform;

#define BL_KAFKA_TRANSFORM(name) "org.apache.kafka.connect.transforms." name
#define BL_DEBEZIUM_TRANSFORM(name) "io.debezium.transforms." name

extern const bl_transform bl_cast_transform;
extern const bl_transform bl_changed_state_transform;
extern const bl_transform bl_extract_field_transform;
extern const bl_transform bl_filter_transform;
extern const bl_transform bl_flatten_transform;
extern const bl_transform bl_insert_field_transform;
extern const bl_transform bl_logical_topic_transform;
extern const bl_transform bl_mask_field_transform;
extern const bl_transform bl_outbox_transform;
extern const bl_transform bl_read_to_insert_transform;
extern const bl_transform bl_regex_router_transform;
extern const bl_transform bl_replace_field_transform;
extern const bl_transform bl_table_router_transform;
extern const bl_transform bl_timestamp_converter_transform;
extern const bl_transform bl_timestamp_router_transform;
extern const bl_transform bl_timezone_transform;
extern const bl_transform bl_unwrap_transform;
extern const bl_transform bl_value_to_key_transform;

#endif
