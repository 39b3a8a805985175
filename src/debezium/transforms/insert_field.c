/* Kafka's InsertField. */
#include "debezium/transforms/transform.h"

/* In the order in which they are added. */
enum {
    TOPIC,
    PARTITION,
    TIMESTAMP,
    STATIC,
    KIND_COUNT
};

typedef struct insert_options {
    const char *names[KIND_COUNT]; /* NULL for a field that is not wanted */
    bool optional[KIND_COUNT];
    bl_kc_value fixed;
    bool replaces_nulls;
} insert_options;

/* A name that ends in ! is of a required field, and one that ends in ? of an optional one. */
static void configure(void *opaque, const bl_kc_settings *settings)
{
    static const char *const properties[] = {"topic.field", "partition.field", "timestamp.field",
                                             "static.field"};
    insert_options *options = opaque;
    bool inserts_any = false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        bl_span name = bl_span_text(bl_kc_setting(settings, properties[kind], ""));
        options->optional[kind] = !bl_span_ends_with(name, "!");
        name.size -= bl_span_ends_with(name, "!") || bl_span_ends_with(name, "?");
        options->names[kind] = name.size > 0 ? bl_kc_copy_text(settings->scope, name) : NULL;
        inserts_any |= name.size > 0;
    }
    options->fixed = bl_kc_text(bl_kc_setting(settings, "static.value", NULL));
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
    if (bl_kc_setting_if_any(settings, "offset.field"))
        bl_kc_refuse(settings, "offset.field", "a source connector's records have no offset");
    else if (!inserts_any)
        bl_kc_refuse(settings, "type", "no field to insert is named");
    if (options->names[STATIC] && !bl_kc_is_set(&options->fixed))
        bl_kc_refuse(settings, "static.value", "it is missing");
}

static const bl_kc_schema *schema_of(size_t kind, bool optional)
{
    if (kind == TIMESTAMP)
        return &bl_kc_temporal[BL_KC_TIMESTAMP][optional];
    return &bl_kc_plain[kind == PARTITION ? BL_KC_INT32 : BL_KC_STRING][optional];
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    const insert_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_reshape *plan = call->plan;
    if (bl_kc_need_struct(schema, err) != BL_OK)
        return bl_failure(err);
    *plan = bl_kc_reshape_start(call->record->scope, bl_kc_basics(schema), options->replaces_nulls);
    bl_kc_reshape_copy_all(plan, NULL, schema);
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        if (options->names[kind])
            bl_kc_reshape_fix(plan, options->names[kind], schema_of(kind, options->optional[kind]),
                              &bl_kc_null);
    }
    return bl_kc_reshape_end(plan, err);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const insert_options *options = call->options;
    const bl_kc_record *record = call->record;
    if (!call->plan)
        return BL_OK;
    const bl_kc_value values[] = {
        [TOPIC] = bl_kc_bytes(record->topic),
        [PARTITION] = record->has_partition ? bl_kc_integer(record->partition) : bl_kc_null,
        [TIMESTAMP] = record->has_timestamp ? bl_kc_integer(record->timestamp_ms) : bl_kc_null,
        [STATIC] = options->fixed,
    };
    size_t next = call->data->schema->field_count;
    bl_kc_value *items = bl_kc_reshape_apply(call->plan, record->scratch, call->data);
    for (size_t kind = 0; items && kind < KIND_COUNT; kind++) {
        if (!options->names[kind])
            continue;
        if (!options->optional[kind] && !bl_kc_is_set(&values[kind]))
            return bl_fail(err, BL_BLOCKED, "there is no value for the required field \"%s\"",
                           options->names[kind]);
        items[next++] = values[kind];
    }
    return BL_OK;
}

const bl_transform bl_insert_field_transform = {.name = BL_KAFKA_TRANSFORM("InsertField"),
                                                .has_sides = true,
                                                .options_size = sizeof(insert_options),
                                                .plan_size = sizeof(bl_kc_reshape),
                                                .configure = configure,
                                                .make_plan = make_plan,
                                                .apply = apply};
