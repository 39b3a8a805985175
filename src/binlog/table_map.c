#include "binlog/table_map.h"

#include <stdlib.h>

#include "binlog/table_map_extras.h"
#include "value/decimal.h"
#include "value/temporal.h"

enum {
    COMPRESSED_BLOB = 140,
    COMPRESSED_VARCHAR = 141,
    MAX_COLUMNS = 16384 /* the servers stop at 4096 */
};

/* The bytes of a value, or for a time of its whole seconds. 0 where metadata gives the size. */
static const uint8_t fixed_sizes[UINT8_MAX + 1] = {
    [BL_LOGGED_TINY] = 1,     [BL_LOGGED_SHORT] = 2,        [BL_LOGGED_INT24] = 3,
    [BL_LOGGED_LONG] = 4,     [BL_LOGGED_LONGLONG] = 8,     [BL_LOGGED_FLOAT] = 4,
    [BL_LOGGED_DOUBLE] = 8,   [BL_LOGGED_YEAR] = 1,         [BL_LOGGED_DATE] = 3,
    [BL_LOGGED_TIME] = 3,     [BL_LOGGED_DATETIME] = 5,     [BL_LOGGED_TIMESTAMP] = 4,
    [BL_LOGGED_OLD_TIME] = 3, [BL_LOGGED_OLD_DATETIME] = 8, [BL_LOGGED_OLD_TIMESTAMP] = 4,
};

static void require(bl_reader *in, bool holds)
{
    if (!holds)
        bl_reader_invalidate(in);
}

static void set_string_length(bl_logged_column *column, uint32_t length)
{
    column->counted = true;
    column->length = length;
    column->size = length > UINT8_MAX ? 2 : 1;
}

/*
 * CHAR, ENUM and SET share a type code. The first metadata byte is the real type, and also holds
 * two high bits of a CHAR's length, inverted.
 */
static void read_string_metadata(bl_logged_column *column, bl_reader *in)
{
    uint8_t first = bl_reader_u8(in);
    uint8_t second = bl_reader_u8(in);
    column->type = (bl_logged_type)(first | 0x30);
    if (column->type == BL_LOGGED_ENUM || column->type == BL_LOGGED_SET) {
        column->size = second;
        require(in, second >= 1 && second <= 8);
        return;
    }
    set_string_length(column, (uint32_t)(~first & 0x30) << 4 | second);
    require(in, column->type == BL_LOGGED_STRING);
}

static void read_blob_metadata(bl_logged_column *column, bl_reader *in)
{
    uint8_t size = bl_reader_u8(in);
    require(in, size >= 1 && size <= 4);
    column->counted = true;
    column->size = size;
    column->length = bl_reader_overran(in) ? 0 : UINT32_MAX >> (32 - 8 * size);
}

static void read_decimal_metadata(bl_logged_column *column, bl_reader *in)
{
    column->length = bl_reader_u8(in);
    column->scale = bl_reader_u8(in);
    require(in, bl_decimal_is_possible(column->length, column->scale));
    column->size = (uint8_t)bl_decimal_size(column->length, column->scale);
}

/* False for a type that is not known. */
static bool read_metadata(bl_logged_column *column, uint8_t type, bl_reader *in)
{
    column->compressed = type == COMPRESSED_BLOB || type == COMPRESSED_VARCHAR;
    if (column->compressed)
        type = type == COMPRESSED_BLOB ? BL_LOGGED_BLOB : BL_LOGGED_VARCHAR;
    column->type = (bl_logged_type)type;
    column->size = fixed_sizes[type];
    switch (column->type) {
    case BL_LOGGED_FLOAT:
    case BL_LOGGED_DOUBLE:
        bl_reader_skip(in, 1);
        return true;
    case BL_LOGGED_TIME:
    case BL_LOGGED_DATETIME:
    case BL_LOGGED_TIMESTAMP:
        column->scale = bl_reader_u8(in);
        column->size = (uint8_t)(column->size + (column->scale + 1) / 2);
        require(in, column->scale <= BL_MAX_FRACTION_DIGITS);
        return true;
    case BL_LOGGED_BIT:
        column->length = bl_reader_u8(in);
        column->length += 8U * bl_reader_u8(in);
        column->size = (uint8_t)((column->length + 7) / 8);
        require(in, column->length >= 1 && column->length <= 64);
        return true;
    case BL_LOGGED_DECIMAL:
        read_decimal_metadata(column, in);
        return true;
    case BL_LOGGED_VARCHAR:
        set_string_length(column, bl_reader_u16(in));
        /* A compressed value has a header byte. */
        column->length -= column->compressed && column->length > 0;
        return true;
    case BL_LOGGED_STRING:
        read_string_metadata(column, in);
        return true;
    case BL_LOGGED_BLOB:
    case BL_LOGGED_JSON:
    case BL_LOGGED_GEOMETRY:
    case BL_LOGGED_VECTOR:
        read_blob_metadata(column, in);
        return true;
    default:
        return column->size > 0;
    }
}

static const char *read_name(bl_reader *in)
{
    bl_span name = bl_reader_lenenc_bytes(in);
    require(in, bl_reader_u8(in) == 0 && !memchr(name.data, 0, name.size));
    return (const char *)name.data;
}

static bl_status parse(bl_table_map *map, bl_span layout, bl_error *err)
{
    bl_reader in = bl_reader_over(layout);
    map->db = read_name(&in);
    map->table = read_name(&in);
    bl_span types = bl_reader_lenenc_bytes(&in);
    bl_reader metadata = bl_reader_over(bl_reader_lenenc_bytes(&in));
    bl_span nullable = bl_reader_bytes(&in, (types.size + 7) / 8);
    if (bl_reader_overran(&in) || types.size == 0 || types.size > MAX_COLUMNS)
        return bl_fail(err, BL_CORRUPT, "a table map is malformed");
    map->columns = calloc(types.size, sizeof *map->columns);
    if (!map->columns)
        return bl_fail_memory(err);
    map->column_count = types.size;
    for (size_t i = 0; i < types.size; i++) {
        map->columns[i].nullable = nullable.data[i / 8] >> (i % 8) & 1;
        if (!read_metadata(&map->columns[i], types.data[i], &metadata)) {
            map->unreadable = true;
            map->unreadable_column = i;
            return BL_OK;
        }
    }
    if (bl_reader_overran(&metadata) || bl_reader_left(&metadata) > 0)
        return bl_fail(err, BL_CORRUPT, "the table map of %s.%s describes impossible columns",
                       map->db, map->table);
    return bl_table_map_read_extras(map, &in, err);
}

bl_status bl_table_map_parse(bl_span layout, bool mariadb, bl_table_map **out, bl_error *err)
{
    bl_table_map *map = calloc(1, sizeof *map);
    if (!map)
        return bl_fail_memory(err);
    map->mariadb = mariadb;
    bl_status status = parse(map, layout, err);
    if (status != BL_OK) {
        bl_table_map_free(map);
        return status;
    }
    *out = map;
    return BL_OK;
}

void bl_table_map_free(bl_table_map *map)
{
    if (!map)
        return;
    for (size_t i = 0; i < map->column_count; i++)
        free(map->columns[i].labels);
    free(map->columns);
    free(map->key);
    free(map);
}

bl_status bl_table_map_check(const bl_table_map *map, bl_error *err)
{
    if (!map->unreadable)
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "column %zu of %s.%s has type %u, which this release cannot decode. Leave the "
                   "table out with --exclude",
                   map->unreadable_column + 1, map->db, map->table,
                   (unsigned)map->columns[map->unreadable_column].type);
}
