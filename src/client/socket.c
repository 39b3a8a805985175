#include "client/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/clock.h"

enum {
    KEEPALIVE_IDLE_SECONDS = 30,
    KEEPALIVE_INTERVAL_SECONDS = 10,
    KEEPALIVE_PROBES = 6
};

enum {
    FILL_BYTES = 256 * 1024,
    LONGEST_FILL_NS = 400000
};

bl_status bl_socket_wait(const bl_socket *socket, uint64_t timeout_ms, uint64_t *waited_ms)
{
    struct pollfd watch = {.fd = socket->fd, .events = socket->awaited};
    while (!bl_stop_requested(socket->context)) {
        if (timeout_ms == 0)
            return BL_AGAIN;
        bl_before_wait(socket->context);
        uint64_t slice = timeout_ms < BL_STOP_CHECK_MS ? timeout_ms : BL_STOP_CHECK_MS;
        uint64_t before = bl_clock_ms();
        int ready = poll(&watch, 1, (int)slice);
        /* Time in which this process was suspended must not count towards the timeout. */
        uint64_t elapsed = bl_clock_ms() - before;
        if (ready == 0 || elapsed > slice)
            elapsed = slice;
        *waited_ms += elapsed;
        timeout_ms -= elapsed;
        if (ready > 0)
            return BL_OK;
    }
    return BL_STOPPED;
}

static void set_low_water(const bl_socket *socket, int bytes)
{
    (void)setsockopt(socket->fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

void bl_socket_let_fill(const bl_socket *socket)
{
    const struct timespec longest = {.tv_nsec = LONGEST_FILL_NS};
    struct pollfd watch = {.fd = socket->fd, .events = POLLIN};
    set_low_water(socket, FILL_BYTES);
    (void)ppoll(&watch, 1, &longest, NULL);
    set_low_water(socket, 1);
}

void bl_socket_close(bl_socket *socket)
{
    if (socket->fd >= 0)
        close(socket->fd);
    socket->fd = -1;
}

static bl_status await_connected(bl_socket *self, uint64_t timeout_ms)
{
    uint64_t waited = 0;
    self->awaited = POLLOUT;
    bl_status status = bl_socket_wait(self, timeout_ms ? timeout_ms : UINT64_MAX, &waited);
    if (status == BL_STOPPED)
        return status;
    socklen_t size = sizeof self->last_error;
    if (status == BL_AGAIN)
        self->last_error = ETIMEDOUT;
    else if (getsockopt(self->fd, SOL_SOCKET, SO_ERROR, &self->last_error, &size) != 0)
        self->last_error = errno;
    return self->last_error == 0 ? BL_OK : BL_FAILED;
}

static bl_status connect_to(bl_socket *self, const struct sockaddr *address, socklen_t size,
                            uint64_t timeout_ms)
{
    self->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->fd >= 0 && connect(self->fd, address, size) == 0)
        return BL_OK;
    self->last_error = errno;
    bl_status status = errno == EINPROGRESS ? await_connected(self, timeout_ms) : BL_FAILED;
    if (status != BL_OK)
        bl_socket_close(self);
    return status;
}

static bl_status connect_unix(bl_socket *socket, const char *path, uint64_t timeout_ms,
                              bl_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!bl_span_copy(bl_span_text(path), address.sun_path, sizeof address.sun_path))
        return bl_fail(err, BL_USAGE, "a socket's path can have at most %zu bytes",
                       sizeof address.sun_path - 1);
    bl_status status = connect_to(socket, (struct sockaddr *)&address, sizeof address, timeout_ms);
    if (status != BL_FAILED)
        return status;
    bl_socket_fail(socket, err);
    return bl_error_advise(err, "Check that the server is running and has this socket");
}

/* The connection works without these options, so errors are ignored. */
static void tune_tcp(int fd)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS},
        {IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS},
        {IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES},
    };
    for (size_t i = 0; i < BL_COUNT(options); i++)
        (void)setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(int));
}

bl_status bl_socket_connect(bl_socket *socket, const bl_endpoint *endpoint, uint64_t timeout_ms,
                            bl_error *err)
{
    if (bl_endpoint_get(endpoint, BL_SET_SOCKET))
        return connect_unix(socket, bl_endpoint_get(endpoint, BL_SET_SOCKET), timeout_ms, err);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int problem = getaddrinfo(bl_endpoint_get(endpoint, BL_SET_HOST),
                              bl_endpoint_get(endpoint, BL_SET_PORT), &hints, &addresses);
    if (problem != 0)
        return bl_fail(err, BL_FAILED, "unknown host (%s). Check the host name in the URL",
                       gai_strerror(problem));
    bl_status status = BL_FAILED;
    for (struct addrinfo *at = addresses; at && status == BL_FAILED; at = at->ai_next)
        status = connect_to(socket, at->ai_addr, at->ai_addrlen, timeout_ms);
    freeaddrinfo(addresses);

    if (status == BL_OK)
        tune_tcp(socket->fd);
    if (status != BL_FAILED)
        return status;
    bl_socket_fail(socket, err);
    return bl_error_advise(err, "Check the host and port, and that the server is running and "
                                "can be reached from here");
}

static bl_status io_status(bl_socket *socket, ssize_t result, short events, size_t *count)
{
    if (result > 0) {
        *count = (size_t)result;
        return BL_OK;
    }
    if (result < 0 && (errno == EAGAIN || errno == EINTR)) {
        socket->awaited = events;
        return BL_AGAIN;
    }
    socket->last_error = result < 0 ? errno : 0;
    return BL_FAILED;
}

bl_status bl_socket_read(bl_socket *socket, uint8_t *out, size_t room, size_t *received)
{
    bl_status status = io_status(socket, recv(socket->fd, out, room, 0), POLLIN, received);
    if (status == BL_OK)
        socket->bytes_received += *received;
    return status;
}

bl_status bl_socket_write(bl_socket *socket, bl_span bytes, size_t *sent)
{
    return io_status(socket, send(socket->fd, bytes.data, bytes.size, MSG_NOSIGNAL), POLLOUT, sent);
}

bl_status bl_socket_fail(const bl_socket *socket, bl_error *err)
{
    char reason[128];
    if (socket->last_error == 0)
        return bl_fail(err, BL_FAILED, "the server closed the connection");
    return bl_fail(err, BL_FAILED, "%s", strerror_r(socket->last_error, reason, sizeof reason));
}
