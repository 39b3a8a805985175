/* The parts of bl_sqlite_dialect. */
#ifndef BL_DATABASE_SQLITE_SQLITE_H
#define BL_DATABASE_SQLITE_SQLITE_H

#include "database/plan.h"

/*
 * driver.c. Its connections have three more functions: binlane_real(TEXT), since SQLite itself does
 * not always find the nearest double, and binlane_lock() and binlane_is_locked().
 */
extern const bl_driver bl_sqlite_driver;

/* alter.c */
BL_MUST_USE bl_status bl_sqlite_alter_table(bl_plan *plan, const bl_table_diff *diff,
                                            bl_error *err);

#endif
