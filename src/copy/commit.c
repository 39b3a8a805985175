/* From pending changes to statements, and from those to a commit. */
#include "copy/internal.h"

bl_status bl_copy_flush(bl_copy *copy, bl_error *err)
{
    bl_status status = bl_row_batch_write(&copy->batch, err);
    if (status == BL_OK && copy->deleted.count > 0)
        status = bl_copy_cascade(copy, copy->deleted_from, &copy->deleted, NULL, err);
    bl_keyed_list_reset(&copy->deleted);
    copy->deleted_from = NULL;
    return status;
}

/* Adds the statements that store the tables' records, and perhaps the checkpoint. */
static bl_status write_state(bl_copy *copy, bool with_checkpoint, bl_error *err)
{
    bl_journal journal = {0};
    bl_journal_take(&journal, &copy->tables.unsaved);
    if (with_checkpoint)
        bl_capture_save(copy->capture, &journal);
    bl_target_state_begin(&copy->state);
    bl_status status = bl_journal_each(&journal, bl_target_state_put, &copy->state, err);
    bl_journal_clear(&journal);
    return status;
}

static void count_commit(bl_copy *copy)
{
    copy->commits++;
    copy->has_changes = false;
}

bl_status bl_copy_commit(bl_copy *copy, bl_error *err)
{
    bl_status status = bl_copy_flush(copy, err);
    if (status == BL_OK)
        status = write_state(copy, true, err);
    if (status == BL_OK)
        status = bl_target_commit(copy->target, err);
    if (status == BL_OK)
        count_commit(copy);
    return status;
}

bl_status bl_copy_run_plan(bl_copy *copy, bool with_checkpoint, bl_error *err)
{
    bool commits = copy->target->dialect->ddl_commits && !bl_plan_is_empty(&copy->plan);
    bl_status status = commits ? write_state(copy, with_checkpoint, err) : BL_OK;
    if (status == BL_OK)
        status = bl_target_state_run_plan(&copy->state, &copy->plan, err);
    if (status == BL_OK && commits && with_checkpoint)
        count_commit(copy);
    bl_map_clear(&copy->vacated, NULL);
    return status;
}

uint64_t bl_copy_commits(const bl_copy *copy)
{
    return copy->commits;
}
