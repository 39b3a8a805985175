#include "format/batch.h"

#include "value/escape.h"

/*
 * A batch never leaves the process. A message or header is stored as its struct and then the bytes
 * of its parts, so a pointer in that struct says only whether the part is null.
 */

static inline uint8_t *put_part(uint8_t *out, bl_span part)
{
    return part.size > 0 ? bl_put_bytes(out, part.data, part.size) : out;
}

static inline void take_part(bl_reader *in, bl_span *part)
{
    if (part->data)
        *part = bl_reader_bytes(in, part->size);
}

static inline bool take_struct(bl_reader *in, void *out, size_t size)
{
    bl_span bytes = bl_reader_bytes(in, size);
    if (bytes.size == size)
        memcpy(out, bytes.data, size);
    return bytes.size == size;
}

void bl_headers_add(bl_buffer *headers, bl_message_header header)
{
    uint8_t *at = bl_buffer_reserve(headers, sizeof header + header.name.size + header.value.size);
    if (!at)
        return;
    at = bl_put_bytes(at, &header, sizeof header);
    bl_buffer_commit(headers, put_part(put_part(at, header.name), header.value));
}

bool bl_headers_next(bl_reader *in, bl_message_header *header)
{
    if (!take_struct(in, header, sizeof *header))
        return false;
    take_part(in, &header->name);
    take_part(in, &header->value);
    return !bl_reader_overran(in);
}

void bl_batch_add(bl_batch *batch, const bl_message *message)
{
    const bl_span parts[] = {message->topic,  message->key, message->value, message->headers,
                             message->cursor, message->db,  message->table};
    size_t size = sizeof *message;
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        size += parts[i].size;
    uint8_t *at = bl_buffer_reserve(&batch->bytes, size);
    if (!at)
        return;
    at = bl_put_bytes(at, message, sizeof *message);
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        at = put_part(at, parts[i]);
    bl_buffer_commit(&batch->bytes, at);
}

bool bl_batch_next(bl_reader *in, bl_message *message)
{
    bl_span *parts[] = {&message->topic,  &message->key, &message->value, &message->headers,
                        &message->cursor, &message->db,  &message->table};
    if (!take_struct(in, message, sizeof *message))
        return false;
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        take_part(in, parts[i]);
    return !bl_reader_overran(in);
}
