#include "os/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX "-lock"

/* The previous holder unlinks the file, and may have done so after we opened it. */
static bool is_still_named(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static bl_status try_lock(const char *path, int how, int *out, bl_error *err)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return bl_fail_errno(err, errno == ENOSPC ? BL_FAILED : BL_BLOCKED, errno,
                             "cannot make the lock file %s", path);
    bl_status status = BL_OK;
    if (flock(fd, how) == 0)
        status = is_still_named(fd, path) ? BL_OK : BL_AGAIN;
    else if (errno == EWOULDBLOCK)
        status = bl_fail(err, BL_BLOCKED,
                         "it is locked, and in use by another process. Stop that process, or give "
                         "each stream its own --state");
    else
        status = bl_fail_errno(err, BL_FAILED, errno, "cannot lock %s", path);
    if (status == BL_OK)
        *out = fd;
    else
        close(fd);
    return status;
}

static bl_status take(bl_lock_file *lock, const char *guarded, int how, bl_error *err)
{
    char *path = NULL;
    if (asprintf(&path, "%s" SUFFIX, guarded) < 0)
        return bl_fail_memory(err);
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN)
        status = try_lock(path, how, &lock->fd, err);
    if (status == BL_OK)
        lock->path = path;
    else
        free(path);
    return status;
}

bl_status bl_lock_file_take(bl_lock_file *lock, const char *guarded, bl_error *err)
{
    return take(lock, guarded, LOCK_EX | LOCK_NB, err);
}

bl_status bl_lock_file_share(bl_lock_file *lock, const char *guarded, bl_error *err)
{
    return take(lock, guarded, LOCK_SH, err);
}

bool bl_lock_file_is_held(const char *guarded)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s" SUFFIX, guarded);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_held = flock(fd, LOCK_EX | LOCK_NB) != 0;
    close(fd);
    return is_held;
}

void bl_lock_file_release(bl_lock_file *lock)
{
    if (!lock->path)
        return;
    if (flock(lock->fd, LOCK_EX | LOCK_NB) == 0)
        unlink(lock->path);
    close(lock->fd);
    free(lock->path);
    lock->path = NULL;
}
