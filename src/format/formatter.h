/* Turns changes into records, in the format that the options name. */
#ifndef BL_FORMAT_FORMATTER_H
#define BL_FORMAT_FORMATTER_H

#include "base/context.h"
#include "base/journal.h"
#include "capture/change.h"
#include "format/batch.h"

typedef struct bl_formatter bl_formatter;

/* With `messages`, batches get topics, keys and values in place of lines. */
BL_MUST_USE bl_status bl_formatter_new(const bl_context *context, bool messages, bl_formatter **out,
                                       bl_error *err);
void bl_formatter_free(bl_formatter *formatter);

/* Appends all records of one change, or after an error none. `now_ns` is the wall clock. */
BL_MUST_USE bl_status bl_formatter_write(bl_formatter *formatter, const bl_change *change,
                                         uint64_t now_ns, bl_batch *batch, bl_error *err);

/* Called between changes, several times a second, for records that time alone causes. */
BL_MUST_USE bl_status bl_formatter_tick(bl_formatter *formatter, uint64_t now_ns, bl_batch *batch,
                                        bl_error *err);

/* What a format must remember across a restart goes with each checkpoint, under this key. */
#define BL_FORMAT_STATE_KEY "format"
void bl_formatter_save(bl_formatter *formatter, bl_journal *journal);
BL_MUST_USE bl_status bl_formatter_restore(bl_formatter *formatter, bl_span saved, bl_error *err);

#endif
