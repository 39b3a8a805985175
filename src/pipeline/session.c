#include "pipeline/session.h"

#include "client/clock.h"
#include "pipeline/state_import.h"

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

static bl_status scan_store(void *user, const char *prefix, bl_record_fn *visit, void *visitor,
                            bl_error *err)
{
    bl_store *store = user;
    return store->scan(store, prefix, visit, visitor, err);
}

bl_status bl_capture_open_on(const bl_context *context, bl_store *store, bl_capture **out,
                             bl_error *err)
{
    bl_stored stored = {scan_store, store};
    bl_status status = store ? bl_import_finish(context, store, err) : BL_OK;
    if (status != BL_OK)
        return status;
    return bl_capture_open(context, store ? &stored : NULL, out, err);
}

bool bl_patience_left(bl_patience *patience, int *wait_ms)
{
    *wait_ms = BL_STOP_CHECK_MS;
    if (patience->timeout_ms < 0)
        return true;
    uint64_t now = bl_clock_ms();
    if (patience->deadline_ms == 0)
        patience->deadline_ms = now + (uint64_t)patience->timeout_ms;
    if (now >= patience->deadline_ms)
        return false;
    if (patience->deadline_ms - now < BL_STOP_CHECK_MS)
        *wait_ms = (int)(patience->deadline_ms - now);
    return true;
}
