#include "value/escape.h"

#include "value/simd.h"

enum {
    PIECE_SIZE = 16384
};

uint8_t *bl_put_escaped_any(uint8_t *out, bl_span text)
{
#ifdef BL_HAVE_AVX2
    if (text.size >= BL_VECTOR_SIZE && bl_has_avx2())
        return bl_put_escaped_avx2(out, text);
#endif
    return bl_put_escaped_portable(out, text);
}

uint8_t *bl_put_base64(uint8_t *out, bl_span bytes)
{
#ifdef BL_HAVE_AVX2
    if (bytes.size >= BL_VECTOR_SIZE && bl_has_avx2())
        return bl_put_base64_avx2(out, bytes);
#endif
    return bl_put_base64_portable(out, bytes);
}

void bl_json_escape(bl_buffer *out, bl_span text)
{
    for (size_t at = 0; at < text.size; at += PIECE_SIZE) {
        size_t size = text.size - at < PIECE_SIZE ? text.size - at : PIECE_SIZE;
        uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(size));
        if (!room)
            return;
        bl_buffer_commit(out, bl_put_escaped_any(room, bl_span_of(text.data + at, size)));
    }
}

void bl_json_string(bl_buffer *out, bl_span text)
{
    if (text.size > PIECE_SIZE) {
        bl_buffer_byte(out, '"');
        bl_json_escape(out, text);
        bl_buffer_byte(out, '"');
        return;
    }
    uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(text.size) + 2);
    if (room)
        bl_buffer_commit(out,
                         BL_PUT_LITERAL(bl_put_escaped(BL_PUT_LITERAL(room, "\""), text), "\""));
}
