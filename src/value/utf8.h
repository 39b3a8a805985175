/* Checking and writing UTF-8. */
#ifndef BL_VALUE_UTF8_H
#define BL_VALUE_UTF8_H

#include "base/span.h"

enum {
    BL_REPLACEMENT_CHARACTER = 0xfffd
};

bool bl_is_ascii(bl_span text);

/* Surrogates and overlong forms are not valid. */
bool bl_utf8_valid(bl_span text);

/* The size of the valid character that `text` starts with, or 0. */
size_t bl_utf8_character_size(bl_span text);

/* Writes up to 4 bytes and returns their end. What is no character becomes U+FFFD. */
uint8_t *bl_put_utf8(uint8_t *out, uint32_t point);

#endif
