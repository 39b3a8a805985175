/* Kafka's JsonConverter. */
#ifndef BL_DEBEZIUM_CONNECT_JSON_H
#define BL_DEBEZIUM_CONNECT_JSON_H

#include "debezium/connect/schema.h"

typedef struct bl_kc_json {
    bool replaces_nulls;
    bool numeric_decimals;
} bl_kc_json;

/* json_value.c */
void bl_kc_json_write(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema,
                      const bl_kc_value *value);

/*
 * Respells JSON as Jackson does: escapes in upper case, and two of them for a character beyond
 * U+FFFF. It parses the same, but a key's bytes decide its partition and its compaction.
 */
void bl_kc_json_respell(bl_buffer *json, bl_kc_scope *scratch);

/* json_schema.c. The second writes a member, if the schema has parameters. */
void bl_kc_json_write_schema(const bl_kc_json *style, bl_buffer *out, const bl_kc_schema *schema);
void bl_kc_json_write_parameters(bl_buffer *out, const char *member, const bl_kc_schema *schema);

#endif
