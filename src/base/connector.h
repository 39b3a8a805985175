/* The properties of a Debezium connector that shape records, as `debezium-option` holds them. */
#ifndef BL_BASE_CONNECTOR_H
#define BL_BASE_CONNECTOR_H

#include "base/config.h"
#include "base/span.h"

bool bl_connector_knows(bl_span name);

/* Refuses a NAME=VALUE that is unknown or malformed. */
BL_MUST_USE bl_status bl_connector_check(const char *setting, bl_error *err);

/* The last value that was given, or else the default, which is empty where there is none. */
bl_span bl_connector_value(const bl_config *config, const char *name);

bool bl_connector_is_on(const bl_config *config, const char *name);

/* The value's place among the property's choices. The default is the first. */
int bl_connector_choice(const bl_config *config, const char *name);

/* The N of the first PREFIX.N.chars whose patterns match the column's full name, or -1. */
int64_t bl_connector_chars(const bl_config *config, const char *prefix, const char *column);

/* Whether KIND.include.list and KIND.exclude.list let the name through. */
bool bl_connector_admits(const bl_config *config, const char *kind, const char *name);

/* Takes the next of a list of regular expressions, whose commas may be escaped or in braces. */
bl_span bl_patterns_next(bl_span *rest);

/* Whether one of the list matches the whole name, in any case. */
bool bl_patterns_match(bl_span patterns, const char *name);

#endif
