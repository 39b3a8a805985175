/* The tables that a stream keeps in the target. Each has a record in the state. */
#ifndef BL_COPY_TABLES_H
#define BL_COPY_TABLES_H

#include "copy/batch.h"
#include "database/state.h"

typedef struct bl_copy_table {
    bl_target_table record;
    bl_mapping mapping; /* for the rows last seen; zeroed until there are some */
    bl_table_batch batch;
    struct bl_link *children; /* the foreign keys that cascade from it */
    bool is_child;

    /* What this run has seen. */
    bool is_empty;
    bool is_inspected;
    bool needs_order; /* the user has given it triggers or foreign keys */
    bool was_reread;  /* for a change that no DDL explains */
    bool is_claimed;  /* for the moment: a name of the source has been found for it */
    unsigned warned;  /* see bl_copy_warn_once */
    const bl_context *context;
} bl_copy_table;

/* Zero it and set the first two members. */
typedef struct bl_copy_tables {
    bl_target_state *state;
    bool folds_names; /* the source does */
    bl_map by_name;   /* in the target; it owns the tables */
    bl_map by_source; /* without those that were dropped there */
    bl_map of_other_streams;
    bl_buffer key;
    bl_journal unsaved;
} bl_copy_tables;

/* Forgets all tables, so that it can be loaded again. */
void bl_copy_tables_clear(bl_copy_tables *tables);
BL_MUST_USE bl_status bl_copy_tables_load(bl_copy_tables *tables, bl_error *err);

bl_copy_table *bl_copy_tables_find(bl_copy_tables *tables, const char *db, const char *table);
bl_copy_table *bl_copy_tables_find_name(bl_copy_tables *tables, const bl_table_name *name);

/* Takes over the record's contents, even after an error. */
BL_MUST_USE bl_status bl_copy_tables_add(bl_copy_tables *tables, bl_target_table *record,
                                         bl_copy_table **out, bl_error *err);

/* Frees the table, and removes its record. */
void bl_copy_tables_remove(bl_copy_tables *tables, bl_copy_table *table);

/* Call it after a change to the record. */
void bl_copy_tables_store(bl_copy_tables *tables, const bl_copy_table *table);

/* It can no longer be found by its source's name, until bl_copy_tables_set_source. */
void bl_copy_tables_unlist(bl_copy_tables *tables, bl_copy_table *table);
BL_MUST_USE bl_status bl_copy_tables_set_source(bl_copy_tables *tables, bl_copy_table *table,
                                                const char *db, const char *name, bl_error *err);
BL_MUST_USE bl_status bl_copy_tables_set_name(bl_copy_tables *tables, bl_copy_table *table,
                                              const bl_table_name *name, bl_error *err);

/* An array of all tables, which the caller frees. It ends with NULL. NULL if out of memory. */
bl_copy_table **bl_copy_tables_list(const bl_copy_tables *tables);

/* Fills the map with a name key for each table that the target has. */
BL_MUST_USE bl_status bl_target_list_tables(bl_target *target, bl_map *names, bl_error *err);

typedef enum bl_table_warning {
    BL_WARNED_MISSING_ROW = 1,
    BL_WARNED_DEFAULT = 2,
    BL_WARNED_FOREIGN_KEY = 4,
    BL_WARNED_CASCADE = 8,
    BL_WARNED_DEFINITION = 16,
    BL_WARNED_KEY = 32
} bl_table_warning;

/* Warns that the copy may be wrong, for a reason that follows the table's name. */
BL_PRINTF(3, 4)
void bl_copy_warn_once(bl_copy_table *table, bl_table_warning kind, const char *format, ...);

#endif
