/* `binlane verify`. docs/databases.md says how it tells a difference from a change on its way. */
#ifndef BL_VERIFY_VERIFY_H
#define BL_VERIFY_VERIFY_H

#include "base/config.h"
#include "binlane/verify.h"

typedef struct bl_verify_listener {
    bl_difference_fn *on_difference;
    bl_verified_table_fn *on_table; /* may be NULL */
    void *user;
} bl_verify_listener;

/* The config must be the caller's own copy: it gets the options that are stored in the target. */
BL_MUST_USE bl_status bl_verify_copy(bl_config *config, bl_verify_listener listener, bl_error *err);

#endif
