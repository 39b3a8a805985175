#include "value/address.h"

#include "value/escape.h"
#include "value/number.h"

enum {
    WORDS = 8
};

static uint8_t *put_hex(uint8_t *out, unsigned number, unsigned digits)
{
    while (digits-- > 0)
        *out++ = (uint8_t) "0123456789abcdef"[number >> (4 * digits) & 0x0f];
    return out;
}

static unsigned word_at(const uint8_t *bytes, size_t index)
{
    return (unsigned)bytes[2 * index] << 8 | bytes[2 * index + 1];
}

uint8_t *bl_put_uuid(uint8_t *out, const uint8_t bytes[16])
{
    for (size_t i = 0; i < WORDS; i++) {
        if (i >= 2 && i <= 5)
            *out++ = '-';
        out = put_hex(out, word_at(bytes, i), 4);
    }
    return out;
}

uint8_t *bl_put_inet4(uint8_t *out, const uint8_t bytes[4])
{
    for (size_t i = 0; i < 4; i++) {
        if (i > 0)
            *out++ = '.';
        out = bl_put_u64(out, bytes[i]);
    }
    return out;
}

static uint8_t *put_words(uint8_t *out, const uint8_t *bytes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        unsigned word = word_at(bytes, i);
        if (i > first)
            *out++ = ':';
        out = put_hex(out, word, (unsigned)(1 + (word > 0xf) + (word > 0xff) + (word > 0xfff)));
    }
    return out;
}

/* Unlike inet_ntop, MariaDB also shortens a single zero word. */
uint8_t *bl_put_inet6(uint8_t *out, const uint8_t bytes[16])
{
    size_t gap_start = 0;
    size_t gap_size = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < WORDS; i++) {
        zeros = word_at(bytes, i) == 0 ? zeros + 1 : 0;
        if (zeros > gap_size) {
            gap_size = zeros;
            gap_start = i + 1 - zeros;
        }
    }
    if (gap_size == 0)
        return put_words(out, bytes, 0, WORDS);
    out = BL_PUT_LITERAL(put_words(out, bytes, 0, gap_start), "::");
    if (gap_start == 0 && gap_size == 6)
        return bl_put_inet4(out, bytes + 12);
    if (gap_start == 0 && gap_size == 5 && word_at(bytes, 5) == 0xffff)
        return bl_put_inet4(BL_PUT_LITERAL(out, "ffff:"), bytes + 12);
    return put_words(out, bytes, gap_start + gap_size, WORDS);
}
