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

void bl_write_part(bl_buffer *out, bl_span part, bl_part_form form)
{
    if (!part.data)
        bl_buffer_text(out, "null");
    else if (form == BL_PART_JSON)
        bl_buffer_span(out, part);
    else if (form == BL_PART_TEXT)
        bl_json_string(out, part);
    else
        bl_write_json_value(out, &(bl_value){.type = BL_VALUE_BINARY, .bytes = part}, false);
}

void bl_write_keyed_line(bl_buffer *out, const bl_message *message)
{
    bl_buffer_text(out, "{\"topic\":");
    bl_json_string(out, message->topic);
    bl_buffer_text(out, ",\"key\":");
    bl_write_part(out, message->key, message->key_form);
    bl_buffer_text(out, ",\"value\":");
    bl_write_part(out, message->value, message->value_form);
    bl_buffer_text(out, ",\"headers\":{");
    bl_reader in = bl_reader_over(message->headers);
    bl_message_header header;
    for (const char *separator = ""; bl_headers_next(&in, &header); separator = ",") {
        bl_buffer_text(out, separator);
        bl_json_string(out, header.name);
        bl_buffer_byte(out, ':');
        bl_write_part(out, header.value, BL_PART_TEXT);
    }
    bl_buffer_text(out, "}}\n");
}

void bl_message_set_source(bl_message *message, const bl_change *change)
{
    message->origin = (uint64_t)change->server_id << 32 | change->timestamp;
    if (!change->table_name)
        return;
    message->db = bl_span_text(change->db);
    message->table = bl_span_text(change->table_name);
}

void bl_envelope_send(bl_envelope *envelope, bl_message *message, const bl_change *change,
                      bl_batch *batch)
{
    if (!bl_envelope_has_keys(envelope)) {
        bl_buffer_byte(&batch->bytes, '\n');
        return;
    }
    bl_buffer_reset(&envelope->cursor);
    if (change && envelope->messages) {
        bl_write_cursor(&envelope->cursor, change);
        bl_message_set_source(message, change);
    }
    message->cursor = bl_buffer_view(&envelope->cursor);
    if (envelope->key.failed || envelope->value.failed || envelope->cursor.failed)
        batch->bytes.failed = true;
    else if (envelope->messages)
        bl_batch_add(batch, message);
    else
        bl_write_keyed_line(&batch->bytes, message);
}
