/* What the connection to each kind of target implements. Only target.c and claim.c call it. */
#ifndef BL_DATABASE_DRIVER_H
#define BL_DATABASE_DRIVER_H

#include "base/store.h"

typedef struct bl_target bl_target;

/* Errors are BL_FAILED where a retry may help, and BL_BLOCKED where the target refuses. */
typedef struct bl_driver {
    /* Sets the target's `connection`, `name` and facts. `address` is the URL after its scheme. */
    bl_status (*connect)(bl_target *target, const char *address, bl_store_access access,
                         bl_error *err);
    void (*close)(void *connection);

    /*
     * Starts a script, which ends in a NUL and stays valid until its last count is read. `rows` is
     * the input of a bulk load, if the script is one.
     */
    bl_status (*send)(bl_target *target, bl_span script, bl_span rows, bl_error *err);
    /* How many rows the script's next statement matched. BL_END after the last. */
    bl_status (*next_count)(bl_target *target, uint64_t *count, bl_error *err);

    /* Rows are streamed. The cells are valid until the next call, and NULL has a NULL `data`. */
    bl_status (*query)(bl_target *target, bl_span sql, bl_error *err);
    bl_status (*next_row)(bl_target *target, size_t least, const bl_span **cells, bl_error *err);
} bl_driver;

#endif
