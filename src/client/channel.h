/* Sends and receives protocol payloads over a socket, with or without TLS, with an idle timeout. */
#ifndef BL_CLIENT_CHANNEL_H
#define BL_CLIENT_CHANNEL_H

#include "client/tls.h"
#include "wire/framer.h"
#include "wire/packets.h"

enum {
    BL_UNTIL_DEADLINE = -1
};

typedef struct bl_channel {
    bl_socket socket;
    bl_tls *tls; /* NULL on a plain connection */
    bl_framer framer;
    uint64_t idle_timeout_ms; /* how long the server may stay silent; 0 for no limit */
    uint64_t idle_ms;         /* time waited since the last byte was sent or received */
    uint64_t drained_at;      /* the bytes received when the socket was last empty */
} bl_channel;

void bl_channel_init(bl_channel *channel, const bl_context *context, uint64_t idle_timeout_ms);
void bl_channel_clear(bl_channel *channel);

/* Connects and logs in. The channel must be cleared after a failure too. */
BL_MUST_USE bl_status bl_channel_open(bl_channel *channel, const bl_endpoint *endpoint,
                                      bl_error *err);

/* Runs the handshake of `channel->tls`. */
BL_MUST_USE bl_status bl_channel_start_tls(bl_channel *channel, bl_error *err);

BL_MUST_USE bl_status bl_channel_send(bl_channel *channel, bl_span payload, bl_error *err);

/* The slow path of bl_channel_receive. */
BL_MUST_USE bl_status bl_channel_await(bl_channel *channel, int timeout_ms, bl_span *payload,
                                       bl_error *err);

/* BL_AGAIN after `timeout_ms`, unless that is BL_UNTIL_DEADLINE. */
BL_MUST_USE static inline bl_status bl_channel_receive(bl_channel *channel, int timeout_ms,
                                                       bl_span *payload, bl_error *err)
{
    bl_status status = bl_framer_next(&channel->framer, payload, err);
    return status == BL_AGAIN ? bl_channel_await(channel, timeout_ms, payload, err) : status;
}

#endif
