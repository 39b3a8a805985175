/* Decodes the rows of deferred events, and writes their records. Each thread has its own. */
#ifndef BL_PIPELINE_ENCODER_H
#define BL_PIPELINE_ENCODER_H

#include "capture/deferred.h"
#include "format/formatter.h"

typedef struct bl_encoder {
    bl_formatter *formatter; /* borrowed */
    bl_json_style json_style;
    bl_rows *decoder;
    bl_buffer masked_rows;
    bool is_refused; /* the last error was the format's, and not the decoder's */

    /* If this is set while a row is written, its records are dropped as after an error. */
    bool gives_up;
} bl_encoder;

BL_MUST_USE bl_status bl_encoder_init(bl_encoder *encoder, bl_formatter *formatter,
                                      bl_json_style json_style, bl_error *err);
void bl_encoder_clear(bl_encoder *encoder);

/*
 * Takes rows off the event and appends their records. BL_AGAIN if rows are left and the batch has
 * `limit` bytes. After an error the failing row is the event's next, so another try meets it again.
 */
BL_MUST_USE bl_status bl_encoder_write(bl_encoder *encoder, bl_deferred *event, uint64_t now_ns,
                                       size_t limit, bl_batch *batch, bl_error *err);

#endif
