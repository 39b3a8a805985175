/* A statement for one row. Each is only added to the script: the caller ends it. */
#ifndef BL_COPY_STATEMENTS_H
#define BL_COPY_STATEMENTS_H

#include "copy/mapping.h"

BL_MUST_USE bl_status bl_add_insert(const bl_mapping *mapping, const bl_value *row,
                                    bl_unfit_tally *tally, bl_error *err);

/* Sets the columns that `after` has. Of several equal rows, these two change one. */
BL_MUST_USE bl_status bl_add_update(const bl_mapping *mapping, const bl_value *before,
                                    const bl_value *after, bl_unfit_tally *tally, bl_error *err);
void bl_add_delete(const bl_mapping *mapping, const bl_value *row);

/* Starts an UPDATE of the columns that `after` has, or a DELETE if it is NULL, up to its WHERE. */
BL_MUST_USE bl_status bl_start_change(const bl_mapping *mapping, const bl_value *after,
                                      bl_unfit_tally *tally, bl_buffer **sql, bl_error *err);

/* Gives the row its values, or else inserts it. It waits for the target. */
BL_MUST_USE bl_status bl_update_or_insert(const bl_mapping *mapping, const bl_value *before,
                                          const bl_value *after, bl_unfit_tally *tally,
                                          bl_error *err);

#endif
