/* The private state of a copy, shared by the files in this folder. */
#ifndef BL_COPY_INTERNAL_H
#define BL_COPY_INTERNAL_H

#include "copy/copy.h"
#include "copy/design.h"
#include "copy/rows.h"
#include "copy/survey.h"

/* A foreign key that cascades, in its parent's list. */
typedef struct bl_link {
    struct bl_link *next;
    struct bl_link *next_of_all;
    bl_copy_table *child;
    bl_table_def *def; /* the child's, which holds the key */
    const bl_foreign_key *key;
} bl_link;

struct bl_copy {
    const bl_context *context;
    bl_unfit_tally *tally;
    bl_target *target;
    bl_target_state state;
    bl_copy_tables tables;
    bl_name_rules names;
    bl_capture *capture;
    uint64_t commits;
    bool has_changes; /* since the last checkpoint */

    bl_plan plan;
    bl_map vacated; /* the names that the plan frees */
    uint64_t last_mark;

    bl_row_batch batch;
    bl_copy_table *last_table; /* that of the last row */
    bl_buffer whole_row;       /* of bl_value: an image with what it lacks filled in */
    bl_arena fills;

    bl_link *links;
    uint64_t links_generation; /* of the definitions; 0 if the links must be found again */
    bl_copy_table *deleted_from;
    bl_keyed_list deleted; /* its rows whose deletes have yet to cascade */
};

/* commit.c */

/* Turns all that is pending into statements. */
BL_MUST_USE bl_status bl_copy_flush(bl_copy *copy, bl_error *err);

/* Runs the plan. Where that commits, it is with a checkpoint if one is asked for. */
BL_MUST_USE bl_status bl_copy_run_plan(bl_copy *copy, bool with_checkpoint, bl_error *err);

/* planning.c */

/* Where DDL is part of the transaction, runs the steps so far, so that the target can be asked. */
BL_MUST_USE bl_status bl_copy_catch_up_plan(bl_copy *copy, bl_error *err);

BL_MUST_USE bl_status bl_copy_empty_table(bl_copy *copy, bl_copy_table *table, bl_error *err);

/* A name on the heap that nothing has: `name`, `infix` and a number. NULL if out of memory. */
char *bl_copy_spare_name(bl_copy *copy, const char *name, const char *infix);

/* Drops the table, or keeps it for --keep-dropped. It may be freed. */
BL_MUST_USE bl_status bl_copy_drop_table(bl_copy *copy, bl_copy_table *table, bl_error *err);

/* The name of a source's table in the target, after the rules for one that does not fit. */
BL_MUST_USE bl_status bl_copy_name_table(bl_copy *copy, const bl_table_name *source,
                                         bl_table_name *name, bl_error *err);

/* Clears the way for a new table, or fails. `found` tells of an empty one that is not binlane's. */
BL_MUST_USE bl_status bl_copy_claim_name(bl_copy *copy, const bl_table_name *source,
                                         const bl_table_name *name, bl_inspection *found,
                                         bl_error *err);

/* Gives each table of the list, which ends with NULL, the name that its source has now. */
BL_MUST_USE bl_status bl_copy_rename_tables(bl_copy *copy, bl_copy_table **tables, bl_error *err);

/* alter.c */

typedef struct bl_alter_mode {
    bool is_empty;
    bool converts; /* values have changed in the source, and are not read again */
} bl_alter_mode;

/* Plans the steps from the old table to the design. */
BL_MUST_USE bl_status bl_copy_plan_alter(bl_copy *copy, bl_design *design, bl_alter_mode mode,
                                         bl_error *err);

/* adopt.c: describes an empty table that the user has made. */
BL_MUST_USE bl_status bl_copy_adopt(bl_copy *copy, const bl_design *design,
                                    const bl_inspection *found, bl_target_table *record,
                                    bl_error *err);

/* sync.c */

typedef struct bl_sync_reason {
    const bl_net_effect *ddl; /* NULL if no statement has changed the table */
    bool starts_empty;
    bool needs_key; /* rows may now come twice */
} bl_sync_reason;

/* Plans what makes the target's table fit. `*own` is NULL for a new one, and is then set. */
BL_MUST_USE bl_status bl_copy_sync(bl_copy *copy, const bl_table *table, bl_sync_reason reason,
                                   bl_copy_table **own, bl_error *err);

/* The same from a definition. It does nothing if that is NULL. */
BL_MUST_USE bl_status bl_copy_sync_def(bl_copy *copy, bl_table_def *def, bl_sync_reason reason,
                                       bl_copy_table **own, bl_error *err);

/* Reads the table again for the given cause, or else warns of that. */
BL_MUST_USE bl_status bl_copy_reread(bl_copy *copy, const char *db, const char *table,
                                     const char *cause, bl_error *err);

/* ddl.c */
BL_MUST_USE bl_status bl_copy_follow_ddl(bl_copy *copy, const bl_change *change, bl_error *err);

/* bind.c: finds the table for a row, and makes it ready for such rows. */
BL_MUST_USE bl_status bl_copy_bind(bl_copy *copy, const bl_change *change, bl_copy_table **out,
                                   bl_error *err);

/* row_changes.c */
BL_MUST_USE bl_status bl_copy_apply_row(bl_copy *copy, bl_copy_table *table,
                                        const bl_change *change, bool alone, bl_error *err);

/* links.c */

/* Call it with nothing pending, and before a table is freed. */
void bl_copy_drop_links(bl_copy *copy);
bool bl_copy_has_links(const bl_copy *copy);
BL_MUST_USE bl_status bl_copy_find_links(bl_copy *copy, bl_error *err);

/* Sets `is_referenced` in the table's mapping. */
void bl_copy_mark_references(bl_copy_table *table);

/* The parent's field that a part of the link refers to. NULL if it is left out. */
bl_field *bl_link_parent_field(const bl_link *link, const bl_mapping *parent, size_t part);

/* cascade.c: `changes` has the rows' new values, or is NULL if they were deleted. */
BL_MUST_USE bl_status bl_copy_cascade(bl_copy *copy, bl_copy_table *parent,
                                      const bl_keyed_list *rows, const bl_value *changes,
                                      bl_error *err);

#endif
