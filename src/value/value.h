/* One typed value. Its bytes are borrowed from the event or from a decoder's scratch space. */
#ifndef BL_VALUE_VALUE_H
#define BL_VALUE_VALUE_H

#include "base/span.h"
#include "binlane/types.h"

struct bl_value {
    bl_value_type type;
    union {
        int64_t integer;
        uint64_t natural;
        float single;
        double real;
        bl_time time;
        bl_span bytes; /* all other types; see bl_value_type */
    };
};

static inline bool bl_value_has_bytes(const bl_value *value)
{
    return value->type >= BL_VALUE_TEXT || value->type == BL_VALUE_DECIMAL;
}

/*
 * Detects a value that the decoder copied because an update left it unchanged. Equal values that
 * are not copies may give false.
 */
static inline bool bl_value_is_copy(const bl_value *a, const bl_value *b)
{
    return memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) == 0;
}

bool bl_value_equal(const bl_value *a, const bl_value *b);

#endif
