/* Kafka Connect's schemas and values in Avro, as Confluent's AvroConverter writes them. */
#ifndef BL_DEBEZIUM_AVRO_AVRO_H
#define BL_DEBEZIUM_AVRO_AVRO_H

#include "debezium/connect/schema.h"

typedef struct bl_avro_style {
    bool replaces_nulls;
    bool has_metadata; /* the connect.* properties */
} bl_avro_style;

/* In a union with null, the branch of the default comes first. */
static inline bool bl_avro_null_is_first(const bl_kc_schema *schema)
{
    return !schema->default_value;
}

/* avro_schema.c. BL_BLOCKED for a name that Avro does not allow. */
BL_MUST_USE bl_status bl_avro_write_schema(const bl_avro_style *style, const bl_kc_schema *schema,
                                           bl_kc_scope *scratch, bl_buffer *out, bl_error *err);

/* The full name of a struct at the top. */
const char *bl_avro_record_name(const bl_kc_schema *schema);

/* avro_value.c. BL_BLOCKED if a required field has no value. */
BL_MUST_USE bl_status bl_avro_write(const bl_avro_style *style, const bl_kc_schema *schema,
                                    const bl_kc_value *value, bl_buffer *out, bl_error *err);

#endif
