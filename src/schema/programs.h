/*
 * Views, triggers and stored functions, through which DML writes to tables that it does not name.
 * They matter only where DML is logged as a statement, and are kept only in memory.
 */
#ifndef BL_SCHEMA_PROGRAMS_H
#define BL_SCHEMA_PROGRAMS_H

#include "schema/schema.h"

typedef enum bl_program_kind {
    BL_PROGRAM_VIEW,
    BL_PROGRAM_TRIGGER,
    BL_PROGRAM_FUNCTION
} bl_program_kind;

typedef struct bl_program {
    struct bl_program *next;
    bl_program_kind kind;
    bl_table_name name;
    char *table;       /* a trigger's table, in the same database */
    bl_statement body; /* empty if the account may not see it */
    bool reachable;    /* the current statement can run it */
    bool scanned;
} bl_program;

bl_program *bl_program_find(const bl_schema *schema, bl_program_kind kind,
                            const bl_table_name *name);

/* Stores a copy, unless one of that name exists. False when out of memory. */
bool bl_program_add(bl_schema *schema, const bl_program *program);
bool bl_programs_add_all(bl_schema *schema, const bl_schema *from);

void bl_program_remove(bl_schema *schema, bl_program *program);

/* Drops or renames programs along with their table or database. False when out of memory. */
bool bl_programs_apply_effect(bl_schema *schema, const bl_effect *effect);

#endif
