/*
 * Which tables and columns are shown, and which are masked. It is compiled once from the options'
 * globs and pattern rules, and is the only code that decides this, for every format and API.
 */
#ifndef BL_CHANGE_SELECTION_H
#define BL_CHANGE_SELECTION_H

#include "base/config.h"
#include "change/column_rule.h"
#include "change/patterns.h"
#include "schema/schema.h"

typedef struct bl_compiled_rule {
    const bl_pattern_rule *source;
    bl_patterns *patterns;
    uint8_t *mask; /* for BL_PATTERN_MASK_COLUMNS */
} bl_compiled_rule;

/* Used by one thread. It borrows from the config. */
typedef struct bl_selection {
    const bl_config *config;
    bool fold_names;      /* the server ignores the case of table names */
    bl_text_list include; /* these three hold globs, in lower case with `fold_names` */
    bl_text_list exclude;
    bl_text_list snapshot_tables;
    bl_compiled_rule *rules;
    size_t rule_count;
    bl_patterns *lists[BL_PATTERN_MASK_COLUMNS]; /* the last rule of each kind, or NULL */
} bl_selection;

/* selection.c */

/* Rejects a glob that cannot match any table. */
BL_MUST_USE bl_status bl_selection_check_options(const bl_config *config, bl_error *err);

/* `selection` must be zeroed. Call bl_selection_clear even after an error. */
BL_MUST_USE bl_status bl_selection_compile(bl_selection *selection, const bl_config *config,
                                           bool fold_names, bl_error *err);
void bl_selection_clear(bl_selection *selection);

/* Returns an error if a regular expression failed to run: earlier results may be wrong. */
BL_MUST_USE bl_status bl_selection_status(const bl_selection *selection, bl_error *err);

/* Whether the name passes an include list and the exclude list that follows it in the enum. */
bool bl_selection_lists_allow(const bl_selection *selection, bl_pattern_kind include,
                              const char *name);

/* A system database's table is captured only by an --include that spells out the database. */
bool bl_selection_has_table(const bl_selection *selection, const char *db, const char *table);

/* False when no table of the database, present or future, can be captured. */
bool bl_selection_may_have_db(const bl_selection *selection, const char *db);

/* Whether a statement affects a captured table or database, under its old or new name. */
bool bl_selection_has_effect(const bl_selection *selection, const bl_effect *effect);

/* Whether an initial snapshot reads this captured table. */
bool bl_selection_snapshots(const bl_selection *selection, const char *db, const char *table);

/* For the caller's own globs, which then match as the options' do. False if out of memory. */
bool bl_selection_add_glob(const bl_selection *selection, bl_text_list *globs, const char *glob);

/* Matches a list that bl_selection_add_glob built. */
bool bl_selection_globs_match(const bl_selection *selection, const bl_text_list *globs,
                              const char *db, const char *table);

/* selection_columns.c */

BL_MUST_USE bl_status bl_selection_column_rule(const bl_selection *selection, const char *db,
                                               const char *table, const bl_column_def *column,
                                               bl_column_rule *rule, bl_error *err);

/* For a table without column names (@1, @2, …): fails if a rule could hide a column by name. */
BL_MUST_USE bl_status bl_selection_check_unnamed(const bl_selection *selection, const char *db,
                                                 const char *table, bl_error *err);

#endif
