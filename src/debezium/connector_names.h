/* Brings the properties of Debezium 1 and of Debezium Server to today's names. */
#ifndef BL_DEBEZIUM_CONNECTOR_NAMES_H
#define BL_DEBEZIUM_CONNECTOR_NAMES_H

#include "base/state_json.h"

/* A new object, with Debezium's defaults and without empty values that mean nothing. Or NULL. */
json_t *bl_connector_normalize(json_t *given);

#endif
