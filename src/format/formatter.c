#include "format/formatter.h"

#include <stdlib.h>

struct bl_formatter {
    const bl_format *format;
    bl_batch_kind kind;
    void *state;
};

bl_status bl_formatter_new(const bl_format *format, const bl_context *context, bl_batch_kind kind,
                           bl_formatter **out, bl_error *err)
{
    if (context->config->describe && !format->describes)
        return bl_fail(err, BL_USAGE, "--describe needs --format json");
    if (context->config->tombstones && !(format->has_tombstones && kind == BL_BATCH_MESSAGES))
        return bl_fail(err, BL_USAGE, "--tombstones needs --format json and --to kafka://BROKERS");
    bl_formatter *formatter = calloc(1, sizeof *formatter);
    if (!formatter)
        return bl_fail_memory(err);
    formatter->format = format;
    formatter->kind = kind;
    bl_status status = format->open(context, kind, &formatter->state, err);
    if (status == BL_OK)
        *out = formatter;
    else
        free(formatter);
    return status;
}

void bl_formatter_free(bl_formatter *formatter)
{
    if (formatter)
        formatter->format->close(formatter->state);
    free(formatter);
}

/* Keeps all that was appended, or none of it. */
static bl_status keep_or_discard(bl_batch *batch, bl_status status, bl_error *err)
{
    if (status == BL_OK)
        status = bl_buffer_check(&batch->bytes, err);
    if (status != BL_OK) {
        batch->bytes.size = batch->record_start;
        batch->bytes.failed = false;
    }
    return status;
}

bl_status bl_formatter_write(bl_formatter *formatter, const bl_change *change, uint64_t now_ns,
                             bl_batch *batch, bl_error *err)
{
    batch->record_start = batch->bytes.size;
    bl_status status = formatter->format->write(formatter->state, change, now_ns, batch, err);
    return keep_or_discard(batch, status, err);
}

void bl_formatter_write_stored(bl_formatter *formatter, bl_stored_rows *rows, size_t limit,
                               bl_batch *batch)
{
    if (formatter->format->write_stored)
        formatter->format->write_stored(formatter->state, rows, limit, batch);
    batch->bytes.failed = false; /* bl_formatter_write will report a lack of memory */
}

bool bl_format_is_always_parallel(const void *state)
{
    (void)state;
    return true;
}

bool bl_formatter_is_parallel(const bl_formatter *formatter)
{
    return formatter->format->is_parallel && formatter->format->is_parallel(formatter->state);
}

bl_status bl_formatter_new_twin(const bl_formatter *original, const bl_context *context,
                                bl_formatter **out, bl_error *err)
{
    const bl_format *format = original->format;
    bl_status status = bl_formatter_new(format, context, original->kind, out, err);
    if (status == BL_OK && format->match)
        format->match((*out)->state, original->state);
    return status;
}

void bl_formatter_note_row(bl_formatter *formatter, const bl_change *change)
{
    if (formatter->format->note_row)
        formatter->format->note_row(formatter->state, change);
}

bl_status bl_formatter_tick(bl_formatter *formatter, uint64_t now_ns, bl_batch *batch,
                            bl_error *err)
{
    batch->record_start = batch->bytes.size;
    if (!formatter->format->tick)
        return BL_OK;
    return keep_or_discard(batch, formatter->format->tick(formatter->state, now_ns, batch, err),
                           err);
}

bl_status bl_formatter_probe(bl_formatter *formatter, bl_error *err)
{
    return formatter->format->probe ? formatter->format->probe(formatter->state, err) : BL_OK;
}

void bl_formatter_save(bl_formatter *formatter, bl_journal *journal)
{
    if (formatter->format->save)
        formatter->format->save(formatter->state, journal);
}

bl_status bl_formatter_restore(bl_formatter *formatter, bl_span saved, bl_error *err)
{
    if (!formatter->format->restore)
        return BL_OK;
    return formatter->format->restore(formatter->state, saved, err);
}
