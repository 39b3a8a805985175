/* MySQL's binary JSON and its partial updates. */
#ifndef BL_VALUE_BINARY_JSON_H
#define BL_VALUE_BINARY_JSON_H

#include "base/buffer.h"

enum {
    BL_JSON_MAX_DEPTH = 200 /* the server stops at 100 */
};

/* Appends the document as SELECT prints it, in valid UTF-8. An empty document is JSON null. */
BL_MUST_USE bl_status bl_json_print(bl_span document, bl_buffer *out, bl_error *err);

/* The same text, escaped as the content of a JSON string. */
BL_MUST_USE bl_status bl_json_print_escaped(bl_span document, bl_buffer *out, bl_error *err);

/* Text that JSON has no syntax for: this mark, one of the letters, and a value without quotes. */
enum {
    BL_JSON_TYPED = '@',
    BL_JSON_TYPED_DECIMAL = 'N',
    BL_JSON_TYPED_DATE = 'D',
    BL_JSON_TYPED_TIME = 'T',
    BL_JSON_TYPED_DATETIME = 'S',
    BL_JSON_TYPED_BYTES = 'B' /* in base64 */
};

/* As bl_json_print, but with such text for the values that keep an SQL type. */
BL_MUST_USE bl_status bl_json_print_typed(bl_span document, bl_buffer *out, bl_error *err);

/* As Java's binlog client prints it: no spaces, Java's numbers. An empty document gives no text. */
BL_MUST_USE bl_status bl_json_print_java_style(bl_span document, bl_buffer *out, bl_error *err);

/* Takes the spaces out of printed text from `start` on, and writes \u001F for \u001f. */
void bl_json_restyle_as_java(bl_buffer *text, size_t start);

/* Applies logged edits to `text`, a document printed in either style. `work` is scratch space. */
BL_MUST_USE bl_status bl_json_diff_apply(bl_span diff, bl_buffer *text, bl_buffer *work,
                                         bl_error *err);

/* Appends the edits as [{"op":…,"path":…,"value":…},…]. */
BL_MUST_USE bl_status bl_json_diff_print(bl_span diff, bl_buffer *out, bl_error *err);

#endif
