/* No function here reads outside its input: a short tail is covered by an overlapping load. */
#include "value/simd.h"

#ifdef BL_HAVE_AVX2

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum {
    FEW_MARKS = 4 /* so many escapes in a block are quickest one by one */
};

AVX2 static inline __m256i load(const uint8_t *bytes)
{
    return _mm256_loadu_si256((const __m256i *)(const void *)bytes);
}

AVX2 static inline __m128i load_half(const uint8_t *bytes)
{
    return _mm_loadu_si128((const __m128i *)(const void *)bytes);
}

AVX2 static inline void store(uint8_t *out, __m256i bytes)
{
    _mm256_storeu_si256((__m256i *)(void *)out, bytes);
}

AVX2 static inline __m256i all(uint8_t byte)
{
    return _mm256_set1_epi8((char)byte);
}

/* One bit for each byte that equals `byte`. */
AVX2 static inline uint32_t equal_to(__m256i bytes, uint8_t byte)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, all(byte)));
}

AVX2 static inline uint32_t at_least(__m256i bytes, uint8_t byte)
{
    __m256i raised = _mm256_max_epu8(bytes, all(byte));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(raised, bytes));
}

/*
 * Checks a block that starts where a character does. Returns the size of the whole characters in
 * it, or 0 if it is not valid. Each kind of byte is a bit mask, so a shift looks at the next byte.
 */
AVX2 static inline size_t check_block(__m256i bytes)
{
    uint32_t leads = at_least(bytes, 0xc0);
    uint32_t trails = at_least(bytes, 0x80) & ~leads;
    uint32_t long_leads = at_least(bytes, 0xe0);
    uint64_t expected = (uint64_t)leads << 1;
    uint32_t wrong = leads & ~at_least(bytes, 0xc2);
    if (long_leads != 0) {
        uint32_t from_90 = at_least(bytes, 0x90);
        uint32_t from_a0 = at_least(bytes, 0xa0);
        expected |= (uint64_t)long_leads << 2 | (uint64_t)at_least(bytes, 0xf0) << 3;
        wrong |= at_least(bytes, 0xf5);
        wrong |= (equal_to(bytes, 0xe0) << 1 & ~from_a0) | (equal_to(bytes, 0xed) << 1 & from_a0);
        wrong |= (equal_to(bytes, 0xf0) << 1 & ~from_90) | (equal_to(bytes, 0xf4) << 1 & from_90);
    }
    wrong |= (uint32_t)expected ^ trails;
    if (wrong != 0)
        return 0;
    bool last_is_cut = expected >> BL_VECTOR_SIZE != 0;
    return last_is_cut ? (size_t)(31 - __builtin_clz(leads)) : BL_VECTOR_SIZE;
}

AVX2 __attribute__((noinline)) static bool is_valid_from(bl_span text, size_t at)
{
    while (text.size - at >= BL_VECTOR_SIZE) {
        __m256i bytes = load(text.data + at);
        size_t size = _mm256_movemask_epi8(bytes) == 0 ? BL_VECTOR_SIZE : check_block(bytes);
        if (size == 0)
            return false;
        at += size;
    }
    size_t left = text.size - at;
    uint64_t high = (uint32_t)_mm256_movemask_epi8(load(text.data + text.size - BL_VECTOR_SIZE));
    return high >> (BL_VECTOR_SIZE - left) == 0 ||
           bl_utf8_valid_portable(bl_span_of(text.data + at, left));
}

/*
 * Whether the block, less its first `skipped` bytes, has only characters of one or two bytes, as
 * most European text does. `*open` is 1 if a character is cut off before it, and then after it.
 */
AVX2 static inline bool has_short_characters(__m256i bytes, unsigned skipped, uint64_t *open)
{
    /* As signed bytes, trail bytes are the lowest, and after the sum the leads C2 to DF are. */
    __m256i raised = _mm256_add_epi8(bytes, all(0x80 - 0xc2 + 0x100));
    uint64_t leads =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(all(0x80 + 0xe0 - 0xc2), raised));
    uint64_t trails = (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(all(0xc0), bytes));
    uint64_t high = (uint32_t)_mm256_movemask_epi8(bytes);
    uint64_t expected = leads >> skipped << 1 | *open;
    if (high != (leads | trails) || (expected ^ trails >> skipped) << (32 + skipped) != 0)
        return false;
    *open = leads >> 31;
    return true;
}

