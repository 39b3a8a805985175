/* Wraps a record as a Kafka message, a line with just the value, or a --with-keys line. */
#ifndef BL_FORMAT_ENVELOPE_H
#define BL_FORMAT_ENVELOPE_H

#include "change/change.h"
#include "format/batch.h"

/* Zero it, and set at most one of `messages` and `keyed_lines`. */
typedef struct bl_envelope {
    bool messages;
    bool keyed_lines;
    bl_buffer key;
    bl_buffer value;
    bl_buffer cursor;
} bl_envelope;

void bl_envelope_clear(bl_envelope *envelope);

static inline bool bl_envelope_has_keys(const bl_envelope *envelope)
{
    return envelope->messages || envelope->keyed_lines;
}

/* Returns the buffer for the record's value. */
bl_buffer *bl_envelope_open(bl_envelope *envelope, bl_batch *batch);

/* It adds the cursor and table of `change`, which may be NULL, to `message`. */
void bl_envelope_send(bl_envelope *envelope, bl_message *message, const bl_change *change,
                      bl_batch *batch);

/* Sets `db`, `table` and `origin`. */
void bl_message_set_source(bl_message *message, const bl_change *change);

/* A key or value as JSON, and a whole message as a line of --with-keys. */
void bl_write_part(bl_buffer *out, bl_span part, bl_part_form form);
void bl_write_keyed_line(bl_buffer *out, const bl_message *message);

#endif
