/* The Debezium connector properties that keep their names, as set by --debezium-option. */
#ifndef BL_DEBEZIUM_PROPERTIES_H
#define BL_DEBEZIUM_PROPERTIES_H

#include "base/buffer.h"
#include "base/config.h"

/* The config tells the aliases of `converters`, which start further names. */
bool bl_connector_knows(const bl_config *config, bl_span name);

/* Whether it is an option of some class, such as a transform, which checks its own options. */
bool bl_connector_is_of_class(bl_span name);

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

/* Refuses a debezium.sink.type that has given no --to, unless standard output was chosen. */
BL_MUST_USE bl_status bl_connector_check_sink(const bl_config *config, bl_error *err);

/* One error for all faults, if there are any. */
BL_MUST_USE bl_status bl_connector_refuse(bl_buffer *refusals, bl_error *err);

#endif
