#include "api/connector_options.h"

#include "api/connector_producer.h"
#include "api/option_values.h"
#include "debezium/connector_names.h"
#include "debezium/debezium_format.h"
#include "debezium/properties.h"
#include "debezium/rule_names.h"
#include "http/retry.h"

enum {
    LONGEST_NAME = 256
};

/* These affect records, and only the listed values are supported. A trailing dot is a prefix. */
static const char *const fixed[][2] = {
    {"connector.class", "io.debezium.connector.mysql.MySqlConnector|MySqlConnector|MySql|"
                        "io.debezium.connector.mariadb.MariaDbConnector|MariaDbConnector|MariaDb"},
    {"debezium.format.", ""},
    {"post.processors", ""},
    {"column.mask.", ""},
    {"column.truncate.", ""},
    {"transaction.topic", ""},
    {"sourceinfo.struct.maker", "io.debezium.connector.mysql.MySqlSourceInfoStructMaker|"
                                "io.debezium.connector.mariadb.MariaDbSourceInfoStructMaker"},
    {"source.struct.version", "v2"},
    {"transaction.metadata.factory",
     "io.debezium.pipeline.txmetadata.DefaultTransactionMetadataFactory"},
    {"table.ignore.builtin", "true"},
    {"gtid.ignore.on.recovery", "false"},
    {"snapshot.query.mode", "select_all"},
    {"snapshot.tables.order.by.row.count", "disabled"},
};

typedef struct translation {
    const char *property;
    const char *option;
    const char *values; /* theirs=ours|…, or NULL if the values are the same */
} translation;

static const translation translations[] = {
    {"topic.prefix", "topic-prefix", NULL},
    {"include.schema.changes", "ddl", NULL},
    {"provide.transaction.metadata", "transactions", NULL},
    {"database.allowPublicKeyRetrieval", "get-server-public-key", NULL},
    {"database.ssl.mode", "ssl-mode",
     "disabled=disabled|preferred=preferred|required=required|verify_ca=verify_ca|"
     "verify_identity=verify_identity|disable=disabled|trust=required|verify-ca=verify_ca|"
     "verify-full=verify_identity"},
    {"snapshot.mode", "snapshot",
     "initial=initial|when_needed=initial|initial_only=only|no_data=none|recovery=none|"
     "schema_only=none|schema_only_recovery=none|never=none"},
};

/* These are read by name, or need nothing. */
static const char handled[] =
    "name|database.user|database.password|database.hostname|database.port|"
    "debezium.sink.http.url|" BL_PRODUCER_PREFIX "bootstrap.servers";

typedef struct property_lists {
    bl_buffer refusals;
    bl_buffer unused;
} property_lists;

/* Looks up `value` in a list of the form A|B or A=B|C=D. */
static bool find_in(const char *list, const char *value, bl_span *meaning)
{
    for (bl_span rest = bl_span_text(list); rest.size > 0;) {
        *meaning = bl_span_split(&rest, '|');
        if (bl_span_is_nocase(bl_span_split(meaning, '='), value))
            return true;
    }
    return false;
}

static bl_status add_property(bl_config *config, const char *name, const char *value, bl_error *err)
{
    bl_buffer setting = {0};
    bl_buffer_printf(&setting, "%s=%s", name, value);
    const char *text = bl_buffer_terminated(&setting);
    bl_status status = bl_buffer_check(&setting, err);
    if (status == BL_OK)
        status = bl_connector_add(config, text, err);
    bl_buffer_clear(&setting);
    return status;
}

static bl_status translate(bl_config *config, const translation *row, const char *value,
                           bl_error *err)
{
    char ours[LONGEST_NAME];
    bl_span meaning = {0};
    if (row->values &&
        (!find_in(row->values, value, &meaning) || !bl_span_copy(meaning, ours, sizeof ours)))
        return bl_fail(err, BL_USAGE, "%s: \"%s\" is not supported", row->property, value);
    if (bl_config_set(config, row->option, row->values ? ours : value, err) != BL_OK)
        return bl_error_wrap(err, "%s", row->property);
    /* Without a snapshot of the definitions either, Debezium reads the whole log. */
    if (row->values && bl_span_is_nocase(bl_span_text(value), "never"))
        return bl_config_set(config, "from", "earliest", err);
    return BL_OK;
}

