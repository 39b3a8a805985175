#include "api/connector_options.h"

#include "api/option_values.h"
#include "debezium/connector_file.h"
#include "debezium/properties.h"

enum {
    LONGEST_NAME = 256
};

#define JSON_CONVERTER "org.apache.kafka.connect.json.JsonConverter"

/* These affect records, and only the listed values are supported. A trailing dot is a prefix. */
static const char *const fixed[][2] = {
    {"connector.class", "io.debezium.connector.mysql.MySqlConnector|MySqlConnector|MySql|"
                        "io.debezium.connector.mariadb.MariaDbConnector|MariaDbConnector|MariaDb"},
    {"key.converter", JSON_CONVERTER},
    {"value.converter", JSON_CONVERTER},
    {"header.converter", "org.apache.kafka.connect.storage.SimpleHeaderConverter"},
    {"key.converter.decimal.format", "base64"},
    {"value.converter.decimal.format", "base64"},
    {"debezium.format.key", "json"},
    {"debezium.format.value", "json"},
    {"debezium.transforms", ""},
    {"transforms", ""},
    {"converters", ""},
    {"post.processors", ""},
    {"column.mask.", ""},
    {"column.truncate.", ""},
    {"column.propagate.source.type", ""},
    {"datatype.propagate.source.type", ""},
    {"include.schema.comments", "false"},
    {"schema.name.adjustment.mode", "none"},
    {"field.name.adjustment.mode", "none"},
    {"sanitize.field.names", "false"},
    {"topic.delimiter", "."},
    {"topic.heartbeat.name", ""},
    {"topic.naming.strategy",
     "io.debezium.schema.SchemaTopicNamingStrategy|io.debezium.schema.DefaultTopicNamingStrategy"},
    {"sourceinfo.struct.maker", "io.debezium.connector.mysql.MySqlSourceInfoStructMaker|"
                                "io.debezium.connector.mariadb.MariaDbSourceInfoStructMaker"},
    {"source.struct.version", "v2"},
    {"transaction.metadata.factory",
     "io.debezium.pipeline.txmetadata.DefaultTransactionMetadataFactory"},
    {"table.ignore.builtin", "true"},
    {"gtid.source.includes", ""},
    {"gtid.source.excludes", ""},
    {"gtid.ignore.on.recovery", "false"},
    {"snapshot.select.statement.overrides", ""},
    {"snapshot.query.mode", "select_all"},
    {"snapshot.tables.order.by.row.count", "disabled"},
    /* Names from older releases. Ignoring them would silently drop their filters. */
    {"database.server.name", ""},
    {"database.whitelist", ""},
    {"database.blacklist", ""},
    {"table.whitelist", ""},
    {"table.blacklist", ""},
    {"column.whitelist", ""},
    {"column.blacklist", ""},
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
     "schema_only=none|schema_only_recovery=none"},
};

/* Debezium Server's names, and one that was renamed. */
static const char *const synonyms[][2] = {
    {"debezium.format.schemas.enable", "key.converter.schemas.enable"},
    {"debezium.format.schemas.enable", "value.converter.schemas.enable"},
    {"debezium.format.key.schemas.enable", "key.converter.schemas.enable"},
    {"debezium.format.value.schemas.enable", "value.converter.schemas.enable"},
    {"heartbeat.topics.prefix", "topic.heartbeat.prefix"},
};

static const char *const address_parts[] = {"database.user", "database.password",
                                            "database.hostname", "database.port"};

typedef struct property_lists {
    bl_buffer unsupported;
    bl_buffer unused;
} property_lists;

static void add_name(bl_buffer *list, const char *name)
{
    bl_buffer_printf(list, "%s%s", list->size > 0 ? ", " : "", name);
}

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
        return bl_fail(err, BL_USAGE,
                       "%s: \"%s\" is not supported; docs/migrating.md lists what is",
                       row->property, value);
    if (bl_config_set(config, row->option, row->values ? ours : value, err) != BL_OK)
        return bl_error_wrap(err, "%s", row->property);
    return BL_OK;
}

