#include "format/batch.h"

#define NULL_SIZE UINT64_MAX

static void add_part(bl_buffer *out, bl_span part)
{
    bl_buffer_le(out, part.data ? part.size : NULL_SIZE, 8);
    if (part.data)
        bl_buffer_span(out, part);
}

static bl_span next_part(bl_reader *in)
{
    uint64_t size = bl_reader_u64(in);
    return size == NULL_SIZE ? bl_span_of(NULL, 0) : bl_reader_bytes(in, size);
}

void bl_batch_add(bl_batch *batch, const bl_message *message)
{
    bl_buffer *out = &batch->bytes;
    add_part(out, message->topic);
    add_part(out, message->key);
    add_part(out, message->value);
    add_part(out, message->cursor);
    bl_buffer_byte(out, message->first_partition);
    bl_buffer_byte(out, (uint8_t)message->stale_keys);
    bl_buffer_byte(out, (uint8_t)message->header_count);
    for (size_t i = 0; i < message->header_count; i++) {
        add_part(out, message->headers[i].name);
        add_part(out, message->headers[i].value);
    }
}

bool bl_batch_next(bl_reader *in, bl_message *message)
{
    message->topic = next_part(in);
    message->key = next_part(in);
    message->value = next_part(in);
    message->cursor = next_part(in);
    message->first_partition = bl_reader_u8(in) != 0;
    message->stale_keys = (bl_stale_keys)bl_reader_u8(in);
    message->header_count = bl_reader_u8(in);
    for (size_t i = 0; i < message->header_count; i++) {
        message->headers[i].name = next_part(in);
        message->headers[i].value = next_part(in);
    }
    return !bl_reader_overran(in);
}
