/* Sends a record as a Kafka message, as a line with its value, or as a line with all its parts. */
#ifndef BL_FORMAT_ENVELOPE_H
#define BL_FORMAT_ENVELOPE_H

#include "capture/change.h"
#include "format/batch.h"

/* Zero it, and set one of the two switches or neither. */
typedef struct bl_envelope {
    bool messages;
    bool keyed_lines;
    bl_buffer key; /* empty for none */
    bl_buffer value;
    bl_buffer cursor;
} bl_envelope;

void bl_envelope_clear(bl_envelope *envelope);

static inline bool bl_envelope_has_keys(const bl_envelope *envelope)
{
    return envelope->messages || envelope->keyed_lines;
}

/* Where to append the record's value. Appending nothing makes a tombstone. */
bl_buffer *bl_envelope_open(bl_envelope *envelope, bl_batch *batch);

/* `message` brings the topic and headers. `change` may be NULL. */
void bl_envelope_send(bl_envelope *envelope, bl_message *message, const bl_change *change,
                      bl_batch *batch);

#endif
