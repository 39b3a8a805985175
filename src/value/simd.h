/* Portable and AVX2 versions of UTF-8 validation, JSON escaping and base64. Tests compare them. */
#ifndef BL_VALUE_SIMD_H
#define BL_VALUE_SIMD_H

#include "base/span.h"
#include "value/vector.h"

bool bl_utf8_valid_portable(bl_span text);
uint8_t *bl_put_escaped_portable(uint8_t *out, bl_span text);
uint8_t *bl_put_base64_portable(uint8_t *out, bl_span bytes);

/* What follows the backslash in an escape of two bytes, or else 0. */
extern const uint8_t bl_escape_letters[128];

/* Writes the JSON escape of a quote, a backslash or a control character. */
uint8_t *bl_put_escape(uint8_t *out, uint8_t character);

#ifdef BL_HAVE_AVX2

enum {
    BL_VECTOR_SIZE = 32
};

static inline bool bl_has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

/* Each needs at least BL_VECTOR_SIZE bytes of input. */
bool bl_utf8_valid_avx2(bl_span text);
uint8_t *bl_put_escaped_avx2(uint8_t *out, bl_span text);
uint8_t *bl_put_base64_avx2(uint8_t *out, bl_span bytes);
#endif

#endif
