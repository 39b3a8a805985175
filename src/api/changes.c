#include "binlane/changes.h"

#include <stdlib.h>

#include "api/handle.h"
#include "capture/capture.h"
#include "debezium/offset.h"
#include "debezium/properties.h"
#include "format/formatter.h"
#include "sink/memory_store.h"
#include "sink/sqlite_store.h"

struct bl_changes {
    bl_context context;
    bl_store *store;
    bl_capture *capture;
    bl_journal journal; /* kept after a failed commit, for the next one */
    bl_error failure;
    bool start_handled; /* the start is saved, or the caller has a change and must commit */
    bool caller_stores;
    bl_buffer checkpoint;
    bl_formatter *formatter; /* NULL until JSON is asked for */
    bl_batch json;
};

static bl_status open_capture(bl_changes *changes, bl_error *err)
{
    const bl_context *context = &changes->context;
    bl_store *store = changes->store;
    /* Ignoring a transform could show a column that it hides. */
    if (bl_connector_value(context->config, "transforms").size > 0)
        return bl_fail(err, BL_USAGE, "a connector's transforms apply to records, not to changes");
    bl_status status = store ? bl_import_finish(context, store, err) : BL_OK;
    if (status == BL_OK)
        status = bl_capture_open(context, (bl_needs){0}, store, &changes->capture, err);
    if (bl_is_error(status) && store)
        bl_stop_record_failed_start(context, store, err);
    return status;
}

/* `checkpoint` is NULL unless the caller stores it. */
static bl_status open_changes(const bl_config *config, const bl_span *checkpoint, bl_changes **out,
                              bl_error *err)
{
    if (checkpoint && config->state)
        return bl_fail(err, BL_USAGE, "give either a state file or a checkpoint");
    bl_changes *changes = calloc(1, sizeof *changes);
    if (!changes)
        return bl_fail_memory(err);
    changes->caller_stores = changes->start_handled = checkpoint != NULL;
    bl_status status = bl_context_init(&changes->context, config, err);
    if (status == BL_OK && checkpoint)
        status = bl_memory_store_open(*checkpoint, &changes->store, err);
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

bl_status bl_changes_open(const bl_config *config, bl_changes **out, bl_error *err)
{
    return open_changes(config, NULL, out, err);
}

bl_status bl_changes_open_at(const bl_config *config, const void *checkpoint, size_t size,
                             bl_changes **out, bl_error *err)
{
    return open_changes(config, &(bl_span){checkpoint, size}, out, err);
}

void bl_changes_free(bl_changes *changes)
{
    if (!changes)
        return;
    bl_journal_clear(&changes->journal);
    bl_buffer_clear(&changes->checkpoint);
    bl_buffer_clear(&changes->json.bytes);
    bl_formatter_free(changes->formatter);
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
            /* The caller may take any time before the next call. */
            bl_capture_release_server(changes->capture);
            return status;
        }
    }
    bl_capture_end_reading(changes->capture);
    *err = changes->failure;
    return status;
}

/* Without this, a commit before the first read would leave the next run to a later "now". */
static bl_status reach_start(bl_changes *changes, bl_error *err)
{
    if (bl_is_error(changes->failure.status))
        return BL_OK;
    bl_status status = bl_capture_reach_start(changes->capture, err);
    if (bl_is_error(status))
        changes->failure = *err;
    return status == BL_STOPPED ? BL_OK : status;
}

static bl_status save(bl_changes *changes, bl_error *err)
{
    if (reach_start(changes, err) != BL_OK)
        return bl_failure(err);
    if (bl_capture_can_save(changes->capture))
        bl_capture_save(changes->capture, &changes->journal);
    if (!changes->journal.first && !changes->journal.failed)
        return BL_OK;
    bl_status status = changes->store->commit(changes->store, &changes->journal, true, err);
    if (status == BL_OK)
        bl_journal_clear(&changes->journal);
    return status;
}

bl_status bl_changes_commit(bl_changes *changes, bl_error *err)
{
    if (changes->caller_stores)
        return bl_fail(err, BL_USAGE, "there is no state file: take the checkpoint and store it");
    if (!changes->store)
        return bl_fail(err, BL_USAGE, "there is nowhere to commit to: set the state option");
    return save(changes, err);
}

bl_status bl_changes_checkpoint(bl_changes *changes, const void **data, size_t *size, bl_error *err)
{
    if (!changes->caller_stores)
        return bl_fail(err, BL_USAGE,
                       "this stream was opened without a checkpoint; give an empty one at first");
    if (save(changes, err) != BL_OK)
        return bl_failure(err);
    if (bl_capture_checkpoint_blocked(changes->capture))
        return BL_AGAIN;
    bl_status status = bl_memory_store_save(changes->store, &changes->checkpoint, err);
    *data = changes->checkpoint.data;
    *size = changes->checkpoint.size;
    return status;
}

bl_status bl_changes_json(bl_changes *changes, const bl_change *change, const char **json,
                          bl_error *err)
{
    bl_buffer *text = &changes->json.bytes;
    bl_status status = BL_OK;
    if (!changes->formatter)
        status = bl_formatter_new(&bl_json_format, &changes->context, BL_BATCH_LINES,
                                  &changes->formatter, err);
    bl_buffer_reset(text);
    if (status == BL_OK)
        status = bl_formatter_write(changes->formatter, change, 0, &changes->json, err);
    if (status != BL_OK)
        return status;
    text->data[text->size - 1] = '\0'; /* in place of the line's end */
    *json = (const char *)text->data;
    return BL_OK;
}

void bl_changes_stop(bl_changes *changes)
{
    atomic_store(&changes->context.stop, true);
}
