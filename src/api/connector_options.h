/* Translates a Debezium connector's properties into options. */
#ifndef BL_API_CONNECTOR_OPTIONS_H
#define BL_API_CONNECTOR_OPTIONS_H

#include "base/config.h"
#include "base/state_json.h"

/* Sets the options with which binlane writes the same records as the connector. */
BL_MUST_USE bl_status bl_connector_apply(bl_config *config, json_t *properties, bl_error *err);

#endif
