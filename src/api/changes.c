#include "binlane/changes.h"

#include <stdlib.h>

#include "api/handle.h"
#include "capture/capture.h"
#include "debezium/offset.h"
#include "sink/sqlite_store.h"

struct bl_changes {
    bl_context context;
    bl_store *store;
    bl_capture *capture;
    bl_journal journal; /* kept after a failed commit, for the next one */
    bl_error failure;
    bool start_handled; /* the start is saved, or the caller has a change and must commit */
};

static bl_status open_capture(bl_changes *changes, bl_error *err)
{
    const bl_context *context = &changes->context;
    bl_store *store = changes->store;
    bl_status status = store ? bl_import_finish(context, store, err) : BL_OK;
    if (status == BL_OK)
        status = bl_capture_open(context, (bl_needs){0}, store, &changes->capture, err);
    if (bl_is_error(status) && store)
        bl_stop_record_failed_start(context, store, err);
    return status;
}

bl_status bl_changes_open(const bl_config *config, bl_changes **out, bl_error *err)
{
    bl_changes *changes = calloc(1, sizeof *changes);
    if (!changes)
        return bl_fail_memory(err);
    bl_status status = bl_context_init(&changes->context, config, err);
    if (status == BL_OK && config->state)
        status = bl_sqlite_store_open(config->state, BL_STORE_CREATE, &changes->store, err);
    if (status == BL_OK)
        status = open_capture(changes, err);
    if (status != BL_OK) {
        bl_changes_free(changes);
        return status;
    }
    *out = changes;
    return BL_OK;
}

void bl_changes_free(bl_changes *changes)
{
    if (!changes)
        return;
    bl_journal_clear(&changes->journal);
    bl_capture_free(changes->capture);
    bl_store_free(changes->store);
    bl_context_clear(&changes->context);
    free(changes);
}

/* Saves the start, or a crash while handling the first change would restart at a later "now". */
static bl_status advance(bl_changes *changes, int wait_ms, const bl_change **change, bl_error *err)
{
    bl_status status = bl_capture_next(changes->capture, wait_ms, change, err);
    if (bl_is_error(status) && changes->store)
        bl_stop_record(&changes->context, changes->store, bl_capture_stop(changes->capture));
    if (changes->start_handled || !changes->store)
        return status;
    bool saves = status == BL_AGAIN && bl_capture_can_save(changes->capture);
    changes->start_handled = saves || status == BL_OK;
    return saves && bl_changes_commit(changes, err) != BL_OK ? bl_failure(err) : status;
}

bl_status bl_changes_next(bl_changes *changes, int timeout_ms, const bl_change **change,
                          bl_error *err)
{
    bl_timeout timeout = {.timeout_ms = timeout_ms};
    bl_status status = changes->failure.status;
    for (int wait_ms = 0; !bl_is_error(status);) {
        if (bl_stop_requested(&changes->context) &&
            !bl_capture_has_pending_change(changes->capture))
            return BL_STOPPED;
        status = advance(changes, wait_ms, change, &changes->failure);
        if (!bl_is_error(status) &&
            (status != BL_AGAIN || !bl_timeout_next_wait(&timeout, &wait_ms))) {
            changes->failure.status = BL_OK;
            return status;
        }
    }
    *err = changes->failure;
    return status;
}

bl_status bl_changes_commit(bl_changes *changes, bl_error *err)
{
    if (!changes->store)
        return bl_fail(err, BL_USAGE, "there is nowhere to commit to: set the state option");
    if (bl_capture_can_save(changes->capture))
        bl_capture_save(changes->capture, &changes->journal);
    if (!changes->journal.first && !changes->journal.failed)
        return BL_OK;
    bl_status status = changes->store->commit(changes->store, &changes->journal, true, err);
    if (status == BL_OK)
        bl_journal_clear(&changes->journal);
    return status;
}

void bl_changes_stop(bl_changes *changes)
{
    atomic_store(&changes->context.stop, true);
}