/* BL_END for a property that does not apply. */
static bl_status check_fixed(const char *name, const char *value, bl_error *err)
{
    bl_span meaning;
    for (size_t i = 0; i < BL_COUNT(fixed); i++) {
        const char *known = fixed[i][0];
        bool open_ended = known[strlen(known) - 1] == '.';
        if (open_ended ? !bl_span_starts_with(bl_span_text(name), known) : strcmp(name, known) != 0)
            continue;
        if (find_in(fixed[i][1], value, &meaning))
            return BL_OK;
        return bl_fail(err, BL_USAGE, "%.*s: \"%s\" is not supported",
                       BL_SPAN_ARGS(bl_rule_name_shown(bl_span_text(name))), value);
    }
    return BL_END;
}

static bl_status apply_property(bl_config *config, const json_t *all, const char *name,
                                const char *value, bl_error *err)
{
    if (bl_span_index_among(handled, bl_span_text(name)) >= 0)
        return BL_OK;
    for (size_t i = 0; i < BL_COUNT(translations); i++) {
        if (strcmp(name, translations[i].property) == 0)
            return translate(config, &translations[i], value, err);
    }
    if (bl_span_starts_with(bl_span_text(name), BL_PRODUCER_PREFIX))
        return bl_producer_apply(config, all, name + strlen(BL_PRODUCER_PREFIX), value, err);
    if (bl_connector_knows(config, bl_span_text(name)))
        return add_property(config, name, value, err);
    return check_fixed(name, value, err);
}

/* Goes on after a refusal, so that one message names them all. */
static bl_status collect(property_lists *found, bl_status status, const bl_error *err)
{
    bl_buffer *list = &found->refusals;
    if (status != BL_USAGE)
        return status;
    bl_buffer_printf(list, "%s%s", list->size > 0 ? "; " : "", err->message);
    return BL_OK;
}

static bl_status apply_properties(bl_config *config, json_t *all, property_lists *found,
                                  bl_error *err)
{
    /* This one comes first, as it makes further names known. */
    const char *converters = json_string_value(json_object_get(all, "converters"));
    bl_status status = converters ? add_property(config, "converters", converters, err) : BL_OK;
    for (void *at = json_object_iter(all); status == BL_OK && at;
         at = json_object_iter_next(all, at)) {
        const char *name = json_object_iter_key(at);
        status =
            apply_property(config, all, name, json_string_value(json_object_iter_value(at)), err);
        if (status == BL_END)
            bl_buffer_printf(&found->unused, "%s%s", found->unused.size > 0 ? ", " : "", name);
        status = status == BL_END ? BL_OK : collect(found, status, err);
    }
    return status;
}

static const char *value_of(const json_t *properties, const char *name)
{
    const char *value = json_string_value(json_object_get(properties, name));
    return value ? value : "";
}

/* The password goes in the URL, so that it is never sent to a server named on the command line. */
static bl_status set_url(bl_config *config, const json_t *properties, bl_error *err)
{
    const char *host = value_of(properties, "database.hostname");
    const char *password = value_of(properties, "database.password");
    const char *port = value_of(properties, "database.port");
    uint64_t number = 0;
    if (!host[0])
        return BL_OK;
    if (port[0] && (!bl_span_to_u64(bl_span_text(port), &number) || number > UINT16_MAX))
        return bl_fail(err, BL_USAGE, "database.port: \"%s\" is not a valid port", port);
    bl_buffer url = {0};
    bl_buffer_text(&url, "mysql://");
    bl_http_write_encoded(&url, bl_span_text(value_of(properties, "database.user")));
    bl_buffer_text(&url, password[0] ? ":" : "");
    bl_http_write_encoded(&url, bl_span_text(password));
    bool bare_ipv6 = strchr(host, ':') && host[0] != '[';
    bl_buffer_printf(&url, "@%s%s%s:%s", bare_ipv6 ? "[" : "", host, bare_ipv6 ? "]" : "",
                     port[0] ? port : "3306");
    const char *text = bl_buffer_terminated(&url);
    bl_status status = url.failed ? bl_fail_memory(err) : bl_config_set(config, "url", text, err);
    bl_secret_clear(&url);
    return status;
}

