/* Debezium's ExtractNewRecordState, which replaces a change event by its row. */
#include "debezium/transforms/change_event.h"
#include "debezium/transforms/transform.h"
#include "debezium/transforms/unwrap_fields.h"

typedef enum delete_mode {
    DROP,
    REWRITE,    /* the old row, with __deleted */
    NULL_VALUE, /* with the row's schema */
    TOMBSTONE   /* without a schema */
} delete_mode;

typedef struct unwrap_options {
    const bl_context *context;
    delete_mode deletes;
    bool keeps_tombstones;
    bool replaces_nulls;
    const char *route_field;
    bl_added_fields fields;
    bl_added_fields headers;
    bl_dropped_fields dropped;
    bool warned_of_truncate;
    bool warns_of_delete; /* deletes are dropped by an old default, not by choice */
} unwrap_options;

/* The struct that a plan's reshape reads. */
enum {
    ROW,
    ENVELOPE,
    DELETED,
    PART_COUNT
};

typedef struct unwrap_plan {
    bl_change_event event;
    bl_kc_reshape row;
    bl_kc_path *headers;
    bl_kc_path route; /* in the row */
} unwrap_plan;

/* Debezium 2.5 replaced two options by one. Whichever is given counts, and the new one first. */
static void read_delete_mode(unwrap_options *options, const bl_kc_settings *settings)
{
    static const char name[] = "delete.tombstone.handling.mode";
    static const delete_mode modes[] = {NULL_VALUE, DROP, TOMBSTONE, REWRITE, REWRITE};
    options->deletes =
        (delete_mode)bl_kc_setting_choice(settings, "delete.handling.mode", "drop|rewrite|none");
    options->keeps_tombstones = !bl_kc_setting_is_on(settings, "drop.tombstones", true);
    bool has_old = bl_kc_setting_if_any(settings, "delete.handling.mode") ||
                   bl_kc_setting_if_any(settings, "drop.tombstones");
    if (has_old && !bl_kc_setting_if_any(settings, name)) {
        options->warns_of_delete =
            !options->keeps_tombstones && !bl_kc_setting_if_any(settings, "delete.handling.mode");
        return;
    }
    int choice = bl_kc_setting_choice(
        settings, name, "tombstone|drop|delete-to-tombstone|rewrite|rewrite-with-tombstone");
    options->deletes = modes[choice];
    options->keeps_tombstones = choice == BL_COUNT(modes) - 1;
}

static void configure(void *opaque, const bl_kc_settings *settings)
{
    unwrap_options *options = opaque;
    bool replaces_nulls = bl_kc_setting_is_on(settings, "replace.null.with.default", true);
    options->context = settings->context;
    read_delete_mode(options, settings);
    options->replaces_nulls =
        bl_kc_settings_allow_defaults(settings, replaces_nulls && options->deletes == REWRITE);
    options->route_field = bl_kc_setting_if_any(settings, "route.by.field");
    options->fields = bl_added_fields_read(settings, "add.fields");
    options->headers = bl_added_fields_read(settings, "add.headers");
    options->dropped = bl_dropped_fields_read(settings);
    bl_kc_setting_only(settings, "operation.header", "false");
    bl_kc_setting_only(settings, "add.source.fields", "");
}

static bl_status plan_row(const bl_transform_call *call, bl_error *err)
{
    static const bl_kc_path row = {.index = ROW};
    static const bl_kc_path envelope = {.index = ENVELOPE};
    const bl_kc_path deleted = {.index = DELETED, .schema = &bl_kc_plain[BL_KC_STRING][true]};
    const unwrap_options *options = call->options;
    unwrap_plan *plan = call->plan;
    const bl_kc_schema *schema = plan->event.after.schema;
    bl_kc_scope *scope = call->record->scope;
    plan->row = bl_kc_reshape_start(scope, bl_kc_basics(schema), options->replaces_nulls);
    bl_kc_reshape_copy_all(&plan->row, &row, schema);
    if (options->deletes == REWRITE)
        bl_kc_reshape_copy(&plan->row, "__deleted", deleted.schema, deleted);
    for (size_t i = 0; i < options->fields.count; i++) {
        const bl_added_field *added = &options->fields.items[i];
        bl_kc_path path = bl_added_field_find(added, &envelope, call->data->schema, scope);
        if (path.schema)
            bl_kc_reshape_copy(&plan->row, added->name, path.schema, path);
    }
    return bl_kc_reshape_end(&plan->row, err);
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    const unwrap_options *options = call->options;
    const bl_kc_schema *envelope = call->data->schema;
    bl_kc_scope *scope = call->record->scope;
    unwrap_plan *plan = call->plan;
    bl_status status = bl_change_event_find(envelope, &plan->event, err);
    if (status != BL_OK || !plan->event.is_envelope)
        return status;
    plan->headers = bl_kc_new(scope, options->headers.count, sizeof *plan->headers);
    for (size_t i = 0; plan->headers && i < options->headers.count; i++)
        plan->headers[i] = bl_added_field_find(&options->headers.items[i], NULL, envelope, scope);
    if (options->route_field &&
        bl_kc_path_find_typed(plan->event.after.schema, options->route_field, BL_KC_STRING,
                              &plan->route, err) != BL_OK)
        return bl_error_wrap(err, "route.by.field");
    return plan_row(call, err);
}

