#include "debezium/transforms/outbox_options.h"

static void read_extras(bl_outbox_options *options, const bl_kc_settings *settings)
{
    static const char name[] = "table.fields.additional.placement";
    bl_kc_list list = bl_kc_setting_list(settings, name);
    options->extras = bl_kc_new(settings->scope, list.count, sizeof *options->extras);
    for (size_t i = 0; options->extras && i < list.count; i++) {
        bl_kc_list parts = bl_kc_list_split(settings->scope, list.items[i], ':');
        int place =
            parts.count == 2 || parts.count == 3
                ? bl_span_index_among("header|envelope|partition", bl_span_text(parts.items[1]))
                : -1;
        if (place < 0) {
            bl_kc_refuse(settings, name, "\"%s\" is not COLUMN:header|envelope|partition[:NAME]",
                         list.items[i]);
            continue;
        }
        options->extras[options->extra_count++] = (bl_outbox_extra){
            parts.items[0], (bl_outbox_place)place, parts.items[parts.count == 3 ? 2 : 0]};
        options->has_envelope |= place == BL_OUTBOX_ENVELOPE;
    }
    bool wants_error =
        bl_kc_setting_is_on(settings, "table.fields.additional.error.on.missing", true);
    options->ignores_missing_extras =
        bl_kc_setting_choice(settings, "table.field.additional.missing", "error|ignore") != 0 ||
        !wants_error;
}

static void read_columns(bl_outbox_options *options, const bl_kc_settings *settings)
{
    const char *old_key = bl_kc_setting(settings, "table.field.event.payload.id", "aggregateid");
    options->id = bl_kc_setting(settings, "table.field.event.id", "id");
    options->key = bl_kc_setting(settings, "table.field.event.key", old_key);
    options->payload = bl_kc_setting(settings, "table.field.event.payload", "payload");
    options->route = bl_kc_setting(settings, "route.by.field", "aggregatetype");
    options->timestamp = bl_kc_setting_if_any(settings, "table.field.event.timestamp");
    options->version = bl_kc_setting_if_any(settings, "table.field.event.schema.version");
}

static void read_expansion(bl_outbox_options *options, const bl_kc_settings *settings)
{
    options->expands =
        bl_kc_setting_is_on(settings, "table.expand.json.payload",
                            bl_kc_setting_is_on(settings, "debezium.expand.json.payload", false));
    options->expansion = (bl_expansion_rules){
        bl_kc_setting_choice(settings, "table.json.payload.null.behavior", "ignore|optional_bytes"),
        bl_kc_setting_choice(settings, "table.json.payload.empty.array.behavior",
                             "ignore|optional_string"),
        (bl_kc_adjustment)bl_kc_setting_choice(settings, "field.name.adjustment.mode",
                                               BL_KC_ADJUSTMENTS),
    };
}

static bool is_fatal(const bl_kc_settings *settings, const char *name)
{
    return bl_kc_setting_choice(settings, name, "warn|error|fatal") == 2;
}

void bl_outbox_configure(void *opaque, const bl_kc_settings *settings)
{
    bl_outbox_options *options = opaque;
    options->context = settings->context;
    read_columns(options, settings);
    read_extras(options, settings);
    read_expansion(options, settings);
    options->topic =
        bl_kc_regex_new(settings, "route.topic.regex",
                        bl_kc_setting(settings, "route.topic.regex", "(?<routedByValue>.*)"));
    bl_kc_regex_set_replacement(
        options->topic, settings, "route.topic.replacement",
        bl_kc_setting(settings, "route.topic.replacement", "outbox.event.${routedByValue}"));
    options->empty_is_tombstone =
        bl_kc_setting_is_on(settings, "route.tombstone.on.empty.payload", false);
    options->fails_on_update = is_fatal(settings, "table.op.invalid.behavior");
    options->fails_on_update |= is_fatal(settings, "debezium.op.invalid.behavior");
    options->replaces_nulls = bl_kc_settings_allow_defaults(settings, true);
    /* Debezium's class does not use the first, and the others only with OpenTelemetry's agent. */
    bl_kc_settings_accept(settings, "table.field.event.type|tracing.span.context.field|"
                                    "tracing.operation.name|tracing.with.context.field.only");
}
