/* The inside of a bl_schema: what is known of each database and table. */
#ifndef BL_SCHEMA_CATALOGUE_H
#define BL_SCHEMA_CATALOGUE_H

#include "base/map.h"
#include "schema/schema.h"

typedef enum bl_knowledge {
    BL_UNKNOWN,
    BL_ABSENT, /* known not to exist */
    BL_DEFINED,
    BL_DOUBTED
} bl_knowledge;

typedef struct bl_table_entry {
    bl_knowledge state;
    bl_table_def *def; /* BL_DEFINED only */
    char *doubt;       /* BL_DOUBTED only */
} bl_table_entry;

typedef struct bl_db_entry {
    bl_knowledge state;        /* never BL_DOUBTED */
    const bl_charset *charset; /* NULL when not known */
    bool complete;             /* followed since it was empty, so a table with no entry is absent */
    bl_map tables;
} bl_db_entry;

struct bl_schema {
    bl_map dbs;
    bl_map temporary_tables; /* see follow_temporary.c */
    struct bl_program *programs;
    bool fold_names;
    bl_db_charset_fn *ask;
    void *user;
};

/* NULL when there is no entry. */
bl_db_entry *bl_catalogue_db(const bl_schema *schema, const char *db);

/* Makes the entry if need be. NULL without memory. */
bl_db_entry *bl_catalogue_open_db(bl_schema *schema, const char *db);
void bl_catalogue_empty_db(bl_db_entry *entry);

/* Borrowed until the next change. */
bl_table_entry bl_catalogue_get(const bl_schema *schema, const char *db, const char *table);

/* Stores a copy of `entry`, whose definition then has these names. False without memory. */
bool bl_catalogue_set(bl_schema *schema, const char *db, const char *table, bl_table_entry entry);

#endif
