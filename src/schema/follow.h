/* Following one statement: the parts of bl_schema_apply. */
#ifndef BL_SCHEMA_FOLLOW_H
#define BL_SCHEMA_FOLLOW_H

#include "schema/catalogue.h"
#include "schema/edit.h"

typedef struct bl_follower {
    bl_schema *schema;
    bl_parser parser;
    bl_outcome *outcome;
    bool oversized;
    bool named_temporary;
    bl_status status; /* of asking for a database's character set */
    bl_error *err;
} bl_follower;

/* Takes a table's name, in the schema's letter case. Without one, any table may be affected. */
bool bl_follow_name(bl_follower *follower, bl_table_name *name);
void bl_follow_fold(const bl_follower *follower, bl_table_name *name);

/* Reports the table, or the database, as it is now. Valid until the next; NULL without memory. */
bl_effect *bl_follow_effect(bl_follower *follower, bl_effect_kind kind, const char *db,
                            const char *table);

/* Each starts after the keywords that name its statement. */
void bl_follow_create_table(bl_follower *follower, bool sequence);
void bl_follow_alter_table(bl_follower *follower, bool ignore);
void bl_follow_alter_sequence(bl_follower *follower);
void bl_follow_drop_tables(bl_follower *follower);
void bl_follow_rename_tables(bl_follower *follower);
void bl_follow_create_index(bl_follower *follower, bool unique, bool replace);
void bl_follow_drop_index(bl_follower *follower);
void bl_follow_temporary_tables(bl_follower *follower, bool creates);
void bl_follow_create_db(bl_follower *follower, bool replace);
void bl_follow_alter_db(bl_follower *follower);
void bl_follow_drop_db(bl_follower *follower);

/* Whether the name is that of one of the session's temporary tables. */
bool bl_follow_is_temporary(bl_follower *follower, const bl_table_name *name);

/* False, with nothing done, if `from` is not. MariaDB does not mark a RENAME as thread-specific. */
bool bl_follow_rename_temporary(bl_follower *follower, const bl_table_name *from,
                                const bl_table_name *to);

/* Starts at the first word of a statement that may change rows. */
void bl_follow_dml(bl_follower *follower);

/* Starts anywhere before the FROM of a view's query. */
void bl_follow_view_tables(bl_follower *follower);

/* After DML: adds the tables that it may have written without naming them. */
void bl_follow_indirect_writes(bl_follower *follower);

/* Each starts after CREATE, ALTER or DROP, and ignores all but views, triggers and functions. */
void bl_follow_program_definition(bl_follower *follower, bool alters);
void bl_follow_program_drop(bl_follower *follower);

#endif
