#include "debezium/properties.h"

#include <stdlib.h>

#include "change/patterns.h"

typedef enum value_kind {
    CHOICE,
    TEXT,
    NUMBER,
    PATTERNS,
    KEY_COLUMNS,
    OPERATIONS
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
};

/* The properties that choose tables and columns. They apply in every format, and in the library. */
static const char *const selection_properties[] = {
    [BL_PATTERN_INCLUDE_DATABASES] = "database.include.list",
    [BL_PATTERN_EXCLUDE_DATABASES] = "database.exclude.list",
    [BL_PATTERN_INCLUDE_TABLES] = "table.include.list",
    [BL_PATTERN_EXCLUDE_TABLES] = "table.exclude.list",
    [BL_PATTERN_INCLUDE_COLUMNS] = "column.include.list",
    [BL_PATTERN_EXCLUDE_COLUMNS] = "column.exclude.list",
    [BL_PATTERN_SNAPSHOT_TABLES] = "snapshot.include.collection.list",
    [BL_PATTERN_MASK_COLUMNS] = "column.mask.with", /* this and the next end in .N.chars */
    [BL_PATTERN_TRUNCATE_COLUMNS] = "column.truncate.to",
};

enum {
    LONGEST_NAME = 64,
    MOST_CHARS = 1 << 30
};

/* The N of a name of the form PREFIX.N.chars, or -1. */
static int64_t chars_in(bl_span name, const char *prefix)
{
    if (!bl_span_starts_with(name, prefix))
        return -1;
    bl_span rest = bl_span_of(name.data + strlen(prefix), name.size - strlen(prefix));
    uint64_t count = 0;
    bool fits = bl_span_split(&rest, '.').size == 0 &&
                bl_span_to_u64(bl_span_split(&rest, '.'), &count) && bl_span_is(rest, "chars");
    return fits && count <= MOST_CHARS ? (int64_t)count : -1;
}

/* Sets the rule's kind and length. False for a property that chooses no tables or columns. */
static bool parse_rule_name(bl_span name, bl_pattern_rule *rule)
{
    for (size_t kind = 0; kind < BL_COUNT(selection_properties); kind++) {
        const char *known = selection_properties[kind];
        bool has_length = kind >= BL_PATTERN_MASK_COLUMNS;
        int64_t length = has_length ? chars_in(name, known) : 0;
        if (has_length ? length >= 0 : bl_span_is(name, known)) {
            *rule = (bl_pattern_rule){.kind = (bl_pattern_kind)kind, .length = (uint32_t)length};
            return true;
        }
    }
    return false;
}

static const property *find(bl_span name)
{
    static const property selection = {NULL, PATTERNS, ""};
    for (size_t i = 0; i < BL_COUNT(properties); i++) {
        if (bl_span_is(name, properties[i].name))
            return &properties[i];
    }
    bl_pattern_rule rule;
    return parse_rule_name(name, &rule) ? &selection : NULL;
}

bool bl_connector_knows(bl_span name)
{
    return find(name) != NULL;
}

static int index_among(const char *choices, bl_span value)
{
    char text[LONGEST_NAME];
    bl_span rest = bl_span_text(choices);
    for (int place = 0; rest.size > 0 && bl_span_copy(value, text, sizeof text); place++) {
        if (bl_span_is_nocase(bl_span_split(&rest, '|'), text))
            return place;
    }
    return -1;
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
    if (index_among(choices, value) >= 0)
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
    default:
        return value.size > 0 ? BL_OK : bl_fail(err, BL_USAGE, "the value is empty");
    }
}

static bl_status check_setting(const char *setting, bl_error *err)
{
    bl_span value = bl_span_text(setting);
    bl_span name = bl_span_split(&value, '=');
    const property *row = find(name);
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
    if (!parse_rule_name(name, &rule))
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

bl_status bl_connector_add(bl_config *config, const char *setting, bl_error *err)
{
    bl_text_list *settings = &config->connector_properties;
    if (check_setting(setting, err) != BL_OK)
        return bl_failure(err);
    if (!bl_text_list_add(settings, setting))
        return bl_fail_memory(err);
    return add_rule(config, settings->items[settings->count - 1], err);
}

bl_span bl_connector_value(const bl_config *config, const char *name)
{
    for (size_t i = config->connector_properties.count; i-- > 0;) {
        bl_span value = bl_span_text(config->connector_properties.items[i]);
        if (bl_span_is(bl_span_split(&value, '='), name))
            return bl_span_trim(value);
    }
    bl_span values = bl_span_text(find(bl_span_text(name))->values);
    return bl_span_split(&values, '|');
}

bool bl_connector_is_on(const bl_config *config, const char *name)
{
    return bl_span_is_nocase(bl_connector_value(config, name), "true");
}

int bl_connector_choice(const bl_config *config, const char *name)
{
    return index_among(find(bl_span_text(name))->values, bl_connector_value(config, name));
}
