/* Judges fuzz targets' output by another JSON reader. */
#ifndef BL_TESTS_VALID_JSON_H
#define BL_TESTS_VALID_JSON_H

#include <jansson.h>
#include <stdlib.h>

#include "base/span.h"

static inline void require_valid_json(bl_span text)
{
    json_error_t error;
    json_t *parsed = json_loadb((const char *)text.data, text.size,
                                JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    /* A zero byte in a key is valid JSON that jansson cannot hold. */
    if (!parsed && json_error_code(&error) != json_error_null_byte_in_key)
        abort();
    json_decref(parsed);
}

#endif
