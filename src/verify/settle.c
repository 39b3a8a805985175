/*
 * Tells a difference from a change that is on its way. The source is read, then the target once it
 * has caught up, and then the source again. A row that differs from both readings, and that the
 * binlog has not changed in between, is wrong.
 */
#include "verify/internal.h"

enum {
    MAX_ROUNDS = 5
};

typedef struct round_state {
    bl_comparison *work;
    bl_keyed_list before; /* the source's rows */
    bl_keyed_list copied; /* the target's */
    bl_keyed_list after;
    bool is_current; /* the target had all that was logged before `before` was read */
    bl_position from;
} round_state;

static bool agree(bl_comparison *work, const bl_kept_row *a, const bl_kept_row *b)
{
    return bl_count_of(a) == bl_count_of(b) &&
           (!a || !b || bl_rows_agree(work, a->values, b->values));
}

/* To repair, the stream is held at its next transaction, so the rows stay as they were read. */
static bl_status read_target(round_state *now, bl_error *err)
{
    bl_verifier *verifier = now->work->verifier;
    bl_position position;
    bl_status status = bl_wait_for_stream(verifier, err);
    now->is_current = status == BL_OK;
    if (status != BL_OK && status != BL_END)
        return status;
    if (verifier->context.config->repair)
        bl_target_state_begin_beside(&verifier->state);
    if ((status = bl_read_target_position(verifier, &position, err)) != BL_OK)
        return status;
    if (position.file[0] && bl_position_compare(&position, &now->from) < 0)
        now->from = position;
    return bl_look_up_target(now->work, &now->work->suspects, bl_collect_row, &now->copied, err);
}

static bl_status read_rows(round_state *now, bl_error *err)
{
    bl_comparison *work = now->work;
    bl_status status = bl_server_log_end(work->verifier->server, &now->from, err);
    if (status == BL_OK)
        status = bl_look_up_source(work, &work->suspects, true, bl_collect_row, &now->before, err);
    if (status == BL_OK)
        status = read_target(now, err);
    if (status == BL_OK)
        status = bl_look_up_source(work, &work->suspects, true, bl_collect_row, &now->after, err);
    return status;
}

/* Returns whether any suspect is not settled. */
static bool compare_readings(round_state *now)
{
    bl_comparison *work = now->work;
    bool has_unsettled = false;
    for (bl_kept_row *row = bl_first_row_of(&work->suspects); row; row = bl_row_after(row)) {
        const bl_kept_row *before = bl_keyed_list_find(&now->before, row->keyed.key);
        const bl_kept_row *copied = bl_keyed_list_find(&now->copied, row->keyed.key);
        const bl_kept_row *after = bl_keyed_list_find(&now->after, row->keyed.key);
        if (row->marks == BL_SUSPECT_SETTLED || agree(work, before, copied) ||
            agree(work, after, copied))
            row->marks = BL_SUSPECT_SETTLED;
        else
            row->marks = agree(work, before, after) ? BL_SUSPECT_OPEN : BL_SUSPECT_CHANGING;
        has_unsettled |= row->marks != BL_SUSPECT_SETTLED;
    }
    return has_unsettled;
}

static bl_status mark_changes(round_state *now, bl_error *err)
{
    bl_position end;
    if (!now->is_current && !now->work->verifier->context.config->repair)
        return BL_OK;
    bl_status status = bl_server_log_end(now->work->verifier->server, &end, err);
    if (status != BL_OK)
        return status;
    return bl_mark_logged_changes(now->work, &now->from, &end,
                                  now->is_current ? &now->copied : NULL, err);
}

static bool can_repair(const round_state *now, const bl_kept_row *suspect)
{
    const bl_mapping *mapping = &now->work->mapping;
    return suspect->marks == BL_SUSPECT_OPEN &&
           bl_row_is_readable(mapping, suspect->values, mapping->key_count > 0);
}

typedef bl_status repair_fn(bl_comparison *work, const bl_kept_row *in_source,
                            const bl_kept_row *in_target, bl_error *err);

static bl_status repair_each(round_state *now, repair_fn *repair, bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_kept_row *row = bl_first_row_of(&now->work->suspects); row && status == BL_OK;
         row = bl_row_after(row)) {
        if (can_repair(now, row))
            status = repair(now->work, bl_keyed_list_find(&now->after, row->keyed.key),
                            bl_keyed_list_find(&now->copied, row->keyed.key), err);
    }
    return status;
}

static bl_status repair(round_state *now, bool *is_repaired, bl_error *err)
{
    bl_comparison *work = now->work;
    bl_status status = repair_each(now, bl_repair_surplus, err);
    if (status == BL_OK && (status = repair_each(now, bl_repair_lack, err)) == BL_OK)
        status = bl_target_commit(work->verifier->target, err);
    *is_repaired = status == BL_OK;
    if (status != BL_BLOCKED)
        return status;
    bl_log(&work->verifier->context, BL_LOG_WARNING,
           "cannot repair rows of %s.%s: %s. `binlane state snapshot --replace` copies it anew",
           work->result.db, work->result.table, err->message);
    work->verifier->target->has_failed = false;
    return BL_OK;
}

/* Behind a stream that does not run, a row that has changed since is a difference too. */
static bl_status report(round_state *now, bool is_repaired, uint64_t *changing, bl_error *err)
{
    bl_status status = BL_OK;
    *changing = 0;
    for (bl_kept_row *row = bl_first_row_of(&now->work->suspects); row && status == BL_OK;
         row = bl_row_after(row)) {
        bool is_changing = row->marks == BL_SUSPECT_CHANGING && now->is_current;
        *changing += is_changing;
        if (is_changing || row->marks == BL_SUSPECT_SETTLED)
            continue;
        status = bl_report_row(now->work, bl_keyed_list_find(&now->after, row->keyed.key),
                               bl_keyed_list_find(&now->copied, row->keyed.key),
                               is_repaired && can_repair(now, row), err);
        row->marks = BL_SUSPECT_SETTLED;
    }
    return status;
}

static bl_status run_round(round_state *now, uint64_t *changing, bl_error *err)
{
    bl_verifier *verifier = now->work->verifier;
    bool is_repaired = false;
    bl_status status = read_rows(now, err);
    if (status == BL_OK && compare_readings(now) && (status = mark_changes(now, err)) == BL_OK &&
        verifier->context.config->repair)
        status = repair(now, &is_repaired, err);
    bl_error ignored;
    (void)!bl_target_roll_back(verifier->target, &ignored);
    return status == BL_OK ? report(now, is_repaired, changing, err) : status;
}

bl_status bl_settle_suspects(bl_comparison *work, bl_error *err)
{
    uint64_t changing = work->suspects.count;
    bl_status status = BL_OK;
    for (unsigned count = 0; status == BL_OK && changing > 0 && count < MAX_ROUNDS; count++) {
        round_state now = {.work = work};
        status = run_round(&now, &changing, err);
        bl_keyed_list_clear(&now.before);
        bl_keyed_list_clear(&now.copied);
        bl_keyed_list_clear(&now.after);
    }
    work->result.unsettled += changing;
    bl_keyed_list_reset(&work->suspects);
    return status;
}
