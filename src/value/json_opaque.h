/* The values in binary JSON that keep an SQL type: decimals, times and bytes. */
#ifndef BL_VALUE_JSON_OPAQUE_H
#define BL_VALUE_JSON_OPAQUE_H

#include "base/reader.h"
#include "value/decimal.h"

typedef enum bl_json_spelling {
    BL_SPELL_AS_SERVER,
    BL_SPELL_AS_JAVA,
    BL_SPELL_TYPED
} bl_json_spelling;

static inline size_t bl_json_opaque_room(size_t size)
{
    return BL_DECIMAL_ROOM + size + size / 2;
}

/* `type` is a column type. A bad value invalidates the reader. */
uint8_t *bl_put_json_opaque(uint8_t *out, bl_json_spelling spelling, uint8_t type, bl_reader *in);

#endif
