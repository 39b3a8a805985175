/* Another tool's offset, on its way to being a checkpoint. */
#ifndef BL_PIPELINE_STATE_IMPORT_H
#define BL_PIPELINE_STATE_IMPORT_H

#include "base/json.h"
#include "source/server.h"
#include "state/store.h"

/* Holds an offset that was imported without the log at hand, until the next run. */
#define BL_IMPORT_KEY "import"

typedef struct bl_foreign_offset {
    bl_position at;    /* perhaps wrapped; inside a transaction, its BEGIN */
    const char *gtids; /* NULL without */
    uint64_t events;   /* finished since `at` */
    uint64_t rows;     /* delivered of the next event */
    bool counts_annotations;
} bl_foreign_offset;

/* state_import_read.c. Gives an object in Debezium's form, whichever form the bytes have. */
BL_MUST_USE bl_status bl_import_read(bl_span bytes, const char *topic_prefix, json_t **out,
                                     bl_error *err);

/* state_import_place.c. Appends the start, as `from` takes it. `choice` may be NULL. */
BL_MUST_USE bl_status bl_import_place(const bl_context *context, const bl_foreign_offset *offset,
                                      const bl_position *choice, bl_buffer *start, bl_error *err);

/* state_import.c. Turns what BL_IMPORT_KEY holds, if anything, into a checkpoint. */
BL_MUST_USE bl_status bl_import_finish(const bl_context *context, bl_store *store, bl_error *err);

#endif
