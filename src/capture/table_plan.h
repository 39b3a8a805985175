/* Chooses how each of a bound table's columns is read. */
#ifndef BL_CAPTURE_TABLE_PLAN_H
#define BL_CAPTURE_TABLE_PLAN_H

#include "capture/table.h"

/* Sets the table's plan, which borrows from its definition. */
BL_MUST_USE bl_status bl_table_make_plan(bl_table *table, const bl_table_map *map, bl_error *err);

#endif
