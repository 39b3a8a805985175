#include "source/pipe_copy.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "os/temporary_file.h"
#include "source/file_probe.h"

enum {
    PIECE_SIZE = 64 * 1024
};

static bl_status fail_disk(const char *path, bl_error *err)
{
    bl_error_set_errno(err, BL_FAILED, errno, "cannot copy %s to a temporary file", path);
    return bl_error_advise(err, BL_TMPDIR_ADVICE);
}

/* BL_END if the pipe ends first. A failed write shows in ferror. */
static bl_status copy_bytes(bl_log_file *pipe, uint64_t size, FILE *out, bl_error *err)
{
    while (size > 0 && !ferror(out)) {
        bl_span piece;
        bl_status status =
            bl_log_file_peek(pipe, size < PIECE_SIZE ? size : PIECE_SIZE, &piece, err);
        if (status != BL_OK || piece.size == 0)
            return status == BL_OK ? BL_END : status;
        (void)fwrite(piece.data, 1, piece.size, out);
        bl_log_file_take(pipe, piece.size);
        size -= piece.size;
    }
    return BL_OK;
}

static bool starts_file(bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    return bl_span_is(bl_reader_bytes(&in, BL_FIRST_OFFSET), BL_BINLOG_MAGIC) &&
           bl_event_claimed_type(bl_reader_rest(&in)) == BL_EVENT_FORMAT_DESCRIPTION;
}

/* BL_OK at the start of another file. What is damaged is copied too, for the reader to report. */
static bl_status copy_events(bl_log_file *pipe, FILE *out, bl_error *err)
{
    bl_status status = BL_OK;
    (void)fputs(BL_BINLOG_MAGIC, out);
    while (status == BL_OK && !ferror(out)) {
        bl_span header;
        status = bl_log_file_peek(pipe, BL_EVENT_HEADER_SIZE, &header, err);
        if (status != BL_OK || starts_file(header))
            return status;
        if (bl_stop_requested(pipe->context))
            return BL_STOPPED;
        uint32_t size = bl_event_claimed_size(header);
        status =
            copy_bytes(pipe, size > BL_EVENT_HEADER_SIZE ? size : BL_EVENT_HEADER_SIZE, out, err);
    }
    return status;
}

bl_status bl_pipe_copy_next(bl_log_file *pipe, const char *path, bl_log_file *copy, bl_error *err)
{
    bl_status status = bl_file_take_magic(pipe, path, err);
    if (status != BL_OK)
        return status;
    int fd = bl_temporary_file();
    FILE *out = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!out) {
        status = fail_disk(path, err);
        if (fd >= 0)
            close(fd);
        return status;
    }
    status = copy_events(pipe, out, err);
    bool is_last = status == BL_END;
    if (bl_is_error(status))
        bl_error_wrap(err, "%s", path);
    else if (fflush(out) != 0 || ferror(out))
        status = fail_disk(path, err);
    else if (status != BL_STOPPED)
        status = bl_log_file_open_fd(copy, fd, err);
    (void)fclose(out);
    copy->is_cut = is_last && pipe->is_cut;
    if (is_last)
        bl_log_file_close(pipe);
    return status;
}
