#include "value/utf8.h"

#include "value/simd.h"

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
