/* The inside of the debezium format, shared by the files that make it up. */
#ifndef BL_FORMAT_DEBEZIUM_H
#define BL_FORMAT_DEBEZIUM_H

#include "base/map.h"
#include "format/debezium_field.h"
#include "format/envelope.h"
#include "format/format.h"
#include "format/writer.h"

/* Pieces of schemas. */
#define BL_SCHEMA_OF(type, optional) "{\"type\":\"" type "\",\"optional\":" optional
#define BL_FIELD(type, optional, name) BL_SCHEMA_OF(type, optional) ",\"field\":\"" name "\"}"
#define BL_STRUCT_START "{\"type\":\"struct\",\"fields\":["
#define BL_STRUCT_END(optional, name) \
    "],\"optional\":" optional ",\"name\":\"" name "\",\"version\":1"

/* Kept in a table's format cache. */
typedef struct bl_dbz_table {
    bl_buffer topic;
    bl_buffer collection;   /* db.table */
    bl_buffer key_schema;   /* with the wrapper's start; empty when schemas are off */
    bl_buffer value_schema; /* likewise */
    bl_dbz_field *keys;
    size_t key_count;
    bl_dbz_field *fields;
    size_t field_count;
} bl_dbz_table;

typedef struct bl_dbz_count {
    char *collection;
    uint32_t hash;
    uint64_t records;
} bl_dbz_count;

typedef struct bl_dbz_transaction {
    bl_buffer id; /* as JSON; empty between transactions */
    uint64_t records;
    bl_dbz_count *counts;
    size_t count;
} bl_dbz_transaction;

/* The text of `source`, which is whole once `snapshot` and `row` go into its two gaps. */
typedef struct bl_dbz_source {
    uint64_t serial;
    bl_buffer text;
    size_t snapshot_gap;
    size_t row_gap;
} bl_dbz_source;

enum {
    BL_RUN_ID_SIZE = 37
};

typedef struct bl_dbz {
    const bl_context *context;
    bl_dbz_modes modes;
    bool key_schemas;
    bool value_schemas;
    bool tombstones;
    bool context_headers;
    bool shows_query;
    bool skips_unchanged;
    unsigned skipped; /* a bit for each bl_op */
    uint64_t heartbeat_ns;

    bl_envelope envelope;
    bl_buffer topic; /* of a record that is no table's */
    bl_buffer header;
    bl_buffer clock; /* the end of a row's record */
    bl_dbz_source source;
    bl_dbz_transaction transaction;
    bl_map warned;

    const char *connector; /* mysql or mariadb */
    char run_id[BL_RUN_ID_SIZE];
    uint64_t now_ns;
    uint64_t last_heartbeat_ns;
    uint64_t last_row;
} bl_dbz;

/* debezium_table.c. A TRUNCATE may come with names alone, and then the caller frees the result. */
bl_dbz_table *bl_dbz_table_new(const bl_dbz *self, const bl_change *change);
void bl_dbz_table_free(void *table);

/* debezium_source.c */
void bl_dbz_write_source_schema(bl_buffer *out, const bl_dbz *self);
uint64_t bl_dbz_source_time(const bl_change *change);
void bl_dbz_build_source(bl_dbz *self, const bl_change *change, const char *db, const char *table);
void bl_dbz_write_source(bl_buffer *out, const bl_dbz *self, const bl_change *change);
void bl_dbz_add_context(const bl_dbz *self, bl_message *message);

/* Starts a key or value, of which `schema` is the schema. bl_dbz_unwrap ends it. */
void bl_dbz_wrap(bl_buffer *out, bool with_schema, const char *schema);

static inline void bl_dbz_unwrap(bl_buffer *out, bool with_schema)
{
    if (with_schema)
        bl_buffer_byte(out, '}');
}

/* debezium_rows.c */
BL_MUST_USE bl_status bl_dbz_write_rows(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                        bl_error *err);

/* debezium_transaction.c */
void bl_dbz_begin(bl_dbz *self, const bl_change *change, bl_batch *batch);
void bl_dbz_end(bl_dbz *self, const bl_change *change, bl_batch *batch);
void bl_dbz_write_order(bl_buffer *out, bl_dbz_transaction *transaction, const bl_dbz_table *table);
void bl_dbz_transaction_clear(bl_dbz_transaction *transaction);
void bl_dbz_transaction_save(bl_dbz_transaction *transaction, bl_journal *journal);
BL_MUST_USE bl_status bl_dbz_transaction_restore(bl_dbz_transaction *transaction, bl_span saved,
                                                 bl_error *err);

/* debezium_ddl.c */
void bl_dbz_write_ddl(bl_dbz *self, const bl_change *change, bl_batch *batch);

/* debezium_columns.c: the `table` of a schema change. */
void bl_dbz_write_definition(bl_buffer *out, const bl_table_def *def, bool mariadb);

#endif
