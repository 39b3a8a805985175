/* Reads the connector's properties into the format's state. */
#include "debezium/properties.h"
#include "debezium/records.h"

static bl_dbz_modes read_modes(const bl_config *config)
{
    bl_dbz_modes modes = {
        .decimals = (bl_decimal_mode)bl_connector_choice(config, "decimal.handling.mode"),
        .binaries = (bl_binary_mode)bl_connector_choice(config, "binary.handling.mode"),
        .times = (bl_time_mode)bl_connector_choice(config, "time.precision.mode"),
        .precise_unsigned = bl_connector_choice(config, "bigint.unsigned.handling.mode") != 0,
        .adjusts_years = bl_connector_is_on(config, "enable.time.adjuster"),
        .has_comments = bl_connector_is_on(config, "include.schema.comments"),
        .lossless = config->lossless,
    };
    if (modes.lossless) {
        modes.decimals = modes.decimals == BL_DECIMAL_DOUBLE ? BL_DECIMAL_STRING : modes.decimals;
        modes.precise_unsigned = true;
    }
    return modes;
}

static unsigned read_skipped(const bl_config *config)
{
    static const char *const names[] = {"c", "u", "d", "r", "t"};
    unsigned skipped = 0;
    for (bl_span rest = bl_connector_value(config, "skipped.operations"); rest.size > 0;) {
        bl_span name = bl_span_trim(bl_span_split(&rest, ','));
        for (unsigned op = 0; op < BL_COUNT(names); op++)
            skipped |= (unsigned)bl_span_is_nocase(name, names[op]) << op;
    }
    return skipped;
}

static void read_switches(bl_dbz *self, const bl_config *config)
{
    self->modes = read_modes(config);
    self->tombstones = bl_connector_is_on(config, "tombstones.on.delete");
    self->context_headers = bl_connector_is_on(config, "extended.headers.enabled");
    self->shows_origin = config->origin;
    self->shows_query = config->origin || bl_connector_is_on(config, "include.query");
    self->skips_unchanged = bl_connector_is_on(config, "skip.messages.without.change");
    self->skipped = read_skipped(config);
    if (bl_span_to_u64(bl_connector_value(config, "heartbeat.interval.ms"), &self->heartbeat_ns))
        self->heartbeat_ns *= 1000000;
}

static void free_patterns(void *patterns)
{
    bl_patterns_free(patterns);
}

/* NULL if it is not given. */
static bl_patterns *read_patterns(const bl_kc_settings *settings, const char *name)
{
    const char *list = bl_kc_setting_if_any(settings, name);
    bl_patterns *patterns = NULL;
    bl_error why;
    if (list && bl_patterns_compile(bl_span_text(list), &patterns, &why) != BL_OK)
        bl_kc_refuse(settings, name, "%s", why.message);
    return patterns && bl_kc_own(settings->scope, patterns, free_patterns) ? patterns : NULL;
}

static bl_dbz_boolean_rule read_converter(const bl_kc_settings *own)
{
    static const char classes[] =
        "io.debezium.connector.binlog.converters.TinyIntOneToBooleanConverter|"
        "io.debezium.connector.mysql.converters.TinyIntOneToBooleanConverter";
    const char *type = bl_kc_setting_needed(own, "type");
    if (type && bl_span_index_among(classes, bl_span_text(type)) < 0) {
        bl_kc_refuse(own, "type", "%s is not supported", type);
        bl_kc_settings_accept_all(own);
    }
    return (bl_dbz_boolean_rule){read_patterns(own, "selector"),
                                 bl_kc_setting_is_on(own, "length.checker", true)};
}

static void read_columns(bl_dbz_column_options *columns, const bl_kc_settings *settings)
{
    bl_kc_list aliases = bl_kc_setting_list(settings, "converters");
    columns->booleans = bl_kc_new(settings->scope, aliases.count, sizeof *columns->booleans);
    for (size_t i = 0; columns->booleans && i < aliases.count; i++) {
        bl_kc_settings own = bl_kc_settings_under(settings, aliases.items[i]);
        columns->booleans[columns->boolean_count++] = read_converter(&own);
    }
    columns->typed_by_name = read_patterns(settings, "column.propagate.source.type");
    columns->typed_by_type = read_patterns(settings, "datatype.propagate.source.type");
}

static void warn_of_unused(const bl_kc_settings *settings)
{
    bl_buffer *names = bl_kc_text_start(settings->scope);
    for (size_t i = 0; i < settings->properties->count; i++) {
        bl_span property = bl_span_text(settings->properties->items[i]);
        bl_span name = bl_span_split(&property, '=');
        if (!settings->findings->used[i] && bl_connector_is_of_class(name))
            bl_buffer_printf(names, "%s%.*s", names->size > 0 ? ", " : "", BL_SPAN_ARGS(name));
    }
    if (names->size > 0)
        bl_log(settings->context, BL_LOG_WARNING,
               "no transform, converter or strategy that is in use has these properties, so they "
               "are ignored, as in Kafka Connect: %s",
               bl_buffer_terminated(names));
}

void bl_dbz_read_options(bl_dbz *self, const bl_config *config, const bl_context *context,
                         bool wants_avro, bl_buffer *refusals)
{
    const bl_text_list *properties = &config->connector_properties;
    bl_kc_findings findings = {.refusals = refusals,
                               .used = bl_kc_new(&self->scope, properties->count, sizeof(bool))};
    bl_kc_settings settings = {properties, "", &self->scope, &findings, context, config->lossless};
    if (!findings.used)
        return;
    const char *prefix = config->topic_prefix ? config->topic_prefix : "binlane";
    self->context = context;
    read_switches(self, config);
    read_columns(&self->columns, &settings);
    self->naming = bl_dbz_naming_read(
        bl_kc_adjust_name(&self->scope, BL_KC_TOPIC_NAME, BL_KC_ADJUST_NONE, prefix), wants_avro,
        &settings);
    bl_dbz_output_configure(&self->output, wants_avro, config, &settings);
    self->modes.replaces_nulls = findings.replaces_nulls;
    if (context && refusals->size == 0)
        warn_of_unused(&settings);
}
