/* Any value as plain text: what a record holds, without JSON's quotes and escapes. */
#ifndef BL_VALUE_TEXT_H
#define BL_VALUE_TEXT_H

#include "base/buffer.h"
#include "value/value.h"

/*
 * Binary and raw values give base64, a geometry {"srid":…,"wkb":"…"} and a vector a JSON array.
 * NULL and absent values give nothing.
 */
void bl_value_write_text(const bl_value *value, bl_buffer *out);

/* The same in two steps. See escape.h for how bl_put_ functions work. */
size_t bl_value_text_room(const bl_value *value);
uint8_t *bl_put_value_text(uint8_t *out, const bl_value *value);

/* A JSON number, or a string for what is not finite. */
uint8_t *bl_put_json_float(uint8_t *out, float number);

#endif
