/* Rows with huge values, flushed in pieces so that their whole text is never in memory. */
#include "format/json_row.h"
#include "format/writer.h"

enum {
    PIECE_SIZE = 3 << 16 /* base64 takes three bytes at a time */
};

static void write_piece(bl_buffer *out, bl_value_type type, bl_span piece)
{
    uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(piece.size));
    if (room && type == BL_VALUE_BINARY)
        bl_buffer_commit(out, bl_put_base64(room, piece));
    else if (room)
        bl_buffer_commit(out, bl_put_escaped(room, piece));
}

static bl_status write_value(bl_batch *batch, const bl_value *value, bool nest_json, bl_error *err)
{
    bool is_string = value->type == BL_VALUE_TEXT || value->type == BL_VALUE_BINARY ||
                     (value->type == BL_VALUE_JSON && !nest_json);
    if (!is_string) {
        bl_write_json_value(&batch->bytes, value, nest_json);
        return BL_OK;
    }
    bl_reader in = bl_reader_over(value->bytes);
    bl_status status = BL_OK;
    bl_buffer_byte(&batch->bytes, '"');
    while (status == BL_OK && bl_reader_left(&in) > 0) {
        size_t size = bl_reader_left(&in) < PIECE_SIZE ? bl_reader_left(&in) : PIECE_SIZE;
        write_piece(&batch->bytes, value->type, bl_reader_bytes(&in, size));
        if (batch->bytes.size >= PIECE_SIZE)
            status = bl_batch_flush(batch, err);
    }
    bl_buffer_byte(&batch->bytes, '"');
    return status;
}

bl_status bl_json_write_giant_row(bl_batch *batch, const bl_json_table *table, const bl_value *row,
                                  bool nest_json, bl_error *err)
{
    bl_status status = BL_OK;
    size_t comma_left_out = 1;
    bl_buffer_text(&batch->bytes, row ? "{" : "null");
    for (size_t i = 0; row && status == BL_OK && i < table->member_count; i++) {
        const bl_json_member *member = &table->members[i];
        if (row[member->slot].type == BL_VALUE_ABSENT)
            continue;
        bl_buffer_append(&batch->bytes, table->text.data + member->start + comma_left_out,
                         member->size - comma_left_out);
        comma_left_out = 0;
        status = write_value(batch, &row[member->slot], nest_json, err);
    }
    bl_buffer_text(&batch->bytes, row ? "}" : "");
    return status;
}
