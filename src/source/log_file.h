/* Buffered reading of one binlog file. */
#ifndef BL_SOURCE_LOG_FILE_H
#define BL_SOURCE_LOG_FILE_H

#include "base/buffer.h"

typedef struct bl_log_file {
    int fd; /* -1 when closed */
    bl_buffer bytes;
    size_t taken;
} bl_log_file;

/* Checks the magic number, and leaves the file at its first event. */
BL_MUST_USE bl_status bl_log_file_open(bl_log_file *file, const char *path, bl_error *err);
void bl_log_file_close(bl_log_file *file);

BL_MUST_USE bl_status bl_log_file_size(const char *path, uint64_t *size, bl_error *err);
BL_MUST_USE bl_status bl_log_file_seek(bl_log_file *file, uint64_t offset, bl_error *err);

/* The slow path of bl_log_file_peek. */
BL_MUST_USE bl_status bl_log_file_fill(bl_log_file *file, size_t size, bl_error *err);

/* The next `size` bytes, or fewer at the end, without consuming them. */
BL_MUST_USE static inline bl_status bl_log_file_peek(bl_log_file *file, size_t size, bl_span *bytes,
                                                     bl_error *err)
{
    if (file->bytes.size - file->taken < size && bl_log_file_fill(file, size, err) != BL_OK)
        return bl_failure(err);
    size_t there = file->bytes.size - file->taken;
    *bytes = bl_span_of(file->bytes.data + file->taken, there < size ? there : size);
    return BL_OK;
}

/* Consumes bytes that were peeked. They stay valid until the next peek. */
static inline void bl_log_file_take(bl_log_file *file, size_t size)
{
    file->taken += size;
}

/* The raw bytes of a file or pipe. BL_USAGE if it cannot be opened or exceeds `limit` bytes. */
BL_MUST_USE bl_status bl_whole_file_read(const char *path, size_t limit, bl_buffer *bytes,
                                         bl_error *err);

#endif
