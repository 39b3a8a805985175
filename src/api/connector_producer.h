/* Turns the settings of Kafka's Java producer into librdkafka's. */
#ifndef BL_API_CONNECTOR_PRODUCER_H
#define BL_API_CONNECTOR_PRODUCER_H

#include "base/config.h"
#include "base/state_json.h"

#define BL_PRODUCER_PREFIX "producer.override."

/* `name` has no prefix. BL_END if the setting does not apply, and BL_USAGE if it is refused. */
BL_MUST_USE bl_status bl_producer_apply(bl_config *config, const json_t *properties,
                                        const char *name, const char *value, bl_error *err);

#endif
