/* The debezium format's private state, shared by the files in this folder. */
#ifndef BL_DEBEZIUM_RECORDS_H
#define BL_DEBEZIUM_RECORDS_H

#include "base/map.h"
#include "change/patterns.h"
#include "change/table_cache.h"
#include "debezium/field.h"
#include "debezium/output.h"
#include "debezium/topics.h"
#include "format/formatter.h"

/* What all records of a table have in common. */
typedef struct bl_dbz_table {
    bl_kc_scope scope; /* of everything below */
    bl_span topic;
    const char *collection; /* db.table */
    bl_kc_value identifier; /* the key's last field, if the naming strategy adds one */
    const bl_kc_schema *key_schema;
    const bl_kc_schema *envelope_schema;
    bl_dbz_field *keys;
    size_t key_count;
    bl_dbz_field *fields;
    size_t field_count;
} bl_dbz_table;

/* The fields of an envelope. */
enum {
    BL_DBZ_BEFORE,
    BL_DBZ_AFTER,
    BL_DBZ_SOURCE,
    BL_DBZ_TRANSACTION,
    BL_DBZ_OP,
    BL_DBZ_TS_MS,
    BL_DBZ_TS_US,
    BL_DBZ_TS_NS,
    BL_DBZ_ENVELOPE_FIELDS
};

typedef struct bl_dbz_count {
    char *collection;
    uint32_t hash;
    uint64_t records;
} bl_dbz_count;

typedef struct bl_dbz_transaction {
    bl_buffer id; /* empty between transactions */
    uint64_t records;
    bl_dbz_count *counts;
    size_t count;
} bl_dbz_transaction;

enum {
    BL_DBZ_SOURCE_FIELDS = 17,
    BL_RUN_ID_SIZE = 37
};

/* The `source` of the last change, which the next one may share. */
typedef struct bl_dbz_source {
    uint64_t serial; /* 0 if it must be made anew */
    const char *snapshot;
    bl_kc_value items[BL_DBZ_SOURCE_FIELDS];
    bl_kc_scope scope; /* of its texts */
    bl_kc_encoded encoded;
} bl_dbz_source;

/* A TinyIntOneToBooleanConverter. */
typedef struct bl_dbz_boolean_rule {
    bl_patterns *selector; /* NULL for all columns */
    bool checks_length;
} bl_dbz_boolean_rule;

/* Which columns get another type, or their SQL type as parameters. The lists may be NULL. */
typedef struct bl_dbz_column_options {
    bl_dbz_boolean_rule *booleans;
    size_t boolean_count;
    bl_patterns *typed_by_name;
    bl_patterns *typed_by_type;
} bl_dbz_column_options;

typedef struct bl_dbz {
    const bl_context *context;
    bl_dbz_modes modes;
    bl_dbz_naming naming;
    bl_dbz_column_options columns;
    bool tombstones;
    bool context_headers;
    bool shows_query;
    bool shows_origin;
    bool skips_unchanged;
    unsigned skipped; /* a bit for each bl_op */
    uint64_t heartbeat_ns;

    bl_kc_scope scope;   /* of the options, and for records that belong to no table */
    bl_kc_scope scratch; /* for one change */
    bl_dbz_output output;
    bl_dbz_source source;
    bl_dbz_transaction transaction;
    bl_map warned;
    bl_table_cache tables; /* of bl_dbz_table */

    bool mariadb;
    char run_id[BL_RUN_ID_SIZE];
    uint64_t now_ns;
    uint64_t last_heartbeat_ns;
    uint64_t last_row;
} bl_dbz;

static inline bl_kc_record bl_dbz_record_for(bl_dbz *self, bl_span topic, uint64_t time_ms)
{
    return (bl_kc_record){.topic = topic,
                          .timestamp_ms = (int64_t)time_ms,
                          .scope = &self->scope,
                          .scratch = &self->scratch};
}

static inline void bl_dbz_note_row(bl_dbz *self, const bl_change *change)
{
    self->last_row = change->row - (self->modes.lossless ? 0 : change->first_row);
}

/* options.c. Fills in a zeroed struct. Without a context, it only collects the refusals. */
void bl_dbz_read_options(bl_dbz *self, const bl_config *config, const bl_context *context,
                         bool wants_avro, bl_buffer *refusals);

/* table_schema.c. For a TRUNCATE without a definition, the caller frees the result. */
BL_MUST_USE bl_status bl_dbz_table_new(bl_dbz *self, const bl_change *change, bl_dbz_table **out,
                                       bl_error *err);
void bl_dbz_table_free(void *table);

/* source_block.c. The schemas are for MySQL and for MariaDB. */
extern const bl_kc_schema bl_dbz_source_schemas[2];
uint64_t bl_dbz_source_time(const bl_change *change);
void bl_dbz_build_source(bl_dbz *self, const bl_change *change, const char *db, const char *table);
bl_kc_value bl_dbz_source_of(bl_dbz *self, const bl_change *change);
void bl_dbz_add_context(const bl_dbz *self, bl_kc_record *record);

/* row_records.c */
BL_MUST_USE bl_status bl_dbz_write_rows(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                        bl_error *err);

/* transaction_records.c */
extern const bl_kc_schema bl_dbz_order_schema;
BL_MUST_USE bl_status bl_dbz_begin(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                   bl_error *err);
BL_MUST_USE bl_status bl_dbz_end(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                 bl_error *err);
/* Counts a record of the table, and gives its `transaction`. */
bl_kc_value bl_dbz_next_order(bl_dbz *self, const bl_dbz_table *table);
/* Undoes the counts for the records of a rejected change. */
void bl_dbz_undo_order(bl_dbz_transaction *transaction, const bl_dbz_table *table,
                       uint64_t records);
void bl_dbz_transaction_clear(bl_dbz_transaction *transaction);
void bl_dbz_transaction_save(bl_dbz_transaction *transaction, bl_journal *journal);
BL_MUST_USE bl_status bl_dbz_transaction_restore(bl_dbz_transaction *transaction, bl_span saved,
                                                 bl_error *err);

/* ddl.c */
BL_MUST_USE bl_status bl_dbz_write_ddl(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                       bl_error *err);

#endif
