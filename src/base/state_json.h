/* Helpers around jansson for the state's JSON records. */
#ifndef BL_BASE_STATE_JSON_H
#define BL_BASE_STATE_JSON_H

#include <jansson.h>

#include "base/journal.h"
#include "base/text_list.h"

/* A JSON string. If the text is not UTF-8, non-ASCII bytes become '?'. NULL for NULL. */
json_t *bl_json_text(const char *text);

/* An array of strings, and back. bl_json_read_texts is false for any other value. */
json_t *bl_json_texts(const bl_text_list *list);
bool bl_json_read_texts(const json_t *array, bl_text_list *list);

/* Any bytes, as a string of hexadecimal digits. */
json_t *bl_json_hex(bl_span bytes);

/* NULL if the text is not valid JSON. */
json_t *bl_json_load(bl_span text);

/* Appends the value and frees it. NULL, from a failed json_pack, marks the buffer as failed. */
void bl_buffer_json(bl_buffer *out, json_t *value);

/* Puts the value in the journal and frees it. NULL marks the journal as failed. */
void bl_journal_put_json(bl_journal *journal, const char *key, json_t *value);

/* Sets the error for a state record that cannot be parsed. */
bl_status bl_fail_record(const char *key, bl_error *err);

#endif
