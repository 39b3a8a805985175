/* What each format implements. To add one, define its bl_format and list it in pipeline/formats. */
#ifndef BL_FORMAT_FORMAT_H
#define BL_FORMAT_FORMAT_H

#include "base/context.h"
#include "base/journal.h"
#include "change/change.h"
#include "change/needs.h"
#include "change/stored_rows.h"
#include "format/batch.h"

/* These mirror formatter.h. If one fails, the formatter discards what it appended. */
typedef struct bl_format {
    bl_status (*open)(const bl_context *context, bl_batch_kind kind, void **state, bl_error *err);
    void (*close)(void *state);
    bl_status (*write)(void *state, const bl_change *change, uint64_t now_ns, bl_batch *batch,
                       bl_error *err);

    bool describes;      /* it has the records and fields of --describe */
    bool transforms;     /* it applies a connector's transforms and converters */
    bool has_tombstones; /* --tombstones applies to it */

    /* These may be NULL. */
    bl_needs (*needs)(const bl_config *config);
    bl_status (*tick)(void *state, uint64_t now_ns, bl_batch *batch, bl_error *err);
    bl_status (*probe)(void *state, bl_error *err);
    void (*save)(void *state, bl_journal *journal);
    bl_status (*restore)(void *state, bl_span saved, bl_error *err);
    void (*write_stored)(void *state, bl_stored_rows *rows, size_t limit, bl_batch *batch);
    bool (*is_parallel)(const void *state);
    void (*match)(void *state, const void *original); /* takes over what `open` chose at random */
    void (*note_row)(void *state, const bl_change *change);
} bl_format;

bool bl_format_is_always_parallel(const void *state);

extern const bl_format bl_json_format;
extern const bl_format bl_estuary_format;
extern const bl_format bl_sql_format;

#endif
