/* DECIMAL as the servers store it: groups of nine digits, all bits inverted when negative. */
#ifndef BL_VALUE_DECIMAL_H
#define BL_VALUE_DECIMAL_H

#include "base/reader.h"

enum {
    BL_DECIMAL_MAX_PRECISION = 81, /* inside JSON; a column stops at 65 */
    BL_DECIMAL_ROOM = 96
};

static inline bool bl_decimal_is_possible(unsigned precision, unsigned scale)
{
    return precision >= 1 && precision <= BL_DECIMAL_MAX_PRECISION && scale <= precision;
}

size_t bl_decimal_size(unsigned precision, unsigned scale);

/* Reads one number and writes its digits. A group that is out of range invalidates the reader. */
uint8_t *bl_put_decimal(uint8_t *out, bl_reader *in, unsigned precision, unsigned scale);

/* Of a decimal's text: from the first digit that is not zero to the last. */
size_t bl_decimal_significant_digits(bl_span decimal);

#endif
