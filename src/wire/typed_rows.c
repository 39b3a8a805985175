#include "wire/typed_rows.h"

#include "base/reader.h"
#include "wire/packets.h"

enum {
    NAMES_OF_A_COLUMN = 6,
    UNUSED_NULL_BITS = 2
};

/* By the protocol's type code. All others are BL_CELL_BYTES. */
static const bl_cell_type cell_types[] = {
    [1] = {BL_CELL_INTEGER, 1},  /* TINYINT */
    [2] = {BL_CELL_INTEGER, 2},  /* SMALLINT */
    [3] = {BL_CELL_INTEGER, 4},  /* INT */
    [4] = {BL_CELL_REAL, 4},     /* FLOAT */
    [5] = {BL_CELL_REAL, 8},     /* DOUBLE */
    [7] = {BL_CELL_DATE, 0},     /* TIMESTAMP */
    [8] = {BL_CELL_INTEGER, 8},  /* BIGINT */
    [9] = {BL_CELL_INTEGER, 4},  /* MEDIUMINT */
    [10] = {BL_CELL_DATE, 0},    /* DATE */
    [11] = {BL_CELL_TIME, 0},    /* TIME */
    [12] = {BL_CELL_DATE, 0},    /* DATETIME */
    [13] = {BL_CELL_INTEGER, 2}, /* YEAR */
};

bl_status bl_packet_read_prepared(bl_span payload, uint32_t *statement, bl_error *err)
{
    if (bl_packet_starts_with(payload, BL_PACKET_ERROR))
        return bl_packet_read_error(payload, err);
    bl_reader in = bl_reader_over(payload);
    uint8_t kind = bl_reader_u8(&in);
    *statement = bl_reader_u32(&in);
    uint16_t columns = bl_reader_u16(&in);
    uint16_t parameters = bl_reader_u16(&in);
    if (bl_reader_overran(&in) || kind != BL_PACKET_OK || columns == 0 || parameters != 0)
        return bl_fail(err, BL_FAILED, "the server sent a malformed answer to a statement");
    return BL_OK;
}

void bl_packet_write_execute(bl_buffer *out, uint32_t statement)
{
    bl_buffer_byte(out, BL_COMMAND_EXECUTE);
    bl_buffer_le(out, statement, 4);
    bl_buffer_byte(out, 0);  /* without a cursor */
    bl_buffer_le(out, 1, 4); /* iteration count */
}

bl_status bl_packet_read_column(bl_span payload, bl_cell_type *type, bl_error *err)
{
    bl_reader in = bl_reader_over(payload);
    for (int i = 0; i < NAMES_OF_A_COLUMN; i++)
        bl_reader_lenenc_bytes(&in);
    bl_reader fields = bl_reader_over(bl_reader_lenenc_bytes(&in));
    bl_reader_skip(&fields, 2 + 4); /* its character set and length */
    uint8_t code = bl_reader_u8(&fields);
    if (bl_reader_overran(&fields))
        return bl_fail(err, BL_FAILED, "the server sent a malformed description of a column");
    *type = code < BL_COUNT(cell_types) ? cell_types[code] : (bl_cell_type){BL_CELL_BYTES, 0};
    return BL_OK;
}

bl_status bl_packet_read_typed_row(bl_span payload, const bl_cell_type *types, bl_span *cells,
                                   size_t count, bl_error *err)
{
    bl_reader in = bl_reader_over(payload);
    uint8_t kind = bl_reader_u8(&in);
    bl_span nulls = bl_reader_bytes(&in, (UNUSED_NULL_BITS + count + 7) / 8);
    for (size_t i = 0; i < count && !bl_reader_overran(&in); i++) {
        size_t bit = UNUSED_NULL_BITS + i;
        if (nulls.data[bit / 8] >> (bit % 8) & 1)
            cells[i] = bl_span_of(NULL, 0);
        else if (types[i].size > 0)
            cells[i] = bl_reader_bytes(&in, types[i].size);
        else
            cells[i] = bl_reader_lenenc_bytes(&in);
    }
    if (kind != BL_PACKET_OK || bl_reader_overran(&in) || bl_reader_left(&in) > 0)
        return bl_fail(err, BL_FAILED, "the server sent a malformed row");
    return BL_OK;
}
