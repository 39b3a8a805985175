/* What a whole DDL statement did to the rows under each name, however often it renamed tables. */
#ifndef BL_CAPTURE_NET_EFFECTS_H
#define BL_CAPTURE_NET_EFFECTS_H

#include "capture/table_notes.h"
#include "catalog/definitions.h"

/* The table that a name stands for. */
typedef struct bl_net_content {
    bool exists;
    bool has_rows;                      /* or may have */
    const struct bl_net_effect *origin; /* its name before the statement; NULL if it is new */
    bl_effect *effect;                  /* the last one on it; NULL if there was none */
} bl_net_content;

typedef struct bl_net_effect {
    struct bl_net_effect *next;
    const char *db;
    const char *table;
    bool had_rows; /* or may have had */
    const bl_table_def *old_def;
    bl_net_content now;
    bl_buffer cause; /* why a copy of the table is now wrong; empty if it is not */

    /* The name whose copy holds the rows of this one, perhaps its own. NULL if there is none. */
    const struct bl_net_effect *rows_from;
} bl_net_effect;

/* Zero it and set the first three members. The entries are valid as long as the outcome. */
typedef struct bl_net_effects {
    const bl_definitions *definitions;
    bl_table_notes *notes;
    bool for_copy; /* the consumer renames tables and fills new columns by itself */
    bl_map by_name;
    bl_buffer key;
    bl_net_effect *first; /* in the statement's order */
    bl_net_effect *last;
} bl_net_effects;

void bl_net_effects_clear(bl_net_effects *effects);
bl_net_effect *bl_net_effects_find(bl_net_effects *effects, const char *db, const char *table);

/* Replaces the entries with those of a statement that was just applied. Sets no `cause`. */
BL_MUST_USE bl_status bl_net_effects_list(bl_net_effects *effects, bl_outcome *outcome,
                                          bl_error *err);

/* unlogged_causes.c: sets `cause` and `rows_from` for each captured table. */
BL_MUST_USE bl_status bl_net_effects_find_causes(bl_net_effects *effects, bl_error *err);

#endif
