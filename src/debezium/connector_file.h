/* A Debezium connector's configuration, as JSON or as a properties file. */
#ifndef BL_DEBEZIUM_CONNECTOR_FILE_H
#define BL_DEBEZIUM_CONNECTOR_FILE_H

#include "base/config.h"
#include "base/state_json.h"

/*
 * Parses the properties into an object of strings, with ${...} expanded. Leaves `*out` NULL if the
 * text is not a connector's configuration. `path` is for error messages.
 */
BL_MUST_USE bl_status bl_connector_read(const char *path, bl_span text, json_t **out,
                                        bl_error *err);

/* Wipes the values, which include passwords, and frees the object. */
void bl_connector_free(json_t *properties);

#endif
