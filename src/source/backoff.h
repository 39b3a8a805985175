/* When to try a lost server again, and when to give up. */
#ifndef BL_SOURCE_BACKOFF_H
#define BL_SOURCE_BACKOFF_H

#include "base/context.h"

/* A zeroed struct has seen no failure. */
typedef struct bl_backoff {
    uint64_t first_failure_ms;
    uint64_t delay_ms;
    uint64_t due_ms;
} bl_backoff;

/* Logs the failure in `err` and sets the next try. BL_FAILED once --retry-for has run out. */
BL_MUST_USE bl_status bl_backoff_fail(bl_backoff *backoff, const bl_context *context,
                                      bl_error *err);

/* BL_OK when the next try is due, or BL_AGAIN after the timeout. A negative one never ends. */
BL_MUST_USE bl_status bl_backoff_wait(const bl_backoff *backoff, const bl_context *context,
                                      int timeout_ms);

#endif
