/* Most fields list only the columns of one type family, and the servers differ on its members. */
#include "binlog/table_map_extras.h"

#include <stdlib.h>

enum {
    SIGNEDNESS = 1,
    DEFAULT_CHARSET = 2,
    COLUMN_CHARSETS = 3,
    NAMES = 4,
    SET_LABELS = 5,
    ENUM_LABELS = 6,
    GEOMETRY_KINDS = 7,
    SIMPLE_KEY = 8,
    KEY_WITH_PREFIXES = 9,
    LABEL_DEFAULT_CHARSET = 10,
    LABEL_CHARSETS = 11,
    VISIBILITY = 12,
    VECTOR_DIMENSIONS = 13
};

typedef bool family_fn(const bl_table_map *map, bl_logged_type type);

static bool is_number(bl_logged_type type)
{
    return (type >= BL_LOGGED_TINY && type <= BL_LOGGED_DOUBLE) || type == BL_LOGGED_LONGLONG ||
           type == BL_LOGGED_INT24 || type == BL_LOGGED_DECIMAL;
}

/* Only MariaDB counts geometry. */
static bool has_text_charset(const bl_table_map *map, bl_logged_type type)
{
    return type == BL_LOGGED_STRING || type == BL_LOGGED_VARCHAR || type == BL_LOGGED_BLOB ||
           type == BL_LOGGED_VECTOR || (map->mariadb && type == BL_LOGGED_GEOMETRY);
}

static bool has_labels(const bl_table_map *map, bl_logged_type type)
{
    (void)map;
    return type == BL_LOGGED_ENUM || type == BL_LOGGED_SET;
}

static bool bit_from_top(bl_span bits, size_t index)
{
    return index / 8 < bits.size && (bits.data[index / 8] << (index % 8) & 0x80) != 0;
}

/* False when the bitmap does not fit this way of counting columns. A YEAR is always unsigned. */
static bool take_signedness(bl_table_map *map, bl_span bits, bool count_years)
{
    size_t count = 0;
    for (size_t i = 0; i < map->column_count; i++) {
        bl_logged_column *column = &map->columns[i];
        if (is_number(column->type))
            column->is_unsigned = bit_from_top(bits, count++);
        else if (count_years && column->type == BL_LOGGED_YEAR && !bit_from_top(bits, count++))
            return false;
    }
    return bits.size == (count + 7) / 8;
}

/* Early releases of MySQL 8.0 do not count YEAR. */
static void read_signedness(bl_table_map *map, bl_reader *in)
{
    bl_span bits = bl_reader_rest(in);
    map->has_signedness = take_signedness(map, bits, true) || take_signedness(map, bits, false);
    if (!map->has_signedness)
        bl_reader_invalidate(in);
}

static const bl_charset *read_charset(bl_reader *in)
{
    uint64_t id = bl_reader_lenenc(in);
    return id <= UINT32_MAX ? bl_charset_by_collation_id((uint32_t)id) : NULL;
}

static void read_charsets(bl_table_map *map, family_fn *belongs, bl_reader *in)
{
    for (size_t i = 0; i < map->column_count; i++) {
        if (belongs(map, map->columns[i].type))
            map->columns[i].charset = read_charset(in);
    }
}

/* The default character set, then for each exception its index in the family and its set. */
static void read_default_charset(bl_table_map *map, family_fn *belongs, bl_reader *in)
{
    const bl_charset *usual = read_charset(in);
    uint64_t place = 0;
    for (size_t i = 0; i < map->column_count; i++) {
        if (!belongs(map, map->columns[i].type))
            continue;
        bl_reader ahead = *in;
        bool is_listed = bl_reader_lenenc(&ahead) == place++ && !bl_reader_overran(&ahead);
        if (is_listed)
            *in = ahead;
        map->columns[i].charset = is_listed ? read_charset(in) : usual;
    }
}

static void read_names(bl_table_map *map, bl_reader *in)
{
    for (size_t i = 0; i < map->column_count; i++)
        map->columns[i].name = bl_reader_lenenc_bytes(in);
    map->has_names = true;
}

