/* Turns an outbox event's JSON text into a struct, for table.expand.json.payload. */
#ifndef BL_DEBEZIUM_TRANSFORMS_OUTBOX_JSON_H
#define BL_DEBEZIUM_TRANSFORMS_OUTBOX_JSON_H

#include "debezium/connect/names.h"
#include "debezium/connect/record.h"

typedef struct bl_expansion_rules {
    bool keeps_nulls;        /* as optional bytes */
    bool keeps_empty_arrays; /* as arrays of strings */
    bl_kc_adjustment adjustment;
} bl_expansion_rules;

/* False, and `payload` stays, unless it is an object whose arrays each have one type. */
bool bl_outbox_expand(const bl_expansion_rules *rules, const char *name, bl_kc_data *payload,
                      bl_kc_scope *scratch);

#endif
