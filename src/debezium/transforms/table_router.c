/* Debezium's ByLogicalTableRouter, which sends several tables to one topic, and its newer twin. */
#include "debezium/connect/names.h"
#include "debezium/connect/regex.h"
#include "debezium/transforms/change_event.h"
#include "debezium/transforms/transform.h"

typedef struct router_options {
    bl_kc_sharding sharding;
    bl_kc_adjustment adjustment;
} router_options;

static void read_options(router_options *options, const bl_kc_settings *settings,
                         const char *key_field)
{
    options->sharding = bl_kc_sharding_read(settings, settings, key_field);
    options->adjustment = (bl_kc_adjustment)bl_kc_setting_choice(
        settings, "schema.name.adjustment.mode", BL_KC_ADJUSTMENTS);
    bl_kc_settings_accept(settings, "logical.table.cache.size|logical.destination.cache.size");
}

static void configure_table_router(void *options, const bl_kc_settings *settings)
{
    read_options(options, settings, BL_KC_TABLE_IDENTIFIER);
}

static void configure_topic_router(void *options, const bl_kc_settings *settings)
{
    read_options(options, settings, "__dbz__sourceIdentifier");
}

static bl_kc_schema renamed(const bl_transform_call *call, const bl_kc_schema *schema,
                            const char *suffix)
{
    const router_options *options = call->options;
    bl_kc_record *record = call->record;
    bl_kc_schema made = *schema;
    const char *name =
        bl_kc_printf(record->scratch, "%.*s.%s", BL_SPAN_ARGS(record->topic), suffix);
    made.name = bl_kc_adjust_name(record->scope, BL_KC_SCHEMA_NAME, options->adjustment, name);
    return made;
}

static bl_status plan_key(const bl_transform_call *call, bl_kc_reshape *plan, bl_error *err)
{
    const router_options *options = call->options;
    const bl_kc_schema *schema = call->record->key.schema;
    if (bl_kc_need_struct(schema, err) != BL_OK)
        return bl_error_wrap(err, "its key");
    bl_kc_schema head = renamed(call, schema, "Key");
    *plan = bl_kc_reshape_start(call->record->scope, bl_kc_basics(&head), false);
    bl_kc_reshape_copy_all(plan, NULL, schema);
    if (options->sharding.key_field)
        bl_kc_reshape_fix(plan, options->sharding.key_field, &bl_kc_plain[BL_KC_STRING][false],
                          &bl_kc_null);
    return bl_kc_reshape_end(plan, err);
}

static bl_status change_key(const bl_transform_call *call, bl_span identifier, bl_error *err)
{
    const router_options *options = call->options;
    bl_kc_record *record = call->record;
    bl_kc_reshape *plan =
        bl_kc_cache_get(record->scope, &options->sharding.key_field, record->key.schema);
    if (!plan) {
        if (!(plan = bl_kc_take(record->scope, sizeof *plan)))
            return bl_fail_memory(err);
        if (plan_key(call, plan, err) != BL_OK)
            return bl_failure(err);
        bl_kc_cache_put(record->scope, &options->sharding.key_field, record->key.schema, plan);
    }
    bl_kc_value *items = bl_kc_reshape_apply(plan, record->scratch, &record->key);
    if (items && options->sharding.key_field)
        items[bl_kc_reshape_count(plan) - 1] = bl_kc_bytes(identifier);
    return BL_OK;
}

static bl_status plan_envelope(const bl_transform_call *call, const bl_kc_schema **out,
                               bl_error *err)
{
    const bl_kc_schema *schema = call->data->schema;
    bl_kc_scope *scope = call->record->scope;
    bl_kc_schema head = renamed(call, schema, "Envelope");
    bl_kc_builder envelope = {scope, bl_kc_basics(&head)};
    const bl_kc_schema *row = NULL;
    for (size_t i = 0; i < schema->field_count; i++) {
        const bl_kc_field *field = &schema->fields[i];
        bool is_row = strcmp(field->name, "before") == 0 || strcmp(field->name, "after") == 0;
        if (is_row && !row) {
            head = renamed(call, field->schema, "Value");
            row = bl_kc_schema_copy(scope, &head);
        }
        bl_kc_builder_add(&envelope, field->name, is_row ? row : field->schema);
    }
    return bl_kc_builder_end(&envelope, out, err);
}

static bl_status rename_envelope(const bl_transform_call *call, bl_error *err)
{
    bl_kc_scope *scope = call->record->scope;
    const bl_kc_schema *schema = call->data->schema;
    const bl_kc_schema *made = bl_kc_cache_get(scope, call->options, schema);
    if (!made) {
        if (!bl_is_envelope(schema))
            return BL_OK;
        if (plan_envelope(call, &made, err) != BL_OK)
            return bl_failure(err);
        bl_kc_cache_put(scope, call->options, schema, (void *)made);
    }
    call->data->schema = made;
    return BL_OK;
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const router_options *options = call->options;
    bl_kc_record *record = call->record;
    bl_span topic = {0};
    bl_span identifier = {0};
    bl_status status = bl_kc_regex_on_topic(options->sharding.topic, record, &topic, err);
    if (status == BL_OK && options->sharding.identifier)
        status = bl_kc_regex_on_topic(options->sharding.identifier, record, &identifier, err);
    if (status != BL_OK || topic.size == 0)
        return status;
    identifier = identifier.data ? identifier : record->topic;
    record->topic = topic;
    if (!bl_kc_is_set(&record->key.value))
        record->key.schema = NULL;
    else if (change_key(call, identifier, err) != BL_OK)
        return bl_failure(err);
    return bl_kc_is_set(&call->data->value) ? rename_envelope(call, err) : BL_OK;
}

const bl_transform bl_table_router_transform = {
    .name = BL_DEBEZIUM_TRANSFORM("ByLogicalTableRouter"),
    .options_size = sizeof(router_options),
    .configure = configure_table_router,
    .apply = apply,
};

const bl_transform bl_logical_topic_transform = {
    .name = BL_DEBEZIUM_TRANSFORM("ToLogicalTopicRouter"),
    .options_size = sizeof(router_options),
    .configure = configure_topic_router,
    .apply = apply,
};
