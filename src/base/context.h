/* Shared by every layer of an open stream: its options, log function and stop flag. */
#ifndef BL_BASE_CONTEXT_H
#define BL_BASE_CONTEXT_H

#include <stdatomic.h>

#include "base/config.h"
#include "base/error.h"

typedef struct bl_context {
    const bl_config *config;
    atomic_bool stop;
} bl_context;

/* Every wait checks the stop flag at least this often, and returns BL_STOPPED if it is set. */
enum {
    BL_STOP_CHECK_MS = 100
};

static inline bool bl_stop_requested(const bl_context *context)
{
    return atomic_load_explicit(&context->stop, memory_order_relaxed);
}

/* Calls the user's wait callback, which may request a stop. Call it before each blocking wait. */
void bl_before_wait(const bl_context *context);

BL_PRINTF(3, 4) void bl_log(const bl_context *context, bl_log_level level, const char *format, ...);

#endif
