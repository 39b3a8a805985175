#include "source/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough to stay in the CPU cache until it is decoded. */
enum {
    READ_SIZE = 128 * 1024,
    MAGIC_SIZE = 4
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool bl_path_is_pipe(const char *path)
{
    struct stat about;
    int result = is_standard_input(path) ? fstat(STDIN_FILENO, &about) : stat(path, &about);
    return result == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
}

static bl_status wait_for_pipe(const bl_log_file *file)
{
    struct pollfd waiting = {.fd = file->fd, .events = POLLIN};
    while (file->context && poll(&waiting, 1, BL_STOP_CHECK_MS) <= 0) {
        bl_before_wait(file->context);
        if (bl_stop_requested(file->context))
            return BL_STOPPED;
    }
    return BL_OK;
}

/* Appends some of the bytes as they are stored. BL_END if there are no more. */
static bl_status read_stored(bl_log_file *file, bl_buffer *out, bl_error *err)
{
    uint8_t *room = bl_buffer_reserve(out, READ_SIZE);
    if (!room)
        return bl_fail_memory(err);
    if (file->is_pipe && wait_for_pipe(file) != BL_OK)
        return BL_STOPPED;
    ssize_t count = file->is_pipe ? read(file->fd, room, READ_SIZE)
                                  : pread(file->fd, room, READ_SIZE, (off_t)file->stored_offset);
    if (count < 0 && errno != EINTR)
        return bl_fail_errno(err, errno == EISDIR ? BL_USAGE : BL_FAILED, errno, "cannot read");
    if (count > 0) {
        out->size += (size_t)count;
        file->stored_offset += (uint64_t)count;
    }
    return count == 0 ? BL_END : BL_OK;
}

static bl_status read_unpacked(bl_log_file *file, bl_error *err)
{
    size_t size = file->bytes.size;
    if (!bl_buffer_reserve(&file->bytes, READ_SIZE))
        return bl_fail_memory(err);
    bl_status status =
        bl_decompressor_run(file->decompressor, &file->unread, &file->bytes, READ_SIZE, err);
    if (status != BL_OK || file->bytes.size > size || file->unread.size > 0)
        return status;
    bl_buffer_reset(&file->packed);
    status = read_stored(file, &file->packed, err);
    file->unread = bl_buffer_view(&file->packed);
    file->is_cut = status == BL_END && !bl_decompressor_is_done(file->decompressor);
    return status;
}

static bl_status choose_decompressor(bl_log_file *file, bl_error *err)
{
    bl_status status = BL_OK;
    while (status == BL_OK && file->bytes.size < MAGIC_SIZE)
        status = read_stored(file, &file->bytes, err);
    if (status == BL_OK)
        status = bl_decompressor_new(bl_buffer_view(&file->bytes), &file->decompressor, err);
    if (file->decompressor) {
        file->packed = file->bytes;
        file->unread = bl_buffer_view(&file->packed);
        file->bytes = (bl_buffer){0};
    }
    return status == BL_END ? BL_OK : status;
}

static bl_status adopt(bl_log_file *file, int fd, bl_error *err)
{
    struct stat about;
    bl_log_file_close(file);
    file->fd = fd;
    if (fd < 0 || fstat(fd, &about) != 0)
        return bl_fail_errno(err, BL_FAILED, errno, "cannot read");
    file->is_pipe = !S_ISREG(about.st_mode);
    file->stored_size = (uint64_t)about.st_size;
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    return choose_decompressor(file, err);
}

bl_status bl_log_file_open_fd(bl_log_file *file, int fd, bl_error *err)
{
    return adopt(file, fcntl(fd, F_DUPFD_CLOEXEC, 0), err);
}

bl_status bl_log_file_open(bl_log_file *file, const char *path, bl_error *err)
{
    int fd = is_standard_input(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    bl_status status = adopt(file, fd, err);
    return bl_is_error(status) ? bl_error_wrap(err, "%s", path) : status;
}

void bl_log_file_close(bl_log_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    bl_decompressor_free(file->decompressor);
    bl_buffer_clear(&file->packed);
    bl_buffer_clear(&file->bytes);
    *file = (bl_log_file){.fd = -1, .context = file->context};
}

bl_status bl_log_file_fill(bl_log_file *file, size_t size, bl_error *err)
{
    bl_buffer *bytes = &file->bytes;
    bytes->size -= file->taken;
    if (bytes->data)
        memmove(bytes->data, bytes->data + file->taken, bytes->size);
    file->bytes_offset += file->taken;
    file->taken = 0;
    bl_status status = BL_OK;
    while (status == BL_OK && bytes->size < size)
        status = file->decompressor ? read_unpacked(file, err) : read_stored(file, bytes, err);
    return status == BL_END ? BL_OK : status;
}

bl_status bl_log_file_seek(bl_log_file *file, uint64_t offset, bl_error *err)
{
    while (offset > file->bytes_offset + file->bytes.size) {
        file->taken = file->bytes.size;
        if (!file->decompressor) {
            file->stored_offset = file->bytes_offset = offset;
            file->bytes.size = file->taken = 0;
            return BL_OK;
        }
        bl_status status = bl_log_file_fill(file, 1, err);
        if (status != BL_OK || file->bytes.size == 0)
            return status;
        if (file->context && bl_stop_requested(file->context))
            return BL_STOPPED;
    }
    file->taken = (size_t)(offset - file->bytes_offset);
    return BL_OK;
}

bl_status bl_whole_file_read(const char *path, size_t limit, bl_buffer *bytes, bl_error *err)
{
    bl_log_file file = BL_LOG_FILE_CLOSED;
    bl_status status = bl_log_file_open(&file, path, err);
    if (status == BL_OK) {
        if (file.stored_size <= limit)
            status = bl_log_file_fill(&file, limit + 1, err);
        if (status == BL_OK && (file.stored_size > limit || file.bytes.size > limit))
            status = bl_fail(err, BL_USAGE, "it is over the limit of %zu MiB", limit >> 20);
        if (status == BL_OK && file.is_cut)
            status = bl_fail(err, BL_USAGE, "its compressed data is truncated");
        if (status != BL_OK)
            bl_error_wrap(err, "%s", path);
    }
    *bytes = file.bytes;
    file.bytes = (bl_buffer){0};
    bl_log_file_close(&file);
    return status;
}
