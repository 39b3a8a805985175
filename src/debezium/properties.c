#include "debezium/properties.h"

#include <stdlib.h>

#include "change/patterns.h"
#include "debezium/rule_names.h"

typedef enum value_kind {
    CHOICE,
    TEXT,
    NUMBER,
    PATTERNS,
    KEY_COLUMNS,
    OPERATIONS,
    TABLE,
    ANY /* whoever reads it checks it */
} value_kind;

typedef struct property {
    const char *name;
    value_kind kind;
    const char *values; /* the choices, default first, or just the default */
} property;

static const property properties[] = {
    {"key.converter.schemas.enable", CHOICE, "true|false"},
    {"value.converter.schemas.enable", CHOICE, "true|false"},
    {"value.converter.replace.null.with.default", CHOICE, "true|false"},
    {"decimal.handling.mode", CHOICE, "precise|string|double"},
    {"bigint.unsigned.handling.mode", CHOICE, "long|precise"},
    {"binary.handling.mode", CHOICE, "bytes|base64|base64-url-safe|hex"},
    {"time.precision.mode", CHOICE,
     "adaptive_time_microseconds|connect|microseconds|nanoseconds|isostring|structured"},
    {"enable.time.adjuster", CHOICE, "true|false"},
    {"tombstones.on.delete", CHOICE, "true|false"},
    {"skipped.operations", OPERATIONS, "t"},
    {"skip.messages.without.change", CHOICE, "false|true"},
    {"include.query", CHOICE, "false|true"},
    {"extended.headers.enabled", CHOICE, "true|false"},
    {"heartbeat.interval.ms", NUMBER, "0"},
    {"topic.heartbeat.prefix", TEXT, "__debezium-heartbeat"},
    {"topic.transaction", TEXT, "transaction"},
    {"message.key.columns", KEY_COLUMNS, ""},
    {"include.schema.comments", CHOICE, "false|true"},
    {"gtid.source.filter.dml.events", CHOICE, "true|false"},
    {"signal.data.collection", TABLE, ""},
    {"debezium.sink.type", TEXT, ""},
    {"column.propagate.source.type", PATTERNS, ""},
    {"datatype.propagate.source.type", PATTERNS, ""},
    {"schema.name.adjustment.mode", CHOICE, "none|avro|avro_unicode"},
    {"field.name.adjustment.mode", CHOICE, "none|avro|avro_unicode"},
    {"topic.delimiter", TEXT, "."},
    {"topic.heartbeat.name", TEXT, ""},
    {"topic.naming.strategy", TEXT, ""},
    {"converters", ANY, ""},
};

#define SELECT_OVERRIDES "snapshot.select.statement.overrides"

/* Each is a name, and the start of further names. */
static const char *const class_families[] = {
    "transforms",       "predicates",  "key.converter",     "value.converter",
    "header.converter", "topic.regex", "topic.replacement", "topic.key",
};
static const char *const other_families[] = {"topic.creation", SELECT_OVERRIDES};

static bool is_in_family(bl_span name, bl_span family)
{
    return name.size >= family.size && bl_span_equal(bl_span_of(name.data, family.size), family) &&
           (name.size == family.size || name.data[family.size] == '.');
}

static bool is_in_any(bl_span name, const char *const *families, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= is_in_family(name, bl_span_text(families[i]));
    return found;
}

bool bl_connector_is_of_class(bl_span name)
{
    return is_in_any(name, class_families, BL_COUNT(class_families));
}

static const property *find_listed(bl_span name)
{
    static const property any = {NULL, ANY, ""};
    static const property selection = {NULL, PATTERNS, ""};
    for (size_t i = 0; i < BL_COUNT(properties); i++) {
        if (bl_span_is(name, properties[i].name))
            return &properties[i];
    }
    bl_pattern_rule rule;
    if (bl_rule_name_parse(name, &rule))
        return &selection;
    bool is_open =
        bl_connector_is_of_class(name) || is_in_any(name, other_families, BL_COUNT(other_families));
    return is_open ? &any : NULL;
}

