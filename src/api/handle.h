/* What the public handles have in common. */
#ifndef BL_API_HANDLE_H
#define BL_API_HANDLE_H

#include "base/context.h"

/* Checks the options and gives the context its own copy of them. */
BL_MUST_USE bl_status bl_context_init(bl_context *context, const bl_config *config, bl_error *err);
void bl_context_clear(bl_context *context);

/* A caller's timeout, split into short waits so that stop requests are noticed. */
typedef struct bl_timeout {
    int timeout_ms;
    uint64_t deadline_ms; /* 0 until the first wait, so the fast path reads no clock */
} bl_timeout;

/* After BL_AGAIN: sets how long the next wait may be. False when the time is up. */
bool bl_timeout_next_wait(bl_timeout *timeout, int *wait_ms);

#endif
