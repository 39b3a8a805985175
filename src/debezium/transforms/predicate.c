#include "debezium/transforms/predicate.h"

#define CLASS(name) "org.apache.kafka.connect.transforms.predicates." name

bl_predicate bl_predicate_read(const bl_kc_settings *settings)
{
    bl_predicate made = {0};
    const char *type = bl_kc_setting_needed(settings, "type");
    if (!type || bl_kc_is_class(type, CLASS("RecordIsTombstone")))
        return made;
    if (bl_kc_is_class(type, CLASS("TopicNameMatches"))) {
        made.topic =
            bl_kc_regex_new(settings, "pattern", bl_kc_setting_needed(settings, "pattern"));
    } else if (bl_kc_is_class(type, CLASS("HasHeaderKey"))) {
        made.header = bl_kc_setting_needed(settings, "name");
    } else {
        bl_kc_refuse(settings, "type", "%s is not supported", type);
        bl_kc_settings_accept_all(settings);
    }
    return made;
}

bl_status bl_predicate_test(const bl_predicate *predicate, const bl_kc_record *record, bool *holds,
                            bl_error *err)
{
    if (!predicate->topic) {
        *holds = predicate->header ? bl_kc_find_header(record, predicate->header) != NULL
                                   : !bl_kc_is_set(&record->value.value);
        return BL_OK;
    }
    bl_span matched = {0};
    bl_status status = bl_kc_regex_on_topic(predicate->topic, record, &matched, err);
    *holds = matched.data != NULL;
    return status;
}
