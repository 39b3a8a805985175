/* Names and values in MySQL's SQL. The session must use utf8mb4, and no NO_BACKSLASH_ESCAPES. */
#ifndef BL_VALUE_SQL_TEXT_H
#define BL_VALUE_SQL_TEXT_H

#include "base/buffer.h"

/* Appends `name` in backticks. */
void bl_sql_identifier(bl_buffer *sql, const char *name);

/* Appends a string literal, on one line. */
void bl_sql_string(bl_buffer *sql, bl_span text);

/* The same for a script, which a terminal may show: text with control characters is in hex. */
void bl_sql_printable_string(bl_buffer *sql, bl_span text);

/* Appends X'…'. */
void bl_sql_hex(bl_buffer *sql, bl_span bytes);

/* Appends a line that starts with "-- ". Text past `limit` bytes is cut off. */
void bl_sql_comment(bl_buffer *sql, bl_span text, size_t limit);

/* sql_json.c. A document is as bl_json_print or bl_json_print_typed gives it. */

/* Whether MySQL gets the same document by parsing its text. */
bool bl_sql_json_is_plain(bl_span document);

/* Appends an expression of the type JSON. */
void bl_sql_json(bl_buffer *sql, bl_span document);

#endif
