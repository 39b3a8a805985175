/* Kafka's Cast. */
#include "debezium/connect/cast.h"
#include "debezium/transforms/transform.h"

/* In the order of bl_kc_type. */
#define TYPES "int8|int16|int32|int64|float32|float64|boolean|string"

enum {
    NO_CAST = -1
};

typedef struct cast_options {
    bl_kc_list spec; /* each FIELD:TYPE */
    int whole;       /* the type of a spec without a field, or NO_CAST */
    bool replaces_nulls;
} cast_options;

typedef struct cast_plan {
    bl_kc_reshape reshape; /* for a cast of the whole, only its `schema` is set */
    int *types;            /* for each field */
} cast_plan;

static void configure(void *opaque, const bl_kc_settings *settings)
{
    cast_options *options = opaque;
    options->whole = NO_CAST;
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
    if (bl_kc_setting_needed(settings, "spec"))
        options->spec = bl_kc_setting_list(settings, "spec");
    for (size_t i = 0; i < options->spec.count; i++) {
        const char *item = options->spec.items[i];
        const char *colon = strchr(item, ':');
        int type = bl_span_index_among(TYPES, bl_span_trim(bl_span_text(colon ? colon + 1 : item)));
        if (type < 0 || (!colon && options->spec.count > 1))
            bl_kc_refuse(settings, "spec", "\"%s\" is not FIELD:TYPE with one of " TYPES, item);
        options->whole = colon ? NO_CAST : type;
    }
}

/* `made` has what the new schema keeps of the old, besides being optional and the default. */
static bl_status cast_schema(const bl_kc_schema *from, bl_kc_schema made, bl_kc_scope *scope,
                             const bl_kc_schema **out, bl_error *err)
{
    made.optional = from->optional;
    if (from->default_value) {
        bl_kc_value value = *from->default_value;
        if (bl_kc_cast(from, made.type, &value, scope, err) != BL_OK)
            return bl_error_wrap(err, "its default");
        made.default_value = bl_kc_value_copy(scope, value);
    }
    *out = bl_kc_schema_copy(scope, &made);
    return BL_OK;
}

static bl_status plan_fields(const bl_transform_call *call, bl_error *err)
{
    const cast_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_scope *scope = call->record->scope;
    cast_plan *plan = call->plan;
    plan->reshape = bl_kc_reshape_start(scope, bl_kc_basics(schema), options->replaces_nulls);
    plan->reshape.builder.schema.optional = schema->optional;
    plan->types = bl_kc_new(scope, schema->field_count, sizeof *plan->types);
    for (size_t i = 0; plan->types && i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        const bl_kc_schema *made = field->schema;
        plan->types[i] = bl_span_index_among(TYPES, bl_kc_list_lookup(options->spec, field->name));
        if (plan->types[i] != NO_CAST &&
            cast_schema(made, (bl_kc_schema){.type = (bl_kc_type)plan->types[i]}, scope, &made,
                        err) != BL_OK)
            return bl_error_wrap(err, "the field \"%s\"", field->name);
        bl_kc_reshape_copy(&plan->reshape, field->name, made, (bl_kc_path){NULL, i, field->schema});
    }
    return bl_kc_reshape_end(&plan->reshape, err);
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    const cast_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    cast_plan *plan = call->plan;
    if (options->whole == NO_CAST)
        return bl_kc_need_struct(schema, err) == BL_OK ? plan_fields(call, err) : bl_failure(err);
    /* Kafka's class keeps the name of a decimal or a time, on which its converters then fail. */
    bl_kc_schema made = schema->logical ? (bl_kc_schema){0} : bl_kc_basics(schema);
    made.type = (bl_kc_type)options->whole;
    return cast_schema(schema, made, call->record->scope, &plan->reshape.schema, err);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const cast_plan *plan = call->plan;
    const bl_kc_schema *from = call->data->schema;
    bl_kc_scope *scratch = call->record->scratch;
    if (!plan)
        return BL_OK;
    if (!plan->types) {
        call->data->schema = plan->reshape.schema;
        return bl_kc_cast(from, plan->reshape.schema->type, &call->data->value, scratch, err);
    }
    bl_kc_value *items = bl_kc_reshape_apply(&plan->reshape, scratch, call->data);
    for (size_t i = 0; items && i < from->field_count; i++) {
        const bl_kc_field *field = &from->fields[i];
        if (plan->types[i] != NO_CAST &&
            bl_kc_cast(field->schema, (bl_kc_type)plan->types[i], &items[i], scratch, err) != BL_OK)
            return bl_error_wrap(err, "the field \"%s\"", field->name);
    }
    return BL_OK;
}

const bl_transform bl_cast_transform = {.name = BL_KAFKA_TRANSFORM("Cast"),
                                        .has_sides = true,
                                        .options_size = sizeof(cast_options),
                                        .plan_size = sizeof(cast_plan),
                                        .configure = configure,
                                        .make_plan = make_plan,
                                        .apply = apply};
