#include "wire/framer.h"

#include <stdlib.h>

#include "base/reader.h"
#include "wire/packets.h"

enum {
    /* Room beyond the awaited packet, so that what follows it comes in the same read. */
    SLACK = 64 * 1024,
    /* Large events come in runs, so a grown buffer is kept for this many reads. */
    FILLS_BEFORE_SHRINKING = 32
};

void bl_framer_clear(bl_framer *framer)
{
    free(framer->data);
    *framer = (bl_framer){0};
}

static size_t capacity_for(bl_framer *framer, size_t needed)
{
    if (needed > BL_FRAMER_CAPACITY) {
        framer->small_fills = 0;
        return needed > framer->capacity ? needed + SLACK : framer->capacity;
    }
    if (framer->capacity > BL_FRAMER_CAPACITY && ++framer->small_fills < FILLS_BEFORE_SHRINKING)
        return framer->capacity;
    return BL_FRAMER_CAPACITY;
}

static void move_to_front(bl_framer *framer)
{
    if (framer->start == 0)
        return;
    memmove(framer->data, framer->data + framer->start, framer->end - framer->start);
    framer->end -= framer->start;
    framer->start = 0;
}

uint8_t *bl_framer_reserve(bl_framer *framer, size_t *room)
{
    size_t held = framer->end - framer->start;
    size_t needed = (held > framer->expected ? held : framer->expected) + SLACK;
    size_t capacity = capacity_for(framer, needed);
    if (held <= SLACK || framer->start + needed > capacity)
        move_to_front(framer);
    if (capacity != framer->capacity) {
        uint8_t *data = realloc(framer->data, capacity);
        if (!data)
            return NULL;
        framer->data = data;
        framer->capacity = capacity;
    }
    /* Reading far ahead would touch all of a grown buffer and lengthen the moves in join. */
    *room = capacity - framer->end;
    if (*room > BL_FRAMER_CAPACITY)
        *room = BL_FRAMER_CAPACITY;
    return framer->data + framer->end;
}

/* Reads the header at `at`. BL_AGAIN while it is incomplete. */
static bl_status take_header(bl_framer *framer, size_t at, bl_error *err)
{
    if (at + BL_PACKET_HEADER_SIZE > framer->end)
        return BL_AGAIN;
    bl_reader in = bl_reader_over(bl_span_of(framer->data + at, framer->end - at));
    size_t size = bl_reader_u24(&in);
    uint8_t sequence = bl_reader_u8(&in);
    if (sequence != framer->sequence) {
        /* The error packet of a server that closes the session may have any sequence number. */
        bool may_be_error = !framer->started && size > 0 && size < SLACK;
        if (may_be_error && bl_reader_left(&in) == 0)
            return BL_AGAIN;
        if (!may_be_error || bl_reader_peek(&in) != BL_PACKET_ERROR)
            return bl_fail(err, BL_FAILED,
                           "packets out of order: got sequence number %u, expected %u", sequence,
                           framer->sequence);
    }
    if (size > BL_PAYLOAD_LIMIT - framer->expected)
        return bl_fail(err, BL_BLOCKED, "the server sent a message over the limit of %d MiB",
                       BL_PAYLOAD_LIMIT >> 20);
    framer->sequence = (uint8_t)(sequence + 1);
    framer->expected += size;
    framer->continues = size == BL_PACKET_FULL;
    framer->started = true;
    return BL_OK;
}

/* Removes the header between two packets of one payload. */
static bl_status join(bl_framer *framer, bl_error *err)
{
    size_t at = framer->start + BL_PACKET_HEADER_SIZE + framer->expected;
    bl_status status = take_header(framer, at, err);
    if (status != BL_OK)
        return status;
    framer->end -= BL_PACKET_HEADER_SIZE;
    memmove(framer->data + at, framer->data + at + BL_PACKET_HEADER_SIZE, framer->end - at);
    return BL_OK;
}

bl_status bl_framer_next(bl_framer *framer, bl_span *payload, bl_error *err)
{
    bl_status status = framer->started ? BL_OK : take_header(framer, framer->start, err);
    while (status == BL_OK && framer->continues)
        status = join(framer, err);
    if (status != BL_OK)
        return status;

    size_t at = framer->start + BL_PACKET_HEADER_SIZE;
    if (framer->end - at < framer->expected)
        return BL_AGAIN;
    *payload = bl_span_of(framer->data + at, framer->expected);
    framer->start = at + framer->expected;
    framer->expected = 0;
    framer->started = false;
    return BL_OK;
}

void bl_framer_wrap(bl_framer *framer, bl_span payload, bl_buffer *out)
{
    bl_reader in = bl_reader_over(payload);
    size_t size = 0;
    do {
        size = bl_reader_left(&in) < BL_PACKET_FULL ? bl_reader_left(&in) : BL_PACKET_FULL;
        bl_buffer_le(out, size, 3);
        bl_buffer_byte(out, framer->sequence++);
        bl_buffer_span(out, bl_reader_bytes(&in, size));
    } while (size == BL_PACKET_FULL);
}
