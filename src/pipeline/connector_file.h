/* A Debezium connector's configuration, as JSON or as a properties file. */
#ifndef BL_PIPELINE_CONNECTOR_FILE_H
#define BL_PIPELINE_CONNECTOR_FILE_H

#include "base/config.h"
#include "base/json.h"

/* Its properties as an object of strings. Leaves `*out` NULL for a file of any other kind. */
BL_MUST_USE bl_status bl_connector_read(bl_span text, json_t **out, bl_error *err);

/* Sets the options that give the same records. */
BL_MUST_USE bl_status bl_connector_apply(bl_config *config, json_t *properties, bl_error *err);

#endif
