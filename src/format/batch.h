/* Formatted records on their way to a sink: lines of text, or messages for Kafka. */
#ifndef BL_FORMAT_BATCH_H
#define BL_FORMAT_BATCH_H

#include "base/buffer.h"
#include "base/cursor.h"

typedef struct bl_batch {
    bl_buffer bytes; /* lines, or what bl_batch_add wrote */
    size_t settled;  /* while a record is being added, the bytes that came before it */

    /* Sends the bytes to the sink and leaves an empty buffer. May be NULL. */
    bl_status (*pass_on)(void *user, bl_error *err);
    void *user;
} bl_batch;

/* For a line that is too long to hold whole. What was passed on cannot be taken back. */
BL_MUST_USE static inline bl_status bl_batch_pass_on(bl_batch *batch, bl_error *err)
{
    bl_status status = bl_buffer_check(&batch->bytes, err);
    if (status != BL_OK)
        return status;
    batch->settled = 0;
    return batch->pass_on(batch->user, err);
}

enum {
    BL_MESSAGE_MAX_HEADERS = 8
};

typedef struct bl_message_header {
    bl_span name;
    bl_span value;
} bl_message_header;

/* A key or value whose `data` is NULL is Kafka's null. */
typedef struct bl_message {
    bl_span topic;
    bl_span key;
    bl_span value;
    bl_span cursor; /* names the change in errors */
    bl_message_header headers[BL_MESSAGE_MAX_HEADERS];
    size_t header_count;
    bool first_partition;
} bl_message;

/* Copies the message into the batch. */
void bl_batch_add(bl_batch *batch, const bl_message *message);

/* Takes the next message from a cursor over a batch's bytes. False at the end. */
bool bl_batch_next(bl_cursor *in, bl_message *message);

#endif
