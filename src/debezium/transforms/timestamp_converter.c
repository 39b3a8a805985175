/* Kafka's TimestampConverter. */
#include "debezium/connect/date_format.h"
#include "debezium/transforms/transform.h"

typedef enum time_kind {
    STRING,
    UNIX,
    DATE,
    TIME,
    TIMESTAMP
} time_kind;

typedef struct converter_options {
    const char *field; /* NULL for the whole key or value */
    time_kind target;
    const char *pattern;
    int64_t ticks_per_second;
    bool replaces_nulls;
} converter_options;

static void configure(void *opaque, const bl_kc_settings *settings)
{
    static const int64_t ticks[] = {1000, 1, 1000000, 1000000000};
    converter_options *options = opaque;
    bl_kc_setting_needed(settings, "target.type");
    options->field = bl_kc_setting_if_any(settings, "field");
    options->target =
        (time_kind)bl_kc_setting_choice(settings, "target.type", "string|unix|Date|Time|Timestamp");
    options->ticks_per_second = ticks[bl_kc_setting_choice(
        settings, "unix.precision", "milliseconds|seconds|microseconds|nanoseconds")];
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
    options->pattern = options->target == STRING ? bl_kc_setting_needed(settings, "format")
                                                 : bl_kc_setting_if_any(settings, "format");
    char unsupported =
        bl_kc_date_unsupported(options->pattern ? options->pattern : "", options->target != STRING);
    if (unsupported)
        bl_kc_refuse(settings, "format", "its %c is not supported", unsupported);
}

static const bl_kc_schema *target_schema(time_kind target, bool optional)
{
    if (target >= DATE)
        return &bl_kc_temporal[BL_KC_DATE + (target - DATE)][optional];
    return &bl_kc_plain[target == STRING ? BL_KC_STRING : BL_KC_INT64][optional];
}

/* Java's TimeUnit rounds towards zero, and stops at the limits. */
static int64_t rescale(int64_t count, int64_t from, int64_t to)
{
    int64_t result = 0;
    if (from >= to)
        return count / (from / to);
    if (__builtin_mul_overflow(count, to / from, &result))
        return count > 0 ? INT64_MAX : INT64_MIN;
    return result;
}

static bl_status read_time(const converter_options *options, const bl_kc_schema *schema,
                           const bl_kc_value *value, int64_t *time_ms, bl_error *err)
{
    if (schema->logical >= BL_KC_DATE)
        *time_ms = bl_kc_milliseconds(schema, value);
    else if (schema->type == BL_KC_INT64)
        *time_ms = rescale(value->integer, options->ticks_per_second, 1000);
    else if (schema->type != BL_KC_STRING)
        return bl_fail(err, BL_BLOCKED, "the type %s is not one of a timestamp",
                       bl_kc_type_name(schema->type));
    else if (!options->pattern || !bl_kc_date_parse(options->pattern, value->bytes, time_ms))
        return bl_fail(err, BL_BLOCKED, "its text does not fit the format \"%s\"",
                       options->pattern ? options->pattern : "");
    return BL_OK;
}

static bl_status convert(const bl_transform_call *call, const bl_kc_schema *schema,
                         bl_kc_value *value, bl_error *err)
{
    const converter_options *options = call->options;
    bl_kc_scope *scratch = call->record->scratch;
    int64_t time_ms = 0;
    if (!bl_kc_is_set(value))
        return BL_OK;
    if (read_time(options, schema, value, &time_ms, err) != BL_OK)
        return bl_failure(err);
    if (options->target == STRING) {
        bl_kc_date_write(bl_kc_text_start(scratch), options->pattern, time_ms);
        *value = bl_kc_bytes(bl_kc_text_end(scratch));
        return BL_OK;
    }
    const int64_t results[] = {[UNIX] = rescale(time_ms, 1000, options->ticks_per_second),
                               [DATE] = (int32_t)bl_floor_divide(time_ms, BL_KC_DAY_MS),
                               [TIME] = bl_floor_modulo(time_ms, BL_KC_DAY_MS),
                               [TIMESTAMP] = time_ms};
    *value = bl_kc_integer(results[options->target]);
    return BL_OK;
}

typedef struct converter_plan {
    bl_kc_reshape reshape;
    int index; /* of the field, or BL_KC_NO_FIELD */
} converter_plan;

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    const converter_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    converter_plan *plan = call->plan;
    if (!options->field)
        return BL_OK;
    if (bl_kc_need_struct(schema, err) != BL_OK)
        return bl_failure(err);
    plan->index = bl_kc_find_field(schema, options->field);
    plan->reshape =
        bl_kc_reshape_start(call->record->scope, bl_kc_basics(schema), options->replaces_nulls);
    plan->reshape.builder.schema.optional = schema->optional;
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_schema *own = schema->fields[i].schema;
        bl_kc_reshape_copy(&plan->reshape, schema->fields[i].name,
                           (int)i == plan->index ? target_schema(options->target, own->optional)
                                                 : own,
                           (bl_kc_path){NULL, i, own});
    }
    return bl_kc_reshape_end(&plan->reshape, err);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const converter_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    const converter_plan *plan = call->plan;
    if (!plan)
        return BL_OK;
    if (!options->field) {
        call->data->schema = target_schema(options->target, schema->optional);
        return convert(call, schema, &call->data->value, err);
    }
    if (!bl_kc_is_set(&call->data->value)) {
        call->data->schema = plan->reshape.schema;
        return BL_OK;
    }
    bl_kc_value *items = bl_kc_reshape_apply(&plan->reshape, call->record->scratch, call->data);
    if (!items || plan->index == BL_KC_NO_FIELD ||
        convert(call, schema->fields[plan->index].schema, &items[plan->index], err) == BL_OK)
        return BL_OK;
    return bl_error_wrap(err, "the field \"%s\"", options->field);
}

const bl_transform bl_timestamp_converter_transform = {
    .name = BL_KAFKA_TRANSFORM("TimestampConverter"),
    .has_sides = true,
    .plans_nulls = true,
    .options_size = sizeof(converter_options),
    .plan_size = sizeof(converter_plan),
    .configure = configure,
    .make_plan = make_plan,
    .apply = apply,
};
