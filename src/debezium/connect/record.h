/* A record on its way from a change, through the transforms, to the converters. */
#ifndef BL_DEBEZIUM_CONNECT_RECORD_H
#define BL_DEBEZIUM_CONNECT_RECORD_H

#include "debezium/connect/schema.h"

/* Only a null may lack its schema. */
typedef struct bl_kc_data {
    const bl_kc_schema *schema;
    bl_kc_value value;
} bl_kc_data;

typedef struct bl_kc_header {
    const char *name;
    bl_kc_data data;
} bl_kc_header;

typedef struct bl_kc_record {
    bl_span topic;
    bool topic_varies; /* it was made for this record, so results for it must not be cached */
    bl_kc_data key;
    bl_kc_data value;
    bl_kc_header *headers;
    size_t header_count;
    bool has_partition;
    int32_t partition;
    bool has_timestamp;
    int64_t timestamp_ms; /* without `has_timestamp`, the time of the change */
    bool dropped;

    bl_kc_scope *scope;   /* of its schemas and topic, for what is worked out from them */
    bl_kc_scope *scratch; /* of its values; emptied before the next change */
} bl_kc_record;

static inline void bl_kc_add_header(bl_kc_record *record, const char *name, bl_kc_data data)
{
    bl_kc_header *headers =
        bl_kc_grow(record->scratch, record->headers, record->header_count, sizeof *headers);
    if (!headers)
        return;
    headers[record->header_count++] = (bl_kc_header){name, data};
    record->headers = headers;
}

/* The first header of that name, or NULL. */
static inline const bl_kc_data *bl_kc_find_header(const bl_kc_record *record, const char *name)
{
    for (size_t i = 0; i < record->header_count; i++) {
        if (strcmp(record->headers[i].name, name) == 0)
            return &record->headers[i].data;
    }
    return NULL;
}

#endif
