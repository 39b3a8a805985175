/* Prepared statements, whose rows use the binary protocol for numbers and times. */
#ifndef BL_WIRE_TYPED_ROWS_H
#define BL_WIRE_TYPED_ROWS_H

#include "base/buffer.h"

enum {
    BL_COMMAND_PREPARE = 0x16,
    BL_COMMAND_EXECUTE = 0x17,
    BL_COMMAND_CLOSE_STATEMENT = 0x19
};

typedef enum bl_cell_form {
    BL_CELL_BYTES,
    BL_CELL_INTEGER, /* little-endian */
    BL_CELL_REAL,    /* likewise, in 4 or 8 bytes */
    BL_CELL_DATE,    /* with or without a time of day */
    BL_CELL_TIME,
    BL_CELL_PRINTED /* any type, in the result of a plain query */
} bl_cell_form;

typedef struct bl_cell_type {
    bl_cell_form form;
    uint8_t size; /* 0 where each value has a length before it */
} bl_cell_type;

/* The first answer to BL_COMMAND_PREPARE, for a statement that has columns and no parameters. */
BL_MUST_USE bl_status bl_packet_read_prepared(bl_span payload, uint32_t *statement, bl_error *err);

void bl_packet_write_execute(bl_buffer *out, uint32_t statement);

BL_MUST_USE bl_status bl_packet_read_column(bl_span payload, bl_cell_type *type, bl_error *err);

/* The cells point into the payload. SQL NULL has a NULL `data`. */
BL_MUST_USE bl_status bl_packet_read_typed_row(bl_span payload, const bl_cell_type *types,
                                               bl_span *cells, size_t count, bl_error *err);

#endif
