/* Counts the rows of an event without decoding them. */
#include "base/reader.h"
#include "binlog/rows.h"

/* The columns of a before or after image. */
typedef struct image {
    bl_span present;
    size_t present_count;
} image;

static inline bool list_columns(const bl_table_map *map, bl_span present, image *out)
{
    *out = (image){.present = present};
    if (present.size < (map->column_count + 7) / 8)
        return false;
    size_t whole_bytes = map->column_count / 8;
    for (size_t i = 0; i < whole_bytes; i++)
        out->present_count += (size_t)__builtin_popcount(present.data[i]);
    for (size_t i = 8 * whole_bytes; i < map->column_count; i++)
        out->present_count += bl_span_bit(present, i);
    return true;
}

/* Returns the bytes that are still to be skipped. */
BL_ALWAYS_INLINE size_t add_value(const bl_logged_column *column, size_t pending, bl_reader *in)
{
    if (!column->counted)
        return pending + column->size;
    bl_reader_skip(in, pending);
    return (size_t)bl_reader_le(in, column->size);
}

BL_ALWAYS_INLINE void skip_image(const bl_table_map *map, const image *columns, bl_reader *in)
{
    bl_span nulls = bl_reader_bytes(in, (columns->present_count + 7) / 8);
    size_t count = bl_reader_overran(in) ? 0 : map->column_count;
    size_t pending = 0;
    if (columns->present_count == count && count <= 64) {
        bl_reader bits = bl_reader_over(nulls);
        uint64_t is_null = bl_reader_le(&bits, nulls.size);
        for (size_t i = 0; i < count; i++, is_null >>= 1)
            pending = is_null & 1 ? pending : add_value(&map->columns[i], pending, in);
    } else {
        for (size_t i = 0, null_bit = 0; i < count; i++) {
            if (bl_span_bit(columns->present, i) && !bl_span_bit(nulls, null_bit++))
                pending = add_value(&map->columns[i], pending, in);
        }
    }
    bl_reader_skip(in, pending);
}

/* An after image with partial JSON starts with options, and perhaps a bit for each JSON column. */
static void skip_json_options(const bl_table_map *map, bl_reader *in)
{
    size_t json_count = 0;
    if (bl_reader_lenenc(in) == 0)
        return;
    for (size_t i = 0; i < map->column_count; i++)
        json_count += map->columns[i].type == BL_LOGGED_JSON;
    bl_reader_skip(in, (json_count + 7) / 8);
}

static bl_status fail_misfit(bl_error *err)
{
    return bl_fail(err, BL_CORRUPT, "a rows event does not fit its table map");
}

bl_status bl_rows_count(const bl_table_map *map, const bl_rows_event *event, uint64_t *count,
                        bl_error *err)
{
    bool is_update = event->op == BL_OP_UPDATE;
    image first;
    image second = {0};
    if (bl_table_map_check(map, err) != BL_OK)
        return bl_failure(err);
    if (event->column_count != map->column_count || !list_columns(map, event->present, &first) ||
        (is_update && !list_columns(map, event->present_after, &second)))
        return fail_misfit(err);
    /* With a minimal row image, an insert of nothing but defaults takes no bytes. */
    if (first.present_count + second.present_count == 0) {
        *count = event->op == BL_OP_INSERT;
        return event->images.size == 0 ? BL_OK : fail_misfit(err);
    }
    bl_reader in = bl_reader_over(event->images);
    uint64_t rows = 0;
    for (; bl_reader_left(&in) > 0; rows++) {
        skip_image(map, &first, &in);
        if (is_update && event->partial_json)
            skip_json_options(map, &in);
        if (is_update)
            skip_image(map, &second, &in);
    }
    *count = rows;
    return bl_reader_overran(&in) ? fail_misfit(err) : BL_OK;
}
