#include "snapshot/row_spool.h"

#include "base/reader.h"

/* A row is its size in 8 bytes, and then each cell's size in 4 and its bytes. */
#define NULL_SIZE UINT32_MAX

enum {
    BLOCK_SIZE = 256 * 1024
};

void bl_row_spool_clear(bl_row_spool *rows)
{
    bl_spool_release(rows->spool);
    bl_buffer_clear(&rows->scratch);
    *rows = (bl_row_spool){0};
}

static bl_status add_by_cells(bl_spool *spool, const bl_span *cells, size_t count, bl_error *err)
{
    bl_status status = BL_OK;
    for (size_t i = 0; status == BL_OK && i < count; i++) {
        uint32_t head = htole32(cells[i].data ? (uint32_t)cells[i].size : NULL_SIZE);
        status = bl_spool_append(spool, bl_span_of(&head, sizeof head), cells[i], err);
    }
    return status;
}

bl_status bl_row_spool_add(bl_row_spool *rows, const bl_span *cells, size_t count, bl_error *err)
{
    if (!rows->spool && !(rows->spool = bl_spool_new()))
        return bl_fail_memory(err);
    rows->spool->memory = BLOCK_SIZE; /* there may be one for each connection */
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += sizeof(uint32_t) + cells[i].size;
    size = htole64(size);
    bl_status status =
        bl_spool_append(rows->spool, bl_span_of(&size, sizeof size), bl_span_of(NULL, 0), err);
    return status == BL_OK ? add_by_cells(rows->spool, cells, count, err) : status;
}

static bl_status take(bl_row_spool *rows, size_t size, bl_reader *out, bl_error *err)
{
    if (rows->block.size < size) {
        uint64_t start = rows->offset - rows->block.size;
        uint64_t left = bl_spool_size(rows->spool) - start;
        size_t wanted = left < BLOCK_SIZE ? (size_t)left : BLOCK_SIZE;
        if (bl_spool_view(rows->spool, start, size > wanted ? size : wanted, &rows->scratch,
                          &rows->block, err) != BL_OK)
            return bl_failure(err);
        rows->offset = start + rows->block.size;
    }
    bl_reader in = bl_reader_over(rows->block);
    *out = bl_reader_over(bl_reader_bytes(&in, size));
    rows->block = bl_reader_rest(&in);
    return BL_OK;
}

bl_status bl_row_spool_next(bl_row_spool *rows, bl_span *cells, size_t count, bl_error *err)
{
    if (!rows->spool || rows->offset - rows->block.size == bl_spool_size(rows->spool))
        return BL_END;
    bl_reader in;
    if (take(rows, sizeof(uint64_t), &in, err) != BL_OK ||
        take(rows, (size_t)bl_reader_u64(&in), &in, err) != BL_OK)
        return bl_failure(err);
    for (size_t i = 0; i < count; i++) {
        uint32_t size = bl_reader_u32(&in);
        cells[i] = size == NULL_SIZE ? bl_span_of(NULL, 0) : bl_reader_bytes(&in, size);
    }
    return BL_OK;
}
