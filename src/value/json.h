/* MySQL's binary JSON and its partial updates. */
#ifndef BL_VALUE_JSON_H
#define BL_VALUE_JSON_H

#include "base/buffer.h"

enum {
    BL_JSON_MAX_DEPTH = 200 /* the server stops at 100 */
};

/* Appends the document as SELECT prints it, in valid UTF-8. No bytes at all are JSON's null. */
BL_MUST_USE bl_status bl_json_print(bl_span document, bl_buffer *out, bl_error *err);

/* Without spaces, and with Debezium's spelling of scalars. No bytes give no text. */
BL_MUST_USE bl_status bl_json_print_for_debezium(bl_span document, bl_buffer *out, bl_error *err);

/* Takes the spaces out of printed text from `start` on, and writes \u001F for \u001f. */
void bl_json_respell_for_debezium(bl_buffer *text, size_t start);

/* Applies logged edits to `text`, a document printed in either way. `work` is scratch space. */
BL_MUST_USE bl_status bl_json_diff_apply(bl_span diff, bl_buffer *text, bl_buffer *work,
                                         bl_error *err);

/* Appends the edits as [{"op":…,"path":…,"value":…},…]. */
BL_MUST_USE bl_status bl_json_diff_print(bl_span diff, bl_buffer *out, bl_error *err);

#endif
