/* Writes the SQL that takes the chosen changes back. */
#ifndef BL_UNDO_UNDO_H
#define BL_UNDO_UNDO_H

#include "base/config.h"
#include "binlane/undo.h"

/* It adapts `config`. */
BL_MUST_USE bl_status bl_undo_write(bl_config *config, bl_script_fn *write, void *user,
                                    bl_error *err);

#endif
