/* What a table should be in the target, given its definition and what it was until now. */
#ifndef BL_COPY_DESIGN_H
#define BL_COPY_DESIGN_H

#include "copy/mapping.h"
#include "source/server.h"

/* Zero it and set the first members. */
typedef struct bl_design {
    const bl_mapping *mapping;
    const bl_target_table *old; /* NULL for a new table */
    const bl_effect *effect;    /* of the DDL that changes it, or NULL */
    bl_server *server;          /* to ask for collations; NULL to keep those of `old` */

    bl_target_table table;            /* without its names and flags */
    const bl_target_column **origins; /* for each column: the old one that it continues, or NULL */
} bl_design;

void bl_design_clear(bl_design *design);

/* design.c: the columns and the key. */
BL_MUST_USE bl_status bl_design_columns(bl_design *design, bl_error *err);

/* The new name of a column of `old`. NULL if it is dropped. */
const char *bl_design_new_name(const bl_design *design, const char *old_name);

/* Whether the index is one of `old` as it is, but for new names. */
bool bl_design_keeps_index(const bl_design *design, const bl_target_index *old,
                           const bl_target_index *index);

/* Whether a column was added or retyped, or the key has changed. */
bool bl_design_reshapes(const bl_design *design);

/* Whether the old table can take the mapping's rows as it is. */
bool bl_design_fits_old(const bl_design *design);

/* `index` must be zeroed. It stays without columns if the target cannot build it. */
BL_MUST_USE bl_status bl_design_index(const bl_design *design, const bl_field *const *fields,
                                      size_t count, bl_target_index *index, bl_error *err);

/* indexes.c. Call it once the table has its name and flags. */
BL_MUST_USE bl_status bl_design_indexes(bl_design *design, bl_error *err);

#endif
