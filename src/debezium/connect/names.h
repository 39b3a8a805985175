/* Debezium's rules for the characters in the names of topics, schemas and fields. */
#ifndef BL_DEBEZIUM_CONNECT_NAMES_H
#define BL_DEBEZIUM_CONNECT_NAMES_H

#include "debezium/connect/schema.h"

/* What replaces a character that is not allowed. The order is that of the choices. */
typedef enum bl_kc_adjustment {
    BL_KC_ADJUST_NONE,
    BL_KC_ADJUST_UNDERSCORE,
    BL_KC_ADJUST_UNICODE /* _u00e9; also for an underscore */
} bl_kc_adjustment;

#define BL_KC_ADJUSTMENTS "none|avro|avro_unicode"

typedef enum bl_kc_name_kind {
    BL_KC_TOPIC_NAME,
    BL_KC_SCHEMA_NAME,
    BL_KC_FIELD_NAME
} bl_kc_name_kind;

/* The result lives in the scope, and is valid UTF-8. */
const char *bl_kc_adjust_name(bl_kc_scope *scope, bl_kc_name_kind kind, bl_kc_adjustment mode,
                              const char *name);

/* A string from outside, such as a name or a statement. Bad UTF-8 is repaired in a copy. */
bl_kc_value bl_kc_valid_bytes(bl_kc_scope *scope, bl_span text);

/* The same, and null for NULL. */
static inline bl_kc_value bl_kc_valid_text(bl_kc_scope *scope, const char *text)
{
    return text ? bl_kc_valid_bytes(scope, bl_span_text(text)) : bl_kc_null;
}

#endif
