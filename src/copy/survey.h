/* Whether the source's tables may have their names in the target. Nothing here writes. */
#ifndef BL_COPY_SURVEY_H
#define BL_COPY_SURVEY_H

#include "copy/tables.h"
#include "source/server.h"

typedef struct bl_name_rules {
    bl_copy_tables *tables;
    const bl_selection *selection;
    bool is_same_server; /* the target is the source */
} bl_name_rules;

/* Fails if the name belongs to the state, to another stream or to the source itself. */
BL_MUST_USE bl_status bl_check_name(const bl_name_rules *rules, const bl_table_name *source,
                                    const bl_table_name *name, bl_error *err);

/* For a table that binlane has not made: fails unless it can be emptied and used. */
BL_MUST_USE bl_status bl_check_foreign_table(bl_target *target, const bl_table_name *name,
                                             const bl_inspection *found, bl_error *err);

bl_status bl_fail_collision(const bl_table_name *first, const bl_table_name *second,
                            const bl_table_name *name, bl_error *err);

/* Sets `is_same_server`. */
BL_MUST_USE bl_status bl_compare_servers(bl_name_rules *rules, bl_server *server, bl_error *err);

/* Does that, and loads the tables. Then checks every table that is captured. */
BL_MUST_USE bl_status bl_survey_tables(bl_name_rules *rules, bl_server *server, bl_error *err);

#endif