/* `data` is NULL if it is not given. */
static bl_span given_value(const bl_config *config, bl_span name)
{
    for (size_t i = config->connector_properties.count; i-- > 0;) {
        bl_span value = bl_span_text(config->connector_properties.items[i]);
        if (bl_span_equal(bl_span_split(&value, '='), name))
            return value.size > 0 ? bl_span_trim(value) : bl_span_text("");
    }
    return bl_span_of(NULL, 0);
}

static bool list_has(bl_span list, bl_span item)
{
    bool found = false;
    while (list.size > 0)
        found |= bl_span_equal(bl_span_trim(bl_span_split(&list, ',')), item);
    return found;
}

static const property *find(const bl_config *config, bl_span name)
{
    const property *row = find_listed(name);
    bl_span option = name;
    bl_span alias = bl_span_split(&option, '.');
    if (!row && list_has(given_value(config, bl_span_text("converters")), alias))
        return find_listed(bl_span_text("converters"));
    return row;
}

bool bl_connector_knows(const bl_config *config, bl_span name)
{
    return find(config, name) != NULL;
}

static bl_status check_patterns(bl_span list, bl_error *err)
{
    bl_patterns *patterns = NULL;
    bl_status status = bl_patterns_compile(list, &patterns, err);
    bl_patterns_free(patterns);
    return status;
}

static bl_status check_key_columns(bl_span tables, bl_error *err)
{
    while (tables.size > 0) {
        bl_span columns = bl_span_split(&tables, ';');
        bl_span table = bl_span_split(&columns, ':');
        if (columns.size == 0)
            return bl_fail(err, BL_USAGE, "\"%.*s\" is not DB.TABLE:COLUMN,…", BL_SPAN_ARGS(table));
        if (check_patterns(table, err) != BL_OK || check_patterns(columns, err) != BL_OK)
            return bl_failure(err);
    }
    return BL_OK;
}

static bl_status check_choice(const char *choices, bl_span value, bl_error *err)
{
    if (bl_span_index_among(choices, value) >= 0)
        return BL_OK;
    return bl_fail(err, BL_USAGE, "\"%.*s\" is not one of %s", BL_SPAN_ARGS(value), choices);
}

static bl_status check_value(const property *row, bl_span value, bl_error *err)
{
    uint64_t number = 0;
    bl_status status = BL_OK;
    switch (row->kind) {
    case CHOICE:
        return check_choice(row->values, value, err);
    case NUMBER:
        if (bl_span_to_u64(value, &number) && number <= INT32_MAX)
            return BL_OK;
        return bl_fail(err, BL_USAGE, "\"%.*s\" is not a whole number below 2^31",
                       BL_SPAN_ARGS(value));
    case PATTERNS:
        return check_patterns(value, err);
    case KEY_COLUMNS:
        return check_key_columns(value, err);
    case OPERATIONS:
        while (status == BL_OK && value.size > 0)
            status = check_choice("c|u|d|t|none", bl_span_trim(bl_span_split(&value, ',')), err);
        return status;
    case TABLE:
        if (bl_span_split(&value, '.').size > 0 && value.size > 0)
            return BL_OK;
        return bl_fail(err, BL_USAGE, "the value is not DB.TABLE");
    case ANY:
        return BL_OK;
    default:
        return value.size > 0 ? BL_OK : bl_fail(err, BL_USAGE, "the value is empty");
    }
}

static bl_status check_setting(const bl_config *config, const char *setting, bl_error *err)
{
    bl_span value = bl_span_text(setting);
    bl_span name = bl_span_split(&value, '=');
    const property *row = find(config, name);
    name = bl_rule_name_shown(name);
    if (!row || !strchr(setting, '='))
        return bl_fail(err, BL_USAGE,
                       "\"%.*s\" is not NAME=VALUE for a property that docs/migrating.md lists",
                       BL_SPAN_ARGS(name));
    if (check_value(row, bl_span_trim(value), err) != BL_OK)
        return bl_error_wrap(err, "%.*s", BL_SPAN_ARGS(name));
    return BL_OK;
}

