/*
 * What the target has under a name. A dialect's query gives rows of three cells:
 *
 *   schema                        the schema exists
 *   table      PROBLEM            the table exists; PROBLEM says why it cannot be used, or is empty
 *   column     NAME  TYPE         in SQLite with its DEFAULT, for when the table is built anew
 *   key        NAME  CONSTRAINT   a column of the primary key
 *   trigger    NAME
 *   reference                     a foreign key to it or from it is in force
 */
#ifndef BL_DATABASE_INSPECTION_H
#define BL_DATABASE_INSPECTION_H

#include "database/target.h"

typedef struct bl_inspection {
    bool has_schema;
    bool exists;
    char *problem;
    bl_text_list columns;
    bl_text_list types;
    bl_text_list key;
    char *key_name;
    char *trigger; /* one of them */
    bool has_references;
} bl_inspection;

/* `found` must be zeroed. Clear it even after an error. */
BL_MUST_USE bl_status bl_target_inspect(bl_target *target, const bl_table_name *name,
                                        bl_inspection *found, bl_error *err);
void bl_inspection_clear(bl_inspection *found);

/* The index of the name in the list, in any letter case, or the list's count. */
size_t bl_find_name(const bl_text_list *names, const char *name);

/* Whether the table has more than `count` rows. */
BL_MUST_USE bl_status bl_target_has_rows(bl_target *target, const bl_table_name *name,
                                         uint64_t count, bool *has_more, bl_error *err);

#endif
