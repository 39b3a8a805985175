#include "client/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/proof.h"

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

static bool convert_utf16(bl_buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    bl_buffer utf8 = {0};
    char *in = (char *)text->data;
    size_t in_left = text->size;
    size_t out_left = 2 * text->size;
    char *out = (char *)bl_buffer_reserve(&utf8, out_left);
    bool done = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    utf8.size = 2 * text->size - out_left;
    iconv_close(converter);
    bl_secret_clear(text);
    *text = utf8;
    return done;
}

static void normalize(bl_buffer *text)
{
    size_t size = 0;
    size_t at = bl_span_starts_with(bl_buffer_view(text), "\xef\xbb\xbf") ? 3 : 0;
    for (; at < text->size; at++) {
        if (text->data[at] != '\r')
            text->data[size++] = text->data[at];
        else if (at + 1 == text->size || text->data[at + 1] != '\n')
            text->data[size++] = '\n';
    }
    explicit_bzero(text->data + size, text->size - size);
    text->size = size;
}

bl_status bl_text_file_read(const char *path, bl_buffer *text, bl_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    bl_status status = read_whole(fd, path, text, err);
    close(fd);
    return status == BL_OK ? bl_text_decode(path, text, err) : status;
}

bl_status bl_text_decode(const char *path, bl_buffer *text, bl_error *err)
{
    if (text->size == 0)
        return bl_buffer_check(text, err);
    bl_span bytes = bl_buffer_view(text);
    bool is_utf16 =
        bl_span_starts_with(bytes, "\xff\xfe") || bl_span_starts_with(bytes, "\xfe\xff");
    /* MySQL ends the key files that it makes with a zero byte. */
    if (!is_utf16 && text->data[text->size - 1] == 0)
        text->size--;
    if ((is_utf16 && !convert_utf16(text)) || memchr(text->data, 0, text->size))
        return bl_fail(err, BL_USAGE, "%s is not a text file. Save it as UTF-8", path);
    normalize(text);
    return BL_OK;
}
