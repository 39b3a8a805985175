/* Makes binlog events for tests. */
#ifndef BL_TESTS_EVENTS_H
#define BL_TESTS_EVENTS_H

#include <libdeflate.h>

#include "base/buffer.h"
#include "binlog/event.h"

/* Replaces the buffer's contents with one event that has a checksum. */
static inline bl_span make_event(bl_buffer *out, uint8_t type, uint16_t flags, uint64_t log_pos,
                                 bl_span body)
{
    bl_buffer_reset(out);
    bl_buffer_le(out, 1700000000, 4);
    bl_buffer_byte(out, type);
    bl_buffer_le(out, 1, 4);
    bl_buffer_le(out, BL_EVENT_HEADER_SIZE + body.size + BL_CHECKSUM_SIZE, 4);
    bl_buffer_le(out, log_pos, 4);
    bl_buffer_le(out, flags, 2);
    bl_buffer_span(out, body);
    bl_buffer_le(out, libdeflate_crc32(0, out->data, out->size), 4);
    return bl_buffer_view(out);
}

#endif
