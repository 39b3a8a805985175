/*
 * Runs DDL so that a kill does no harm. MySQL commits each statement by itself, so the whole plan
 * is stored first. Before each step, so is its table's definition: if that differs, the step has
 * run.
 */
#include <stdio.h>

#include <sodium.h>

#include "database/names.h"
#include "database/state.h"
#include "wire/server_errors.h"

#define PLAN_KEY "ddl/plan"
#define PROGRESS_KEY "ddl/progress"
#define NO_TABLE "none"

enum {
    HASH_SIZE = 16,
    MARK_SIZE = 2 * HASH_SIZE + 1
};

typedef struct step {
    bl_table_name table;
    const char *sql;
    int creates;
} step;

typedef struct progress {
    json_int_t step;
    char mark[MARK_SIZE]; /* of its table before the step was sent; "" if it was not */
} progress;

static bl_status read_step(json_t *steps, size_t index, step *out, bl_error *err)
{
    if (json_unpack(json_array_get(steps, index), "{ss ss ss sb}", "schema", &out->table.db, "name",
                    &out->table.table, "sql", &out->sql, "creates", &out->creates) != 0)
        return bl_fail_record(PLAN_KEY, err);
    return BL_OK;
}

static bl_status run_step(bl_target *target, const step *next, bl_error *err)
{
    bl_log(target->context, BL_LOG_DEBUG, "in the target: %s", next->sql);
    bl_status status = bl_target_run(target, err, "%s", next->sql);
    if (status != BL_BLOCKED)
        return status;
    target->has_failed = false; /* so that no row is blamed */
    bl_error_prepend(err, "the target refuses %.300s", next->sql);
    return bl_error_advise(err,
                           "Remove the cause and start again. If you drop " BL_TARGET_NAME_FORMAT
                           " in the target, it is copied anew",
                           BL_TARGET_NAME_ARGS(next->table));
}

static bl_status mark_table(bl_target *target, const bl_table_name *table, char mark[MARK_SIZE],
                            bl_error *err)
{
    const bl_span *cells = NULL;
    uint8_t hash[HASH_SIZE];
    bl_status status = bl_target_query(target, err, "SHOW CREATE TABLE %T", table);
    if (bl_is_missing(status, err)) {
        target->has_failed = false;
        memcpy(mark, NO_TABLE, sizeof NO_TABLE);
        return BL_OK;
    }
    if (status == BL_OK && (status = bl_target_next_row(target, 2, &cells, err)) == BL_OK) {
        crypto_generichash(hash, sizeof hash, cells[1].data, cells[1].size, NULL, 0);
        sodium_bin2hex(mark, MARK_SIZE, hash, sizeof hash);
    }
    return status == BL_END ? bl_fail(err, BL_FAILED, "the target shows no definition") : status;
}

static bl_status store_progress(bl_target_state *state, const progress *at, bl_error *err)
{
    bl_journal journal = {0};
    bl_journal_put_json(&journal, PROGRESS_KEY,
                        json_pack("{sI ss}", "step", at->step, "mark", at->mark));
    bl_status status = state->store.commit(&state->store, &journal, true, err);
    bl_journal_clear(&journal);
    return status;
}

/* The user may have dropped a table that a step was refused for. */
static bl_status run_step_once(bl_target_state *state, const step *next, progress *at,
                               bl_error *err)
{
    char mark[MARK_SIZE];
    bl_status status = mark_table(state->target, &next->table, mark, err);
    if (status != BL_OK || (at->mark[0] && strcmp(at->mark, mark) != 0) ||
        (strcmp(mark, NO_TABLE) == 0 && !next->creates))
        return status;
    memcpy(at->mark, mark, sizeof mark);
    if ((status = store_progress(state, at, err)) != BL_OK)
        return status;
    status = run_step(state->target, next, err);
    bl_error ignored;
    if (status == BL_BLOCKED)
        (void)!store_progress(state, &(progress){.step = at->step}, &ignored);
    return status;
}

static bl_status run_stored_steps(bl_target_state *state, json_t *steps, progress at, bl_error *err)
{
    bl_status status = BL_OK;
    for (; status == BL_OK && (size_t)at.step < json_array_size(steps); at.step++) {
        step next;
        if ((status = read_step(steps, (size_t)at.step, &next, err)) == BL_OK)
            status = run_step_once(state, &next, &at, err);
        at.mark[0] = '\0';
    }
    bl_journal journal = {0};
    bl_journal_remove(&journal, PLAN_KEY);
    bl_journal_remove(&journal, PROGRESS_KEY);
    if (status == BL_OK)
        status = state->store.commit(&state->store, &journal, true, err);
    bl_journal_clear(&journal);
    return status;
}

static bl_status store_and_run(bl_target_state *state, json_t *steps, bl_error *err)
{
    bl_journal journal = {0};
    bl_journal_put_json(&journal, PLAN_KEY, json_incref(steps));
    bl_status status = state->store.commit(&state->store, &journal, true, err);
    bl_journal_clear(&journal);
    return status == BL_OK ? run_stored_steps(state, steps, (progress){0}, err) : status;
}

static bl_status run_in_transaction(bl_target_state *state, json_t *steps, bl_error *err)
{
    bl_target_state_begin(state);
    bl_status status = bl_target_finish(state->target, err);
    for (size_t i = 0; status == BL_OK && i < json_array_size(steps); i++) {
        step next;
        if ((status = read_step(steps, i, &next, err)) == BL_OK)
            status = run_step(state->target, &next, err);
    }
    return status;
}

bl_status bl_target_state_run_plan(bl_target_state *state, bl_plan *plan, bl_error *err)
{
    bl_status status = plan->failed ? bl_fail_memory(err) : BL_OK;
    if (status == BL_OK && !bl_plan_is_empty(plan))
        status = state->target->dialect->ddl_commits ? store_and_run(state, plan->steps, err)
                                                     : run_in_transaction(state, plan->steps, err);
    bl_plan_clear(plan);
    return status;
}

bl_status bl_target_state_finish_plan(bl_target_state *state, bl_error *err)
{
    json_t *steps = NULL;
    json_t *stored = NULL;
    progress at = {0};
    const char *mark = "";
    bl_status status = bl_target_state_get_json(state, PLAN_KEY, &steps, err);
    if (status == BL_OK && steps)
        status = bl_target_state_get_json(state, PROGRESS_KEY, &stored, err);
    if (stored && json_unpack(stored, "{sI ss}", "step", &at.step, "mark", &mark) != 0)
        status = bl_fail_record(PROGRESS_KEY, err);
    (void)snprintf(at.mark, sizeof at.mark, "%s", mark);
    if (status == BL_OK && steps) {
        bl_log(state->target->context, BL_LOG_INFO, "finishing the DDL that the last run began");
        status = run_stored_steps(state, steps, at, err);
    }
    json_decref(stored);
    json_decref(steps);
    return status;
}
