#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

void bl_before_wait(const bl_context *context)
{
    const bl_config *config = context->config;
    if (config->wait && !config->wait(config->wait_user))
        atomic_store(&((bl_context *)context)->stop, true);
}

void bl_log(const bl_context *context, bl_log_level level, const char *format, ...)
{
    const bl_config *config = context->config;
    if (!config->log)
        return;
    char message[BL_ERROR_SIZE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    config->log(config->log_user, level, message);
}
