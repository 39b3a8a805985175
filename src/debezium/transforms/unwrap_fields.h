/* The parts of ExtractNewRecordState that add fields of the envelope, and that drop fields. */
#ifndef BL_DEBEZIUM_TRANSFORMS_UNWRAP_FIELDS_H
#define BL_DEBEZIUM_TRANSFORMS_UNWRAP_FIELDS_H

#include "debezium/connect/reshape.h"
#include "debezium/connect/settings.h"

/* An item of add.fields or add.headers: [STRUCT.]FIELD[:NAME]. */
typedef struct bl_added_field {
    const char *parent; /* NULL for the envelope itself */
    const char *field;
    const char *name; /* with the prefix */
} bl_added_field;

typedef struct bl_added_fields {
    bl_added_field *items;
    size_t count;
} bl_added_fields;

bl_added_fields bl_added_fields_read(const bl_kc_settings *settings, const char *property);

/* `envelope` leads to the envelope, or is NULL. The result's schema is optional, or NULL. */
bl_kc_path bl_added_field_find(const bl_added_field *added, const bl_kc_path *envelope,
                               const bl_kc_schema *schema, bl_kc_scope *scope);

typedef struct bl_dropped_fields {
    const char *header; /* it lists them; NULL if none are dropped */
    bool from_key;
    bool only_optional;
    bool replaces_nulls;
} bl_dropped_fields;

bl_dropped_fields bl_dropped_fields_read(const bl_kc_settings *settings);

BL_MUST_USE bl_status bl_dropped_fields_apply(const bl_dropped_fields *dropped,
                                              bl_kc_record *record, bl_error *err);

#endif
