/* A non-blocking stream socket whose waits can be stopped. It never raises SIGPIPE. */
#ifndef BL_CLIENT_SOCKET_H
#define BL_CLIENT_SOCKET_H

#include <sys/types.h>

#include "base/context.h"
#include "client/endpoint.h"

typedef struct bl_socket {
    const bl_context *context;
    int fd;         /* -1 when closed */
    short awaited;  /* the poll events needed by the last call that would block */
    int last_error; /* errno of the last failure; 0 at the end of the stream */
    uint64_t bytes_received;
} bl_socket;

/* Tries each of the host's addresses. A `timeout_ms` of 0 sets no limit. */
BL_MUST_USE bl_status bl_socket_connect(bl_socket *socket, const bl_endpoint *endpoint,
                                        uint64_t timeout_ms, bl_error *err);
void bl_socket_close(bl_socket *socket);

/* Each returns BL_OK with at least one byte, BL_AGAIN, or BL_FAILED: then call bl_socket_fail. */
bl_status bl_socket_read(bl_socket *socket, uint8_t *out, size_t room, size_t *received);
bl_status bl_socket_write(bl_socket *socket, bl_span bytes, size_t *sent);
bl_status bl_socket_fail(const bl_socket *socket, bl_error *err);

/* Waits for what is `awaited`, and adds the time to `waited_ms`. BL_OK, BL_AGAIN or BL_STOPPED. */
BL_MUST_USE bl_status bl_socket_wait(const bl_socket *socket, uint64_t timeout_ms,
                                     uint64_t *waited_ms);

/* Waits a fraction of a millisecond, or until there is much to read. */
void bl_socket_let_fill(const bl_socket *socket);

#endif
