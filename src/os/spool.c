#include "os/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/temporary_file.h"

static bl_status fail_disk(int number, bl_error *err)
{
    bl_error_set_errno(err, BL_FAILED, number, "cannot keep waiting rows in a temporary file");
    bl_error_advise(err, BL_TMPDIR_ADVICE);
    return BL_FAILED;
}

static bl_status read_value(bl_large_value *value, uint64_t offset, uint8_t *out, size_t size,
                            bl_error *err)
{
    const bl_spool *spool = (bl_spool *)value;
    while (size > 0 && offset < spool->on_disk) {
        size_t wanted = spool->on_disk - offset < size ? (size_t)(spool->on_disk - offset) : size;
        ssize_t count = pread(spool->fd, out, wanted, (off_t)(spool->start + offset));
        if (count <= 0)
            return fail_disk(count < 0 ? errno : EIO, err);
        out += count;
        offset += (uint64_t)count;
        size -= (size_t)count;
    }
    if (size > 0)
        memcpy(out, spool->tail.data + (offset - spool->on_disk), size);
    return BL_OK;
}

static void release_value(bl_large_value *value)
{
    bl_spool_release((bl_spool *)value);
}

bl_spool *bl_spool_new(void)
{
    bl_spool *spool = calloc(1, sizeof *spool);
    if (spool) {
        spool->value = (bl_large_value){.read = read_value, .release = release_value};
        atomic_init(&spool->references, 1);
        spool->memory = BL_SPOOL_MEMORY;
        spool->fd = -1;
    }
    return spool;
}

void bl_spool_release(bl_spool *spool)
{
    while (spool && atomic_fetch_sub(&spool->references, 1) == 1) {
        bl_spool *host = spool->host;
        if (host)
            (void)fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                            (off_t)spool->start, (off_t)spool->on_disk);
        else if (spool->fd >= 0)
            close(spool->fd);
        bl_buffer_clear(&spool->tail);
        free(spool);
        spool = host;
    }
}

bl_large_value *bl_spool_share(bl_spool *spool)
{
    atomic_fetch_add(&spool->references, 1);
    return &spool->value;
}

/* Defaults to /var/tmp, since /tmp is often in memory. */
static bl_status open_file(bl_spool *spool, bl_error *err)
{
    spool->fd = bl_temporary_file();
    return spool->fd < 0 ? fail_disk(errno, err) : BL_OK;
}

static bl_status write_out(bl_spool *spool, bl_span bytes, bl_error *err)
{
    while (bytes.size > 0) {
        ssize_t count = pwrite(spool->fd, bytes.data, bytes.size, (off_t)spool->on_disk);
        if (count < 0)
            return fail_disk(errno, err);
        bytes = bl_span_of(bytes.data + count, bytes.size - (size_t)count);
        spool->on_disk += (uint64_t)count;
    }
    return BL_OK;
}

bl_status bl_spool_append(bl_spool *spool, bl_span head, bl_span rest, bl_error *err)
{
    spool->value.size += head.size + rest.size;
    if (spool->tail.size + head.size + rest.size <= spool->memory) {
        bl_buffer_span(&spool->tail, head);
        bl_buffer_span(&spool->tail, rest);
        return bl_buffer_check(&spool->tail, err);
    }
    bl_status status = spool->fd < 0 ? open_file(spool, err) : BL_OK;
    const bl_span parts[] = {bl_buffer_view(&spool->tail), head, rest};
    for (size_t i = 0; status == BL_OK && i < BL_COUNT(parts); i++)
        status = write_out(spool, parts[i], err);
    bl_buffer_reset(&spool->tail);
    return status;
}

bl_status bl_spool_move_to_disk(bl_spool *spool, bl_spool *host, bl_error *err)
{
    bl_spool *owner = spool->fd >= 0 ? spool : host;
    uint64_t start = owner->on_disk;
    if ((owner->fd < 0 && open_file(owner, err) != BL_OK) ||
        write_out(owner, bl_buffer_view(&spool->tail), err) != BL_OK)
        return bl_failure(err);
    if (owner == host) {
        bl_spool_share(host);
        spool->host = host;
        spool->fd = host->fd;
        spool->start = start;
        spool->on_disk = spool->tail.size;
    }
    bl_buffer_clear(&spool->tail);
    return BL_OK;
}

void bl_spool_truncate(bl_spool *spool, uint64_t size)
{
    if (size < spool->on_disk)
        spool->on_disk = size;
    spool->tail.size = (size_t)(size - spool->on_disk);
    spool->value.size = size;
    if (size == 0 && spool->fd >= 0) {
        close(spool->fd);
        spool->fd = -1;
    }
}

bl_status bl_spool_set_byte(bl_spool *spool, uint64_t offset, uint8_t byte, bl_error *err)
{
    if (offset >= spool->on_disk)
        spool->tail.data[offset - spool->on_disk] = byte;
    else if (pwrite(spool->fd, &byte, 1, (off_t)offset) != 1)
        return fail_disk(errno, err);
    return BL_OK;
}

bl_status bl_spool_read(bl_spool *spool, uint64_t offset, size_t size, bl_buffer *scratch,
                        bl_span *bytes, bl_error *err)
{
    if (offset > bl_spool_size(spool) || size > bl_spool_size(spool) - offset)
        return bl_fail(err, BL_CORRUPT, "a stored transaction is cut short");
    bl_buffer_reset(scratch);
    uint8_t *room = bl_buffer_reserve(scratch, size);
    if (!room)
        return bl_fail_memory(err);
    *bytes = bl_span_of(room, size);
    return read_value(&spool->value, offset, room, size, err);
}