/* False when out of memory. */
static bool read_labels(bl_table_map *map, bl_logged_type type, bl_reader *in)
{
    for (size_t i = 0; i < map->column_count; i++) {
        bl_logged_column *column = &map->columns[i];
        if (column->type != type)
            continue;
        uint64_t count = bl_reader_lenenc(in);
        if (column->labels || count == 0 || count > UINT16_MAX || count > bl_reader_left(in)) {
            bl_reader_invalidate(in);
            return true;
        }
        column->labels = calloc((size_t)count, sizeof *column->labels);
        if (!column->labels)
            return false;
        while (column->label_count < count)
            column->labels[column->label_count++] = bl_reader_lenenc_bytes(in);
    }
    return true;
}

static bool read_key(bl_table_map *map, bool with_prefixes, bl_reader *in)
{
    if (!map->key)
        map->key = calloc(map->column_count, sizeof *map->key);
    if (!map->key)
        return false;
    while (bl_reader_left(in) > 0 && map->key_count < map->column_count) {
        uint64_t index = bl_reader_lenenc(in);
        if (with_prefixes && bl_reader_lenenc(in) > 0)
            map->key_has_prefix = true;
        if (index >= map->column_count)
            bl_reader_invalidate(in);
        else
            map->key[map->key_count++] = (size_t)index;
    }
    return true;
}

static void read_shapes(bl_table_map *map, bl_logged_type type, bl_reader *in)
{
    for (size_t i = 0; i < map->column_count; i++) {
        bl_logged_column *column = &map->columns[i];
        if (column->type == type && type == BL_LOGGED_GEOMETRY)
            column->geometry_kind = (uint8_t)bl_reader_lenenc(in);
        else if (column->type == type)
            column->dimensions = (uint32_t)bl_reader_lenenc(in);
    }
}

static void read_visibility(bl_table_map *map, bl_reader *in)
{
    bl_span bits = bl_reader_bytes(in, (map->column_count + 7) / 8);
    for (size_t i = 0; i < map->column_count; i++)
        map->columns[i].invisible = !bit_from_top(bits, i);
}

/* False when out of memory. */
static bool read_field(bl_table_map *map, uint8_t field, bl_reader *in)
{
    switch (field) {
    case SIGNEDNESS:
        read_signedness(map, in);
        return true;
    case DEFAULT_CHARSET:
    case LABEL_DEFAULT_CHARSET:
        read_default_charset(map, field == DEFAULT_CHARSET ? has_text_charset : has_labels, in);
        return true;
    case COLUMN_CHARSETS:
    case LABEL_CHARSETS:
        read_charsets(map, field == COLUMN_CHARSETS ? has_text_charset : has_labels, in);
        return true;
    case NAMES:
        read_names(map, in);
        return true;
    case SET_LABELS:
    case ENUM_LABELS:
        return read_labels(map, field == SET_LABELS ? BL_LOGGED_SET : BL_LOGGED_ENUM, in);
    case SIMPLE_KEY:
    case KEY_WITH_PREFIXES:
        return read_key(map, field == KEY_WITH_PREFIXES, in);
    case GEOMETRY_KINDS:
    case VECTOR_DIMENSIONS:
        read_shapes(map, field == GEOMETRY_KINDS ? BL_LOGGED_GEOMETRY : BL_LOGGED_VECTOR, in);
        return true;
    case VISIBILITY:
        read_visibility(map, in);
        return true;
    default:
        bl_reader_rest(in); /* Ignore unknown fields: rows can be decoded without them. */
        return true;
    }
}

bl_status bl_table_map_read_extras(bl_table_map *map, bl_reader *in, bl_error *err)
{
    while (bl_reader_left(in) > 0) {
        uint8_t field = bl_reader_u8(in);
        bl_reader body = bl_reader_over(bl_reader_lenenc_bytes(in));
        if (!read_field(map, field, &body))
            return bl_fail_memory(err);
        if (bl_reader_overran(in) || bl_reader_overran(&body) || bl_reader_left(&body) > 0)
            return bl_fail(err, BL_CORRUPT,
                           "the table map of %s.%s has malformed metadata (field %u)", map->db,
                           map->table, field);
    }
    return BL_OK;
}