AVX2 bool bl_utf8_valid_avx2(bl_span text)
{
    size_t last = text.size - BL_VECTOR_SIZE;
    size_t at = 0;
    uint64_t open = 0;
    while (at < last && _mm256_movemask_epi8(load(text.data + at)) == 0)
        at += BL_VECTOR_SIZE;
    if (at >= last && _mm256_movemask_epi8(load(text.data + last)) == 0)
        return true;
    for (; at < last; at += BL_VECTOR_SIZE) {
        if (!has_short_characters(load(text.data + at), 0, &open))
            return is_valid_from(text, at - open);
    }
    if (!has_short_characters(load(text.data + last), (unsigned)(at - last), &open))
        return is_valid_from(text, at - open);
    return open == 0;
}

AVX2 static inline uint32_t needs_escape(__m256i bytes)
{
    /* Flipping one bit turns a quote into 0x20, the first byte after the control characters. */
    __m256i flipped = _mm256_xor_si256(bytes, all(0x02));
    __m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, all(0x20)), flipped);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, all('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

/* Escapes the marked bytes one by one. Two blocks can be read at `block`. */
AVX2 static inline uint8_t *put_marked(uint8_t *out, const uint8_t *block, uint32_t marks,
                                       unsigned from)
{
    for (; marks != 0; marks &= marks - 1) {
        unsigned next = (unsigned)__builtin_ctz(marks);
        store(out, load(block + from));
        out += next - from;
        from = next + 1;
        uint8_t letter = bl_escape_letters[block[next]];
        out[0] = '\\';
        out[1] = letter;
        out = __builtin_expect(letter != 0, 1) ? out + 2 : bl_put_escape(out, block[next]);
    }
    store(out, load(block + from));
    return out + BL_VECTOR_SIZE - from;
}

/*
 * Puts a backslash before each marked byte, four bytes at a time and without a branch, since JSON
 * documents are full of quotes.
 */
AVX2 static inline uint8_t *put_quoted(uint8_t *out, const uint8_t *bytes, uint32_t marks,
                                       size_t groups)
{
    /* For each pattern of marks, the order of the four bytes and the backslash, which is byte 4. */
    static const uint8_t orders[16][8] = {
        {0, 1, 2, 3},       {4, 0, 1, 2, 3},       {0, 4, 1, 2, 3},       {4, 0, 4, 1, 2, 3},
        {0, 1, 4, 2, 3},    {4, 0, 1, 4, 2, 3},    {0, 4, 1, 4, 2, 3},    {4, 0, 4, 1, 4, 2, 3},
        {0, 1, 2, 4, 3},    {4, 0, 1, 2, 4, 3},    {0, 4, 1, 2, 4, 3},    {4, 0, 4, 1, 2, 4, 3},
        {0, 1, 4, 2, 4, 3}, {4, 0, 1, 4, 2, 4, 3}, {0, 4, 1, 4, 2, 4, 3}, {4, 0, 4, 1, 4, 2, 4, 3},
    };
    for (size_t i = 0; i < groups; i++, marks >>= 4) {
        uint32_t four;
        memcpy(&four, bytes + 4 * i, sizeof four);
        __m128i five = _mm_or_si128(_mm_cvtsi32_si128((int)four), _mm_set_epi32(0, 0, '\\', 0));
        __m128i order = _mm_loadl_epi64((const __m128i *)(const void *)orders[marks % 16]);
        _mm_storel_epi64((__m128i *)(void *)out, _mm_shuffle_epi8(five, order));
        out += 4 + __builtin_popcount(marks % 16);
    }
    return out;
}

/* Writes the block's bytes from `from` on. Nothing after the block is read. */
AVX2 static uint8_t *put_last(uint8_t *out, const uint8_t *block, unsigned from)
{
    uint8_t copy[2 * BL_VECTOR_SIZE];
    store(copy, load(block));
    store(copy + BL_VECTOR_SIZE, load(block));
    return put_marked(out, copy, needs_escape(load(block)) >> from << from, from);
}

AVX2 static inline bool has_controls(__m256i bytes)
{
    return at_least(bytes, 0x20) != UINT32_MAX;
}

/* Writes the last `left` bytes of the block. */
AVX2 static inline uint8_t *put_tail(uint8_t *out, const uint8_t *block, unsigned left)
{
    unsigned from = BL_VECTOR_SIZE - left;
    __m256i bytes = load(block);
    uint32_t marks = needs_escape(bytes);
    if (marks == 0) {
        /* The overlapping bytes were already written unchanged, just before `out`. */
        store(out - from, bytes);
        return out + left;
    }
    if (has_controls(bytes))
        return put_last(out, block, from);
    out = put_quoted(out, block + from, marks >> from, left / 4);
    for (unsigned i = BL_VECTOR_SIZE - left % 4; i < BL_VECTOR_SIZE; i++) {
        *out = '\\';
        out += marks >> i & 1;
        *out++ = block[i];
    }
    return out;
}

/* The text is at least one block long, but part of that may be before `block`, already written. */
AVX2 __attribute__((noinline)) static uint8_t *put_rest(uint8_t *out, const uint8_t *block,
                                                        size_t left)
{
    for (; left >= BL_VECTOR_SIZE; block += BL_VECTOR_SIZE, left -= BL_VECTOR_SIZE) {
        __m256i bytes = load(block);
        uint32_t marks = needs_escape(bytes);
        store(out, bytes);
        if (marks == 0)
            out += BL_VECTOR_SIZE;
        else if (__builtin_popcount(marks) > FEW_MARKS && !has_controls(bytes))
            out = put_quoted(out, block, marks, BL_VECTOR_SIZE / 4);
        else if (left / BL_VECTOR_SIZE >= 2)
            out = put_marked(out, block, marks, 0);
        else
            out = put_last(out, block, 0);
    }
    return left == 0 ? out : put_tail(out, block + left - BL_VECTOR_SIZE, (unsigned)left);
}

/* Most text needs no escapes, so copy it without the cost of put_rest's stack frame. */
AVX2 uint8_t *bl_put_escaped_avx2(uint8_t *out, bl_span text)
{
    size_t last = text.size - BL_VECTOR_SIZE;
    size_t at = 0;
    for (; at < last; at += BL_VECTOR_SIZE) {
        __m256i bytes = load(text.data + at);
        if (needs_escape(bytes) != 0)
            return put_rest(out + at, text.data + at, text.size - at);
        store(out + at, bytes);
    }
    __m256i bytes = load(text.data + last);
    if (needs_escape(bytes) != 0)
        return put_rest(out + at, text.data + at, text.size - at);
    store(out + last, bytes);
    return out + text.size;
}

/* Spreads 24 bytes over 32, six bits in each. Reads 28. */
AVX2 static inline __m256i load_sextets(const uint8_t *bytes)
{
    const __m128i order = _mm_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1);
    __m256i halves = _mm256_set_m128i(load_half(bytes + 12), load_half(bytes));
    __m256i groups = _mm256_shuffle_epi8(halves, _mm256_set_m128i(order, order));
    __m256i first = _mm256_srli_epi32(groups, 18);
    __m256i second = _mm256_and_si256(_mm256_srli_epi32(groups, 4), _mm256_set1_epi32(0x3f00));
    __m256i third = _mm256_and_si256(_mm256_slli_epi32(groups, 10), _mm256_set1_epi32(0x3f0000));
    __m256i fourth = _mm256_and_si256(_mm256_slli_epi32(groups, 24), _mm256_set1_epi32(0x3f000000));
    return _mm256_or_si256(_mm256_or_si256(first, second), _mm256_or_si256(third, fourth));
}

/* Maps the values from `sextet` up to the base64 characters from `digit` up. */
AVX2 static inline __m256i shift_from(__m256i shifts, __m256i sextets, uint8_t sextet,
                                      uint8_t digit)
{
    __m256i reached = _mm256_cmpgt_epi8(sextets, all((uint8_t)(sextet - 1)));
    return _mm256_blendv_epi8(shifts, all((uint8_t)(digit - sextet)), reached);
}

AVX2 uint8_t *bl_put_base64_avx2(uint8_t *out, bl_span bytes)
{
    size_t at = 0;
    for (; bytes.size - at >= 28; at += 24) {
        __m256i sextets = load_sextets(bytes.data + at);
        __m256i shifts = shift_from(all('A'), sextets, 26, 'a');
        shifts = shift_from(shifts, sextets, 52, '0');
        shifts = shift_from(shifts, sextets, 62, '+');
        shifts = shift_from(shifts, sextets, 63, '/');
        store(out, _mm256_add_epi8(sextets, shifts));
        out += BL_VECTOR_SIZE;
    }
    return bl_put_base64_portable(out, bl_span_of(bytes.data + at, bytes.size - at));
}

#endif
