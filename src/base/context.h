/* What every layer of one open stream shares: its options, its log and the request to stop. */
#ifndef BL_BASE_CONTEXT_H
#define BL_BASE_CONTEXT_H

#include <stdatomic.h>

#include "base/config.h"
#include "base/error.h"

typedef struct bl_context {
    const bl_config *config;
    atomic_bool stop;
} bl_context;

/* A wait looks at the stop request at least this often, and then returns BL_STOPPED. */
enum {
    BL_STOP_CHECK_MS = 100
};

static inline bool bl_stop_requested(const bl_context *context)
{
    return atomic_load_explicit(&context->stop, memory_order_relaxed);
}

/* For a context with its own copy of the options, before any other thread reads them. */
void bl_context_fold_names(const bl_context *context);

/* Comes before each wait. It can lead to a stop request. */
void bl_announce_wait(const bl_context *context);

BL_PRINTF(3, 4) void bl_log(const bl_context *context, bl_log_level level, const char *format, ...);

#endif
