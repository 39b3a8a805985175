/* Derives a table's earlier definition from a later one and the DDL in between. */
#ifndef BL_SCHEMA_WORK_BACK_H
#define BL_SCHEMA_WORK_BACK_H

#include "schema/schema.h"

/*
 * `effects` are the ALTER and RENAME effects that led to `def`, oldest first. Leaves `*out` NULL if
 * they lost something, such as a dropped column's type. The result keeps the name of `def`.
 */
BL_MUST_USE bl_status bl_def_work_back(const bl_table_def *def, const bl_effect *const *effects,
                                       size_t count, bl_table_def **out, bl_error *err);

#endif
