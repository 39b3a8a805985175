/* Buffered reading of one file or pipe, which is unpacked if it is gzip or zstd. */
#ifndef BL_SOURCE_LOG_FILE_H
#define BL_SOURCE_LOG_FILE_H

#include "base/context.h"
#include "os/decompressor.h"

typedef struct bl_log_file {
    int fd; /* -1 when closed */
    bool is_pipe;
    const bl_context *context; /* may be set, so that a stop ends the wait for a pipe */
    uint64_t stored_size;
    uint64_t stored_offset;

    bl_decompressor *decompressor;
    bl_buffer packed;
    bl_span unread; /* of `packed` */
    bool is_cut;    /* the compressed data ended early */

    bl_buffer bytes;
    size_t taken;
    uint64_t bytes_offset; /* of the buffer's start, in the unpacked file */
} bl_log_file;

#define BL_LOG_FILE_CLOSED ((bl_log_file){.fd = -1})

/* The path "-" is standard input. */
BL_MUST_USE bl_status bl_log_file_open(bl_log_file *file, const char *path, bl_error *err);

/* Reads from the start, through a descriptor of its own. */
BL_MUST_USE bl_status bl_log_file_open_fd(bl_log_file *file, int fd, bl_error *err);
void bl_log_file_close(bl_log_file *file);

/* Whether the path can be read only once. */
bool bl_path_is_pipe(const char *path);

/* Of the next byte. */
static inline uint64_t bl_log_file_offset(const bl_log_file *file)
{
    return file->bytes_offset + file->taken;
}

/* Only forwards. It is no error if the file ends before the offset. */
BL_MUST_USE bl_status bl_log_file_seek(bl_log_file *file, uint64_t offset, bl_error *err);

/* The slow path of bl_log_file_peek. */
BL_MUST_USE bl_status bl_log_file_fill(bl_log_file *file, size_t size, bl_error *err);

/* The next `size` bytes, or fewer at the end, without consuming them. */
BL_MUST_USE static inline bl_status bl_log_file_peek(bl_log_file *file, size_t size, bl_span *bytes,
                                                     bl_error *err)
{
    bl_status status =
        file->bytes.size - file->taken < size ? bl_log_file_fill(file, size, err) : BL_OK;
    size_t there = file->bytes.size - file->taken;
    *bytes =
        bl_span_of(there > 0 ? file->bytes.data + file->taken : NULL, there < size ? there : size);
    return status;
}

/* Consumes bytes that were peeked. They stay valid until the next peek. */
static inline void bl_log_file_take(bl_log_file *file, size_t size)
{
    file->taken += size;
}

/* All bytes of a file or pipe. BL_USAGE if it cannot be opened or exceeds `limit` bytes. */
BL_MUST_USE bl_status bl_whole_file_read(const char *path, size_t limit, bl_buffer *bytes,
                                         bl_error *err);

#endif
