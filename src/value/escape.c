#include "value/escape.h"

#include "value/simd.h"

enum {
    PIECE_SIZE = 16384
};

uint8_t *bl_put_escape(uint8_t *out, uint8_t character)
{
    static const uint8_t letters[0x20] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t letter = character < 0x20 ? letters[character] : character;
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

uint8_t *bl_put_escaped_any(uint8_t *out, bl_span text)
{
#ifdef BL_HAVE_AVX2
    if (text.size >= BL_VECTOR_SIZE && bl_has_avx2())
        return bl_put_escaped_avx2(out, text);
#endif
    return bl_put_escaped_portable(out, text);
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

uint8_t *bl_put_base64(uint8_t *out, bl_span bytes)
{
#ifdef BL_HAVE_AVX2
    if (bytes.size >= BL_VECTOR_SIZE && bl_has_avx2())
        return bl_put_base64_avx2(out, bytes);
#endif
    return bl_put_base64_portable(out, bytes);
}

static void write_long_string(bl_buffer *out, bl_span text)
{
    bl_buffer_byte(out, '"');
    for (size_t at = 0; at < text.size; at += PIECE_SIZE) {
        size_t size = text.size - at < PIECE_SIZE ? text.size - at : PIECE_SIZE;
        uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(size));
        if (!room)
            return;
        bl_buffer_commit(out, bl_put_escaped(room, bl_span_of(text.data + at, size)));
    }
    bl_buffer_byte(out, '"');
}

void bl_json_string(bl_buffer *out, bl_span text)
{
    if (text.size > PIECE_SIZE) {
        write_long_string(out, text);
        return;
    }
    uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(text.size) + 2);
    if (room)
        bl_buffer_commit(out,
                         BL_PUT_LITERAL(bl_put_escaped(BL_PUT_LITERAL(room, "\""), text), "\""));
}
