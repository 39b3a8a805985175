#include "pipeline/encoder.h"

bl_status bl_encoder_init(bl_encoder *encoder, bl_formatter *formatter, bl_json_style json_style,
                          bl_error *err)
{
    *encoder =
        (bl_encoder){.formatter = formatter, .json_style = json_style, .decoder = bl_rows_new()};
    if (!encoder->decoder)
        return bl_fail_memory(err);
    if (json_style == BL_JSON_AS_JAVA)
        bl_rows_use_java_json(encoder->decoder);
    return BL_OK;
}

void bl_encoder_clear(bl_encoder *encoder)
{
    bl_rows_free(encoder->decoder);
    bl_buffer_clear(&encoder->masked_rows);
    *encoder = (bl_encoder){0};
}

/* False if the format took no row. */
static bool write_stored(bl_encoder *encoder, bl_deferred *event, size_t limit, bl_batch *batch)
{
    bl_change *change = &event->rows.change;
    uint64_t first = change->cursor_index;
    change->op = event->rows.event.op;
    bl_formatter_write_stored(encoder->formatter, &event->rows, limit, batch);
    if (change->cursor_index == first)
        return false;
    bl_deferred_count(event, change->op, first, change->cursor_index - first);
    return true;
}

static bl_status write_change(bl_encoder *encoder, bl_deferred *event, uint64_t now_ns,
                              bl_batch *batch, bl_error *err)
{
    const bl_change *change = &event->rows.change;
    size_t start = batch->bytes.size;
    encoder->gives_up = false;
    bl_status status = bl_formatter_write(encoder->formatter, change, now_ns, batch, err);
    encoder->is_refused = status != BL_OK;
    if (encoder->gives_up) {
        batch->bytes.size = start;
        return BL_AGAIN;
    }
    if (status == BL_OK)
        bl_deferred_count(event, change->op, change->cursor_index, 1);
    return status;
}

static bl_status write_decoded(bl_encoder *encoder, bl_deferred *event, uint64_t now_ns,
                               bl_batch *batch, bl_error *err)
{
    bl_change *change = &event->rows.change;
    bl_value *before = NULL;
    bl_value *after = NULL;
    bl_status status = bl_rows_next(encoder->decoder, &before, &after, err);
    change->op = event->rows.event.op;
    if (status == BL_OK && bl_change_set_rows(change, before, after, &encoder->masked_rows))
        status = write_change(encoder, event, now_ns, batch, err);
    if (status != BL_OK)
        return status;
    event->rows.event.images = bl_rows_unread(encoder->decoder);
    change->row++;
    change->cursor_index++;
    return BL_OK;
}

static bl_status start_decoder(bl_encoder *encoder, bl_stored_rows *rows, bl_error *err)
{
    const bl_table *table = rows->change.table;
    rows->change.rows = encoder->decoder;
    if (bl_change_reserve_rows(table, &encoder->masked_rows, err) != BL_OK)
        return bl_failure(err);
    return bl_rows_start(encoder->decoder, table->plan, &rows->event, err);
}

bl_status bl_encoder_write(bl_encoder *encoder, bl_deferred *event, uint64_t now_ns, size_t limit,
                           bl_batch *batch, bl_error *err)
{
    bl_status status = BL_OK;
    bool is_started = false;
    encoder->is_refused = false;
    while (status == BL_OK && event->rows.event.images.size > 0) {
        if (batch->bytes.size >= limit)
            return BL_AGAIN;
        if (write_stored(encoder, event, limit, batch)) {
            is_started = false;
            continue;
        }
        if (!is_started)
            status = start_decoder(encoder, &event->rows, err);
        is_started = true;
        if (status == BL_OK)
            status = write_decoded(encoder, event, now_ns, batch, err);
    }
    return status;
}
