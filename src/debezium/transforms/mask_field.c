/* Kafka's MaskField. */
#include "debezium/connect/cast.h"
#include "debezium/transforms/transform.h"
#include "schema/column_value.h"

typedef struct mask_options {
    bl_kc_list fields;
    const char *replacement; /* NULL for the type's zero */
    bool replaces_nulls;
} mask_options;

/* For each field: its mask, null if it is not masked, or absent if it cannot be. */
typedef struct mask_plan {
    bl_kc_value *masks;
} mask_plan;

static void configure(void *opaque, const bl_kc_settings *settings)
{
    mask_options *options = opaque;
    if (bl_kc_setting_needed(settings, "fields"))
        options->fields = bl_kc_setting_list(settings, "fields");
    options->replacement = bl_kc_setting_if_any(settings, "replacement");
    options->replaces_nulls = bl_kc_setting_replaces_nulls(settings);
}

static bool decimal_mask(const bl_kc_schema *schema, const char *text, bl_kc_scope *scope,
                         bl_kc_value *mask)
{
    bl_value value;
    bool fits = bl_column_parse_decimal(bl_span_text(text), bl_kc_decimal_scale(schema),
                                        bl_kc_text_start(scope), &value);
    *mask = bl_kc_text(fits ? bl_kc_copy_text(scope, value.bytes) : NULL);
    return fits;
}

static bool find_mask(const bl_kc_schema *schema, const char *replacement, bl_kc_scope *scope,
                      bl_kc_value *mask)
{
    bl_error ignored;
    if (schema->logical == BL_KC_DECIMAL)
        return decimal_mask(schema, replacement ? replacement : "0", scope, mask);
    if (!replacement) {
        *mask = schema->type == BL_KC_STRING ? bl_kc_text("") : bl_kc_integer(0);
        return schema->type != BL_KC_BYTES && schema->type != BL_KC_STRUCT;
    }
    *mask = bl_kc_text(replacement);
    return !schema->logical && schema->type != BL_KC_BOOLEAN && schema->type <= BL_KC_STRING &&
           bl_kc_cast(&bl_kc_plain[BL_KC_STRING][false], schema->type, mask, scope, &ignored) ==
               BL_OK;
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    const mask_options *options = call->options;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_scope *scope = call->record->scope;
    mask_plan *plan = call->plan;
    plan->masks = bl_kc_new(scope, schema->field_count, sizeof *plan->masks);
    for (size_t i = 0; plan->masks && i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        if (bl_kc_list_has(options->fields, field->name) &&
            !find_mask(field->schema, options->replacement, scope, &plan->masks[i]))
            plan->masks[i].presence = BL_KC_ABSENT;
    }
    return bl_kc_need_struct(schema, err);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const mask_options *options = call->options;
    const mask_plan *plan = call->plan;
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_value *items =
        plan ? bl_kc_edit(call->record->scratch, schema, &call->data->value) : NULL;
    for (size_t i = 0; items && i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        if (options->replaces_nulls)
            items[i] = *bl_kc_or_default(field->schema, &items[i]);
        if (!bl_kc_is_set(&items[i]) || plan->masks[i].presence == BL_KC_NULL)
            continue;
        if (!bl_kc_is_set(&plan->masks[i]))
            return bl_fail(err, BL_BLOCKED,
                           "the field \"%s\", of the type %s, cannot take the mask", field->name,
                           bl_kc_type_name(field->schema->type));
        items[i] = plan->masks[i];
    }
    return BL_OK;
}

const bl_transform bl_mask_field_transform = {.name = BL_KAFKA_TRANSFORM("MaskField"),
                                              .has_sides = true,
                                              .options_size = sizeof(mask_options),
                                              .plan_size = sizeof(mask_plan),
                                              .configure = configure,
                                              .make_plan = make_plan,
                                              .apply = apply};
