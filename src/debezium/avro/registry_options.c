/* The properties of Confluent's AvroConverter. */
#include "debezium/avro/registry.h"

#define STRATEGY(name) "io.confluent.kafka.serializers.subject." name "NameStrategy"

/* These change what the converter writes, and only the listed values are supported. */
static const char *const fixed[][2] = {
    {"use.latest.version", "false"},
    {"use.latest.with.metadata", ""},
    {"use.schema.id", "-1"},
    {"use.schema.guid", ""},
    {"scrub.invalid.names", "false"},
    {"generalized.sum.type.support", "false"},
    {"discard.type.doc.default", "false"},
    {"avro.remove.java.properties", "false"},
    {"context.name.strategy", ""},
    {"rule.executors", ""},
    {"key.schema.id.serializer", ""},
    {"value.schema.id.serializer", ""},
    {"bearer.auth.credentials.source", ""},
    {"bearer.auth.token", ""},
    {"proxy.host", ""},
};

/* A URL is not shown, as it may hold a password. */
static void read_urls(bl_registry *registry, const bl_config *config,
                      const bl_kc_settings *settings)
{
    static const char name[] = "schema.registry.url";
    const char *own = bl_kc_setting(settings, name, "");
    bl_kc_list urls = bl_kc_list_split(
        settings->scope, config->schema_registry ? config->schema_registry : own, ',');
    registry->service = (bl_http_service){
        .what = "the schema registry", .urls = urls.items, .url_count = urls.count};
    bool valid = urls.count > 0;
    for (size_t i = 0; i < urls.count; i++)
        valid &= bl_http_is_url(urls.items[i]);
    /* The file is checked before the command line is read, which may still give the URL. */
    if (!valid && (settings->context || own[0]))
        bl_kc_refuse(settings, name,
                     "give it, or --schema-registry, as http://HOST:PORT or https://…");
}

/* Java's own formats for certificates are not read. */
static const char *read_pem_store(const bl_kc_settings *settings, const char *store)
{
    bl_kc_settings own = bl_kc_settings_under(
        settings, bl_kc_printf(settings->scope, "schema.registry.ssl.%s", store));
    const char *path = bl_kc_setting_if_any(&own, "location");
    bool is_pem = bl_span_is_nocase(bl_span_text(bl_kc_setting(&own, "type", "JKS")), "PEM");
    if (path && !is_pem)
        bl_kc_refuse(&own, "location", "only a store of the type PEM is supported");
    bl_kc_settings_accept(&own, "password");
    return path;
}

static void read_access(bl_registry *registry, const bl_config *config,
                        const bl_kc_settings *settings)
{
    const char *source = bl_kc_setting(settings, "schema.registry.basic.auth.user.info", NULL);
    const char *authority = read_pem_store(settings, "truststore");
    bl_kc_setting_only(settings, "basic.auth.credentials.source", "URL|USER_INFO");
    registry->http = (bl_http_options){
        .credentials = bl_kc_setting(settings, "basic.auth.user.info", source),
        .ca_file = config->http_ca ? config->http_ca : authority,
        .cert_file = read_pem_store(settings, "keystore"),
        .key_password = bl_kc_setting_if_any(settings, "schema.registry.ssl.key.password"),
    };
}

void bl_registry_configure(bl_registry *registry, const char *side, const bl_config *config,
                           const bl_kc_settings *settings)
{
    bool keeps_nulls = bl_kc_setting_is_on(settings, "ignore.default.for.nullables", false);
    registry->style.replaces_nulls = bl_kc_settings_allow_defaults(settings, !keeps_nulls);
    registry->style.has_metadata = bl_kc_setting_is_on(settings, "connect.meta.data", true);
    registry->side = side;
    registry->strategy = (bl_subject_strategy)bl_kc_setting_choice(
        settings, bl_kc_printf(settings->scope, "%s.subject.name.strategy", side),
        STRATEGY("Topic") "|" STRATEGY("Record") "|" STRATEGY("TopicRecord"));
    registry->registers = bl_kc_setting_is_on(settings, "auto.register.schemas", true);
    registry->normalizes = bl_kc_setting_is_on(settings, "normalize.schemas", false);
    read_urls(registry, config, settings);
    read_access(registry, config, settings);
    for (size_t i = 0; i < BL_COUNT(fixed); i++)
        bl_kc_setting_only(settings, fixed[i][0], fixed[i][1]);
    /* The first only concerns enums and unions, which no column gives. */
    bl_kc_settings_accept(settings, "enhanced.avro.schema.support|schemas.enable|"
                                    "schemas.cache.config|max.schemas.per.subject");
}
