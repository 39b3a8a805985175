#include "sink/kafka/topic_settings.h"

#include "change/patterns.h"
#include "debezium/connect/settings.h"
#include "debezium/properties.h"

static bool list_matches(const bl_kc_settings *group, const char *name, const char *topic)
{
    bl_patterns *patterns = NULL;
    bl_error why;
    bl_status status = BL_OK;
    for (bl_span rest = bl_span_text(bl_kc_setting(group, name, ""));
         status == BL_OK && rest.size > 0;)
        status = bl_patterns_add(&patterns, bl_patterns_next(&rest), false, &why);
    bool found = status == BL_OK && patterns && bl_patterns_match(patterns, topic);
    if (status != BL_OK || bl_patterns_status(patterns, &why) != BL_OK)
        bl_kc_refuse(group, name, "%s", why.message);
    bl_patterns_free(patterns);
    return found;
}

static int read_count(const bl_kc_settings *group, const char *name, int fallback)
{
    const char *text = bl_kc_setting_if_any(group, name);
    uint64_t count = 0;
    if (!text || strcmp(text, "-1") == 0)
        return text ? BL_BROKER_DEFAULT : fallback;
    if (!bl_span_to_u64(bl_span_text(text), &count) || count == 0 || count > INT16_MAX)
        bl_kc_refuse(group, name, "\"%s\" is neither -1 nor between 1 and %d", text, INT16_MAX);
    return (int)(count & INT16_MAX);
}

static void read_counts(const bl_kc_settings *group, bl_topic_settings *out)
{
    out->partitions = read_count(group, "partitions", out->partitions);
    out->replicas = read_count(group, "replication.factor", out->replicas);
}

/* All of a group's other properties go to the broker. */
static void read_configs(const bl_kc_settings *group, bl_text_list *configs)
{
    for (size_t i = 0; i < group->properties->count; i++) {
        const char *property = group->properties->items[i];
        if (!bl_span_starts_with(bl_span_text(property), group->prefix))
            continue;
        bl_span rest = bl_span_text(property + strlen(group->prefix));
        const char *name = bl_kc_copy_text(group->scope, bl_span_split(&rest, '='));
        if (bl_span_index_among("partitions|replication.factor|include|exclude",
                                bl_span_text(name)) < 0)
            group->scope->failed |= !bl_text_list_add(configs, name) ||
                                    !bl_text_list_add(configs, bl_kc_setting(group, name, ""));
    }
}

/* The first group that takes the topic counts. It inherits only the default group's two counts. */
static void choose_group(const bl_kc_settings *root, const char *topic, bl_topic_settings *out)
{
    bl_kc_list names = bl_kc_setting_list(root, "groups");
    bl_kc_settings chosen = bl_kc_settings_under(root, "default");
    bool is_found = false;
    read_counts(&chosen, out);
    for (size_t i = 0; i < names.count; i++) {
        bl_kc_settings group = bl_kc_settings_under(root, names.items[i]);
        bl_topic_settings own = *out;
        bool is_excluded = list_matches(&group, "exclude", topic);
        bool is_included = list_matches(&group, "include", topic);
        read_counts(&group, &own);
        if (is_found || is_excluded || !is_included)
            continue;
        is_found = true;
        chosen = group;
        *out = own;
    }
    read_configs(&chosen, &out->configs);
}

bl_status bl_topic_settings_find(const bl_config *config, const char *topic, bl_topic_settings *out,
                                 bl_error *err)
{
    const bl_text_list *properties = &config->connector_properties;
    bl_kc_scope scope = {0};
    bl_buffer refusals = {0};
    bl_kc_findings findings = {&refusals, bl_kc_new(&scope, properties->count, sizeof(bool)),
                               false};
    bl_kc_settings root = {properties, "topic.creation.", &scope, &findings, NULL, false};
    *out = (bl_topic_settings){BL_BROKER_DEFAULT, BL_BROKER_DEFAULT, {0}};
    if (findings.used && bl_kc_setting_is_on(&root, "enable", true))
        choose_group(&root, topic, out);
    refusals.failed |= scope.failed;
    bl_status status = bl_connector_refuse(&refusals, err);
    bl_buffer_clear(&refusals);
    bl_kc_scope_clear(&scope);
    return status;
}

bl_status bl_topic_settings_check(const bl_config *config, bl_error *err)
{
    bl_topic_settings settings;
    bl_status status = bl_topic_settings_find(config, "", &settings, err);
    bl_text_list_clear(&settings.configs);
    return status;
}
