/* Formatted records on their way to a sink: lines of text, or messages for Kafka. */
#ifndef BL_FORMAT_BATCH_H
#define BL_FORMAT_BATCH_H

#include "base/buffer.h"
#include "base/reader.h"

typedef enum bl_batch_kind {
    BL_BATCH_LINES,
    BL_BATCH_MESSAGES, /* each with a topic, a key, a value and headers */
    BL_BATCH_REQUESTS  /* messages that the sink turns into lines, as it needs their cursors */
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

typedef struct bl_message_header {
    bl_span name;
    bl_span value; /* null if its `data` is NULL */
} bl_message_header;

/* Appends to what becomes a message's `headers`. */
void bl_headers_add(bl_buffer *headers, bl_message_header header);

/* Reads the next of a message's `headers`. False at the end. */
bool bl_headers_next(bl_reader *in, bl_message_header *header);

/* Why a compacted topic may keep a key that the table no longer has. */
typedef enum bl_stale_keys {
    BL_STALE_KEYS_NONE,
    BL_STALE_KEYS_NO_TOMBSTONES,
    BL_STALE_KEYS_TRUNCATE
} bl_stale_keys;

/* How a key or value goes into a line of JSON. */
typedef enum bl_part_form {
    BL_PART_JSON,
    BL_PART_TEXT,  /* as a string */
    BL_PART_BINARY /* as a string in base64 */
} bl_part_form;

/* A key or value whose `data` is NULL is Kafka's null. */
typedef struct bl_message {
    bl_span topic;
    bl_span key;
    bl_span value;
    bl_span headers;
    bl_span cursor; /* this, `db` and `table` identify the change; empty where they do not apply */
    bl_span db;
    bl_span table;
    uint64_t origin;      /* the change's server id and time, to tell logs apart */
    int64_t timestamp_ms; /* 0 for the time of sending */
    bool has_partition;   /* otherwise the key chooses one */
    int32_t partition;
    bl_part_form key_form;
    bl_part_form value_form;
    bl_stale_keys stale_keys;
} bl_message;

/* Copies the message into the batch. */
void bl_batch_add(bl_batch *batch, const bl_message *message);

/* Reads the next message from a batch's bytes. False at the end. */
bool bl_batch_next(bl_reader *in, bl_message *message);

#endif
