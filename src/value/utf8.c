#include "value/utf8.h"

#include "value/simd.h"

bool bl_is_ascii(bl_span text)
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

size_t bl_utf8_character_size(bl_span text)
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

bool bl_utf8_valid_portable(bl_span text)
{
    size_t at = 0;
    while (at < text.size) {
        bl_span rest = bl_span_of(text.data + at, text.size - at);
        bool plain_word = rest.size >= 8 && bl_is_ascii(bl_span_of(rest.data, 8));
        size_t size = plain_word ? 8 : bl_utf8_character_size(rest);
        if (size == 0)
            return false;
        at += size;
    }
    return true;
}

bool bl_utf8_valid(bl_span text)
{
#ifdef BL_HAVE_AVX2
    if (text.size >= BL_VECTOR_SIZE && bl_has_avx2())
        return bl_utf8_valid_avx2(text);
#endif
    return bl_is_ascii(text) || bl_utf8_valid_portable(text);
}

uint8_t *bl_put_utf8(uint8_t *out, uint32_t point)
{
    static const uint8_t lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        point = BL_REPLACEMENT_CHARACTER;
    unsigned trail = (unsigned)((point >= 0x80) + (point >= 0x800) + (point >= 0x10000));
    *out++ = (uint8_t)(lead_marks[trail] | point >> (6 * trail));
    while (trail-- > 0)
        *out++ = (uint8_t)(0x80 | ((point >> (6 * trail)) & 0x3f));
    return out;
}
