/* A table's definition, as CREATE TABLE gives it. All text is UTF-8, except binary labels. */
#ifndef BL_SCHEMA_DEFINITION_H
#define BL_SCHEMA_DEFINITION_H

#include "base/buffer.h"
#include "base/text_list.h"
#include "value/charset.h"

typedef enum bl_sql_type {
    BL_SQL_TINYINT,
    BL_SQL_SMALLINT,
    BL_SQL_MEDIUMINT,
    BL_SQL_INT,
    BL_SQL_BIGINT,
    BL_SQL_BIT,
    BL_SQL_FLOAT,
    BL_SQL_DOUBLE,
    BL_SQL_DECIMAL,
    BL_SQL_YEAR,
    BL_SQL_DATE,
    BL_SQL_TIME,
    BL_SQL_DATETIME,
    BL_SQL_TIMESTAMP,
    BL_SQL_CHAR,    /* BINARY with the binary character set */
    BL_SQL_VARCHAR, /* VARBINARY likewise */
    BL_SQL_TEXT,    /* of any size; BLOB likewise. MariaDB's JSON is this too */
    BL_SQL_ENUM,
    BL_SQL_SET,
    BL_SQL_JSON,
    BL_SQL_GEOMETRY,
    BL_SQL_VECTOR,
    BL_SQL_UUID,
    BL_SQL_INET4,
    BL_SQL_INET6
} bl_sql_type;

typedef enum bl_default_kind {
    BL_DEFAULT_NONE,
    BL_DEFAULT_NULL,
    BL_DEFAULT_TEXT,   /* a quoted string, unescaped */
    BL_DEFAULT_NUMBER, /* as written, with its sign; TRUE and FALSE are 1 and 0 */
    BL_DEFAULT_HEX,    /* the digits of a hexadecimal literal */
    BL_DEFAULT_BITS,   /* the digits of a bit literal */
    BL_DEFAULT_NOW,    /* CURRENT_TIMESTAMP and its synonyms */
    BL_DEFAULT_EXPRESSION
} bl_default_kind;

typedef struct bl_label {
    char *text; /* NUL-terminated, but may contain NULs */
    size_t size;
    bool unsure; /* printed by the server, which may have put "?" for a character */
} bl_label;

typedef struct bl_column_def {
    char *name;
    char *type_name; /* as written, in upper case: "INTEGER", "BOOL", "MEDIUMBLOB", "POINT" */
    int64_t length;  /* first number in parentheses, or fraction digits; else -1 */
    int32_t scale;   /* second number in parentheses; else -1 */
    bl_sql_type type;
    const bl_charset *charset; /* NULL when the type has none, or when it is not known */
    bl_label *labels;
    size_t label_count;
    char *default_text;
    char *comment;
    char *expression;    /* of a generated column, in a normal form that serves only to compare */
    char *original_name; /* if it was renamed: its name when the table was created */
    bl_default_kind default_kind;
    bool is_unsigned;
    bool zerofill;
    bool nullable;
    bool auto_increment;
    bool default_has_nul; /* `default_text` ends there */
    bool on_update;       /* ON UPDATE CURRENT_TIMESTAMP */
    bool generated;
    bool is_virtual;
    bool invisible;
    bool compressed; /* MariaDB */
    bool row_start;  /* MariaDB's system versioning */
    bool row_end;
    bool period_start; /* MariaDB's application-time period */
    bool period_end;
    bool implicit; /* made by the server; SHOW CREATE TABLE leaves it out */
    bool denied;   /* a placeholder for a column that the account may not see */
} bl_column_def;

typedef struct bl_key_def {
    char *name;      /* "PRIMARY" for the primary key */
    size_t *columns; /* never the row_end of a system-versioned table */
    size_t column_count;
    bool unique;
    bool fulltext;
    bool has_prefix;      /* some column is indexed only in part */
    bool has_expression;  /* some part is an expression, and is not in `columns` */
    bool for_foreign_key; /* implicit; the server drops it when another index can serve */
    size_t max_hidden;    /* the most hidden columns that this key can add to a row */
} bl_key_def;

/* What happens to a row when its parent is deleted or gets another key. */
typedef enum bl_parent_action {
    BL_PARENT_RESTRICTS,
    BL_PARENT_CASCADES,
    BL_PARENT_SETS_NULL
} bl_parent_action;

