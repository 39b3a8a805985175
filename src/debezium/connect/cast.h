/* Converts a value to another type, as Java does. */
#ifndef BL_DEBEZIUM_CONNECT_CAST_H
#define BL_DEBEZIUM_CONNECT_CAST_H

#include "debezium/connect/schema.h"

/* `to` is a number, a boolean or a string. A null stays. No message shows the value. */
BL_MUST_USE bl_status bl_kc_cast(const bl_kc_schema *from, bl_kc_type to, bl_kc_value *value,
                                 bl_kc_scope *scope, bl_error *err);

#endif
