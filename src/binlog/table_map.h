/* The table map event, which describes the columns of the rows events after it. */
#ifndef BL_BINLOG_TABLE_MAP_H
#define BL_BINLOG_TABLE_MAP_H

#include "base/error.h"
#include "base/span.h"
#include "value/charset.h"

/* The servers' numbers for how a column is stored. */
typedef enum bl_logged_type {
    BL_LOGGED_TINY = 1,
    BL_LOGGED_SHORT = 2,
    BL_LOGGED_LONG = 3,
    BL_LOGGED_FLOAT = 4,
    BL_LOGGED_DOUBLE = 5,
    BL_LOGGED_OLD_TIMESTAMP = 7,
    BL_LOGGED_LONGLONG = 8,
    BL_LOGGED_INT24 = 9,
    BL_LOGGED_DATE = 10,
    BL_LOGGED_OLD_TIME = 11,
    BL_LOGGED_OLD_DATETIME = 12,
    BL_LOGGED_YEAR = 13,
    BL_LOGGED_VARCHAR = 15,
    BL_LOGGED_BIT = 16,
    BL_LOGGED_TIMESTAMP = 17,
    BL_LOGGED_DATETIME = 18,
    BL_LOGGED_TIME = 19,
    BL_LOGGED_VECTOR = 242,
    BL_LOGGED_JSON = 245,
    BL_LOGGED_DECIMAL = 246,
    BL_LOGGED_ENUM = 247,
    BL_LOGGED_SET = 248,
    BL_LOGGED_BLOB = 252,
    BL_LOGGED_STRING = 254,
    BL_LOGGED_GEOMETRY = 255
} bl_logged_type;

typedef struct bl_logged_column {
    bl_logged_type type;
    uint32_t length; /* a string's maximum bytes, a BIT's bits or a DECIMAL's precision */
    uint8_t scale;   /* also digits of a second's fraction */
    uint8_t size;    /* of the value, or if `counted` of its length prefix */
    bool counted;
    bool compressed;
    bool nullable;

    /* Optional metadata, zeroed where the server sent none. */
    bool is_unsigned;
    bool invisible;
    uint8_t geometry_kind;
    uint32_t dimensions;
    uint32_t label_count;
    const bl_charset *charset;
    bl_span name;
    bl_span *labels; /* in `charset` */
} bl_logged_column;

typedef struct bl_table_map {
    const char *db;
    const char *table;
    bl_logged_column *columns;
    size_t column_count;
    size_t *key; /* the primary key's columns */
    size_t key_count;
    bool key_has_prefix;

    bool mariadb;
    bool has_signedness;
    bool has_names;

    /* A column has an unknown type. That is an error only once the table's rows are decoded. */
    bool unreadable;
    size_t unreadable_column;
} bl_table_map;

/* `layout` is the event's body after its table id and flags. The map points into it. */
BL_MUST_USE bl_status bl_table_map_parse(bl_span layout, bool mariadb, bl_table_map **out,
                                         bl_error *err);
void bl_table_map_free(bl_table_map *map);

/* BL_BLOCKED for a map that is `unreadable`. */
BL_MUST_USE bl_status bl_table_map_check(const bl_table_map *map, bl_error *err);

/* MariaDB logs these without their fraction digits, on which their size depends. */
static inline bool bl_logged_is_old_temporal(bl_logged_type type)
{
    return type == BL_LOGGED_OLD_TIME || type == BL_LOGGED_OLD_DATETIME ||
           type == BL_LOGGED_OLD_TIMESTAMP;
}

#endif
