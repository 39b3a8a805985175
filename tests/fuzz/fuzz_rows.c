/* Input: a byte of choices, a table map's size in two bytes, the map, then bitmaps and images. */
#include "format/formatter.h"
#include "valid_json.h"

enum {
    OP_MASK = 0x03,
    MARIADB = 0x04,
    PARTIAL_JSON = 0x08,
    NEST_JSON = 0x10,
    MESSAGES = 0x20,
    ADDRESSES = 0x40
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_batch(const bl_batch *batch, bool messages)
{
    bl_reader in = bl_reader_over(bl_buffer_view(&batch->bytes));
    bl_message message = {.value = bl_buffer_view(&batch->bytes)};
    if (messages && !bl_batch_next(&in, &message))
        abort();
    if (messages)
        require_valid_json(message.key);
    require_valid_json(message.value);
}

/* If the format takes the row from its stored bytes, that must give the text of `expected`. */
static void compare_with_stored(bl_formatter *formatter, bl_stored_rows stored, bl_span expected)
{
    bl_batch batch = {0};
    bl_buffer_reserve(&batch.bytes, stored.event.images.size * (7 - stored.change.row % 8));
    bl_formatter_write_stored(formatter, &stored, 1, &batch);
    if (batch.bytes.size > 0 && !bl_span_equal(bl_buffer_view(&batch.bytes), expected))
        abort();
    bl_buffer_clear(&batch.bytes);
}

/* Returns the number of rows, or -1 when one was refused. */
static int64_t format_rows(const bl_context *context, const bl_table *table,
                           const bl_rows_event *event, bool messages)
{
    bl_error err;
    bl_formatter *formatter = NULL;
    bl_batch_kind kind = messages ? BL_BATCH_MESSAGES : BL_BATCH_LINES;
    bl_rows *rows = bl_rows_new();
    if (!rows || bl_formatter_new(&bl_json_format, context, kind, &formatter, &err) != BL_OK)
        abort();
    bl_change change = {.op = event->op,
                        .db = table->db,
                        .table_name = table->name,
                        .table = table,
                        .file = "bin.000001",
                        .cursor_file = "bin.000001"};
    bl_status status = bl_rows_start(rows, table->plan, event, &err);
    for (; status == BL_OK && !bl_rows_done(rows); change.row++) {
        bl_value *before;
        bl_value *after;
        bl_batch batch = {0}; /* new for each row, so that too little room shows */
        bl_stored_rows stored = {change, *event, bl_rows_are_whole(rows)};
        stored.event.images = bl_rows_unread(rows);
        status = bl_rows_next(rows, &before, &after, &err);
        change.before = change.unmasked_before = before;
        change.after = change.unmasked_after = after;
        if (status == BL_OK && bl_formatter_write(formatter, &change, 0, &batch, &err) == BL_OK)
            check_batch(&batch, messages);
        compare_with_stored(formatter, stored, bl_buffer_view(&batch.bytes));
        bl_buffer_clear(&batch.bytes);
    }
    bl_formatter_free(formatter);
    bl_rows_free(rows);
    return status == BL_OK ? (int64_t)change.row : -1;
}

/* Reaches the types that only a definition can give. */
static const bl_table *bind_addresses(bl_table_factory *factory, const bl_table_map *map,
                                      const bl_table *plain)
{
    bl_error err;
    const bl_table *table = NULL;
    bl_table_def *def = bl_table_def_copy(plain->def);
    for (size_t i = 0; i < def->column_count; i++) {
        bl_column_def *column = &def->columns[i];
        if (column->type == BL_SQL_CHAR && column->length == 16)
            column->type = i % 2 ? BL_SQL_INET6 : BL_SQL_UUID;
        else if (column->type == BL_SQL_CHAR && column->length == 4)
            column->type = BL_SQL_INET4;
    }
    bl_status status = bl_table_bind(factory, map, def, &table, &err);
    bl_table_def_release(def);
    bl_table_release(plain);
    return status == BL_OK ? table : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bl_reader in = bl_reader_over(bl_span_of(data, size));
    unsigned choices = (unsigned)bl_reader_le(&in, 1);
    bl_config config = {.nest_json = choices & NEST_JSON};
    bl_context context = {.config = &config};
    bl_selection everything = {0};
    bl_table_factory factory = {.context = &context, .selection = &everything};
    bl_table_map *map = NULL;
    const bl_table *table = NULL;
    bl_error err;
    bl_span layout = bl_reader_bytes(&in, bl_reader_u16(&in));
    if (bl_table_map_parse(layout, choices & MARIADB, &map, &err) != BL_OK)
        return 0;
    if (bl_selection_compile(&everything, &config, false, &err) != BL_OK)
        abort();
    bl_rows_event event = {.op = (bl_op)((choices & OP_MASK) % 3),
                           .partial_json = choices & PARTIAL_JSON,
                           .column_count = map->column_count};
    event.present = bl_reader_bytes(&in, (map->column_count + 7) / 8);
    event.present_after = bl_reader_bytes(&in, event.op == BL_OP_UPDATE ? event.present.size : 0);
    event.images = bl_reader_rest(&in);

    uint64_t counted = 0;
    bl_status counting = bl_rows_count(map, &event, &counted, &err);
    if (bl_table_bind(&factory, map, NULL, &table, &err) == BL_OK && choices & ADDRESSES)
        table = bind_addresses(&factory, map, table);
    int64_t formatted = table ? format_rows(&context, table, &event, choices & MESSAGES) : -1;
    if (formatted >= 0 && (counting != BL_OK || counted != (uint64_t)formatted))
        abort();
    bl_table_release(table);
    bl_table_factory_clear(&factory);
    bl_selection_clear(&everything);
    bl_table_map_free(map);
    return 0;
}
