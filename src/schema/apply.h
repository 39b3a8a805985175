/* The parts of bl_schema_apply, which applies one logged statement to the schema. */
#ifndef BL_SCHEMA_APPLY_H
#define BL_SCHEMA_APPLY_H

#include "schema/edit.h"
#include "schema/entries.h"

typedef struct bl_applier {
    bl_schema *schema;
    bl_parser parser;
    bl_outcome *outcome;
    bool oversized;
    bool named_temporary;
    bl_status status; /* of the lookup of a database's character set */
    bl_error *err;
} bl_applier;

/* For a statement that is not understood: treat it as DML that may write to any table. */
void bl_outcome_affect_any_table(bl_outcome *outcome);

/* Parses a table name and folds its case. On failure, marks all tables as possibly affected. */
bool bl_applier_parse_name(bl_applier *applier, bl_table_name *name);
void bl_applier_fold_name(const bl_applier *applier, bl_table_name *name);

/*
 * Adds an effect with the table's current definition. Valid until the next is added; NULL when out
 * of memory.
 */
bl_effect *bl_applier_add_effect(bl_applier *applier, bl_effect_kind kind, const char *db,
                                 const char *table);

/* Fills in what an ALTER TABLE did to columns, keys and rows. Set the definitions first. */
void bl_applier_describe_alter(bl_applier *applier, const bl_edit *edit, bl_effect *effect);

/* Each starts after the keywords that name its statement. */
void bl_apply_create_table(bl_applier *applier, bool sequence, bool replace);
void bl_apply_alter_table(bl_applier *applier, bool ignore);
void bl_apply_alter_sequence(bl_applier *applier);
void bl_apply_drop_tables(bl_applier *applier);
void bl_apply_rename_tables(bl_applier *applier);
void bl_apply_create_index(bl_applier *applier, bool unique, bool fulltext, bool replace);
void bl_apply_drop_index(bl_applier *applier);
void bl_apply_temporary_tables(bl_applier *applier, bool creates);
void bl_apply_create_db(bl_applier *applier, bool replace);
void bl_apply_alter_db(bl_applier *applier);
void bl_apply_drop_db(bl_applier *applier);

/* Whether the name is that of one of the session's temporary tables. */
bool bl_applier_is_temporary(bl_applier *applier, const bl_table_name *name);

/*
 * Does nothing and returns false unless `from` is a temporary table. It ignores thread_specific,
 * which MariaDB does not set on a RENAME.
 */
bool bl_apply_rename_temporary(bl_applier *applier, const bl_table_name *from,
                               const bl_table_name *to);

/* Starts at the first word of a statement that may change rows. */
void bl_apply_dml(bl_applier *applier);

/* Starts anywhere before the FROM of a view's query. */
void bl_apply_view_tables(bl_applier *applier);

/* After DML: adds the tables that it may have written without naming them. */
void bl_apply_indirect_writes(bl_applier *applier);

/* Each starts after CREATE, ALTER or DROP, and ignores all but views, triggers and functions. */
void bl_apply_program_definition(bl_applier *applier, bool alters);
void bl_apply_program_drop(bl_applier *applier);

#endif
