/* The names of a connector's topics, schemas and fields. */
#ifndef BL_DEBEZIUM_TOPICS_H
#define BL_DEBEZIUM_TOPICS_H

#include "debezium/connect/names.h"
#include "debezium/connect/regex.h"

typedef struct bl_dbz_naming {
    const char *prefix;
    const char *delimiter;
    bl_kc_adjustment topics;
    bl_kc_adjustment schemas;
    bl_kc_adjustment fields;
    bl_kc_sharding sharding; /* zeroed, unless the strategy has a regular expression */
    bl_span heartbeat_topic;
    bl_span transaction_topic;
} bl_dbz_naming;

/* `wants_avro` is --format avro, which adjusts names by default. */
bl_dbz_naming bl_dbz_naming_read(const char *prefix, bool wants_avro,
                                 const bl_kc_settings *settings);

typedef struct bl_dbz_table_names {
    bl_span topic;
    bl_span identifier; /* for the key field of `sharding` */
} bl_dbz_table_names;

BL_MUST_USE bl_status bl_dbz_name_table(const bl_dbz_naming *naming, const char *db,
                                        const char *table, bl_kc_scope *scope,
                                        bl_dbz_table_names *out, bl_error *err);

#endif
