#include "format/batch.h"

#include <endian.h>

#include "value/escape.h"

#define NULL_SIZE UINT64_MAX

static uint8_t *put_part(uint8_t *out, bl_span part)
{
    uint64_t size = htole64(part.data ? part.size : NULL_SIZE);
    out = bl_put_bytes(out, &size, sizeof size);
    return part.data ? bl_put_bytes(out, part.data, part.size) : out;
}

static void add_parts(bl_buffer *out, const bl_span *parts, size_t count)
{
    size_t size = count * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    uint8_t *at = bl_buffer_reserve(out, size);
    if (!at)
        return;
    for (size_t i = 0; i < count; i++)
        at = put_part(at, parts[i]);
    bl_buffer_commit(out, at);
}

static bl_span next_part(bl_reader *in)
{
    uint64_t size = bl_reader_u64(in);
    return size == NULL_SIZE ? bl_span_of(NULL, 0) : bl_reader_bytes(in, size);
}

void bl_headers_add(bl_buffer *headers, bl_message_header header)
{
    const bl_span parts[] = {header.name, header.value};
    add_parts(headers, parts, BL_COUNT(parts));
}

bool bl_headers_next(bl_reader *in, bl_message_header *header)
{
    header->name = next_part(in);
    header->value = next_part(in);
    return !bl_reader_overran(in);
}

void bl_batch_add(bl_batch *batch, const bl_message *message)
{
    const bl_span parts[] = {message->topic,  message->key, message->value, message->headers,
                             message->cursor, message->db,  message->table};
    const uint8_t kinds[] = {message->has_partition, (uint8_t)message->key_form,
                             (uint8_t)message->value_form, (uint8_t)message->stale_keys};
    add_parts(&batch->bytes, parts, BL_COUNT(parts));
    bl_buffer_append(&batch->bytes, kinds, sizeof kinds);
    bl_buffer_le(&batch->bytes, (uint32_t)message->partition, 4);
    bl_buffer_le(&batch->bytes, (uint64_t)message->timestamp_ms, 8);
    bl_buffer_le(&batch->bytes, message->origin, 8);
}

bool bl_batch_next(bl_reader *in, bl_message *message)
{
    message->topic = next_part(in);
    message->key = next_part(in);
    message->value = next_part(in);
    message->headers = next_part(in);
    message->cursor = next_part(in);
    message->db = next_part(in);
    message->table = next_part(in);
    message->has_partition = bl_reader_u8(in) != 0;
    message->key_form = (bl_part_form)bl_reader_u8(in);
    message->value_form = (bl_part_form)bl_reader_u8(in);
    message->stale_keys = (bl_stale_keys)bl_reader_u8(in);
    message->partition = (int32_t)bl_reader_u32(in);
    message->timestamp_ms = (int64_t)bl_reader_u64(in);
    message->origin = bl_reader_u64(in);
    return !bl_reader_overran(in);
}
