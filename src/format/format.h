/* What each format implements. To add one, define its bl_format and list it in formatter.c. */
#ifndef BL_FORMAT_FORMAT_H
#define BL_FORMAT_FORMAT_H

#include "format/formatter.h"

/* The functions mirror formatter.h. After an error, what they appended is taken back for them. */
typedef struct bl_format {
    bl_status (*open)(const bl_context *context, bool messages, void **state, bl_error *err);
    void (*close)(void *state);
    bl_status (*write)(void *state, const bl_change *change, uint64_t now_ns, bl_batch *batch,
                       bl_error *err);

    /* These may be NULL. */
    bl_status (*tick)(void *state, uint64_t now_ns, bl_batch *batch, bl_error *err);
    void (*save)(void *state, bl_journal *journal);
    bl_status (*restore)(void *state, bl_span saved, bl_error *err);
} bl_format;

extern const bl_format bl_json_format;
extern const bl_format bl_debezium_format;
extern const bl_format bl_estuary_format;

#endif
