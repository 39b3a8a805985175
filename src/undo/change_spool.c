/* A change is its literals, each a kind, a size and bytes, and then a trailer. */
#include "undo/change_spool.h"

#include <endian.h>

#include "base/reader.h"

enum {
    WINDOW_SIZE = 1 << 18,
    LARGE_LITERAL = 1 << 16, /* it goes to the spool without a copy */
    LITERAL_HEAD_SIZE = 5,
    AS_BEFORE = 0x7f, /* in place of a kind */
    NEEDS_LENIENT = 0x80
};

typedef struct trailer {
    uint64_t size; /* of the literals or the comment */
    uint32_t table;
    uint16_t column_count;
    uint8_t op;
    uint8_t skips_foreign_keys;
} trailer;

bl_status bl_change_spool_init(bl_change_spool *spool, bl_error *err)
{
    spool->spool = bl_spool_new();
    return spool->spool ? BL_OK : bl_fail_memory(err);
}

void bl_change_spool_clear(bl_change_spool *spool)
{
    bl_spool_release(spool->spool);
    bl_buffer_clear(&spool->bytes);
    bl_buffer_clear(&spool->literals);
}

static bl_status append(bl_change_spool *spool, bl_span rest, bl_error *err)
{
    bl_status status = bl_buffer_check(&spool->bytes, err);
    if (status == BL_OK)
        status = bl_spool_append(spool->spool, bl_buffer_view(&spool->bytes), rest, err);
    bl_buffer_reset(&spool->bytes);
    return status;
}

static bl_status push_row(bl_change_spool *spool, const bl_literal *row, const bl_literal *before,
                          size_t count, bl_error *err)
{
    for (size_t i = 0; row && i < count; i++) {
        if (before && bl_literal_equal(&before[i], &row[i])) {
            bl_buffer_byte(&spool->bytes, AS_BEFORE);
            continue;
        }
        uint8_t head[LITERAL_HEAD_SIZE] = {
            (uint8_t)(row[i].kind | (row[i].needs_lenient ? NEEDS_LENIENT : 0))};
        uint32_t size = htole32((uint32_t)row[i].bytes.size);
        if (row[i].bytes.size > UINT32_MAX)
            return bl_fail(err, BL_BLOCKED, "a value is larger than the limit of 4 GiB");
        memcpy(head + 1, &size, sizeof size);
        bl_buffer_append(&spool->bytes, head, sizeof head);
        if (row[i].bytes.size < LARGE_LITERAL)
            bl_buffer_span(&spool->bytes, row[i].bytes);
        else if (append(spool, row[i].bytes, err) != BL_OK)
            return bl_failure(err);
    }
    return BL_OK;
}

bl_status bl_change_spool_push(bl_change_spool *spool, const bl_spooled_change *change,
                               bl_error *err)
{
    size_t count = change->column_count;
    bl_buffer_span(&spool->bytes, change->comment);
    if (push_row(spool, change->before, NULL, count, err) != BL_OK ||
        push_row(spool, change->after, change->before, count, err) != BL_OK)
        return bl_failure(err);
    trailer end = {.size = bl_spool_size(spool->spool) + spool->bytes.size - spool->unread,
                   .table = change->table,
                   .column_count = (uint16_t)count,
                   .op = (uint8_t)change->op,
                   .skips_foreign_keys = change->skips_foreign_keys};
    spool->unread += end.size + sizeof end;
    return append(spool, bl_span_of(&end, sizeof end), err);
}

/* Takes the last `size` of the unread bytes. */
static bl_status take_last(bl_change_spool *spool, uint64_t size, bl_span *bytes, bl_error *err)
{
    if (size > spool->unread)
        return bl_fail(err, BL_FAILED, "the temporary file is damaged");
    if (!spool->window.data || spool->unread - size < spool->window_start) {
        uint64_t wanted = size > WINDOW_SIZE ? size : WINDOW_SIZE;
        spool->window_start = spool->unread > wanted ? spool->unread - wanted : 0;
        if (bl_spool_view(spool->spool, spool->window_start,
                          (size_t)(spool->unread - spool->window_start), &spool->bytes,
                          &spool->window, err) != BL_OK)
            return bl_failure(err);
    }
    spool->unread -= size;
    *bytes = bl_span_of(spool->window.data + (spool->unread - spool->window_start), (size_t)size);
    return BL_OK;
}

static bl_literal *pop_row(bl_reader *in, bl_literal *row, const bl_literal *before, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t head = bl_reader_u8(in);
        if (head == AS_BEFORE && before) {
            row[i] = before[i];
            continue;
        }
        row[i] = (bl_literal){.kind = (bl_literal_kind)(head & ~NEEDS_LENIENT),
                              .needs_lenient = head & NEEDS_LENIENT};
        row[i].bytes = bl_reader_bytes(in, bl_reader_u32(in));
    }
    return row;
}

static bl_status pop_rows(bl_change_spool *spool, bl_span bytes, bl_spooled_change *change,
                          bl_error *err)
{
    size_t count = change->column_count;
    bl_reader in = bl_reader_over(bytes);
    bl_literal *room = (void *)bl_buffer_reserve(&spool->literals, 2 * count * sizeof *room);
    if (!room)
        return bl_fail_memory(err);
    if (change->op != BL_OP_INSERT)
        change->before = pop_row(&in, room, NULL, count);
    if (change->op != BL_OP_DELETE)
        change->after = pop_row(&in, room + count, change->before, count);
    return bl_reader_overran(&in) ? bl_fail(err, BL_FAILED, "the temporary file is damaged")
                                  : BL_OK;
}

bl_status bl_change_spool_pop(bl_change_spool *spool, bl_spooled_change *change, bl_error *err)
{
    trailer end;
    bl_span bytes;
    if (spool->unread == 0)
        return BL_END;
    if (take_last(spool, sizeof end, &bytes, err) != BL_OK)
        return bl_failure(err);
    memcpy(&end, bytes.data, sizeof end);
    if (take_last(spool, end.size, &bytes, err) != BL_OK)
        return bl_failure(err);
    *change = (bl_spooled_change){.op = (bl_op)end.op,
                                  .table = end.table,
                                  .skips_foreign_keys = end.skips_foreign_keys,
                                  .column_count = end.column_count};
    if (change->op != BL_OP_BEGIN)
        return pop_rows(spool, bytes, change, err);
    change->comment = bytes;
    return BL_OK;
}