/* Kafka's list of brokers may have spaces, and a protocol before each. */
static void write_brokers(bl_buffer *url, const char *list)
{
    bl_buffer_text(url, "kafka://");
    for (bl_span rest = bl_span_text(list); rest.size > 0;) {
        bl_span broker = bl_span_trim(bl_span_split(&rest, ','));
        const uint8_t *slash = broker.size > 0 ? memrchr(broker.data, '/', broker.size) : NULL;
        size_t skipped = slash ? (size_t)(slash - broker.data) + 1 : 0;
        if (skipped < broker.size)
            bl_buffer_printf(url, "%.*s%s", (int)(broker.size - skipped),
                             (const char *)broker.data + skipped, rest.size > 0 ? "," : "");
    }
}

/* Debezium Server's HTTP sink sends each record in a request of its own. */
static bl_status set_sink(bl_config *config, const json_t *properties, bl_error *err)
{
    bl_span type = bl_span_text(value_of(properties, "debezium.sink.type"));
    const char *brokers = value_of(properties, BL_PRODUCER_PREFIX "bootstrap.servers");
    bool is_http = bl_span_is_nocase(type, "http");
    bl_buffer url = {0};
    if (is_http)
        bl_buffer_text(&url, value_of(properties, "debezium.sink.http.url"));
    else if (brokers[0] && (type.size == 0 || bl_span_is_nocase(type, "kafka")))
        write_brokers(&url, brokers);
    bl_status status = is_http ? bl_config_set(config, "http-batch", "1", err) : BL_OK;
    if (status == BL_OK && url.size > 0 && !config->to) {
        status = bl_config_set(config, "to", bl_buffer_terminated(&url), err);
        config->to_from_connector = status == BL_OK;
    }
    bl_secret_clear(&url);
    return status;
}

static bl_status report_properties(bl_config *config, const json_t *all, property_lists *found,
                                   bl_error *err)
{
    bl_buffer *refusals = &found->refusals;
    bl_debezium_check(config, refusals);
    /* Alone, this one is refused later, as --to may still replace the sink. */
    if (refusals->size > 0 && bl_connector_check_sink(config, err) != BL_OK)
        collect(found, BL_USAGE, err);
    if (bl_connector_refuse(refusals, err) != BL_OK)
        return bl_failure(err);
    if (!json_object_get(all, "topic.prefix"))
        return bl_fail(err, BL_USAGE, "topic.prefix is missing");
    if (found->unused.size > 0)
        bl_config_note(config, "these properties of the connector do not apply, and are ignored: ",
                       bl_buffer_terminated(&found->unused));
    return BL_OK;
}

bl_status bl_connector_apply(bl_config *config, json_t *properties, bl_error *err)
{
    property_lists found = {0};
    json_t *all = bl_connector_normalize(properties);
    bl_status status = all ? bl_config_set(config, "format", "debezium", err) : bl_fail_memory(err);
    if (status == BL_OK)
        status = apply_properties(config, all, &found, err);
    if (status == BL_OK)
        status = collect(&found, set_url(config, all, err), err);
    config->url_from_connector = true;
    if (status == BL_OK)
        status = set_sink(config, all, err);
    if (status == BL_OK)
        status = report_properties(config, all, &found, err);
    json_decref(all);
    bl_buffer_clear(&found.refusals);
    bl_buffer_clear(&found.unused);
    return status;
}
