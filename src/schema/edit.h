/* The parsed changes of one statement to one table. CREATE TABLE is an edit of an empty table. */
#ifndef BL_SCHEMA_EDIT_H
#define BL_SCHEMA_EDIT_H

#include "schema/parser.h"

typedef enum bl_column_action {
    BL_COLUMN_ADD,
    BL_COLUMN_CHANGE,
    BL_COLUMN_DROP,
    BL_COLUMN_RENAME,
    BL_COLUMN_SET_DEFAULT,
    BL_COLUMN_SET_VISIBILITY
} bl_column_action;

/* An ENUM or SET label as raw bytes. It is decoded later, once the character set is known. */
typedef struct bl_written_label {
    char *bytes;
    size_t size;
    bool literal; /* hexadecimal or bits, and so not in the client's character set */
} bl_written_label;

typedef struct bl_column_clause {
    bl_column_action action;
    char *target;         /* the column's name before the statement; NULL for ADD */
    bl_column_def column; /* the parts that the action needs, without labels */
    bl_written_label *labels;
    size_t label_count;
    char *after;
    bool first;
    bool conditional; /* IF EXISTS or IF NOT EXISTS */
    bool null_stated;
} bl_column_clause;

typedef enum bl_key_action {
    BL_KEY_ADD,
    BL_KEY_DROP,
    BL_KEY_DROP_CONSTRAINT, /* which may be a unique key */
    BL_KEY_DROP_FOREIGN,
    BL_KEY_RENAME
} bl_key_action;

typedef struct bl_key_part {
    char *column; /* NULL for an expression */
    int64_t prefix;
    bool is_period; /* WITHOUT OVERLAPS */
} bl_key_part;

typedef struct bl_key_clause {
    bl_key_action action;
    char *name; /* NULL: the server generates one */
    char *new_name;
    bl_key_part *parts;
    size_t part_count;
    bl_foreign_key references; /* with `foreign`; its own columns are the parts */
    bool unique;
    bool fulltext;
    bool foreign;
    bool conditional;
} bl_key_clause;

/* `stated` with a NULL `charset` means the database's default. */
typedef struct bl_charset_choice {
    bool stated;
    const bl_charset *charset;
} bl_charset_choice;

typedef enum bl_partner_role {
    BL_PARTNER_NONE,
    BL_PARTNER_EXCHANGED, /* EXCHANGE PARTITION */
    BL_PARTNER_CREATED,   /* CONVERT PARTITION … TO TABLE */
    BL_PARTNER_ABSORBED   /* CONVERT TABLE … TO PARTITION */
} bl_partner_role;

typedef struct bl_edit {
    bl_column_clause *columns;
    size_t column_count;
    size_t label_count;
    bl_key_clause *keys;
    size_t key_count;
    bl_charset_choice default_charset;
    bl_charset_choice convert_to;
    char *engine;
    char *comment;
    char *period_start;
    char *period_end;
    bool drop_period;
    bool add_versioning;
    bool drop_versioning;
    bl_table_name rename_to;
    bl_table_name partner;
    bl_partner_role partner_role;
    bool unlogged_rows;
    bool is_whole;     /* the statement was parsed to its end */
    bool ignore;       /* ALTER IGNORE */
    bool limits_rows;  /* adds a CHECK, or partitions the table anew */
    bool lists_values; /* REORGANIZE PARTITION with VALUES IN, which drops rows not listed */
    bool printed;      /* see bl_statement */
    bool has_query;    /* CREATE TABLE … SELECT, logged as a statement */
} bl_edit;

void bl_edit_clear(bl_edit *edit);

/* Each appends a clause, valid until the next of its kind is added. NULL after a failure. */
bl_column_clause *bl_edit_add_column(bl_parser *parser, bl_edit *edit, bl_column_action action);
bl_key_clause *bl_edit_add_key(bl_parser *parser, bl_edit *edit, bl_key_action action);
bl_key_part *bl_edit_add_key_part(bl_parser *parser, bl_key_clause *key);

/* Whether it may change columns, the primary key, character sets or the name. */
bool bl_edit_reshapes(const bl_edit *edit);

/* The grammar. */
void bl_parse_type(bl_parser *parser, bl_edit *edit, bl_column_clause *clause);
void bl_parse_default(bl_parser *parser, bl_column_def *column);
void bl_parse_column(bl_parser *parser, bl_edit *edit, bl_column_clause *clause);
void bl_parse_references(bl_parser *parser, bl_foreign_key *key);
void bl_parse_key_parts(bl_parser *parser, bl_key_clause *key);
bool bl_parse_constraint(bl_parser *parser, bl_edit *edit); /* false when none starts here */
void bl_parse_elements(bl_parser *parser, bl_edit *edit, bool conditional);
bool bl_parse_table_option(bl_parser *parser, bl_edit *edit); /* false when none starts here */
bool bl_parse_charset_option(bl_parser *parser,
                             bl_charset_choice *choice);  /* false when none starts here */
void bl_parse_create(bl_parser *parser, bl_edit *edit);   /* after the table's name */
void bl_parse_sequence(bl_parser *parser, bl_edit *edit); /* after the name */
void bl_parse_alter(bl_parser *parser, bl_edit *edit);    /* after the name */

/*
 * Returns a new definition: `old` with the edit applied, or NULL after a failure. The caller must
 * first fill in the database's default character set where the edit refers to it.
 */
bl_table_def *bl_edit_apply(bl_parser *parser, const bl_edit *edit, const bl_table_def *old);

/* Parts of bl_edit_apply. `origins` has each new column's old name, which old keys refer to. */
void bl_edit_labels(bl_parser *parser, const bl_edit *edit, const bl_column_clause *clause,
                    bl_column_def *column);
void bl_edit_convert_labels(bl_parser *parser, const bl_column_def *column, const bl_charset *to);
void bl_edit_keys(bl_parser *parser, const bl_edit *edit, const bl_table_def *old,
                  const char *const *origins, bl_table_def *def);
void bl_edit_foreign_keys(bl_parser *parser, const bl_edit *edit, const bl_table_def *old,
                          const char *const *origins, bl_table_def *def);

/* The column's index, or `column_count` if there is none. */
size_t bl_find_column(const bl_table_def *def, const char *name);

#endif
