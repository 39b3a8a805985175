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
        .routes_by_regex = strategy == REGEX,
    };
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

bl_span bl_dbz_table_topic(const bl_dbz_naming *naming, const char *db, const char *table,
                           bl_kc_scope *scope)
{
    const char *delimiter = naming->delimiter;
    return legal_topic(
        bl_kc_printf(scope, "%s%s%s%s%s", naming->prefix, delimiter, db, delimiter, table),
        naming->topics, scope);
}