/* A tombstone gets only the header of `op`. */
static void add_headers(const bl_transform_call *call)
{
    const unwrap_options *options = call->options;
    const unwrap_plan *plan = call->plan;
    for (size_t i = 0; i < options->headers.count; i++) {
        const bl_added_field *added = &options->headers.items[i];
        if (plan && plan->headers[i].schema)
            bl_kc_add_header(call->record, added->name,
                             bl_kc_get_data(&call->data->value, &plan->headers[i], false));
        else if (!plan && strcmp(added->field, "op") == 0)
            bl_kc_add_header(call->record, added->name,
                             (bl_kc_data){&bl_kc_plain[BL_KC_STRING][false], bl_kc_text("d")});
    }
}

static void route(const unwrap_plan *plan, const bl_kc_value *row, bl_kc_record *record)
{
    bl_kc_value topic = bl_kc_get_data(row, &plan->route, true).value;
    if (!bl_kc_is_set(&topic) || bl_span_trim(topic.bytes).size == 0)
        return;
    record->topic = topic.bytes;
    record->topic_varies = true;
}

static void set_row(const bl_transform_call *call, const bl_kc_value *row, bool is_delete)
{
    const unwrap_plan *plan = call->plan;
    if (plan->row.schema->field_count == plan->event.after.schema->field_count) {
        *call->data = (bl_kc_data){plan->row.schema, *row};
        return;
    }
    const bl_kc_value parts[PART_COUNT] = {[ROW] = *row,
                                           [ENVELOPE] = call->data->value,
                                           [DELETED] = bl_kc_text(is_delete ? "true" : "false")};
    call->data->value = bl_kc_struct(parts);
    bl_kc_reshape_apply(&plan->row, call->record->scratch, call->data);
}

static void drop_truncate(unwrap_options *options, bl_kc_record *record)
{
    if (!options->warned_of_truncate)
        bl_log(options->context, BL_LOG_WARNING,
               "ExtractNewRecordState drops the record of a truncate for %.*s, as with Debezium, "
               "so consumers keep the table's rows",
               BL_SPAN_ARGS(record->topic));
    options->warned_of_truncate = true;
    record->dropped = true;
}

static void drop_delete(unwrap_options *options, bl_kc_record *record)
{
    if (options->warns_of_delete)
        bl_log(options->context, BL_LOG_WARNING,
               "ExtractNewRecordState drops the deletes for %.*s, as it did by default before "
               "Debezium 2.5. Choose with delete.tombstone.handling.mode",
               BL_SPAN_ARGS(record->topic));
    options->warns_of_delete = false;
    record->dropped = true;
}

static bl_status unwrap(const bl_transform_call *call, bl_error *err)
{
    const unwrap_options *options = call->options;
    const unwrap_plan *plan = call->plan;
    const bl_kc_value *after = bl_kc_get(&call->data->value, &plan->event.after);
    bool is_delete = !bl_kc_is_set(after);
    const bl_kc_value *row = is_delete ? bl_kc_get(&call->data->value, &plan->event.before) : after;
    if (!bl_kc_is_set(row))
        drop_truncate(call->options, call->record);
    else if (is_delete && options->deletes == DROP)
        drop_delete(call->options, call->record);
    if (call->record->dropped)
        return BL_OK;
    if (options->route_field)
        route(plan, row, call->record);
    if (!is_delete || options->deletes == REWRITE)
        set_row(call, row, is_delete);
    else
        *call->data = (bl_kc_data){
            .schema = options->deletes == NULL_VALUE ? plan->event.after.schema : NULL};
    return bl_dropped_fields_apply(&options->dropped, call->record, err);
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    const unwrap_options *options = call->options;
    const unwrap_plan *plan = call->plan;
    if (plan && !plan->event.is_envelope)
        return BL_OK;
    add_headers(call);
    if (plan)
        return unwrap(call, err);
    call->record->dropped = !options->keeps_tombstones;
    return BL_OK;
}

const bl_transform bl_unwrap_transform = {.name = BL_DEBEZIUM_TRANSFORM("ExtractNewRecordState"),
                                          .options_size = sizeof(unwrap_options),
                                          .plan_size = sizeof(unwrap_plan),
                                          .configure = configure,
                                          .make_plan = make_plan,
                                          .apply = apply};
