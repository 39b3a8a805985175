/*
 * Reads the input as a binlog file, all the way to values. Checksums and positions are mended
 * first, so that mutations reach what lies behind them.
 */
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "binlane/binlane.h"
#include "binlog/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put_u32(uint8_t *out, size_t number)
{
    uint32_t little = htole32((uint32_t)number);
    memcpy(out, &little, sizeof little);
}

static void mend(bl_buffer *file)
{
    for (size_t at = BL_FIRST_OFFSET; at < file->size;) {
        uint8_t *event = file->data + at;
        size_t size = bl_event_claimed_size(bl_span_of(event, file->size - at));
        if (size < BL_EVENT_HEADER_SIZE + BL_CHECKSUM_SIZE || size > file->size - at)
            return;
        at += size;
        event[17] &= (uint8_t)~BL_FLAG_FILE_IN_USE;
        put_u32(event + 13, at);
        put_u32(event + size - BL_CHECKSUM_SIZE,
                libdeflate_crc32(0, event, size - BL_CHECKSUM_SIZE));
    }
}

static void read_changes(const char *path)
{
    bl_error err = {0};
    bl_changes *changes = NULL;
    const bl_change *change = NULL;
    bl_config *config = bl_config_new();
    if (!config || bl_config_set(config, "file", path, &err) != BL_OK ||
        bl_config_set(config, "ddl", "true", &err) != BL_OK ||
        bl_config_set(config, "transactions", "true", &err) != BL_OK ||
        bl_config_set(config, "on-statement", "warn", &err) != BL_OK ||
        bl_changes_open(config, &changes, &err) != BL_OK)
        abort();
    bl_status status = BL_OK;
    while ((status = bl_changes_next(changes, -1, &change, &err)) == BL_OK) {
        char cursor[BL_CURSOR_SIZE];
        bl_change_cursor(change, cursor);
    }
    if (status != BL_END && (!bl_is_error(status) || err.message[0] == '\0'))
        abort();
    bl_changes_free(changes);
    bl_config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_buffer file = {0};
    bl_buffer_append(&file, data, size);
    mend(&file);
    int fd = memfd_create("binlog", 0);
    if (fd < 0 || write(fd, file.data, file.size) != (ssize_t)file.size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    read_changes(path);
    close(fd);
    bl_buffer_clear(&file);
    return 0;
}
