#include "binlog/row_events.h"

#include "binlog/inflate.h"

enum {
    ENDS_STATEMENT = 0x01,
    NO_FOREIGN_KEY_CHECKS = 0x02,
    EXTRA_SIZE_BYTES = 2,
    MAX_COLUMNS = 1 << 16
};

typedef struct rows_kind {
    bool known;
    bl_op op;
    bool has_extra;
    bool compressed;
} rows_kind;

static const rows_kind kinds[256] = {
    [BL_EVENT_WRITE_ROWS_V1] = {true, BL_OP_INSERT, false, false},
    [BL_EVENT_UPDATE_ROWS_V1] = {true, BL_OP_UPDATE, false, false},
    [BL_EVENT_DELETE_ROWS_V1] = {true, BL_OP_DELETE, false, false},
    [BL_EVENT_WRITE_ROWS] = {true, BL_OP_INSERT, true, false},
    [BL_EVENT_UPDATE_ROWS] = {true, BL_OP_UPDATE, true, false},
    [BL_EVENT_DELETE_ROWS] = {true, BL_OP_DELETE, true, false},
    [BL_EVENT_PARTIAL_UPDATE_ROWS] = {true, BL_OP_UPDATE, true, false},
    [BL_EVENT_WRITE_ROWS_COMPRESSED_V1] = {true, BL_OP_INSERT, false, true},
    [BL_EVENT_UPDATE_ROWS_COMPRESSED_V1] = {true, BL_OP_UPDATE, false, true},
    [BL_EVENT_DELETE_ROWS_COMPRESSED_V1] = {true, BL_OP_DELETE, false, true},
    [BL_EVENT_WRITE_ROWS_COMPRESSED] = {true, BL_OP_INSERT, true, true},
    [BL_EVENT_UPDATE_ROWS_COMPRESSED] = {true, BL_OP_UPDATE, true, true},
    [BL_EVENT_DELETE_ROWS_COMPRESSED] = {true, BL_OP_DELETE, true, true},
};

bl_status bl_table_map_event_parse(const bl_event *event, uint64_t *table_id, bl_span *layout,
                                   bl_error *err)
{
    bl_reader in = bl_reader_over(event->body);
    *table_id = bl_reader_u48(&in);
    bl_reader_skip(&in, 2);
    *layout = bl_reader_rest(&in);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "it ends inside its header");
    return BL_OK;
}

bool bl_is_rows_event(uint8_t type)
{
    return kinds[type].known;
}

bl_status bl_rows_event_parse(const bl_event *event, bl_rows_event *rows, bl_error *err)
{
    const rows_kind *kind = &kinds[event->type];
    bl_reader in = bl_reader_over(event->body);
    rows->op = kind->op;
    rows->partial_json = event->type == BL_EVENT_PARTIAL_UPDATE_ROWS;
    rows->table_id = bl_reader_u48(&in);
    uint16_t flags = bl_reader_u16(&in);
    rows->ends_statement = flags & ENDS_STATEMENT;
    rows->skips_foreign_keys = flags & NO_FOREIGN_KEY_CHECKS;
    if (kind->has_extra)
        bl_reader_skip(&in, (uint64_t)bl_reader_u16(&in) - EXTRA_SIZE_BYTES);
    rows->column_count = bl_reader_lenenc(&in);
    if (rows->column_count > MAX_COLUMNS)
        bl_reader_invalidate(&in);
    uint64_t bitmap_size = (rows->column_count + 7) / 8;
    rows->present = bl_reader_bytes(&in, bitmap_size);
    rows->present_after = bl_reader_bytes(&in, kind->op == BL_OP_UPDATE ? bitmap_size : 0);
    rows->images = bl_reader_rest(&in);
    if (bl_reader_overran(&in))
        return bl_fail(err, BL_CORRUPT, "it ends inside its header");
    return BL_OK;
}

bl_status bl_rows_event_inflate(const bl_event *event, bl_rows_event *rows, bl_buffer *scratch,
                                bl_error *err)
{
    if (!kinds[event->type].compressed)
        return BL_OK;
    return bl_inflate_event_part(&rows->images, scratch, err);
}
