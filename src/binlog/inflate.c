#include "binlog/inflate.h"

#include <libdeflate.h>

#include "binlog/event.h"

enum {
    ZLIB_MARK = 0x80,
    SIZE_BYTES_MASK = 0x07,
    DEFLATE_BEST_RATIO = 1032
};

bl_status bl_inflate_event_part(bl_span *part, bl_buffer *scratch, bl_error *err)
{
    bl_reader in = bl_reader_over(*part);
    uint8_t header = bl_reader_u8(&in);
    uint64_t size = bl_reader_be(&in, header & SIZE_BYTES_MASK);
    bl_span compressed = bl_reader_rest(&in);
    if (bl_reader_overran(&in) || (header & 0xf0) != ZLIB_MARK)
        return bl_fail(err, BL_CORRUPT, "its compression header is not known");
    if (size > BL_MAX_EVENT_SIZE || size / DEFLATE_BEST_RATIO > compressed.size)
        return bl_fail(err, BL_CORRUPT,
                       "it claims to inflate from %zu to %" PRIu64
                       " bytes; the limit is 1 GiB, or less if deflate cannot compress that well",
                       compressed.size, size);

    bl_buffer_reset(scratch);
    uint8_t *room = bl_buffer_reserve(scratch, (size_t)size);
    struct libdeflate_decompressor *inflater = room ? libdeflate_alloc_decompressor() : NULL;
    if (!inflater)
        return bl_fail_memory(err);
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, compressed.data, compressed.size, room, (size_t)size, NULL);
    libdeflate_free_decompressor(inflater);
    if (result != LIBDEFLATE_SUCCESS)
        return bl_fail(err, BL_CORRUPT, "its compressed bytes are damaged");
    *part = bl_span_of(room, (size_t)size);
    return BL_OK;
}
