#include "os/quiet_write.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* A library must not install handlers, so block the signals in this thread and discard them. */
ssize_t bl_quiet_write(int fd, bl_span bytes)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);

    ssize_t written = write(fd, bytes.data, bytes.size);
    int number = errno;
    /* A pipe that closes in mid-write raises the signal and still reports a count. */
    if (written < 0 ? number != EAGAIN : (size_t)written < bytes.size)
        sigtimedwait(&held, NULL, &(struct timespec){0});

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = number;
    return written;
}
