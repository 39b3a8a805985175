/* What the public handles have in common. */
#ifndef BL_PIPELINE_SESSION_H
#define BL_PIPELINE_SESSION_H

#include "capture/capture.h"
#include "state/store.h"

/* Checks the options and gives the context its own copy of them. */
BL_MUST_USE bl_status bl_context_init(bl_context *context, const bl_config *config, bl_error *err);
void bl_context_clear(bl_context *context);

/* `store` may be NULL. */
BL_MUST_USE bl_status bl_capture_open_on(const bl_context *context, bl_store *store,
                                         bl_capture **out, bl_error *err);

/* A caller's timeout, spent over several waits. */
typedef struct bl_patience {
    int timeout_ms;
    uint64_t deadline_ms; /* 0 until the first wait, so that a ready answer reads no clock */
} bl_patience;

/* After BL_AGAIN: sets how long the next wait may be. False when the time is up. */
bool bl_patience_left(bl_patience *patience, int *wait_ms);

#endif
