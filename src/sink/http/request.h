/* One POST of the HTTP sink: its lines, and the key by which a receiver knows a repeat. */
#ifndef BL_SINK_HTTP_REQUEST_H
#define BL_SINK_HTTP_REQUEST_H

#include <sodium.h>

#include "binlane/changes.h"
#include "format/batch.h"
#include "http/retry.h"

/* A zeroed struct can be cleared. */
typedef struct bl_post {
    crypto_generichash_state hash;
    bl_http_service service;
    const char **headers; /* the user's, and then two of ours */
    size_t header_count;
    bl_buffer body;
    uint64_t count;                    /* of records in the body */
    char first_cursor[BL_CURSOR_SIZE]; /* "" for a heartbeat */
    bl_buffer last_cursor;
    uint64_t repeats; /* records before the last that have its cursor */
} bl_post;

/* `*url` must outlive it. */
BL_MUST_USE bl_status bl_post_init(bl_post *post, const bl_context *context, const char *const *url,
                                   bl_error *err);
void bl_post_clear(bl_post *post);

/* Whether a later run makes the same record again. One of a snapshot or a heartbeat is not. */
bool bl_post_is_repeatable(const bl_message *message);

void bl_post_add(bl_post *post, const bl_message *message);

/* Empties it, once the receiver has accepted it. BL_BLOCKED for a lasting refusal. */
BL_MUST_USE bl_status bl_post_send(bl_post *post, bl_error *err);

#endif
