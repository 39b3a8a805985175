/* The debezium format's private state, shared by the files in this folder. */
#ifndef BL_DEBEZIUM_RECORDS_H
#define BL_DEBEZIUM_RECORDS_H

#include "base/map.h"
#include "change/table_cache.h"
#include "debezium/field.h"
#include "format/envelope.h"
#include "format/formatter.h"
#include "format/writer.h"

/* Pieces of schemas. */
#define BL_SCHEMA_OF(type, optional) "{\"type\":\"" type "\",\"optional\":" optional
#define BL_FIELD(type, optional, name) BL_SCHEMA_OF(type, optional) ",\"field\":\"" name "\"}"
#define BL_STRUCT_START "{\"type\":\"struct\",\"fields\":["
#define BL_STRUCT_END(optional, name) \
    "],\"optional\":" optional ",\"name\":\"" name "\",\"version\":1"

/* What all records of a table have in common. */
typedef struct bl_dbz_table {
    bl_buffer topic;
    bl_buffer collection;   /* db.table */
    bl_buffer key_schema;   /* the text before the payload; empty if schemas are off */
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

/* The cached text of `source`, with gaps for `snapshot` and `row`. */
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
    bl_buffer topic; /* for records that belong to no table */
    bl_buffer header;
    bl_buffer clock; /* the timestamps that end a row's record */
    bl_dbz_source source;
    bl_dbz_transaction transaction;
    bl_map warned;
    bl_table_cache tables; /* of bl_dbz_table */

    const char *connector; /* mysql or mariadb */
    char run_id[BL_RUN_ID_SIZE];
    uint64_t now_ns;
    uint64_t last_heartbeat_ns;
    uint64_t last_row;
} bl_dbz;

/* table_schema.c. For a TRUNCATE without a definition, the caller frees the result. */
bl_dbz_table *bl_dbz_table_new(const bl_dbz *self, const bl_change *change);
void bl_dbz_table_free(void *table);

/* source_block.c */
void bl_dbz_write_source_schema(bl_buffer *out, const bl_dbz *self);
uint64_t bl_dbz_source_time(const bl_change *change);
void bl_dbz_build_source(bl_dbz *self, const bl_change *change, const char *db, const char *table);
void bl_dbz_write_source(bl_buffer *out, const bl_dbz *self, const bl_change *change);
void bl_dbz_add_context(const bl_dbz *self, bl_message *message);

/* Starts a key or value with its schema. bl_dbz_unwrap ends it. */
void bl_dbz_wrap(bl_buffer *out, bool with_schema, const char *schema);

static inline void bl_dbz_unwrap(bl_buffer *out, bool with_schema)
{
    if (with_schema)
        bl_buffer_byte(out, '}');
}

/* row_records.c */
BL_MUST_USE bl_status bl_dbz_write_rows(bl_dbz *self, const bl_change *change, bl_batch *batch,
                                        bl_error *err);

/* transaction_records.c */
void bl_dbz_begin(bl_dbz *self, const bl_change *change, bl_batch *batch);
void bl_dbz_end(bl_dbz *self, const bl_change *change, bl_batch *batch);
void bl_dbz_write_order(bl_buffer *out, bl_dbz_transaction *transaction, const bl_dbz_table *table);
/* Undoes the counts that bl_dbz_write_order added for the records of a rejected change. */
void bl_dbz_undo_order(bl_dbz_transaction *transaction, const bl_dbz_table *table,
                       uint64_t records);
void bl_dbz_transaction_clear(bl_dbz_transaction *transaction);
void bl_dbz_transaction_save(bl_dbz_transaction *transaction, bl_journal *journal);
BL_MUST_USE bl_status bl_dbz_transaction_restore(bl_dbz_transaction *transaction, bl_span saved,
                                                 bl_error *err);

/* ddl.c */
void bl_dbz_write_ddl(bl_dbz *self, const bl_change *change, bl_batch *batch);

/* columns.c: the `table` of a schema change. */
void bl_dbz_write_definition(bl_buffer *out, const bl_table_def *def, bool mariadb);

#endif