static bl_status add_rule(bl_config *config, const char *setting, bl_error *err)
{
    bl_span value = bl_span_text(setting);
    bl_span name = bl_span_split(&value, '=');
    bl_pattern_rule rule;
    if (!bl_rule_name_parse(name, &rule))
        return BL_OK;
    rule.patterns = setting + name.size + 1;
    bl_pattern_rule *rules =
        realloc(config->pattern_rules, (config->pattern_rule_count + 1) * sizeof *rules);
    if (!rules)
        return bl_fail_memory(err);
    config->pattern_rules = rules;
    rules[config->pattern_rule_count++] = rule;
    return BL_OK;
}

/* A SELECT counts only for a table in the list, and the two may come in either order. */
static bool list_selects(bl_config *config)
{
    bl_span tables = given_value(config, bl_span_text(SELECT_OVERRIDES));
    bool ok = true;
    bl_text_list_clear(&config->snapshot_selects);
    for (size_t i = 0; i < config->connector_properties.count; i++) {
        const char *setting = config->connector_properties.items[i];
        if (!bl_span_starts_with(bl_span_text(setting), SELECT_OVERRIDES "."))
            continue;
        setting += strlen(SELECT_OVERRIDES ".");
        if (list_has(tables, bl_span_of(setting, strcspn(setting, "="))))
            ok &= bl_text_list_add(&config->snapshot_selects, setting);
    }
    return ok;
}

bl_status bl_connector_add(bl_config *config, const char *setting, bl_error *err)
{
    static const char signal_table[] = "signal.data.collection=";
    bl_text_list *settings = &config->connector_properties;
    if (check_setting(config, setting, err) != BL_OK)
        return bl_failure(err);
    if (!bl_text_list_add(settings, setting))
        return bl_fail_memory(err);
    setting = settings->items[settings->count - 1];
    if (bl_span_starts_with(bl_span_text(setting), signal_table))
        config->signal_table = setting + strlen(signal_table);
    if (bl_span_starts_with(bl_span_text(setting), SELECT_OVERRIDES) && !list_selects(config))
        return bl_fail_memory(err);
    config->keeps_all_gtid_sources = !bl_connector_is_on(config, "gtid.source.filter.dml.events");
    return add_rule(config, setting, err);
}

bl_span bl_connector_value(const bl_config *config, const char *name)
{
    bl_span given = given_value(config, bl_span_text(name));
    bl_span values = bl_span_text(find_listed(bl_span_text(name))->values);
    return given.data ? given : bl_span_split(&values, '|');
}

bool bl_connector_is_on(const bl_config *config, const char *name)
{
    return bl_span_is_nocase(bl_connector_value(config, name), "true");
}

int bl_connector_choice(const bl_config *config, const char *name)
{
    return bl_span_index_among(find_listed(bl_span_text(name))->values,
                               bl_connector_value(config, name));
}

bl_status bl_connector_refuse(bl_buffer *refusals, bl_error *err)
{
    if (refusals->size == 0)
        return bl_buffer_check(refusals, err);
    return bl_fail(err, BL_USAGE,
                   "docs/migrating.md lists what is supported, and records would differ without "
                   "these properties: %s",
                   bl_buffer_terminated(refusals));
}

bl_status bl_connector_check_sink(const bl_config *config, bl_error *err)
{
    bl_span type = bl_connector_value(config, "debezium.sink.type");
    bool has_yielded =
        config->files.count > 0 || (config->state && bl_span_is_nocase(type, "kafka"));
    if (type.size == 0 || config->to || has_yielded)
        return BL_OK;
    return bl_fail(err, BL_USAGE, "debezium.sink.type: \"%.*s\" %s, so name a sink with --to",
                   BL_SPAN_ARGS(type),
                   bl_span_index_among("kafka|http", type) < 0 ? "is not supported"
                                                               : "has no address");
}
