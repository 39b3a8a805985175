/* MySQL's compressed transactions, decompressed one inner event at a time. */
#ifndef BL_BINLOG_PAYLOAD_H
#define BL_BINLOG_PAYLOAD_H

#include "base/buffer.h"
#include "binlog/event.h"

/* A zeroed struct is ready for bl_payload_open. */
typedef struct bl_payload {
    struct ZSTD_DCtx_s *zstd;
    bl_event outer;
    bl_reader input;
    bool stored;   /* not compressed after all */
    uint64_t left; /* decompressed bytes to come, according to the header */
    bl_buffer inner;
} bl_payload;

void bl_payload_clear(bl_payload *payload);

/* The event's bytes must stay valid while its inner events are read. */
BL_MUST_USE bl_status bl_payload_open(bl_payload *payload, const bl_event *event, bl_error *err);

static inline bool bl_payload_has_more(const bl_payload *payload)
{
    return payload->left > 0;
}

/* An inner event has the payload event's position, and is valid until the next call. */
BL_MUST_USE bl_status bl_payload_next(bl_payload *payload, bl_event *event, bl_error *err);

#endif
