#include "binlog/payload.h"

#include <zstd.h>

enum {
    FIELD_END = 0,
    FIELD_SIZE = 1,
    FIELD_COMPRESSION = 2,
    FIELD_PLAIN_SIZE = 3
};
enum {
    COMPRESSION_ZSTD = 0,
    COMPRESSION_NONE = 255
};

/* Grow the buffer only as bytes are decompressed, since a corrupt header can claim any size. */
enum {
    GROWTH_STEP = 1 << 20
};

void bl_payload_clear(bl_payload *payload)
{
    ZSTD_freeDCtx(payload->zstd);
    bl_buffer_clear(&payload->inner);
    memset(payload, 0, sizeof *payload);
}

bl_status bl_payload_open(bl_payload *payload, const bl_event *event, bl_error *err)
{
    uint64_t fields[FIELD_PLAIN_SIZE + 1] = {0};
    bl_reader in = bl_reader_over(event->body);
    for (uint64_t field = 0; (field = bl_reader_lenenc(&in)) != FIELD_END;) {
        bl_reader value = bl_reader_over(bl_reader_lenenc_bytes(&in));
        if (field < BL_COUNT(fields))
            fields[field] = bl_reader_lenenc(&value);
    }
    bool stored = fields[FIELD_COMPRESSION] == COMPRESSION_NONE;
    uint64_t plain_size = fields[stored ? FIELD_SIZE : FIELD_PLAIN_SIZE];
    if (bl_reader_overran(&in) || fields[FIELD_SIZE] != bl_reader_left(&in) || plain_size == 0)
        return bl_fail(err, BL_CORRUPT, "its size does not match its header");
    if (!stored && fields[FIELD_COMPRESSION] != COMPRESSION_ZSTD)
        return bl_fail(err, BL_BLOCKED, "compression type %" PRIu64 " is not known",
                       fields[FIELD_COMPRESSION]);
    if (!payload->zstd && !(payload->zstd = ZSTD_createDCtx()))
        return bl_fail_memory(err);
    ZSTD_DCtx_reset(payload->zstd, ZSTD_reset_session_only);
    payload->outer = *event;
    payload->input = in;
    payload->stored = stored;
    payload->left = plain_size;
    return BL_OK;
}

static bl_status decompress(bl_payload *payload, ZSTD_outBuffer out, bl_error *err)
{
    while (out.pos < out.size) {
        ZSTD_inBuffer in = {payload->input.at, bl_reader_left(&payload->input), 0};
        size_t before = out.pos;
        size_t result = ZSTD_decompressStream(payload->zstd, &out, &in);
        if (ZSTD_isError(result))
            return bl_fail(err, BL_CORRUPT, "it cannot be decompressed: %s",
                           ZSTD_getErrorName(result));
        if (in.pos == 0 && out.pos == before)
            return bl_fail(err, BL_CORRUPT, "it decompresses to fewer bytes than its header says");
        bl_reader_skip(&payload->input, in.pos);
    }
    return BL_OK;
}

static bl_status fill_to(bl_payload *payload, size_t size, bl_error *err)
{
    bl_buffer *inner = &payload->inner;
    if (size > payload->left)
        return bl_fail(err, BL_CORRUPT, "it ends inside an inner event");
    while (inner->size < size) {
        size_t step = size - inner->size < GROWTH_STEP ? size - inner->size : GROWTH_STEP;
        uint8_t *room = bl_buffer_reserve(inner, step);
        if (!room)
            return bl_fail_memory(err);
        if (payload->stored)
            memcpy(room, bl_reader_bytes(&payload->input, step).data, step);
        else if (decompress(payload, (ZSTD_outBuffer){room, step, 0}, err) != BL_OK)
            return bl_failure(err);
        inner->size += step;
    }
    return BL_OK;
}

bl_status bl_payload_next(bl_payload *payload, bl_event *event, bl_error *err)
{
    *event = payload->outer;
    bl_buffer_reset(&payload->inner);
    if (fill_to(payload, BL_EVENT_HEADER_SIZE, err) != BL_OK)
        return bl_failure(err);
    uint32_t size = bl_event_claimed_size(bl_buffer_view(&payload->inner));
    if (size < BL_EVENT_HEADER_SIZE || size > BL_MAX_EVENT_SIZE)
        return bl_fail(err, BL_CORRUPT, "an inner event claims %u bytes; the limit is 1 GiB", size);
    if (fill_to(payload, size, err) != BL_OK)
        return bl_failure(err);
    payload->left -= size;

    bl_log_format format = payload->outer.format;
    format.checksums = false;
    bl_status status = bl_event_parse(&format, bl_buffer_view(&payload->inner), event, err);
    event->in_payload = true;
    return status;
}
