#include "source/file_probe.h"

#include "binlog/tracker.h"

enum {
    MAX_HEAD_SIZE = 16 << 20,
    MAX_ROTATE_SIZE = 1024,
    SKIP_SIZE = 64 * 1024
};

bl_status bl_fail_encrypted(const char *path, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "%s is encrypted, and only its server has the key. Use `binlane stream`, or get "
                   "a readable copy from the server with `mysqlbinlog --read-from-remote-server "
                   "--raw`",
                   path);
}

bl_status bl_file_take_magic(bl_log_file *file, const char *path, bl_error *err)
{
    bl_span magic;
    bl_status status = bl_log_file_peek(file, BL_FIRST_OFFSET, &magic, err);
    if (status != BL_OK)
        return bl_is_error(status) ? bl_error_wrap(err, "%s", path) : status;
    bl_log_file_take(file, magic.size);
    if (bl_span_is(magic, BL_BINLOG_MAGIC))
        return BL_OK;
    if (bl_span_is(magic, BL_ENCRYPTED_MAGIC))
        return bl_fail_encrypted(path, err);
    if (bl_span_ends_with(bl_uncompressed_name(bl_span_text(path)), ".ibb"))
        return bl_fail(err, BL_BLOCKED,
                       "%s is from the InnoDB-based binary log of MariaDB 12.3, which binlane "
                       "cannot read. Run the server without binlog_storage_engine",
                       path);
    return bl_fail(
        err, BL_CORRUPT,
        "%s is not a binlog file: it lacks the magic number at offset 0. Name files such "
        "as bin.000001, which may be packed with gzip or zstd, their index or their folder",
        path);
}

/* BL_END if there is no whole event at `at` bytes from the file's position. */
static bl_status peek_event(bl_log_file *file, size_t at, bl_span *event, bl_error *err)
{
    bl_span bytes;
    bl_status status = bl_log_file_peek(file, at + BL_EVENT_HEADER_SIZE, &bytes, err);
    bl_reader in = bl_reader_over(bytes);
    bl_reader_skip(&in, at);
    size_t size = bl_event_claimed_size(bl_reader_rest(&in));
    if (status != BL_OK || size == 0 || at + size > MAX_HEAD_SIZE)
        return status == BL_OK ? BL_END : status;
    status = bl_log_file_peek(file, at + size, &bytes, err);
    in = bl_reader_over(bytes);
    bl_reader_skip(&in, at);
    *event = bl_reader_rest(&in);
    return status;
}

bl_status bl_file_peek_head(bl_log_file *file, bl_file_head *head, bl_error *err)
{
    bl_log_format format = {0};
    bl_status status = BL_AGAIN;
    bl_file_head_clear(head);
    for (size_t at = 0; status == BL_AGAIN;) {
        bl_span bytes = {0};
        bl_event event;
        status = peek_event(file, at, &bytes, err);
        if (status == BL_OK)
            status = bl_event_parse(&format, bytes, &event, err);
        if (status == BL_OK)
            status = bl_file_head_add(head, &event, err);
        at += bytes.size;
    }
    return status == BL_END || status == BL_CORRUPT ? BL_OK : status;
}

bl_status bl_file_read_head(bl_log_file *file, const char *path, bl_file_head *head, bl_error *err)
{
    bl_status status = bl_file_take_magic(file, path, err);
    return status == BL_OK ? bl_file_peek_head(file, head, err) : status;
}

static bl_status read_tail(bl_log_file *file, bl_span *tail, bl_error *err)
{
    bl_status status = BL_OK;
    if (!file->decompressor && file->stored_size > bl_log_file_offset(file) + MAX_ROTATE_SIZE)
        status = bl_log_file_seek(file, file->stored_size - MAX_ROTATE_SIZE, err);
    while (status == BL_OK &&
           (status = bl_log_file_peek(file, SKIP_SIZE + MAX_ROTATE_SIZE, tail, err)) == BL_OK &&
           tail->size == SKIP_SIZE + MAX_ROTATE_SIZE) {
        bl_log_file_take(file, SKIP_SIZE);
        if (file->context && bl_stop_requested(file->context))
            return BL_STOPPED;
    }
    return status;
}

/* A relay log also holds the rotate events of its source. */
static bool is_closing_rotate(bl_span bytes, bl_log_format format, bl_position *target)
{
    bl_event event;
    bl_error ignored;
    return bl_event_claimed_size(bytes) == bytes.size &&
           bl_event_claimed_type(bytes) == BL_EVENT_ROTATE &&
           bl_event_parse(&format, bytes, &event, &ignored) == BL_OK &&
           format.relay_log == ((event.flags & BL_FLAG_RELAY_LOG) != 0) &&
           bl_rotate_parse(&event, target, &ignored) == BL_OK;
}

bl_status bl_file_read_own_name(bl_log_file *file, bl_log_format format,
                                char name[BL_FILE_NAME_SIZE], bl_error *err)
{
    bl_span tail = {0};
    bl_status status = read_tail(file, &tail, err);
    for (size_t size = BL_EVENT_HEADER_SIZE;
         status == BL_OK && size <= tail.size && size <= MAX_ROTATE_SIZE; size++) {
        bl_position target;
        if (is_closing_rotate(bl_span_of(tail.data + tail.size - size, size), format, &target) &&
            bl_file_neighbour(target.file, -1, name))
            return BL_OK;
    }
    name[0] = '\0';
    return status == BL_CORRUPT ? BL_OK : status;
}
