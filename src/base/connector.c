#include "base/connector.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/cursor.h"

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
    const char *values; /* the choices, or the default */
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
    {"database.include.list", PATTERNS, ""},
    {"database.exclude.list", PATTERNS, ""},
    {"table.include.list", PATTERNS, ""},
    {"table.exclude.list", PATTERNS, ""},
    {"column.include.list", PATTERNS, ""},
    {"column.exclude.list", PATTERNS, ""},
    {"snapshot.include.collection.list", PATTERNS, ""},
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

static const property *find(bl_span name)
{
    static const property columns = {NULL, PATTERNS, ""};
    for (size_t i = 0; i < BL_COUNT(properties); i++) {
        if (bl_span_is(name, properties[i].name))
            return &properties[i];
    }
    bool counts =
        chars_in(name, "column.mask.with") >= 0 || chars_in(name, "column.truncate.to") >= 0;
    return counts ? &columns : NULL;
}

bool bl_connector_knows(bl_span name)
{
    return find(name) != NULL;
}

static int place_among(const char *choices, bl_span value)
{
    char text[LONGEST_NAME];
    bl_span rest = bl_span_text(choices);
    for (int place = 0; rest.size > 0 && bl_span_copy(value, text, sizeof text); place++) {
        if (bl_span_is_nocase(bl_span_split(&rest, '|'), text))
            return place;
    }
    return -1;
}

bl_span bl_patterns_next(bl_span *rest)
{
    bl_cursor in = bl_cursor_over(*rest);
    bool in_braces = false;
    while (bl_cursor_left(&in) > 0 && (in_braces || bl_cursor_peek(&in) != ',')) {
        uint8_t character = bl_cursor_u8(&in);
        if (character == '\\' && bl_cursor_left(&in) > 0)
            bl_cursor_skip(&in, 1);
        in_braces = character == '{' || (in_braces && character != '}');
    }
    bl_span pattern = bl_span_of(rest->data, rest->size - bl_cursor_left(&in));
    bl_cursor_skip(&in, bl_cursor_left(&in) > 0);
    *rest = bl_cursor_rest(&in);
    return bl_span_trim(pattern);
}

/* A comma loses its escape first, as in a{1\,2}. */
static pcre2_code *compile(bl_span pattern, int *fault)
{
    const uint32_t options =
        PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_CASELESS | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    bl_buffer text = {0};
    for (bl_cursor in = bl_cursor_over(pattern); bl_cursor_left(&in) > 0;) {
        uint8_t character = bl_cursor_u8(&in);
        if (character != '\\' || bl_cursor_peek(&in) != ',')
            bl_buffer_byte(&text, character);
    }
    PCRE2_SIZE at = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)bl_buffer_terminated(&text), PCRE2_ZERO_TERMINATED,
                                     options, fault, &at, NULL);
    bl_buffer_clear(&text);
    return code;
}

bool bl_patterns_match(bl_span patterns, const char *name)
{
    bool matches = false;
    while (!matches && patterns.size > 0) {
        int fault = 0;
        pcre2_code *code = compile(bl_patterns_next(&patterns), &fault);
        pcre2_match_data *data = code ? pcre2_match_data_create(1, NULL) : NULL;
        matches = data && pcre2_match(code, (PCRE2_SPTR)name, strlen(name), 0, 0, data, NULL) >= 0;
        pcre2_match_data_free(data);
        pcre2_code_free(code);
    }
    return matches;
}

static bl_status check_patterns(bl_span patterns, bl_error *err)
{
    while (patterns.size > 0) {
        int fault = 0;
        bl_span pattern = bl_patterns_next(&patterns);
        pcre2_code *code = compile(pattern, &fault);
        if (!code) {
            PCRE2_UCHAR why[256];
            pcre2_get_error_message(fault, why, sizeof why);
            return bl_fail(err, BL_USAGE, "\"%.*s\" is no regular expression: %s",
                           BL_SPAN_ARGS(pattern), (const char *)why);
        }
        pcre2_code_free(code);
    }
    return BL_OK;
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
    if (place_among(choices, value) >= 0)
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

bl_status bl_connector_check(const char *setting, bl_error *err)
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

bl_span bl_connector_value(const bl_config *config, const char *name)
{
    for (size_t i = config->debezium_options.count; i-- > 0;) {
        bl_span value = bl_span_text(config->debezium_options.items[i]);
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
    return place_among(find(bl_span_text(name))->values, bl_connector_value(config, name));
}

int64_t bl_connector_chars(const bl_config *config, const char *prefix, const char *column)
{
    for (size_t i = 0; i < config->debezium_options.count; i++) {
        bl_span value = bl_span_text(config->debezium_options.items[i]);
        int64_t count = chars_in(bl_span_split(&value, '='), prefix);
        if (count >= 0 && bl_patterns_match(value, column))
            return count;
    }
    return -1;
}

bool bl_connector_admits(const bl_config *config, const char *kind, const char *name)
{
    char list[LONGEST_NAME];
    if (config->debezium_options.count == 0)
        return true;
    (void)snprintf(list, sizeof list, "%s.include.list", kind);
    bl_span included = bl_connector_value(config, list);
    (void)snprintf(list, sizeof list, "%s.exclude.list", kind);
    return (included.size == 0 || bl_patterns_match(included, name)) &&
           !bl_patterns_match(bl_connector_value(config, list), name);
}