typedef struct bl_foreign_key {
    char *name;
    char *parent_db;
    char *parent_table;
    bl_text_list columns;
    bl_text_list parent_columns; /* none stands for the parent's primary key */
    bl_parent_action on_delete;
    bl_parent_action on_update;
} bl_foreign_key;

static inline bool bl_foreign_key_cascades(const bl_foreign_key *key)
{
    return key->on_delete != BL_PARENT_RESTRICTS || key->on_update != BL_PARENT_RESTRICTS;
}

/* Whether a foreign key of the table says CASCADE, SET NULL or SET DEFAULT. */
typedef enum bl_cascades {
    BL_CASCADES_UNKNOWN,
    BL_CASCADES_NO,
    BL_CASCADES_YES
} bl_cascades;

/*
 * Reference-counted, and immutable once shared. `columns` is in row image order. A row image may
 * end with hidden columns that no SELECT shows: those of MySQL's functional indexes and MariaDB's
 * long unique keys.
 */
typedef struct bl_table_def {
    unsigned references;
    bl_cascades cascades;
    struct bl_table_def *lender; /* if set, it owns `engine`, `columns` and `keys`; see shapes.h */
    const char *db;              /* both names are in the struct's own allocation */
    const char *name;
    char *engine; /* NULL when not stated */
    char *comment;
    const bl_charset *charset; /* the default for new columns; NULL when not known */
    bl_column_def *columns;
    size_t column_count;
    bl_key_def *keys;
    size_t key_count;
    bl_foreign_key *foreign_keys; /* a state from an older release has none */
    size_t foreign_key_count;
    bool system_versioned;
    bool unverified; /* from a dump or a reload, so it may be newer than the rows */
    bool partial;    /* the account may not see all columns, and more may follow the last one */
} bl_table_def;

/* An empty definition with one reference, or NULL. It owns every pointer that is set in it. */
bl_table_def *bl_table_def_new(bl_span db, bl_span name);

/* A copy that is not shared yet, or NULL. */
bl_table_def *bl_table_def_copy(const bl_table_def *def);

/* A zeroed array for a definition. Unlike calloc, it gives NULL only if out of memory. */
void *bl_new_items(size_t count, size_t item_size);

/* Frees the shape of `def`, and gives it that of `lender`, which must be equal. */
void bl_table_def_borrow_shape(bl_table_def *def, bl_table_def *lender);

/* CHAR, VARCHAR and TEXT, and their binary kinds. */
bool bl_column_is_string(const bl_column_def *column);

/* BINARY, VARBINARY and BLOB. */
bool bl_column_is_binary(const bl_column_def *column);

/* Whether the column is generated, and its expression has the name as a whole word. */
bool bl_column_may_use(const bl_column_def *column, const char *name);

/* The first label that is not known for sure, or NULL. */
const bl_label *bl_column_unsure_label(const bl_column_def *column);

/* After a failure, `out` can still be cleared. */
bool bl_column_def_copy(const bl_column_def *column, bl_column_def *out);
void bl_column_def_clear(bl_column_def *column);
void bl_key_def_clear(bl_key_def *key);
bool bl_foreign_key_copy(const bl_foreign_key *key, bl_foreign_key *out);
void bl_foreign_key_clear(bl_foreign_key *key);
void bl_table_def_clear_foreign_keys(bl_table_def *def);

bl_table_def *bl_table_def_retain(bl_table_def *def);
void bl_table_def_release(bl_table_def *def);

/* Whether an update of a parent's row can change the table's rows. */
bool bl_table_def_cascades_updates(const bl_table_def *def);

/* The primary key, or NULL. */
const bl_key_def *bl_table_def_primary_key(const bl_table_def *def);

/* What identifies a row: the primary key, or the first unique key of NOT NULL columns, or NULL. */
const bl_key_def *bl_table_def_row_key(const bl_table_def *def);

/* MariaDB's sequence: a table of one row, which each logged insert replaces. */
bool bl_table_def_is_sequence(const bl_table_def *def);

/* The most hidden columns that may follow `columns` in a row image. */
size_t bl_table_def_max_hidden(const bl_table_def *def);

#endif
