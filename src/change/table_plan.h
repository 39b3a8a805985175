/* Chooses how each column of a table is decoded. */
#ifndef BL_CHANGE_TABLE_PLAN_H
#define BL_CHANGE_TABLE_PLAN_H

#include "change/table.h"

/* Sets the table's plan, which borrows from its definition. */
BL_MUST_USE bl_status bl_table_make_plan(bl_table *table, const bl_table_map *map, bl_error *err);
void bl_table_release_plan(bl_table *table);

#endif
