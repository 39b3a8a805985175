#include "os/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/reader.h"

enum {
    SIZE_LIMIT = 1024 * 1024
};

static bl_status read_whole(int fd, const char *path, bl_buffer *out, bl_error *err)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot read %s", path);
    if (S_ISDIR(file.st_mode))
        return bl_fail_errno(err, BL_USAGE, EISDIR, "cannot read %s", path);
    if (S_ISFIFO(file.st_mode))
        return bl_fail(err, BL_USAGE,
                       "%s is a pipe, which cannot be read again for each connection. Use a "
                       "regular file, or MYSQL_PWD",
                       path);
    if (file.st_size > SIZE_LIMIT)
        return bl_fail(err, BL_USAGE, "%s is over the limit of 1 MiB", path);

    uint8_t *room = bl_buffer_reserve(out, (size_t)file.st_size);
    if (!room)
        return bl_fail_memory(err);
    ssize_t size = read(fd, room, (size_t)file.st_size);
    if (size < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot read %s", path);
    out->size = (size_t)size;
    return BL_OK;
}

static bl_status append_with_lf(bl_span lines, bl_buffer *out, bl_error *err)
{
    /* Growing later would leave copies of passwords in freed memory. */
    if (!bl_buffer_reserve(out, lines.size))
        return bl_fail_memory(err);
    for (bl_reader in = bl_reader_over(lines); bl_reader_left(&in) > 0;) {
        uint8_t byte = bl_reader_u8(&in);
        if (byte != '\r')
            bl_buffer_byte(out, byte);
        else if (bl_reader_peek(&in) != '\n')
            bl_buffer_byte(out, '\n');
    }
    return BL_OK;
}

bl_status bl_text_from_bytes(const char *name, bl_span bytes, bl_buffer *text, bl_error *err)
{
    bl_decoded decoded = {0};
    bl_status status = bl_decode_file(bytes, &decoded, err);
    /* MySQL ends the key files that it generates with a zero byte. */
    bl_span lines = bl_span_split(&decoded.text, '\0');
    if (status == BL_OK && (decoded.text.size > 0 || decoded.invalid > 0))
        status = bl_fail(err, BL_USAGE, "%s is not a text file. Save it as UTF-8", name);
    if (status == BL_OK)
        status = append_with_lf(lines, text, err);
    bl_secret_clear(&decoded.storage);
    return status;
}

bl_status bl_text_file_read(const char *path, bl_buffer *text, bl_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    bl_buffer bytes = {0};
    bl_status status = read_whole(fd, path, &bytes, err);
    close(fd);
    if (status == BL_OK)
        status = bl_text_from_bytes(path, bl_buffer_view(&bytes), text, err);
    bl_secret_clear(&bytes);
    return status;
}
