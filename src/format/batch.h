/* Formatted records on their way to a sink: lines of text, or messages for Kafka. */
#ifndef BL_FORMAT_BATCH_H
#define BL_FORMAT_BATCH_H

#include "base/buffer.h"
#include "base/reader.h"

typedef enum bl_batch_kind {
    BL_BATCH_LINES,
    BL_BATCH_MESSAGES /* each with a topic, a key, a value and headers */
} bl_batch_kind;

typedef struct bl_batch {
    bl_buffer bytes;     /* lines, or what bl_batch_add wrote */
    size_t record_start; /* offset where the record being added starts */

    /* Sends the bytes to the sink and leaves an empty buffer. May be NULL. */
    bl_status (*flush)(void *user, bl_error *err);
    void *user;
} bl_batch;

/* For a line that is too long to buffer. Flushed bytes cannot be discarded after an error. */
BL_MUST_USE static inline bl_status bl_batch_flush(bl_batch *batch, bl_error *err)
{
    bl_status status = bl_buffer_check(&batch->bytes, err);
    if (status != BL_OK)
        return status;
    batch->record_start = 0;
    return batch->flush(batch->user, err);
}

enum {
    BL_MESSAGE_MAX_HEADERS = 8
};

typedef struct bl_message_header {
    bl_span name;
    bl_span value;
} bl_message_header;

/* Why a compacted topic may keep a key that the table no longer has. */
typedef enum bl_stale_keys {
    BL_STALE_KEYS_NONE,
    BL_STALE_KEYS_NO_TOMBSTONES,
    BL_STALE_KEYS_TRUNCATE
} bl_stale_keys;

/* A key or value whose `data` is NULL is Kafka's null. */
typedef struct bl_message {
    bl_span topic;
    bl_span key;
    bl_span value;
    bl_span cursor; /* identifies the change in errors */
    bl_message_header headers[BL_MESSAGE_MAX_HEADERS];
    size_t header_count;
    bool first_partition;
    bl_stale_keys stale_keys;
} bl_message;

/* Copies the message into the batch. */
void bl_batch_add(bl_batch *batch, const bl_message *message);

/* Reads the next message from a batch's bytes. False at the end. */
bool bl_batch_next(bl_reader *in, bl_message *message);

#endif
