#include "capture/gate.h"

/* Leaves room for record headers, so that an ordinary transaction never reaches the disk. */
enum {
    HOLD_LIMIT = BL_SPOOL_MEMORY - 1024
};

void bl_gate_clear(bl_gate *gate)
{
    bl_prepared_clear(&gate->prepared);
    bl_hold_clear(&gate->held);
    bl_hold_clear(&gate->replay);
}

static void close_transaction(bl_gate *gate)
{
    gate->open = false;
    gate->xa = false;
    gate->streaming = false;
}

void bl_gate_reset(bl_gate *gate)
{
    close_transaction(gate);
    gate->draining = NULL;
    bl_hold_clear(&gate->held);
    bl_hold_clear(&gate->replay);
}

/* The functions below give BL_OK to let the step through, and BL_AGAIN when they kept it. */

static bl_status release_before(bl_gate *gate, bl_hold *hold, const bl_step *step)
{
    gate->draining = hold;
    gate->last = *step;
    return BL_AGAIN;
}

static bl_status hold_back(bl_gate *gate, const bl_step *step, bl_error *err)
{
    bool must_wait = gate->xa || gate->held.last_savepoint > 0;
    if (!gate->open || (gate->streaming && !must_wait))
        return BL_OK;
    if (!must_wait && bl_spool_size(gate->held.spool) + step->event->body.size > HOLD_LIMIT) {
        gate->streaming = true;
        return release_before(gate, &gate->held, step);
    }
    bool lasting = step->role == BL_ROLE_STATEMENT || step->role == BL_ROLE_UNKNOWN;
    return bl_hold_add(&gate->held, step->event, lasting, err) == BL_OK ? BL_AGAIN
                                                                        : bl_failure(err);
}

static bl_status prepare_xa(bl_gate *gate, bl_step *step, bl_error *err)
{
    bool one_phase = false;
    if (bl_xid_from_event(step->event, gate->xid, &one_phase, err) != BL_OK)
        return bl_failure(err);
    close_transaction(gate);
    if (one_phase) {
        step->role = BL_ROLE_XA_COMMIT;
        return release_before(gate, &gate->held, step);
    }
    /* A record that is never read back, so that a transaction with no rows is stored too. */
    if (bl_hold_add_savepoint(&gate->held, step->event, bl_span_text(""), err) != BL_OK)
        return bl_failure(err);
    bl_spool *spool = gate->held.spool;
    gate->held.spool = NULL;
    bl_hold_clear(&gate->held);
    return bl_prepared_add(&gate->prepared, gate->xid, spool, err);
}

static bl_status resolve_xa(bl_gate *gate, const bl_step *step, bl_error *err)
{
    if (bl_xid_from_text(step->argument, gate->xid, err) != BL_OK)
        return bl_failure(err);
    close_transaction(gate);
    if (step->role == BL_ROLE_XA_ROLLBACK) {
        bl_hold_empty(&gate->held);
        bl_prepared_remove(&gate->prepared, gate->xid);
        return BL_OK;
    }
    if (!bl_prepared_find(&gate->prepared, gate->xid) && gate->find_prepared) {
        bl_status status = gate->find_prepared(gate->user, gate->xid, step->event, err);
        if (status != BL_OK)
            return status;
    }
    gate->replay.spool = bl_prepared_find(&gate->prepared, gate->xid);
    if (!gate->replay.spool)
        return BL_OK;
    bl_spool_share(gate->replay.spool);
    return release_before(gate, &gate->replay, step);
}

static bl_status kept(bl_status status)
{
    return status == BL_OK ? BL_AGAIN : status;
}

static bl_status admit(bl_gate *gate, bl_step *step, bl_error *err)
{
    if (!gate->held.spool && !(gate->held.spool = bl_spool_new()))
        return bl_fail_memory(err);
    switch (step->role) {
    case BL_ROLE_NEW_FILE:
    case BL_ROLE_GTID:
        /* Anything still held was cut off by a crash. */
        close_transaction(gate);
        bl_hold_empty(&gate->held);
        gate->open = step->gtid && step->gtid->begins;
        gate->xa = step->gtid && step->gtid->prepares_xa;
        return BL_OK;
    case BL_ROLE_XA_START:
    case BL_ROLE_BEGIN:
        gate->open = true;
        gate->xa |= step->role == BL_ROLE_XA_START;
        return BL_OK;
    case BL_ROLE_ROLLBACK:
    case BL_ROLE_COMMIT:
        if (step->role == BL_ROLE_ROLLBACK && bl_hold_roll_back(&gate->held, err) != BL_OK)
            return bl_failure(err);
        close_transaction(gate);
        return release_before(gate, &gate->held, step);
    case BL_ROLE_SAVEPOINT:
        return kept(bl_hold_add_savepoint(&gate->held, step->event, step->argument, err));
    case BL_ROLE_ROLLBACK_TO:
        return kept(bl_hold_roll_back_to(&gate->held, step->event, step->argument, err));
    case BL_ROLE_XA_PREPARE:
        return prepare_xa(gate, step, err);
    case BL_ROLE_XA_COMMIT:
    case BL_ROLE_XA_ROLLBACK:
        return resolve_xa(gate, step, err);
    case BL_ROLE_UNKNOWN:
    case BL_ROLE_STATEMENT:
    case BL_ROLE_ROWS_QUERY:
    case BL_ROLE_TABLE_MAP:
    case BL_ROLE_ROWS:
        return hold_back(gate, step, err);
    default:
        return BL_OK;
    }
}

static bl_status drain(bl_gate *gate, bl_step *step, bl_error *err)
{
    bl_hold *hold = gate->draining;
    bl_status status = bl_hold_next(hold, err);
    if (status == BL_OK) {
        const bl_event *event = &hold->event;
        *step = (bl_step){.role = bl_role_of(event), .event = event};
        step->replayed = gate->last.role == BL_ROLE_XA_COMMIT;
        step->cursor_offset = step->replayed ? gate->last.cursor_offset : event->start;
    }
    if (status != BL_END)
        return status;

    if (hold == &gate->replay) {
        bl_hold_clear(hold);
        bl_prepared_remove(&gate->prepared, gate->xid);
    } else {
        bl_hold_empty(hold);
    }
    gate->draining = NULL;
    *step = gate->last;
    return BL_OK;
}

bl_status bl_gate_next(bl_gate *gate, int timeout_ms, bl_step *step, bl_error *err)
{
    while (!gate->draining) {
        bl_status status = bl_feed_next(gate->feed, timeout_ms, step, err);
        if (status != BL_OK)
            return status;
        status = admit(gate, step, err);
        if (status != BL_AGAIN)
            return bl_is_error(status) ? bl_event_blame(step->event, err) : status;
    }
    return drain(gate, step, err);
}
