#include "api/connector_producer.h"

#include "base/reader.h"

static const char same_names[] =
    "batch.size|client.id|client.rack|compression.type|connections.max.idle.ms|linger.ms|"
    "metadata.max.age.ms|reconnect.backoff.max.ms|reconnect.backoff.ms|request.timeout.ms|"
    "retry.backoff.ms|sasl.kerberos.service.name|sasl.mechanism|security.protocol|"
    "sasl.oauthbearer.token.endpoint.url|ssl.key.password|transaction.timeout.ms";

static const char *const other_names[][2] = {
    {"max.request.size", "message.max.bytes"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
};

/* These would change records or their partitions, and only the listed values are supported. */
static const char *const fixed[][2] = {
    {"partitioner.class", "org.apache.kafka.clients.producer.internals.DefaultPartitioner"},
    {"partitioner.ignore.keys", "false"},
    {"interceptor.classes", ""},
};

static const char *const login_options[][2] = {
    {"username", "sasl.username"},
    {"password", "sasl.password"},
    {"clientId", "sasl.oauthbearer.client.id"},
    {"clientSecret", "sasl.oauthbearer.client.secret"},
    {"scope", "sasl.oauthbearer.scope"},
};

static bl_status add_option(bl_config *config, const char *name, bl_span value, bl_error *err)
{
    bl_buffer option = {0};
    bl_buffer_printf(&option, "%s=%.*s", name, BL_SPAN_ARGS(value));
    const char *text = bl_buffer_terminated(&option);
    bool ok = !option.failed && bl_text_list_add(&config->kafka_options, text);
    bl_secret_clear(&option);
    return ok ? BL_OK : bl_fail_memory(err);
}

/* A word, or a text in either kind of quotes. */
static void take_word(bl_reader *in, bl_buffer *out)
{
    static const char separators[] = " \t\r\n=;";
    bl_buffer_reset(out);
    while (bl_reader_left(in) > 0 && strchr(separators, bl_reader_peek(in)))
        bl_reader_skip(in, 1);
    int quote = bl_reader_peek(in) == '"' || bl_reader_peek(in) == '\'' ? bl_reader_u8(in) : 0;
    while (bl_reader_left(in) > 0) {
        uint8_t character = bl_reader_u8(in);
        if (quote ? character == quote : strchr(separators, character) != NULL)
            return;
        bl_buffer_byte(out, quote && character == '\\' ? bl_reader_u8(in) : character);
    }
}

/* The caller frees `extensions`, which collects OAuth's extension_NAME options. */
static bl_status add_login_option(bl_config *config, bl_span name, bl_span value,
                                  bl_buffer *extensions, bl_error *err)
{
    for (size_t i = 0; i < BL_COUNT(login_options); i++) {
        if (bl_span_is(name, login_options[i][0]))
            return add_option(config, login_options[i][1], value, err);
    }
    if (bl_span_is(bl_span_split(&name, '_'), "extension"))
        bl_buffer_printf(extensions, "%s%.*s=%.*s", extensions->size > 0 ? "," : "",
                         BL_SPAN_ARGS(name), BL_SPAN_ARGS(value));
    return bl_buffer_check(extensions, err);
}

/* MODULE required NAME="VALUE" …; */
static bl_status apply_login(bl_config *config, const char *text, bl_error *err)
{
    bl_reader in = bl_reader_over(bl_span_text(text));
    bl_buffer name = {0};
    bl_buffer value = {0};
    bl_buffer extensions = {0};
    take_word(&in, &name);
    take_word(&in, &value);
    bool is_known = bl_span_starts_with(bl_span_text(bl_buffer_terminated(&name)),
                                        "org.apache.kafka.common.security.");
    bl_status status = is_known ? BL_OK : BL_END;
    while (status == BL_OK && bl_reader_left(&in) > 0) {
        take_word(&in, &name);
        take_word(&in, &value);
        status = name.failed || value.failed
                     ? bl_fail_memory(err)
                     : add_login_option(config, bl_buffer_view(&name), bl_buffer_view(&value),
                                        &extensions, err);
    }
    if (status == BL_OK && extensions.size > 0)
        status =
            add_option(config, "sasl.oauthbearer.extensions", bl_buffer_view(&extensions), err);
    bl_buffer_clear(&name);
    bl_secret_clear(&value);
    bl_buffer_clear(&extensions);
    return status;
}

static bool has_type(const json_t *properties, const char *store, const char *type)
{
    const char *given = json_string_value(json_object_get(properties, store));
    return given && bl_span_is_nocase(bl_span_text(given), type);
}

/* librdkafka reads PEM, and a PKCS12 key store, but not JKS. */
static bl_status apply_store(bl_config *config, const json_t *properties, const char *name,
                             bl_span value, bl_error *err)
{
    static const char trust_type[] = BL_PRODUCER_PREFIX "ssl.truststore.type";
    static const char key_type[] = BL_PRODUCER_PREFIX "ssl.keystore.type";
    if (strcmp(name, "ssl.truststore.location") == 0 && has_type(properties, trust_type, "PEM"))
        return add_option(config, "ssl.ca.location", value, err);
    bool is_key_store = strcmp(name, "ssl.keystore.location") == 0;
    if (is_key_store && has_type(properties, key_type, "PEM")) {
        bl_status status = add_option(config, "ssl.certificate.location", value, err);
        return status == BL_OK ? add_option(config, "ssl.key.location", value, err) : status;
    }
    if ((is_key_store || strcmp(name, "ssl.keystore.password") == 0) &&
        has_type(properties, key_type, "PKCS12"))
        return add_option(config, name, value, err);
    return bl_span_ends_with(bl_span_text(name), "store.type") ? BL_OK : BL_END;
}

bl_status bl_producer_apply(bl_config *config, const json_t *properties, const char *name,
                            const char *value, bl_error *err)
{
    bl_span text = bl_span_text(value);
    if (bl_span_index_among(same_names, bl_span_text(name)) >= 0)
        return add_option(config, name, text, err);
    for (size_t i = 0; i < BL_COUNT(other_names); i++) {
        if (strcmp(name, other_names[i][0]) == 0)
            return add_option(config, other_names[i][1], text, err);
    }
    for (size_t i = 0; i < BL_COUNT(fixed); i++) {
        if (strcmp(name, fixed[i][0]) == 0 && strcmp(value, fixed[i][1]) != 0)
            return bl_fail(err, BL_USAGE, BL_PRODUCER_PREFIX "%s: %s is not supported", name,
                           value);
    }
    if (strcmp(name, "sasl.jaas.config") == 0)
        return apply_login(config, value, err);
    if (strcmp(name, "ssl.endpoint.identification.algorithm") == 0)
        return add_option(config, name, value[0] ? text : bl_span_text("none"), err);
    return apply_store(config, properties, name, text, err);
}
