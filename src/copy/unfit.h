/* Values and names that the target cannot hold as they are. */
#ifndef BL_COPY_UNFIT_H
#define BL_COPY_UNFIT_H

#include "database/target.h"

/* Zero it and set `context`. Other threads may read the counts. */
typedef struct bl_unfit_tally {
    const bl_context *context;
    atomic_uint_fast64_t counts[BL_UNFIT_COUNT];
    bl_map warned;
    bl_buffer key;
} bl_unfit_tally;

void bl_unfit_tally_clear(bl_unfit_tally *tally);

/* For the metric's label. NULL for what is never let through. */
const char *bl_unfit_name(bl_unfit unfit);

/* Whether two different keys could become one, or there is no rule at all. */
static inline bool bl_unfit_is_fatal(bl_unfit unfit, bool in_key)
{
    return unfit == BL_UNFIT_BYTES || (in_key && unfit == BL_UNFIT_INVALID_DATE);
}

/*
 * Counts it and warns once for each column, or is BL_BLOCKED. `field` is NULL for a table's name.
 */
BL_MUST_USE bl_status bl_unfit_note(bl_unfit_tally *tally, bl_unfit unfit, const char *db,
                                    const char *table, const bl_field *field, bl_error *err);

#endif
