/* The internals of bl_schema: one entry for each known database and table. */
#ifndef BL_SCHEMA_ENTRIES_H
#define BL_SCHEMA_ENTRIES_H

#include "base/map.h"
#include "schema/schema.h"
#include "schema/shapes.h"

typedef enum bl_entry_state {
    BL_UNKNOWN,
    BL_ABSENT, /* known not to exist */
    BL_DEFINED,
    BL_STALE
} bl_entry_state;

typedef struct bl_table_entry {
    bl_entry_state state;
    bl_table_def *def;  /* BL_DEFINED only */
    char *stale_reason; /* BL_STALE only */
} bl_table_entry;

typedef struct bl_db_entry {
    bl_entry_state state;      /* never BL_STALE */
    const bl_charset *charset; /* NULL when not known */
    bool complete;             /* tracked since it was empty: a table with no entry is absent */
    bl_map tables;
} bl_db_entry;

struct bl_schema {
    bl_map dbs;
    bl_shapes shapes;
    bl_map temporary_tables; /* see apply_temporary.c */
    struct bl_program *programs;
    size_t absent_count;   /* absent entries added since they were last removed */
    bool has_foreign_keys; /* or has had */
    bool fold_names;
    bool utf8_is_mb4;
    bl_db_charset_fn *ask;
    void *user;
};

/* NULL when there is no entry. */
bl_db_entry *bl_schema_find_db(const bl_schema *schema, const char *db);

/* Creates the entry if there is none. NULL when out of memory. */
bl_db_entry *bl_schema_ensure_db(bl_schema *schema, const char *db);
void bl_db_entry_clear_tables(bl_db_entry *entry);

/* Makes absent tables and databases unknown if there are many, to bound memory. */
void bl_schema_trim(bl_schema *schema);

/* Borrowed until the next change. */
bl_table_entry bl_schema_get_entry(const bl_schema *schema, const char *db, const char *table);

/*
 * Stores a copy of `entry`, with its definition renamed to match. That definition's shape may be
 * shared from then on. False when out of memory.
 */
bool bl_schema_set_entry(bl_schema *schema, const char *db, const char *table,
                         bl_table_entry entry);

#endif
