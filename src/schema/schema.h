/* The definitions in force at one place in the log, and the DDL that moves them on. */
#ifndef BL_SCHEMA_SCHEMA_H
#define BL_SCHEMA_SCHEMA_H

#include "schema/definition.h"

typedef struct bl_schema bl_schema;

typedef struct bl_table_name {
    char *db;
    char *table; /* NULL for a database */
} bl_table_name;

void bl_table_name_clear(bl_table_name *name);

/* One statement with the session settings that it ran under. */
typedef struct bl_statement {
    bl_span sql;                      /* in `client_charset` */
    bl_span db;                       /* the session's database; may be empty */
    const bl_charset *client_charset; /* NULL means UTF-8 */
    const bl_charset *server_charset; /* for CREATE DATABASE; NULL when not known */
    uint64_t sql_mode;                /* the bits of the query event */
    uint32_t server_version;          /* 80402 for 8.4.2 */
    uint64_t session;                 /* tells apart the owners of temporary tables */
    bool thread_specific;             /* the server's mark on a statement that may use one */
    bool mariadb;
    bool explicit_defaults_for_timestamp;
    bool printed; /* the server wrote this text, as for SHOW CREATE TABLE: see bl_label */
} bl_statement;

typedef enum bl_statement_kind {
    BL_STATEMENT_OTHER, /* changes neither rows nor definitions: accounts, routines, views, … */
    BL_STATEMENT_DDL,   /* on tables, indexes or databases */
    BL_STATEMENT_TRUNCATE,
    BL_STATEMENT_DML /* changes rows, or may: the log holds the statement, not the rows */
} bl_statement_kind;

typedef enum bl_effect_kind {
    BL_EFFECT_CREATE,
    BL_EFFECT_ALTER,
    BL_EFFECT_DROP,
    BL_EFFECT_RENAME,
    BL_EFFECT_ROWS /* TRUNCATE or statement-format DML on this table */
} bl_effect_kind;

/* What a statement did to one table, or to one database when `table` is NULL. */
typedef struct bl_effect {
    bl_effect_kind kind;
    char *db;
    char *table;
    char *old_db; /* BL_EFFECT_RENAME: the name before */
    char *old_table;
    bl_table_def *def;  /* the definition after; NULL when dropped or not known */
    bool reshapes;      /* may have changed columns, primary key, character sets or the name */
    bool indirect;      /* DML reaches it through a view, a trigger or a stored function */
    bool unlogged_rows; /* added or removed rows without row events, as DROP PARTITION does */
    bool if_absent; /* CREATE … IF NOT EXISTS that may have done nothing: `def` is not proved */
} bl_effect;

typedef struct bl_outcome {
    bl_statement_kind kind;
    bl_effect *effects; /* DROP DATABASE lists the database, then each table known in it */
    size_t effect_count;
    bool any_table; /* DML whose tables cannot be told from its text */
    char *sql;      /* DDL and TRUNCATE only: the statement as UTF-8 */
} bl_outcome;

void bl_outcome_clear(bl_outcome *outcome);

/* Asked for the default of a database that the schema does not know. May leave *out NULL. */
typedef bl_status bl_db_charset_fn(void *user, const char *db, const bl_charset **out,
                                   bl_error *err);

/* `fold_names` is for a server whose lower_case_table_names is not 0. `ask` may be NULL. */
bl_schema *bl_schema_new(bool fold_names, bl_db_charset_fn *ask, void *user);
void bl_schema_free(bl_schema *schema);

/*
 * Follows one statement that the server ran with success. DDL that cannot be parsed or applied is
 * no error: it puts its tables in doubt. Effects are reported for unknown tables too.
 */
BL_MUST_USE bl_status bl_schema_apply(bl_schema *schema, const bl_statement *statement,
                                      bl_outcome *outcome, bl_error *err);

/* Borrowed. NULL when the table is not known or is in doubt. */
bl_table_def *bl_schema_table(const bl_schema *schema, const char *db, const char *table);

/* Why the table is in doubt, or NULL. */
const char *bl_schema_doubt(const bl_schema *schema, const char *db, const char *table);

const bl_charset *bl_schema_db_charset(const bl_schema *schema, const char *db);

/* Retains `def` and ends any doubt. */
BL_MUST_USE bl_status bl_schema_put_table(bl_schema *schema, bl_table_def *def, bl_error *err);
BL_MUST_USE bl_status bl_schema_put_db(bl_schema *schema, const char *db, const bl_charset *charset,
                                       bl_error *err);
void bl_schema_forget(bl_schema *schema, const char *db, const char *table);

/* Visits every database (`table` is NULL) and every table, those in doubt too. */
typedef bl_status bl_schema_visit_fn(void *user, const char *db, const char *table, bl_error *err);
BL_MUST_USE bl_status bl_schema_each(const bl_schema *schema, bl_schema_visit_fn *visit, void *user,
                                     bl_error *err);

/*
 * The stored form of all that is known of one table, or of one database when `table` is NULL: its
 * definition, its doubt or its absence. Importing it makes another schema agree on that one name.
 */
struct json_t;
BL_MUST_USE bl_status bl_schema_export(const bl_schema *schema, const char *db, const char *table,
                                       struct json_t **out, bl_error *err);
BL_MUST_USE bl_status bl_schema_import(bl_schema *schema, const struct json_t *entry,
                                       bl_error *err);

/*
 * Follows the text of a `mysqldump --no-data` file. Tables for which neither USE nor the header
 * names a database are put under the database "", which bl_schema_table and DDL fall back on for
 * any database.
 */
BL_MUST_USE bl_status bl_schema_load_dump(bl_schema *schema, bl_span text, bl_error *err);

#endif
