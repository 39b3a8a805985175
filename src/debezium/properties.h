/* The Debezium connector properties that affect records, as set by --debezium-option. */
#ifndef BL_DEBEZIUM_PROPERTIES_H
#define BL_DEBEZIUM_PROPERTIES_H

#include "base/config.h"
#include "base/span.h"

bool bl_connector_knows(bl_span name);

/*
 * Adds a NAME=VALUE to the config, or refuses one that is unknown or malformed. A property that
 * chooses tables or columns also becomes a pattern rule, which the selection applies.
 */
BL_MUST_USE bl_status bl_connector_add(bl_config *config, const char *setting, bl_error *err);

/* The last value given, or else the default, which may be empty. */
bl_span bl_connector_value(const bl_config *config, const char *name);

bool bl_connector_is_on(const bl_config *config, const char *name);

/* The value's index among the property's choices. The default is the first. */
int bl_connector_choice(const bl_config *config, const char *name);

#endif