static void classify_property(const char *name, const char *value, property_lists *found)
{
    bl_span meaning;
    for (size_t i = 0; i < BL_COUNT(fixed); i++) {
        const char *known = fixed[i][0];
        bool open_ended = known[strlen(known) - 1] == '.';
        if (open_ended ? !bl_span_starts_with(bl_span_text(name), known) : strcmp(name, known) != 0)
            continue;
        /* Do not print a hash mask's name: it contains the salt. */
        if (!find_in(fixed[i][1], value, &meaning))
            add_name(&found->unsupported, strstr(name, ".with.salt.") ? "column.mask.hash" : name);
        return;
    }
    for (size_t i = 0; i < BL_COUNT(address_parts); i++) {
        if (strcmp(name, address_parts[i]) == 0)
            return;
    }
    if (strcmp(name, "name") != 0)
        add_name(&found->unused, name);
}

static bl_status apply_property(bl_config *config, const char *name, const char *value,
                                property_lists *found, bl_error *err)
{
    if (bl_connector_knows(bl_span_text(name)))
        return add_property(config, name, value, err);
    for (size_t i = 0; i < BL_COUNT(translations); i++) {
        if (strcmp(name, translations[i].property) == 0)
            return translate(config, &translations[i], value, err);
    }
    classify_property(name, value, found);
    return BL_OK;
}

static const char *value_of(const json_t *properties, const char *name)
{
    const char *value = json_string_value(json_object_get(properties, name));
    return value ? value : "";
}

static void write_encoded(bl_buffer *url, const char *text)
{
    for (; *text; text++)
        bl_buffer_printf(url, "%%%02x", (uint8_t)*text);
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
    write_encoded(&url, value_of(properties, "database.user"));
    bl_buffer_text(&url, password[0] ? ":" : "");
    write_encoded(&url, password);
    bool bare_ipv6 = strchr(host, ':') && host[0] != '[';
    bl_buffer_printf(&url, "@%s%s%s:%s", bare_ipv6 ? "[" : "", host, bare_ipv6 ? "]" : "",
                     port[0] ? port : "3306");
    const char *text = bl_buffer_terminated(&url);
    bl_status status = url.failed ? bl_fail_memory(err) : bl_config_set(config, "url", text, err);
    bl_secret_clear(&url);
    return status;
}

/* Adds Debezium's defaults and resolves synonyms. NULL if out of memory. */
static json_t *normalize(json_t *given)
{
    static const char server_prefix[] = "debezium.source.";
    json_t *all =
        json_pack("{ss ss}", "include.schema.changes", "true", "snapshot.mode", "initial");
    const char *name = NULL;
    json_t *value = NULL;
    int faults = 0;
    json_object_foreach(given, name, value)
    {
        size_t skip =
            bl_span_starts_with(bl_span_text(name), server_prefix) ? strlen(server_prefix) : 0;
        if (json_string_length(value) > 0)
            faults |= json_object_set_nocheck(all, name + skip, value);
    }
    for (size_t i = 0; i < BL_COUNT(synonyms); i++) {
        if ((value = json_object_get(all, synonyms[i][0])))
            faults |= json_object_set(all, synonyms[i][1], value);
    }
    for (size_t i = 0; i < BL_COUNT(synonyms); i++)
        json_object_del(all, synonyms[i][0]);
    if (faults == 0)
        return all;
    json_decref(all);
    return NULL;
}

static bl_status report_properties(bl_config *config, property_lists *found, bl_error *err)
{
    if (found->unsupported.size > 0)
        return bl_fail(err, BL_USAGE,
                       "not supported, and records would differ without it: %s. docs/migrating.md "
                       "lists what is supported",
                       bl_buffer_terminated(&found->unsupported));
    if (found->unused.size > 0)
        bl_config_note(config, "these properties of the connector do not apply, and are ignored: ",
                       bl_buffer_terminated(&found->unused));
    return bl_buffer_check(&found->unsupported, err);
}

bl_status bl_connector_apply(bl_config *config, json_t *properties, bl_error *err)
{
    property_lists found = {0};
    json_t *all = normalize(properties);
    bl_status status = all ? bl_config_set(config, "format", "debezium", err) : bl_fail_memory(err);
    for (void *at = json_object_iter(all); status == BL_OK && at;
         at = json_object_iter_next(all, at))
        status = apply_property(config, json_object_iter_key(at),
                                json_string_value(json_object_iter_value(at)), &found, err);
    if (status == BL_OK)
        status = set_url(config, all, err);
    config->url_from_connector = true;
    if (status == BL_OK)
        status = report_properties(config, &found, err);
    if (status == BL_OK && !json_object_get(all, "topic.prefix"))
        status = bl_fail(err, BL_USAGE, "topic.prefix is missing");
    json_decref(all);
    bl_buffer_clear(&found.unsupported);
    bl_buffer_clear(&found.unused);
    return status;
}
