/* The servers' character sets, and their conversion to UTF-8. */
#ifndef BL_VALUE_CHARSET_H
#define BL_VALUE_CHARSET_H

#include "base/buffer.h"

/* Static, one for each set, so that pointers compare. */
typedef struct bl_charset bl_charset;

/* Each is NULL for an unknown name or id. Names ignore case; "utf8" is utf8mb3. */
const bl_charset *bl_charset_by_name(bl_span name);
const bl_charset *bl_charset_by_collation_id(uint32_t id);

/* A character's utf8mb3_general_ci weight: its upper case, usually without the accent. */
int32_t bl_general_weight(int32_t character);

const char *bl_charset_name(const bl_charset *charset);
bool bl_charset_is_binary(const bl_charset *charset);
unsigned bl_charset_max_bytes(const bl_charset *charset);

/* Whether `text` needs no conversion to be UTF-8. */
bool bl_charset_needs_no_conversion(const bl_charset *charset, bl_span text);

/*
 * Appends `text` as UTF-8, converted as the server would convert it: what is ill-formed or has no
 * Unicode form becomes '?'. Surrogates, which the server passes on as invalid UTF-8, are joined
 * when they pair up and become U+FFFD otherwise.
 */
BL_MUST_USE bl_status bl_charset_to_utf8(const bl_charset *charset, bl_span text, bl_buffer *out,
                                         bl_error *err);

/* Converts the buffer's bytes from `start` on as utf8mb4, in place, if they are not valid. */
BL_MUST_USE bl_status bl_utf8_repair(bl_buffer *text, size_t start, bl_error *err);

/* For converting many values: caches iconv's handles and results. A zeroed struct is ready. */
typedef struct bl_converter {
    struct bl_multibyte_cache *caches;
} bl_converter;

void bl_converter_clear(bl_converter *converter);
BL_MUST_USE bl_status bl_converter_to_utf8(bl_converter *converter, const bl_charset *charset,
                                           bl_span text, bl_buffer *out, bl_error *err);

#endif
