/* Copies a few bytes and classifies them in one step, without a call. */
#ifndef BL_VALUE_SHORT_TEXT_H
#define BL_VALUE_SHORT_TEXT_H

#include "base/error.h"
#include "base/span.h"
#include "value/vector.h"

#define BL_HIGH_BITS UINT64_C(0x8080808080808080)

/* Whether one of the eight bytes is a control character, a quote or a backslash. */
static inline bool bl_word_needs_escape(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    /* Flipping one bit turns a quote into 0x20, the first byte after the control characters. */
    uint64_t controls = (word ^ ones * 0x02) - ones * 0x21;
    uint64_t backslashes = (word ^ ones * '\\') - ones;
    return ((controls | backslashes) & ~word & ones * 0x80) != 0;
}

/* Copies 1 to 8 bytes, as pieces that may overlap. Returns a word made of all of them. */
static inline uint64_t bl_copy_word(uint8_t *out, const uint8_t *bytes, size_t size)
{
    uint32_t head;
    uint32_t tail;
    if (size >= sizeof head) {
        memcpy(&head, bytes, sizeof head);
        memcpy(&tail, bytes + size - sizeof tail, sizeof tail);
        memcpy(out, &head, sizeof head);
        memcpy(out + size - sizeof tail, &tail, sizeof tail);
        return (uint64_t)head << 32 | tail;
    }
    uint64_t first = out[0] = bytes[0];
    uint64_t middle = out[size / 2] = bytes[size / 2];
    uint64_t last = out[size - 1] = bytes[size - 1];
    return UINT64_C(0x2020202020000000) | first << 16 | middle << 8 | last;
}

enum {
    BL_SHORT_TEXT = 32
};

/* True if the text is short and needs no escape, and was copied. It may write if not. */
static inline bool bl_copy_if_unescaped(uint8_t *out, bl_span text)
{
    bool is_copied = text.size <= BL_SHORT_TEXT;
    for (size_t at = 0; is_copied && at < text.size; at += 8) {
        size_t size = text.size - at < 8 ? text.size - at : 8;
        is_copied = !bl_word_needs_escape(bl_copy_word(out + at, text.data + at, size));
    }
    return is_copied;
}

#ifdef BL_HAVE_SSE2

/* Marks what JSON escapes. The comparison is signed, so it marks what is not ASCII too. */
static inline __m128i bl_mark_special(__m128i bytes)
{
    /* Flipping one bit turns a quote into 0x20, the first byte after the control characters. */
    __m128i flipped = _mm_xor_si128(bytes, _mm_set1_epi8(0x02));
    return _mm_or_si128(_mm_cmplt_epi8(flipped, _mm_set1_epi8(0x21)),
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
}

/* Copies `size` bytes, 8 or 16. The rest of the result is zero. */
static inline __m128i bl_copy_vector(uint8_t *out, const uint8_t *bytes, size_t size)
{
    const __m128i *from = (const __m128i *)(const void *)bytes;
    __m128i vector = size == 8 ? _mm_loadl_epi64(from) : _mm_loadu_si128(from);
    memcpy(out, &vector, size);
    return vector;
}

/* Copies 9 to 32 bytes, as two pieces that may overlap. */
static inline __m128i bl_copy_and_mark(uint8_t *out, bl_span text)
{
    const uint8_t *end = text.data + text.size;
    if (text.size < 16) {
        __m128i head = bl_copy_vector(out, text.data, 8);
        __m128i tail = bl_copy_vector(out + text.size - 8, end - 8, 8);
        return bl_mark_special(_mm_unpacklo_epi64(head, tail));
    }
    __m128i head = bl_copy_vector(out, text.data, 16);
    __m128i tail = bl_copy_vector(out + text.size - 16, end - 16, 16);
    return _mm_or_si128(bl_mark_special(head), bl_mark_special(tail));
}

/* The same, but only for ASCII. */
BL_ALWAYS_INLINE bool bl_copy_if_plain(uint8_t *out, bl_span text)
{
    if (text.size - 1 < 8) {
        __m128i word = _mm_cvtsi64_si128((long long)bl_copy_word(out, text.data, text.size));
        return (uint8_t)_mm_movemask_epi8(bl_mark_special(word)) == 0;
    }
    return text.size - 1 < BL_SHORT_TEXT && _mm_movemask_epi8(bl_copy_and_mark(out, text)) == 0;
}

#else

static inline bool bl_copy_if_plain(uint8_t *out, bl_span text)
{
    if (text.size - 1 >= 8)
        return false;
    uint64_t word = bl_copy_word(out, text.data, text.size);
    return !bl_word_needs_escape(word) && (word & BL_HIGH_BITS) == 0;
}

#endif

#endif
