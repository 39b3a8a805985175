/* The options that decide what a copy holds. They are stored with it, for `binlane verify`. */
#ifndef BL_COPY_OPTIONS_H
#define BL_COPY_OPTIONS_H

#include "database/state.h"

/* Checks the options that choose names, and leaves the state's own database out. */
BL_MUST_USE bl_status bl_copy_settle_names(bl_config *config, bl_error *err);

/* Also gives a stream into a database its own defaults, and refuses what does not apply to it. */
BL_MUST_USE bl_status bl_copy_settle_options(bl_config *config, bl_error *err);

/* For any other sink: refuses the options that only a database takes. */
BL_MUST_USE bl_status bl_copy_refuse_options(const bl_config *config, bl_error *err);

void bl_copy_store_options(const bl_config *config, bl_journal *journal);

/* Adds the stored ones to the config. An --include that it has stands in for the stored one. */
BL_MUST_USE bl_status bl_copy_load_options(bl_target_state *state, bl_config *config,
                                           bl_error *err);

#endif
