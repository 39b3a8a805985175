/* Which tables are captured. */
#ifndef BL_CAPTURE_FILTER_H
#define BL_CAPTURE_FILTER_H

#include "base/config.h"
#include "schema/schema.h"

/* Refuses a glob that can match no table. */
BL_MUST_USE bl_status bl_filter_check(const bl_config *config, bl_error *err);

/* A system database's table is captured only by an --include that spells out the database. */
bool bl_filter_captures(const bl_config *config, const char *db, const char *table);

/* False when no table of the database, present or future, can be captured. */
bool bl_filter_reaches(const bl_config *config, const char *db);

/* With `lower_case_names`, globs match in any case, as the server's own names do. */
bool bl_globs_match(const bl_config *config, const bl_text_list *globs, const char *db,
                    const char *table);

/* Whether a statement's effect is on something captured, under its old name or its new. */
bool bl_filter_sees(const bl_config *config, const bl_effect *effect);

/* Whether an initial snapshot reads this captured table. */
bool bl_filter_snapshots(const bl_config *config, const char *db, const char *table);

#endif
