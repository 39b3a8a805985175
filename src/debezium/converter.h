/* Kafka Connect's converters, which turn a key, a value or a header into bytes. */
#ifndef BL_DEBEZIUM_CONVERTER_H
#define BL_DEBEZIUM_CONVERTER_H

#include "debezium/avro/registry.h"
#include "debezium/connect/json.h"
#include "format/batch.h"

typedef enum bl_dbz_encoding {
    BL_DBZ_AS_JSON,
    BL_DBZ_AS_STRING,
    BL_DBZ_AS_AVRO,
    BL_DBZ_AS_HEADER
} bl_dbz_encoding;

/* A zeroed struct can be cleared. */
typedef struct bl_dbz_converter {
    bl_dbz_encoding encoding;
    bool is_for_keys;
    bool with_schema; /* JSON has its schema around it */
    bl_kc_json json;
    bl_registry registry;
} bl_dbz_converter;

/* `side` is key, value or header. `wants_avro` is --format avro, which overrides JSON. */
void bl_dbz_converter_configure(bl_dbz_converter *converter, const char *side, bool wants_avro,
                                const bl_config *config, const bl_kc_settings *settings);

bl_part_form bl_dbz_converter_form(const bl_dbz_converter *converter);

/* Whether the result is Kafka's null, and not such as JSON's. */
static inline bool bl_dbz_converts_to_null(const bl_dbz_converter *converter,
                                           const bl_kc_data *data)
{
    return !bl_kc_is_set(&data->value) && (!data->schema || converter->encoding != BL_DBZ_AS_JSON);
}

/* Appends what does not convert to null. */
BL_MUST_USE bl_status bl_dbz_convert(bl_dbz_converter *converter, const bl_kc_record *record,
                                     const bl_kc_data *data, bl_buffer *out, bl_error *err);

#endif
