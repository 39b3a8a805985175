/* Checking and writing UTF-8. */
#ifndef BL_VALUE_UTF8_H
#define BL_VALUE_UTF8_H

#include "base/span.h"

enum {
    BL_REPLACEMENT_CHARACTER = 0xfffd
};

static inline bool bl_is_ascii(bl_span text)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + sizeof seen <= text.size; at += sizeof seen) {
        uint64_t word;
        memcpy(&word, text.data + at, sizeof word);
        seen |= word;
    }
    if (at > 0) {
        uint64_t last;
        memcpy(&last, text.data + text.size - sizeof last, sizeof last);
        seen |= last;
        at = text.size;
    }
    for (; at < text.size; at++)
        seen |= text.data[at];
    return (seen & 0x8080808080808080U) == 0;
}

/* Surrogates and overlong forms are not valid. */
bool bl_utf8_valid(bl_span text);

/* The size of the valid character that `text` starts with, or 0. */
static inline size_t bl_utf8_character_size(bl_span text)
{
    if (text.size == 0)
        return 0;
    uint8_t lead = text.data[0];
    if (lead < 0x80)
        return 1;
    size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || text.size < size)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
    }
    uint8_t second = text.data[1];
    bool overlong = (lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90);
    bool no_character = (lead == 0xed && second >= 0xa0) || (lead == 0xf4 && second >= 0x90);
    return overlong || no_character ? 0 : size;
}

/* Takes the first character off text that is not empty. An invalid byte counts as one. */
static inline uint32_t bl_utf8_take(bl_span *text)
{
    size_t size = bl_utf8_character_size(*text);
    uint32_t point = size > 1 ? text->data[0] & (0x7fU >> size) : text->data[0];
    for (size_t i = 1; i < size; i++)
        point = point << 6 | (text->data[i] & 0x3fU);
    size += size == 0;
    *text = bl_span_of(text->data + size, text->size - size);
    return point;
}

/* The two UTF-16 code units of a character beyond U+FFFF. */
static inline uint32_t bl_high_surrogate(uint32_t point)
{
    return 0xd7c0 + (point >> 10);
}

static inline uint32_t bl_low_surrogate(uint32_t point)
{
    return 0xdc00 + (point & 0x3ff);
}

/* Writes up to 4 bytes and returns their end. An invalid code point becomes U+FFFD. */
uint8_t *bl_put_utf8(uint8_t *out, uint32_t point);

#endif
