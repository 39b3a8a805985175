#include "source/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/position.h"

/* Small enough to stay in the CPU cache until it is decoded. */
enum {
    READ_SIZE = 128 * 1024
};

static bl_status check_magic(bl_span magic, const char *path, bl_error *err)
{
    if (bl_span_is(magic, "\376bin"))
        return BL_OK;
    if (bl_span_is(magic, "\375bin"))
        return bl_fail(err, BL_BLOCKED,
                       "%s is encrypted. Only its server can read it: use `binlane stream`", path);
    if (bl_span_starts_with(magic, "\037\213"))
        return bl_fail(err, BL_CORRUPT, "%s is not a binlog file but gzip data. Unpack it first",
                       path);
    return bl_fail(err, BL_CORRUPT,
                   "%s is not a binlog file: it lacks the magic number at offset 0. Name the "
                   "numbered files, such as bin.000001",
                   path);
}

bl_status bl_log_file_open(bl_log_file *file, const char *path, bl_error *err)
{
    bl_log_file_close(file);
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    (void)posix_fadvise(file->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    bl_span magic;
    if (bl_log_file_peek(file, BL_FIRST_OFFSET, &magic, err) != BL_OK)
        return bl_error_wrap(err, "%s", path);
    bl_log_file_take(file, magic.size);
    return check_magic(magic, path, err);
}

void bl_log_file_close(bl_log_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    bl_buffer_clear(&file->bytes);
    *file = (bl_log_file){.fd = -1};
}

bl_status bl_log_file_seek(bl_log_file *file, uint64_t offset, bl_error *err)
{
    if (lseek(file->fd, (off_t)offset, SEEK_SET) < 0)
        return bl_fail_errno(err, BL_FAILED, errno, "cannot seek");
    file->bytes.size = 0;
    file->taken = 0;
    return BL_OK;
}

bl_status bl_log_file_fill(bl_log_file *file, size_t size, bl_error *err)
{
    bl_buffer *bytes = &file->bytes;
    bytes->size -= file->taken;
    if (bytes->size > 0)
        memmove(bytes->data, bytes->data + file->taken, bytes->size);
    file->taken = 0;
    while (bytes->size < size) {
        uint8_t *room = bl_buffer_reserve(bytes, READ_SIZE);
        if (!room)
            return bl_fail_memory(err);
        ssize_t count = read(file->fd, room, READ_SIZE);
        if (count == 0)
            break;
        if (count > 0)
            bytes->size += (size_t)count;
        else if (errno != EINTR)
            return bl_fail_errno(err, errno == EISDIR ? BL_USAGE : BL_FAILED, errno, "cannot read");
    }
    return BL_OK;
}

bl_status bl_log_file_size(const char *path, uint64_t *size, bl_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    *size = (uint64_t)about.st_size;
    return BL_OK;
}

bl_status bl_whole_file_read(const char *path, size_t limit, bl_buffer *bytes, bl_error *err)
{
    bl_log_file file = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (file.fd < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    struct stat about; /* a pipe has no size, so the bytes are counted too */
    bool is_too_large = fstat(file.fd, &about) == 0 && (uint64_t)about.st_size > limit;
    bl_status status = is_too_large ? BL_OK : bl_log_file_fill(&file, limit + 1, err);
    if (status == BL_OK && (is_too_large || file.bytes.size > limit))
        status = bl_fail(err, BL_USAGE, "it is over the limit of %zu MiB", limit >> 20);
    close(file.fd);
    *bytes = file.bytes;
    return status == BL_OK ? BL_OK : bl_error_wrap(err, "%s", path);
}
