/* Debezium's outbox EventRouter, which turns an inserted row into the event that it describes. */
#include "debezium/transforms/change_event.h"
#include "debezium/transforms/outbox_options.h"
#include "debezium/transforms/transform.h"

/* The paths lead from the row, except `processed_at`. One without a schema is not wanted. */
typedef struct outbox_plan {
    bl_change_event event;
    bl_kc_path id;
    bl_kc_path key;
    bl_kc_path payload;
    bl_kc_path route;
    bl_kc_path timestamp;
    int64_t ticks_per_ms;
    bl_kc_path processed_at;
    bl_kc_path version;
    bl_kc_path *extras;
    bl_kc_reshape envelope; /* made for the first event, unless its schema depends on the row */
} outbox_plan;

static bl_status plan_timestamp(const char *column, outbox_plan *plan, bl_error *err)
{
    static const char *const names[] = {"io.debezium.time.Timestamp",
                                        "io.debezium.time.MicroTimestamp",
                                        "io.debezium.time.NanoTimestamp"};
    if (bl_kc_path_find(plan->event.after.schema, column, &plan->timestamp, err) != BL_OK)
        return bl_failure(err);
    plan->ticks_per_ms = 1;
    for (size_t i = 0; i < BL_COUNT(names); i++, plan->ticks_per_ms *= 1000) {
        if (bl_kc_is_named(plan->timestamp.schema, names[i]))
            return BL_OK;
    }
    return bl_fail(err, BL_BLOCKED, "the field \"%s\" is not a DATETIME as a number", column);
}

static bl_status plan_extras(const bl_transform_call *call, bl_error *err)
{
    const bl_outbox_options *options = call->options;
    outbox_plan *plan = call->plan;
    const bl_kc_schema *row = plan->event.after.schema;
    bl_status status = BL_OK;
    plan->extras = bl_kc_new(call->record->scope, options->extra_count, sizeof *plan->extras);
    for (size_t i = 0; status == BL_OK && plan->extras && i < options->extra_count; i++) {
        const bl_outbox_extra *extra = &options->extras[i];
        if (options->ignores_missing_extras && bl_kc_find_field(row, extra->column) < 0)
            continue;
        status = extra->place == BL_OUTBOX_PARTITION
                     ? bl_kc_path_find_typed(row, extra->column, BL_KC_INT32, &plan->extras[i], err)
                     : bl_kc_path_find(row, extra->column, &plan->extras[i], err);
    }
    return status;
}

/* Only an event needs these columns. Other changes of any table are dropped. */
static bl_status plan_columns(const bl_transform_call *call, bl_error *err)
{
    const bl_outbox_options *options = call->options;
    outbox_plan *plan = call->plan;
    const bl_kc_schema *row = plan->event.after.schema;
    bl_status status = bl_kc_path_find(row, options->payload, &plan->payload, err);
    if (status == BL_OK)
        status = bl_kc_path_find(row, options->key, &plan->key, err);
    if (status == BL_OK)
        status = bl_kc_path_find_typed(row, options->route, BL_KC_STRING, &plan->route, err);
    if (status == BL_OK && options->version && options->has_envelope)
        status = bl_kc_path_find_typed(row, options->version, BL_KC_INT32, &plan->version, err);
    if (status == BL_OK && options->timestamp)
        status = plan_timestamp(options->timestamp, plan, err);
    if (status == BL_OK)
        status = plan_extras(call, err);
    if (status == BL_OK)
        status = bl_kc_path_find_typed(call->data->schema, "ts_ms", BL_KC_INT64,
                                       &plan->processed_at, err);
    if (status == BL_OK && plan->extras)
        return bl_kc_path_find(row, options->id, &plan->id, err);
    return status == BL_OK ? bl_fail_memory(err) : status;
}

static bl_status make_plan(const bl_transform_call *call, bl_error *err)
{
    outbox_plan *plan = call->plan;
    return bl_change_event_find(call->data->schema, &plan->event, err);
}

/* One event on its way. */
typedef struct event {
    bl_outbox_options *options;
    outbox_plan *plan;
    bl_kc_record *record;
    bl_kc_value row;
    bl_span route;
} event;

static bl_kc_data column(const event *self, const bl_kc_path *path)
{
    if (!path->schema)
        return (bl_kc_data){0};
    return bl_kc_get_data(&self->row, path, self->options->replaces_nulls);
}

static void set_timestamp(const event *self)
{
    bl_kc_record *record = self->record;
    bl_kc_value own = column(self, &self->plan->timestamp).value;
    const bl_kc_value *processed = bl_kc_get(&record->value.value, &self->plan->processed_at);
    record->has_timestamp = true;
    record->timestamp_ms =
        bl_kc_is_set(&own) ? own.integer / self->plan->ticks_per_ms : processed->integer;
}

static void place_extras(const event *self)
{
    bl_kc_add_header(self->record, "id", column(self, &self->plan->id));
    for (size_t i = 0; i < self->options->extra_count; i++) {
        const bl_outbox_extra *extra = &self->options->extras[i];
        bl_kc_data data = column(self, &self->plan->extras[i]);
        if (data.schema && extra->place == BL_OUTBOX_HEADER)
            bl_kc_add_header(self->record, extra->name, data);
        if (bl_kc_is_set(&data.value) && extra->place == BL_OUTBOX_PARTITION) {
            self->record->has_partition = true;
            self->record->partition = (int32_t)data.value.integer;
        }
    }
}

