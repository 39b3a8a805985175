/* Turns changes into records, in one format. */
#ifndef BL_FORMAT_FORMATTER_H
#define BL_FORMAT_FORMATTER_H

#include "format/format.h"

typedef struct bl_formatter bl_formatter;

BL_MUST_USE bl_status bl_formatter_new(const bl_format *format, const bl_context *context,
                                       bl_batch_kind kind, bl_formatter **out, bl_error *err);
void bl_formatter_free(bl_formatter *formatter);

/*
 * Appends all records of one change, or none on error. BL_BLOCKED means that the format cannot
 * represent the change. `now_ns` is the wall clock.
 */
BL_MUST_USE bl_status bl_formatter_write(bl_formatter *formatter, const bl_change *change,
                                         uint64_t now_ns, bl_batch *batch, bl_error *err);

/*
 * A faster way for rows that are not decoded yet. It takes each row that it writes off `rows`, and
 * stops once the batch has `limit` bytes. It may stop before any row, and never fails.
 */
void bl_formatter_write_stored(bl_formatter *formatter, bl_stored_rows *rows, size_t limit,
                               bl_batch *batch);

/* Whether a row's records depend on no other row, so that twins can write rows in any order. */
bool bl_formatter_is_parallel(const bl_formatter *formatter);

/* Another formatter that writes the same bytes for a row. */
BL_MUST_USE bl_status bl_formatter_new_twin(const bl_formatter *original, const bl_context *context,
                                            bl_formatter **out, bl_error *err);

/* Tells the formatter of each event's last row in the log's order, whichever twin wrote it. */
void bl_formatter_note_row(bl_formatter *formatter, const bl_change *change);

/* Called between changes, several times a second, for timed records such as heartbeats. */
BL_MUST_USE bl_status bl_formatter_tick(bl_formatter *formatter, uint64_t now_ns, bl_batch *batch,
                                        bl_error *err);

/* Tries a service that the format needs, such as a schema registry. */
BL_MUST_USE bl_status bl_formatter_probe(bl_formatter *formatter, bl_error *err);

/* A format's own state is saved with each checkpoint, under this key. */
#define BL_FORMAT_STATE_KEY "format"
void bl_formatter_save(bl_formatter *formatter, bl_journal *journal);
BL_MUST_USE bl_status bl_formatter_restore(bl_formatter *formatter, bl_span saved, bl_error *err);

#endif
