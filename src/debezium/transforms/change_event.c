/* The parts of a change event, and Debezium's ReadToInsertEvent and ExtractChangedRecordState. */
#include "debezium/transforms/change_event.h"

#include "debezium/transforms/transform.h"

bl_status bl_change_event_find(const bl_kc_schema *schema, bl_change_event *out, bl_error *err)
{
    out->is_envelope = bl_is_envelope(schema);
    if (!out->is_envelope)
        return BL_OK;
    bl_status status = bl_kc_path_find_typed(schema, "before", BL_KC_STRUCT, &out->before, err);
    if (status == BL_OK)
        status = bl_kc_path_find_typed(schema, "after", BL_KC_STRUCT, &out->after, err);
    if (status == BL_OK)
        status = bl_kc_path_find_typed(schema, "op", BL_KC_STRING, &out->op, err);
    if (status == BL_OK && out->before.schema != out->after.schema)
        return bl_fail(err, BL_BLOCKED, "an earlier transform has changed the envelope's rows");
    return status;
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    return bl_change_event_find(call->data->schema, call->plan, err);
}

static bl_status read_to_insert(const bl_transform_call *call, bl_error *err)
{
    const bl_change_event *event = call->plan;
    bl_kc_data *data = call->data;
    (void)err;
    if (!event || !event->is_envelope || !bl_change_event_is(event, &data->value, "r"))
        return BL_OK;
    bl_kc_value *items = bl_kc_edit(call->record->scratch, data->schema, &data->value);
    if (items)
        items[event->op.index] = bl_kc_text("c");
    return BL_OK;
}

const bl_transform bl_read_to_insert_transform = {
    .name = "io.debezium.connector.mysql.transforms.ReadToInsertEvent",
    .plan_size = sizeof(bl_change_event),
    .make_plan = make_plan,
    .apply = read_to_insert,
};

/* The headers of the changed fields, and of the unchanged ones. One without a name is not sent. */
typedef struct changed_options {
    bl_kc_schema headers[2];
} changed_options;

static void configure_changed(void *opaque, const bl_kc_settings *settings)
{
    static const char *const names[] = {"header.changed.name", "header.unchanged.name"};
    changed_options *options = opaque;
    for (size_t i = 0; i < BL_COUNT(names); i++)
        options->headers[i] = (bl_kc_schema){.type = BL_KC_ARRAY,
                                             .optional = true,
                                             .name = bl_kc_setting_if_any(settings, names[i]),
                                             .items = &bl_kc_plain[BL_KC_STRING][true]};
}

static bl_kc_value list_fields(const bl_transform_call *call, bool unchanged)
{
    const bl_change_event *event = call->plan;
    const bl_kc_schema *row = event->after.schema;
    const bl_kc_value *before = bl_kc_get(&call->data->value, &event->before);
    const bl_kc_value *after = bl_kc_get(&call->data->value, &event->after);
    bl_kc_value *names = bl_kc_take(call->record->scratch, row->field_count * sizeof *names);
    bool is_update = names && bl_kc_is_set(before) && bl_kc_is_set(after);
    size_t count = 0;
    for (size_t i = 0; is_update && i < row->field_count; i++) {
        const bl_kc_field *field = &row->fields[i];
        /* An old value that was not logged may have been anything. */
        bool equal = before->items[i].presence == after->items[i].presence &&
                     bl_kc_value_equal(field->schema, &before->items[i], &after->items[i]);
        if (equal == unchanged)
            names[count++] = bl_kc_text(field->name);
    }
    return bl_kc_array(names, count);
}

static bl_status add_changed_headers(const bl_transform_call *call, bl_error *err)
{
    const changed_options *options = call->options;
    const bl_change_event *event = call->plan;
    (void)err;
    for (size_t i = 0; event && event->is_envelope && i < BL_COUNT(options->headers); i++) {
        const bl_kc_schema *schema = &options->headers[i];
        if (schema->name)
            bl_kc_add_header(call->record, schema->name,
                             (bl_kc_data){schema, list_fields(call, i > 0)});
    }
    return BL_OK;
}

const bl_transform bl_changed_state_transform = {
    .name = BL_DEBEZIUM_TRANSFORM("ExtractChangedRecordState"),
    .options_size = sizeof(changed_options),
    .plan_size = sizeof(bl_change_event),
    .configure = configure_changed,
    .make_plan = make_plan,
    .apply = add_changed_headers,
};