/* The row's schema name, with the route before its last part. */
static const char *envelope_name(const event *self)
{
    const char *name = self->plan->event.after.schema->name;
    const char *last = name && strrchr(name, '.') ? strrchr(name, '.') : "";
    return bl_kc_printf(self->record->scope, "%.*s.%.*s%s", *last ? (int)(last - name) : 0,
                        *last ? name : "", BL_SPAN_ARGS(self->route), last);
}

static bl_status plan_envelope(const event *self, const bl_kc_schema *payload, bl_kc_reshape *made,
                               bl_error *err)
{
    const bl_outbox_options *options = self->options;
    bl_kc_schema head = {.name = envelope_name(self),
                         .version = (int)column(self, &self->plan->version).value.integer};
    *made = bl_kc_reshape_start(self->record->scope, head, options->replaces_nulls);
    bl_kc_reshape_fix(made, "payload", payload, &bl_kc_null);
    for (size_t i = 0; i < options->extra_count; i++) {
        bl_kc_path path = self->plan->extras[i];
        if (path.schema && options->extras[i].place == BL_OUTBOX_ENVELOPE)
            bl_kc_reshape_copy(made, options->extras[i].name, path.schema, path);
    }
    bl_status status = bl_kc_reshape_end(made, err);
    if (status != BL_OK)
        made->schema = NULL;
    return status;
}

static bl_status wrap_payload(const event *self, bl_kc_data payload, bl_error *err)
{
    bl_kc_record *record = self->record;
    bl_kc_reshape for_row = {0};
    if (self->options->version)
        record->scope = record->scratch;
    bl_kc_reshape *envelope = record->scope == record->scratch ? &for_row : &self->plan->envelope;
    if (!envelope->schema && plan_envelope(self, payload.schema, envelope, err) != BL_OK)
        return bl_failure(err);
    record->value.value = self->row;
    bl_kc_value *items = bl_kc_reshape_apply(envelope, record->scratch, &record->value);
    if (items)
        items[0] = payload.value;
    return BL_OK;
}

static void expand(const event *self, bl_kc_data *payload)
{
    bl_outbox_options *options = self->options;
    if (bl_outbox_expand(&options->expansion, options->payload, payload, self->record->scratch)) {
        self->record->scope = self->record->scratch;
    } else if (!options->warned_of_text) {
        options->warned_of_text = true;
        bl_log(options->context, BL_LOG_WARNING,
               "an outbox payload in %.*s stays a string, as with Debezium: it is not a JSON "
               "object whose arrays each have one type",
               BL_SPAN_ARGS(self->record->topic));
    }
}

static bl_status set_value(const event *self, bl_error *err)
{
    bl_kc_data payload = column(self, &self->plan->payload);
    bool is_text = bl_kc_is_set(&payload.value) && payload.schema->type == BL_KC_STRING;
    bool is_empty =
        is_text ? bl_span_trim(payload.value.bytes).size == 0 : !bl_kc_is_set(&payload.value);
    if (is_text && !is_empty && self->options->expands)
        expand(self, &payload);
    if (is_empty && self->options->empty_is_tombstone)
        payload = (bl_kc_data){0};
    else if (self->options->has_envelope)
        return wrap_payload(self, payload, err);
    self->record->value = payload;
    return BL_OK;
}

static bl_status send_event(event *self, bl_error *err)
{
    bl_kc_record *record = self->record;
    bl_kc_value route = column(self, &self->plan->route).value;
    if (!bl_kc_is_set(&route))
        return bl_fail(err, BL_BLOCKED, "its \"%s\", which names the topic, is null",
                       self->options->route);
    self->route = route.bytes;
    set_timestamp(self);
    place_extras(self);
    record->key = column(self, &self->plan->key);
    if (set_value(self, err) != BL_OK)
        return bl_failure(err);
    record->topic = route.bytes;
    record->topic_varies = true;
    return bl_kc_regex_route(self->options->topic, record, err);
}

static bl_status drop_update(bl_outbox_options *options, bl_kc_record *record, bl_error *err)
{
    if (options->fails_on_update)
        return bl_fail(err, BL_BLOCKED, "it is an update, and table.op.invalid.behavior is fatal");
    if (!options->warned_of_update)
        bl_log(options->context, BL_LOG_WARNING,
               "the outbox router drops updates, as with Debezium. The first was for %.*s",
               BL_SPAN_ARGS(record->topic));
    options->warned_of_update = true;
    record->dropped = true;
    return BL_OK;
}

static bl_status apply(const bl_transform_call *call, bl_error *err)
{
    outbox_plan *plan = call->plan;
    bl_kc_record *record = call->record;
    if (plan && !plan->event.is_envelope)
        return BL_OK;
    if (plan && bl_change_event_is(&plan->event, &call->data->value, "u"))
        return drop_update(call->options, record, err);
    event self = {call->options,
                  plan,
                  record,
                  plan ? *bl_kc_get(&call->data->value, &plan->event.after) : bl_kc_null,
                  {0}};
    record->dropped = !bl_kc_is_set(&self.row);
    if (!plan || record->dropped)
        return BL_OK;
    if (!plan->id.schema && plan_columns(call, err) != BL_OK)
        return bl_failure(err);
    return send_event(&self, err);
}

const bl_transform bl_outbox_transform = {.name = BL_DEBEZIUM_TRANSFORM("outbox.EventRouter"),
                                          .options_size = sizeof(bl_outbox_options),
                                          .plan_size = sizeof(outbox_plan),
                                          .configure = bl_outbox_configure,
                                          .make_plan = make_plan,
                                          .apply = apply};
