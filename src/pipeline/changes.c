#include "binlane/changes.h"

#include <stdlib.h>

#include "pipeline/session.h"

struct bl_changes {
    bl_context context;
    bl_store *store;
    bl_capture *capture;
    bl_journal journal; /* kept after a failed commit, for the next one */
    bl_error failure;
    bool start_settled; /* the start is saved, or a change is out and the caller must commit */
};

bl_status bl_changes_open(const bl_config *config, bl_changes **out, bl_error *err)
{
    bl_changes *changes = calloc(1, sizeof *changes);
    if (!changes)
        return bl_fail_memory(err);
    bl_status status = bl_context_init(&changes->context, config, err);
    if (status == BL_OK && config->state)
        status = bl_sqlite_store_open(config->state, BL_STORE_CREATE, &changes->store, err);
    if (status == BL_OK)
        status = bl_capture_open_on(&changes->context, changes->store, &changes->capture, err);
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

/* Unless the start is saved, a crash over the first change would begin again at a later "now". */
static bl_status advance(bl_changes *changes, int wait_ms, const bl_change **change, bl_error *err)
{
    bl_status status = bl_capture_next(changes->capture, wait_ms, change, err);
    if (changes->start_settled || !changes->store)
        return status;
    bool saves = status == BL_AGAIN && bl_capture_can_save(changes->capture);
    changes->start_settled = saves || status == BL_OK;
    return saves && bl_changes_commit(changes, err) != BL_OK ? bl_failure(err) : status;
}

bl_status bl_changes_next(bl_changes *changes, int timeout_ms, const bl_change **change,
                          bl_error *err)
{
    bl_patience patience = {.timeout_ms = timeout_ms};
    bl_status status = changes->failure.status;
    for (int wait_ms = 0; !bl_is_error(status);) {
        if (bl_stop_requested(&changes->context) && !bl_capture_owes_change(changes->capture))
            return BL_STOPPED;
        status = advance(changes, wait_ms, change, &changes->failure);
        if (!bl_is_error(status) &&
            (status != BL_AGAIN || !bl_patience_left(&patience, &wait_ms))) {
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
