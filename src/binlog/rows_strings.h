/* The values in a row image that may need space of their own. */
#ifndef BL_BINLOG_ROWS_STRINGS_H
#define BL_BINLOG_ROWS_STRINGS_H

#include "binlog/rows_plan.h"
#include "value/value.h"

enum {
    BL_MAX_INFLATED_COLUMN = 1 << 30 /* the servers' largest max_allowed_packet */
};

/* What the decoding of one value may use. A zeroed struct is ready. */
typedef struct bl_string_tools {
    bl_converter converter;
    bl_buffer work;
    struct libdeflate_decompressor *inflater;
} bl_string_tools;

void bl_string_tools_clear(bl_string_tools *tools);

/* For counted columns but JSON. The value points into `bytes` or `own`, which must be empty. */
BL_MUST_USE bl_status bl_string_decode(bl_string_tools *tools, const bl_column_plan *column,
                                       bl_span bytes, bl_buffer *own, bl_value *out, bl_error *err);

/* For ENUM and SET. */
BL_MUST_USE bl_status bl_labels_decode(const bl_column_plan *column, uint64_t number,
                                       bl_buffer *own, bl_value *out, bl_error *err);

#endif
