#include "debezium/topics.h"

#include "format/writer.h"

#define CLASS(name) "io.debezium.schema." name "TopicNamingStrategy"

/* MySQL has no schemas, so each pair is alike. */
#define PAIR(kind) CLASS("Default" kind) "|" CLASS("Schema" kind)
#define STRATEGIES PAIR("") "|" PAIR("Unicode") "|" PAIR("Regex")

enum {
    PLAIN,
    UNICODE,
    REGEX
};

static bl_span legal_topic(const char *name, bl_kc_adjustment mode, bl_kc_scope *scope)
{
    const char *legal = bl_kc_adjust_name(scope, BL_KC_TOPIC_NAME, mode, name);
    if (strlen(legal) > BL_MAX_TOPIC_SIZE)
        legal = bl_kc_copy_text(scope, bl_span_of(legal, BL_MAX_TOPIC_SIZE));
    return bl_span_text(legal);
}

static bl_span joined(const bl_dbz_naming *naming, const char *first, const char *second,
                      bl_kc_scope *scope)
{
    return legal_topic(bl_kc_printf(scope, "%s%s%s", first, naming->delimiter, second),
                       BL_KC_ADJUST_UNDERSCORE, scope);
}

bl_dbz_naming bl_dbz_naming_read(const char *prefix, bool wants_avro,
                                 const bl_kc_settings *settings)
{
    static const char *const modes[] = {"schema.name.adjustment.mode",
                                        "field.name.adjustment.mode"};
    int strategy = bl_kc_setting_choice(settings, "topic.naming.strategy", STRATEGIES) / 2;
    bl_dbz_naming naming = {
        .prefix = prefix,
        .delimiter = bl_kc_setting(settings, "topic.delimiter", "."),
        .topics = strategy == UNICODE ? BL_KC_ADJUST_UNICODE : BL_KC_ADJUST_UNDERSCORE,
    };
    bl_kc_settings of_key = bl_kc_settings_under(settings, "topic");
    if (strategy == REGEX)
        naming.sharding = bl_kc_sharding_read(settings, &of_key, BL_KC_TABLE_IDENTIFIER);
    bl_kc_adjustment *adjustments[] = {&naming.schemas, &naming.fields};
    for (size_t i = 0; i < BL_COUNT(modes); i++) {
        *adjustments[i] =
            (bl_kc_adjustment)bl_kc_setting_choice(settings, modes[i], BL_KC_ADJUSTMENTS);
        if (wants_avro && !bl_kc_setting_if_any(settings, modes[i]))
            *adjustments[i] = BL_KC_ADJUST_UNDERSCORE;
    }
    const char *heartbeat = bl_kc_setting_if_any(settings, "topic.heartbeat.name");
    const char *first = bl_kc_setting(settings, "topic.heartbeat.prefix", "__debezium-heartbeat");
    naming.heartbeat_topic =
        heartbeat ? bl_span_text(heartbeat) : joined(&naming, first, prefix, settings->scope);
    naming.transaction_topic =
        joined(&naming, prefix, bl_kc_setting(settings, "topic.transaction", "transaction"),
               settings->scope);
    return naming;
}

/* Leaves the name as it is unless the expression, which may be NULL, gives another. */
static bl_status replace(const bl_kc_regex *regex, bl_span *name, bl_kc_scope *scope, bl_error *err)
{
    bl_span result = {0};
    bl_status status = regex ? bl_kc_regex_replace(regex, *name, scope, &result, err) : BL_OK;
    if (result.size > 0)
        *name = result;
    return status;
}

bl_status bl_dbz_name_table(const bl_dbz_naming *naming, const char *db, const char *table,
                            bl_kc_scope *scope, bl_dbz_table_names *out, bl_error *err)
{
    const char *mark = naming->delimiter;
    const char *whole = bl_kc_printf(scope, "%s%s%s%s%s", naming->prefix, mark, db, mark, table);
    out->topic = legal_topic(whole, naming->topics, scope);
    out->identifier = bl_kc_valid_text(scope, whole).bytes;
    if (replace(naming->sharding.topic, &out->topic, scope, err) != BL_OK)
        return bl_failure(err);
    return replace(naming->sharding.identifier, &out->identifier, scope, err);
}
