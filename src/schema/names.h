/* Character set conversion and case folding for the names and text in statements. */
#ifndef BL_SCHEMA_NAMES_H
#define BL_SCHEMA_NAMES_H

#include "value/charset.h"

const bl_charset *bl_charset_named(const char *name);

/* Appends `text` as UTF-8, with "?" for what cannot be converted. NULL and binary mean UTF-8. */
void bl_text_to_utf8(const bl_charset *charset, bl_span text, bl_buffer *out);

/* Consumes one character of UTF-8 text. For an invalid byte, consumes it and returns -1. */
int32_t bl_text_next(bl_span *text);

int32_t bl_to_lower(int32_t character);

/* Compares column and key names as the servers do: ignoring case, but not accents. */
bool bl_name_equal(const char *a, const char *b);

/* Frees `*name` and makes it a copy of `text`, which may be `*name`. False if out of memory. */
bool bl_replace_name(char **name, const char *text);

/* Puts a name in lower case. Its size stays the same. */
void bl_name_fold(char *name);

#endif
