/* How to decode each column of one table, from its table map and its definition. */
#ifndef BL_BINLOG_ROWS_PLAN_H
#define BL_BINLOG_ROWS_PLAN_H

#include "binlog/table_map.h"

typedef enum bl_decode_as {
    BL_READ_SKIP, /* stepped over, and left absent */
    BL_READ_INT,  /* from here to BL_READ_DOUBLE, plain numbers of the column's size */
    BL_READ_UINT,
    BL_READ_BIT,
    BL_READ_YEAR,
    BL_READ_SHORT_YEAR,
    BL_READ_FLOAT,
    BL_READ_DOUBLE,
    BL_READ_DECIMAL,
    BL_READ_DATE,
    BL_READ_TIME,
    BL_READ_DATETIME,
    BL_READ_TIMESTAMP,
    BL_READ_OLD_TIME,
    BL_READ_OLD_DATETIME,
    BL_READ_OLD_TIMESTAMP,
    BL_READ_ENUM,
    BL_READ_SET,
    BL_READ_TEXT,
    BL_READ_ASCII, /* text whose character set is not known */
    BL_READ_RAW,   /* a string that may be text or binary */
    BL_READ_BINARY,
    BL_READ_JSON,
    BL_READ_GEOMETRY,
    BL_READ_VECTOR,
    BL_READ_UUID,
    BL_READ_INET4,
    BL_READ_INET6
} bl_decode_as;

typedef struct bl_column_plan {
    bl_decode_as decode_as;
    uint8_t size; /* as in bl_logged_column */
    uint8_t scale;
    bool counted;
    bool compressed;
    bool padded; /* CHAR or BINARY */
    bool labels_are_text;
    int json_index; /* its index among the JSON columns, or -1 */
    uint32_t length;
    uint32_t label_count;
    const bl_span *labels; /* borrowed */
    const bl_charset *charset;
    const char *name; /* borrowed, for messages */
} bl_column_plan;

/* It is copied and compared as bytes, so it must not point into itself. */
typedef struct bl_rows_plan {
    size_t column_count;
    size_t json_count;
    bl_column_plan columns[];
} bl_rows_plan;

static inline size_t bl_rows_plan_size(size_t column_count)
{
    return sizeof(bl_rows_plan) + column_count * sizeof(bl_column_plan);
}

/* A plan that skips every column, until the caller sets each one's `decode_as`. */
BL_MUST_USE bl_status bl_rows_plan_new(const bl_table_map *map, bl_rows_plan **out, bl_error *err);
void bl_rows_plan_free(bl_rows_plan *plan);

/* Gives a column of an old temporal type the fraction digits that MariaDB does not log. */
void bl_column_plan_set_old_fraction(bl_column_plan *column, bl_logged_type type, unsigned digits);

#endif
