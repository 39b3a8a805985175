#include "api/handle.h"

#include "api/option_values.h"
#include "capture/capture.h"
#include "os/clock.h"

bl_status bl_context_init(bl_context *context, const bl_config *config, bl_error *err)
{
    atomic_init(&context->stop, false);
    if (bl_capture_check_options(config, err) != BL_OK)
        return bl_failure(err);
    context->config = bl_config_copy(config);
    return context->config ? BL_OK : bl_fail_memory(err);
}

void bl_context_clear(bl_context *context)
{
    bl_config_free((bl_config *)context->config);
}

bool bl_timeout_next_wait(bl_timeout *timeout, int *wait_ms)
{
    *wait_ms = BL_STOP_CHECK_MS;
    if (timeout->timeout_ms < 0)
        return true;
    uint64_t now = bl_clock_ms();
    if (timeout->deadline_ms == 0)
        timeout->deadline_ms = now + (uint64_t)timeout->timeout_ms;
    if (now >= timeout->deadline_ms)
        return false;
    if (timeout->deadline_ms - now < BL_STOP_CHECK_MS)
        *wait_ms = (int)(timeout->deadline_ms - now);
    return true;
}
