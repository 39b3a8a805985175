/* The state's records are JSON. These take the sharp edges off jansson. */
#ifndef BL_BASE_JSON_H
#define BL_BASE_JSON_H

#include <jansson.h>

#include "base/journal.h"

/* A string, in which bytes become '?' if they are not UTF-8. NULL for NULL. */
json_t *bl_json_text(const char *text);

/* Any bytes, as a string of hexadecimal digits. */
json_t *bl_json_hex(bl_span bytes);

/* NULL unless it is JSON. */
json_t *bl_json_load(bl_span text);

/* Appends the value and frees it. NULL, from a failed json_pack, marks the buffer as failed. */
void bl_buffer_json(bl_buffer *out, json_t *value);

/* Likewise. */
void bl_journal_put_json(bl_journal *journal, const char *key, json_t *value);

/* The error for a record that cannot be understood. */
bl_status bl_fail_record(const char *key, bl_error *err);

#endif
