#include "snapshot/row_spool.h"

#include "base/reader.h"
#include "value/escape.h"

/* A row is its size in 8 bytes, a place for each cell, and the bytes that the cells span. */
typedef struct cell_place {
    uint32_t offset; /* in those bytes, or NULL_OFFSET */
    uint32_t size;
} cell_place;

#define NULL_OFFSET UINT32_MAX

enum {
    BLOCK_SIZE = 256 * 1024
};

void bl_row_spool_clear(bl_row_spool *rows)
{
    bl_spool_release(rows->spool);
    bl_buffer_clear(&rows->scratch);
    *rows = (bl_row_spool){0};
}

bl_span bl_cells_extent(const bl_span *cells, size_t count)
{
    size_t first = 0;
    while (first < count && !cells[first].data)
        first++;
    while (count > first && !cells[count - 1].data)
        count--;
    if (first == count)
        return bl_span_text("");
    const bl_span *last = &cells[count - 1];
    return bl_span_of(cells[first].data, (size_t)(last->data + last->size - cells[first].data));
}

bl_status bl_row_spool_add(bl_row_spool *rows, const bl_span *cells, size_t count, bl_error *err)
{
    if (!rows->spool && !(rows->spool = bl_spool_new()))
        return bl_fail_memory(err);
    rows->spool->memory = BLOCK_SIZE; /* there may be one for each connection */
    bl_span extent = bl_cells_extent(cells, count);
    uint64_t size = htole64(count * sizeof(cell_place) + extent.size);
    uint8_t *head = bl_buffer_reserve(&rows->scratch, sizeof size + count * sizeof(cell_place));
    if (!head)
        return bl_fail_memory(err);
    uint8_t *at = bl_put_bytes(head, &size, sizeof size);
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = cells[i].data ? (uint32_t)(cells[i].data - extent.data) : NULL_OFFSET;
        cell_place place = {offset, (uint32_t)cells[i].size};
        at = bl_put_bytes(at, &place, sizeof place);
    }
    return bl_spool_append(rows->spool, bl_span_of(head, (size_t)(at - head)), extent, err);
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
    bl_span places = bl_reader_bytes(&in, count * sizeof(cell_place));
    bl_span extent = bl_reader_rest(&in);
    bool is_whole = !bl_reader_overran(&in);
    for (size_t i = 0; is_whole && i < count; i++) {
        cell_place place;
        memcpy(&place, places.data + i * sizeof place, sizeof place);
        cells[i] = bl_span_of(NULL, 0);
        is_whole =
            place.offset == NULL_OFFSET || bl_read_at(extent, place.offset, place.size, &cells[i]);
    }
    return is_whole ? BL_OK : bl_fail(err, BL_FAILED, "a snapshot's temporary file is damaged");
}
