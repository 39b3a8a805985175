/* A foreign key follows its parent table and that table's columns through renames. */
#ifndef BL_SCHEMA_FOREIGN_KEYS_H
#define BL_SCHEMA_FOREIGN_KEYS_H

#include "schema/schema.h"

/* InnoDB names a foreign key by its table, this, and a number. */
#define BL_FOREIGN_KEY_INFIX "_ibfk_"

/* The highest number among such names, or 0. */
uint64_t bl_last_foreign_key_number(const bl_table_def *def);

/* Updates the keys that refer to the effect's table, and adds their tables to the outcome. */
bool bl_foreign_keys_follow(bl_schema *schema, const bl_effect *effect, bl_outcome *outcome);

#endif
