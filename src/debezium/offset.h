/* Turns the offset of a Debezium connector, or Estuary's cursor, into a checkpoint. */
#ifndef BL_DEBEZIUM_OFFSET_H
#define BL_DEBEZIUM_OFFSET_H

#include "base/state_json.h"
#include "base/store.h"
#include "source/server.h"

/* Holds an offset imported without access to the binlog, until the next run resolves it. */
#define BL_IMPORT_KEY "import"

typedef struct bl_foreign_offset {
    bl_position at;    /* may be wrapped at 4 GiB; inside a transaction, its BEGIN */
    const char *gtids; /* NULL if it has none */
    uint64_t events;   /* events fully processed since `at` */
    uint64_t rows;     /* rows already delivered from the next event */
    bool counts_annotations;
} bl_foreign_offset;

/* offset_read.c. Parses any supported input form into a Debezium offset object. */
BL_MUST_USE bl_status bl_import_read(bl_span bytes, const char *topic_prefix, json_t **out,
                                     bl_error *err);

/* offset_place.c. Appends the start position in --from syntax. `choice` may be NULL. */
BL_MUST_USE bl_status bl_import_resolve(const bl_context *context, const bl_foreign_offset *offset,
                                        const bl_position *choice, bl_buffer *start, bl_error *err);

/* offset.c */

/* `out` borrows from `offset`. */
BL_MUST_USE bl_status bl_import_parse(const bl_config *config, const json_t *offset,
                                      bl_foreign_offset *out, bl_error *err);

/* Whether the connector was in an incremental or blocking snapshot, which cannot be resumed. */
bool bl_import_has_later_snapshot(const json_t *offset);

/* Stores the connector's record counts, so that the rest of the transaction continues them. */
void bl_import_put_counters(json_t *offset, bl_journal *journal);

/* Stores a checkpoint that makes the next run begin at `start`. */
void bl_import_put_start(bl_journal *journal, bl_buffer *start);

/* Call it before opening a capture. Resolves a pending BL_IMPORT_KEY record into a checkpoint. */
BL_MUST_USE bl_status bl_import_finish(const bl_context *context, bl_store *store, bl_error *err);

#endif
