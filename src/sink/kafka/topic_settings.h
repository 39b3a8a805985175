/* The settings of a new topic, by a connector's topic.creation.* properties. */
#ifndef BL_SINK_KAFKA_TOPIC_SETTINGS_H
#define BL_SINK_KAFKA_TOPIC_SETTINGS_H

#include "base/config.h"

enum {
    BL_BROKER_DEFAULT = -1
};

typedef struct bl_topic_settings {
    int partitions;
    int replicas;
    bl_text_list configs; /* names and values in turn */
} bl_topic_settings;

/* The caller clears `configs`, also after an error. */
BL_MUST_USE bl_status bl_topic_settings_find(const bl_config *config, const char *topic,
                                             bl_topic_settings *out, bl_error *err);

/* Refuses malformed properties of any group. */
BL_MUST_USE bl_status bl_topic_settings_check(const bl_config *config, bl_error *err);

#endif
