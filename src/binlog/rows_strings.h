/* Decodes the row values that may need a buffer: strings, ENUM and SET. */
#ifndef BL_BINLOG_ROWS_STRINGS_H
#define BL_BINLOG_ROWS_STRINGS_H

#include "binlog/rows_plan.h"
#include "value/value.h"

enum {
    BL_MAX_INFLATED_COLUMN = 1 << 30 /* the servers' largest max_allowed_packet */
};

/* Reusable state for decoding strings. A zeroed struct is ready. */
typedef struct bl_string_decoder {
    bl_converter converter;
    bl_buffer work;
    struct libdeflate_decompressor *inflater;
} bl_string_decoder;

void bl_string_decoder_clear(bl_string_decoder *decoder);

/*
 * For length-prefixed types except JSON. The value points into `bytes` or `own`, which must be
 * empty on entry.
 */
BL_MUST_USE bl_status bl_string_decode(bl_string_decoder *decoder, const bl_column_plan *column,
                                       bl_span bytes, bl_buffer *own, bl_value *out, bl_error *err);

/* For ENUM and SET. */
BL_MUST_USE bl_status bl_labels_decode(const bl_column_plan *column, uint64_t number,
                                       bl_buffer *own, bl_value *out, bl_error *err);

#endif
