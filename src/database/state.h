/* The state, as a table in the target. Each stream has its own records, and one owner. */
#ifndef BL_DATABASE_STATE_H
#define BL_DATABASE_STATE_H

#include "database/plan.h"

#define BL_OWNER_KEY "owner"
#define BL_VERSION_KEY "version"

/* It outlives a connection, so that a process can tell that it was replaced meanwhile. */
typedef struct bl_owner {
    char token[320];  /* "" until the first claim */
    uint64_t session; /* the last one that held the lock */
} bl_owner;

typedef struct bl_target_state {
    bl_store store; /* its commit also commits what the open transaction holds */
    bl_target *target;
    bl_table_name table;
    const char *stream;
    bool exists;
    bool is_replaced; /* another process has taken over */
    bl_owner *owner;  /* set by the claim */
} bl_target_state;

/* state.c */

/* Changes nothing in the target. `store.free` is NULL. */
BL_MUST_USE bl_status bl_target_state_init(bl_target_state *state, bl_target *target,
                                           bl_error *err);

/* Appends the record's value. BL_END if there is none. */
BL_MUST_USE bl_status bl_target_state_get(bl_target_state *state, const char *key, bl_buffer *value,
                                          bl_error *err);

/* Leaves `*out` NULL if there is none. */
BL_MUST_USE bl_status bl_target_state_get_json(bl_target_state *state, const char *key,
                                               json_t **out, bl_error *err);

/* Like the store's scan, over all other streams. */
BL_MUST_USE bl_status bl_target_state_scan_others(bl_target_state *state, const char *prefix,
                                                  bl_record_fn *visit, void *user, bl_error *err);

/* Adds a statement. `value` is NULL for a removal. It is a bl_record_fn. */
BL_MUST_USE bl_status bl_target_state_put(void *state, const char *key, const bl_span *value,
                                          bl_error *err);

/* Opens a transaction, unless one is open. It cannot commit if another process has taken over. */
void bl_target_state_begin(bl_target_state *state);

/* Opens a transaction that keeps the owner's next one waiting. */
void bl_target_state_begin_beside(bl_target_state *state);

/* BL_BLOCKED if another process has taken over. */
BL_MUST_USE bl_status bl_target_state_check_owner(bl_target_state *state, bl_error *err);

/* claim.c */

/* Creates the table if needed, and takes over. For an owner with a token: resumes, or fails. */
BL_MUST_USE bl_status bl_target_state_claim(bl_target_state *state, bl_owner *owner, bl_error *err);

/* Whether some process is connected as the owner. */
BL_MUST_USE bl_status bl_target_state_has_writer(bl_target_state *state, bool *has_writer,
                                                 bl_error *err);

/* For the state commands: a store with its own connection. */
BL_MUST_USE bl_status bl_target_store_open(const bl_context *context, const char *address,
                                           bl_store_access access, bl_store **out, bl_error *err);

/* intent.c */

/*
 * Runs the plan, and clears it. Where DDL commits by itself, this first commits the transaction,
 * with the plan as a record, so that the next run can finish it.
 */
BL_MUST_USE bl_status bl_target_state_run_plan(bl_target_state *state, bl_plan *plan,
                                               bl_error *err);
BL_MUST_USE bl_status bl_target_state_finish_plan(bl_target_state *state, bl_error *err);

#endif
