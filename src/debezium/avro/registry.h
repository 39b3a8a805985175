/* A schema registry with Confluent's API, and the framing that refers to it. */
#ifndef BL_DEBEZIUM_AVRO_REGISTRY_H
#define BL_DEBEZIUM_AVRO_REGISTRY_H

#include "base/map.h"
#include "debezium/avro/avro.h"
#include "debezium/connect/record.h"
#include "debezium/connect/settings.h"
#include "http/retry.h"

/* In the order of the choices. */
typedef enum bl_subject_strategy {
    BL_SUBJECT_TOPIC,
    BL_SUBJECT_RECORD,
    BL_SUBJECT_TOPIC_AND_RECORD
} bl_subject_strategy;

/* One serves the keys, and one the values. A zeroed struct can be cleared. */
typedef struct bl_registry {
    bl_avro_style style;
    const char *side; /* key or value */
    bl_subject_strategy strategy;
    bool registers; /* otherwise a schema must be there already */
    bool normalizes;
    bl_http_options http;
    bl_http_service service;
    bl_map ids; /* by a schema's hash and its subject */
    bl_buffer text;
} bl_registry;

/* registry_options.c. `settings` are the converter's. The options of `config` override them. */
void bl_registry_configure(bl_registry *registry, const char *side, const bl_config *config,
                           const bl_kc_settings *settings);

/* registry.c. It makes no request yet. */
BL_MUST_USE bl_status bl_registry_open(bl_registry *registry, const bl_context *context,
                                       bl_error *err);
void bl_registry_clear(bl_registry *registry);

/* Appends a value that is not null, after its schema's id. It waits out an outage. */
BL_MUST_USE bl_status bl_registry_write(bl_registry *registry, const bl_kc_record *record,
                                        const bl_kc_data *data, bl_buffer *out, bl_error *err);

#endif
