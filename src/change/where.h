/* Tests rows against the conditions of --where, by the types of their columns. */
#ifndef BL_CHANGE_WHERE_H
#define BL_CHANGE_WHERE_H

#include "change/change.h"

typedef struct bl_where bl_where;

BL_MUST_USE bl_status bl_where_new(const bl_context *context, bl_where **out, bl_error *err);
void bl_where_free(bl_where *where);

/* Fails if the answer depends on a value that is hidden or was not logged. */
BL_MUST_USE bl_status bl_where_test(bl_where *where, const bl_change *change, bool *holds,
                                    bl_error *err);

/* Fails if rows have come, but a comparison fitted none of their tables. */
BL_MUST_USE bl_status bl_where_check_used(const bl_where *where, bl_error *err);

/* For the log, as in "the row before the change". */
const char *bl_where_images(const bl_where *where);

#endif
