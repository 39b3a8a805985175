/* Numbers as Java writes and stores them. See escape.h for how bl_put_ functions work. */
#ifndef BL_VALUE_JAVA_NUMBER_H
#define BL_VALUE_JAVA_NUMBER_H

#include "base/span.h"

enum {
    BL_EXACT_DOUBLE_ROOM = 1400,
    BL_UNSCALED_ROOM = 40 /* bytes, for up to 81 digits */
};

/* 1500.0, 0.001, 1.0E-4, 1.5E7. What is not finite is quoted. These need BL_NUMBER_ROOM. */
uint8_t *bl_put_java_double(uint8_t *out, double number);
uint8_t *bl_put_java_float(uint8_t *out, float number);

/* The same for a finite number, but with every digit of its binary value and no exponent. */
uint8_t *bl_put_exact_double(uint8_t *out, double number);

/* A decimal's digits as one integer, in the shortest big-endian two's complement, inside `room`. */
bl_span bl_unscaled_bytes(bl_span decimal, uint8_t room[BL_UNSCALED_ROOM]);

/* Reads digits with a sign, a point and an exponent, in any locale. False for any other text. */
bool bl_double_parse(bl_span text, double *out);

#endif
