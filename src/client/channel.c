#include "client/channel.h"

#include "wire/scramble.h"

enum {
    BUSY_SERVER_BYTES = 12 * 1024
};

void bl_channel_init(bl_channel *channel, const bl_context *context, uint64_t idle_timeout_ms)
{
    *channel =
        (bl_channel){.socket = {.context = context, .fd = -1}, .idle_timeout_ms = idle_timeout_ms};
}

void bl_channel_clear(bl_channel *channel)
{
    bl_tls_free(channel->tls);
    channel->tls = NULL;
    bl_socket_close(&channel->socket);
    bl_framer_clear(&channel->framer);
}

/* Waits for the socket, and subtracts the time from `allowed_ms`. BL_AGAIN when none is left. */
static bl_status wait_ready(bl_channel *channel, uint64_t *allowed_ms, bl_error *err)
{
    uint64_t limit_ms = channel->idle_timeout_ms ? channel->idle_timeout_ms : UINT64_MAX;
    uint64_t left = limit_ms > channel->idle_ms ? limit_ms - channel->idle_ms : 0;
    uint64_t waited = 0;
    bl_status status =
        bl_socket_wait(&channel->socket, left < *allowed_ms ? left : *allowed_ms, &waited);
    channel->idle_ms += waited;
    *allowed_ms -= waited;
    if (status == BL_AGAIN && channel->idle_ms >= limit_ms)
        return bl_fail(err, BL_FAILED, "timed out: the server has sent nothing for %" PRIu64 " ms",
                       limit_ms);
    return status;
}

bl_status bl_channel_start_tls(bl_channel *channel, bl_error *err)
{
    uint64_t allowed_ms = UINT64_MAX;
    for (;;) {
        bl_status status = bl_tls_handshake(channel->tls, err);
        if (status != BL_AGAIN)
            return status;
        if ((status = wait_ready(channel, &allowed_ms, err)) != BL_OK)
            return status;
    }
}

static bl_status write_some(bl_channel *channel, bl_span bytes, size_t *sent, bl_error *err)
{
    if (channel->tls)
        return bl_tls_write(channel->tls, bytes, sent, err);
    bl_status status = bl_socket_write(&channel->socket, bytes, sent);
    return status == BL_FAILED ? bl_socket_fail(&channel->socket, err) : status;
}

bl_status bl_channel_send(bl_channel *channel, bl_span payload, bl_error *err)
{
    bl_buffer packets = {0};
    bl_framer_wrap(&channel->framer, payload, &packets);
    bl_status status = bl_buffer_check(&packets, err);
    uint64_t allowed_ms = UINT64_MAX;
    for (size_t at = 0; status == BL_OK && at < packets.size;) {
        size_t sent = 0;
        status = write_some(channel, bl_span_of(packets.data + at, packets.size - at), &sent, err);
        if (status == BL_OK) {
            at += sent;
            channel->idle_ms = 0;
        } else if (status == BL_AGAIN) {
            status = wait_ready(channel, &allowed_ms, err);
        }
    }
    bl_secret_clear(&packets);
    return status;
}

static bl_status read_some(bl_channel *channel, bl_error *err)
{
    size_t room = 0;
    size_t received = 0;
    uint8_t *out = bl_framer_reserve(&channel->framer, &room);
    if (!out)
        return bl_fail_memory(err);
    uint64_t before = channel->socket.bytes_received;
    bl_status status = BL_OK;
    if (channel->tls)
        status = bl_tls_read(channel->tls, out, room, &received, err);
    else if ((status = bl_socket_read(&channel->socket, out, room, &received)) == BL_FAILED)
        return bl_socket_fail(&channel->socket, err);
    if (status == BL_OK)
        bl_framer_commit(&channel->framer, received);
    if (channel->socket.bytes_received != before)
        channel->idle_ms = 0;
    return status;
}

/*
 * A server with much to send writes 16 KiB at a time. Waking for each write would slow it down, and
 * make small batches here. After less than that, nothing more is likely to follow.
 */
static bool lets_fill(bl_channel *channel)
{
    uint64_t received = channel->socket.bytes_received - channel->drained_at;
    channel->drained_at = channel->socket.bytes_received;
    if (received < BUSY_SERVER_BYTES)
        return false;
    bl_socket_let_fill(&channel->socket);
    return true;
}

bl_status bl_channel_await(bl_channel *channel, int timeout_ms, bl_span *payload, bl_error *err)
{
    uint64_t allowed_ms = timeout_ms < 0 ? UINT64_MAX : (uint64_t)timeout_ms;
    for (;;) {
        bl_status status = read_some(channel, err);
        if (status == BL_OK) {
            if ((status = bl_framer_next(&channel->framer, payload, err)) != BL_AGAIN)
                return status;
        } else if (status != BL_AGAIN ||
                   (!lets_fill(channel) &&
                    (status = wait_ready(channel, &allowed_ms, err)) != BL_OK)) {
            return status;
        }
    }
}
