/* The plain C versions. The AVX2 versions also use them, for short tails and rare cases. */
#include "value/escape.h"
#include "value/simd.h"
#include "value/utf8.h"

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

const uint8_t bl_escape_letters[128] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                        ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};

uint8_t *bl_put_escape(uint8_t *out, uint8_t character)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t letter = bl_escape_letters[character];
    *out++ = '\\';
    if (letter != 0) {
        *out++ = letter;
        return out;
    }
    out = BL_PUT_LITERAL(out, "u00");
    *out++ = digits[character >> 4];
    *out++ = digits[character & 0x0f];
    return out;
}

static uint8_t *put_bytewise(uint8_t *out, const uint8_t *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t character = text[i];
        if (character < 0x20 || character == '"' || character == '\\')
            out = bl_put_escape(out, character);
        else
            *out++ = character;
    }
    return out;
}

uint8_t *bl_put_escaped_portable(uint8_t *out, bl_span text)
{
    for (size_t at = 0; at < text.size; at += 8) {
        size_t size = text.size - at < 8 ? text.size - at : 8;
        if (bl_word_needs_escape(bl_copy_word(out, text.data + at, size)))
            out = put_bytewise(out, text.data + at, size);
        else
            out += size;
    }
    return out;
}

uint8_t *bl_put_base64_portable(uint8_t *out, bl_span bytes)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t left = bytes.size - at;
        uint32_t group = (uint32_t)bytes.data[at] << 16;
        group |= left > 1 ? (uint32_t)bytes.data[at + 1] << 8 : 0;
        group |= left > 2 ? bytes.data[at + 2] : 0U;
        *out++ = digits[group >> 18];
        *out++ = digits[(group >> 12) & 0x3f];
        *out++ = left > 1 ? digits[(group >> 6) & 0x3f] : '=';
        *out++ = left > 2 ? digits[group & 0x3f] : '=';
    }
    return out;
}
