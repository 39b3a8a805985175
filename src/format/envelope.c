#include "format/envelope.h"

#include "format/writer.h"

void bl_envelope_clear(bl_envelope *envelope)
{
    bl_buffer_clear(&envelope->key);
    bl_buffer_clear(&envelope->value);
    bl_buffer_clear(&envelope->cursor);
}

bl_buffer *bl_envelope_open(bl_envelope *envelope, bl_batch *batch)
{
    bl_buffer_reset(&envelope->value);
    return bl_envelope_has_keys(envelope) ? &envelope->value : &batch->bytes;
}

static bl_span view_or_null(const bl_buffer *buffer)
{
    return bl_span_of(buffer->size > 0 ? buffer->data : NULL, buffer->size);
}

static void write_keyed_line(bl_buffer *out, const bl_message *message)
{
    bl_buffer_text(out, "{\"topic\":");
    bl_json_string(out, message->topic);
    bl_buffer_text(out, ",\"key\":");
    bl_buffer_span(out, message->key.data ? message->key : bl_span_text("null"));
    bl_buffer_text(out, ",\"value\":");
    bl_buffer_span(out, message->value.data ? message->value : bl_span_text("null"));
    bl_buffer_text(out, ",\"headers\":{");
    for (size_t i = 0; i < message->header_count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        bl_json_string(out, message->headers[i].name);
        bl_buffer_byte(out, ':');
        bl_json_string(out, message->headers[i].value);
    }
    bl_buffer_text(out, "}}\n");
}

void bl_envelope_send(bl_envelope *envelope, bl_message *message, const bl_change *change,
                      bl_batch *batch)
{
    if (!bl_envelope_has_keys(envelope)) {
        bl_buffer_byte(&batch->bytes, '\n');
        return;
    }
    bl_buffer_reset(&envelope->cursor);
    if (change && envelope->messages)
        bl_write_cursor(&envelope->cursor, change);
    message->key = view_or_null(&envelope->key);
    message->value = view_or_null(&envelope->value);
    message->cursor = bl_buffer_view(&envelope->cursor);
    if (envelope->key.failed || envelope->value.failed || envelope->cursor.failed)
        batch->bytes.failed = true;
    else if (envelope->messages)
        bl_batch_add(batch, message);
    else
        write_keyed_line(&batch->bytes, message);
}
