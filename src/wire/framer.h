/*
 * Cuts received bytes into the protocol's payloads, in place. A packet is a 3-byte length, a
 * sequence number and the payload. A payload of 16 MiB or more comes as full packets and a last,
 * shorter one, which may be empty.
 */
#ifndef BL_WIRE_FRAMER_H
#define BL_WIRE_FRAMER_H

#include "base/buffer.h"

enum {
    BL_PACKET_HEADER_SIZE = 4,
    BL_PACKET_FULL = 0xffffff,
    /* Servers send no event much over 1 GiB, the largest max_allowed_packet. */
    BL_PAYLOAD_LIMIT = 1280 * 1024 * 1024,
    BL_FRAMER_CAPACITY = 1024 * 1024
};

/* A zeroed struct is an empty framer. */
typedef struct bl_framer {
    uint8_t *data;
    size_t capacity;
    size_t start; /* of the first packet not yet returned */
    size_t end;
    size_t expected; /* payload bytes that the headers read so far announce */
    bool started;    /* the first header has been read */
    bool continues;  /* another header follows the expected bytes */
    unsigned small_fills;
    uint8_t sequence; /* of the next packet, in either direction */
} bl_framer;

void bl_framer_clear(bl_framer *framer);

/* Space to receive into after BL_AGAIN; NULL when out of memory. Invalidates earlier payloads. */
uint8_t *bl_framer_reserve(bl_framer *framer, size_t *room);

static inline void bl_framer_commit(bl_framer *framer, size_t received)
{
    framer->end += received;
}

/* The next payload, valid until the next call. BL_AGAIN: more bytes are needed. */
BL_MUST_USE bl_status bl_framer_next(bl_framer *framer, bl_span *payload, bl_error *err);

/* Whether bytes were received that have not been returned yet. */
static inline bool bl_framer_has_bytes(const bl_framer *framer)
{
    return framer->end > framer->start;
}

/* Appends `payload` to `out` as packets. */
void bl_framer_wrap(bl_framer *framer, bl_span payload, bl_buffer *out);

#endif
