/* The SQL of each kind of target. To add one, define its bl_dialect and list it in open.c. */
#ifndef BL_DATABASE_DIALECT_H
#define BL_DATABASE_DIALECT_H

#include "database/driver.h"
#include "database/table.h"
#include "value/value.h"

/* Why the target cannot hold a value as it is. docs/databases.md has the rule for each. */
typedef enum bl_unfit {
    BL_FITS,
    BL_UNFIT_ZERO_DATE,
    BL_UNFIT_INVALID_DATE,
    BL_UNFIT_NUL,
    BL_UNFIT_INTEGER,
    BL_UNFIT_DECIMAL,
    BL_UNFIT_NAME,
    BL_UNFIT_BYTES, /* text in an unknown character set, for which there is no rule */
    BL_UNFIT_COUNT
} bl_unfit;

/* A column as statements use it. A masked column has the definition of a text. */
typedef struct bl_field {
    const char *name;  /* in the target */
    bl_column_def def; /* it borrows its pointers */
    size_t slot;
    bool is_ambiguous; /* two of its values read alike, as the label '' and an invalid ENUM do */
    bool in_key;
    bool in_unique_key; /* other than that */
    bool is_referenced; /* by a foreign key that cascades */
} bl_field;

static inline bool bl_field_is_binary(const bl_field *field)
{
    return bl_column_is_binary(&field->def) || field->def.type == BL_SQL_GEOMETRY ||
           field->def.type == BL_SQL_VECTOR;
}

/* A binary ENUM or SET gives text where its label happens to be UTF-8. */
static inline bool bl_value_is_binary(const bl_field *field, const bl_value *value)
{
    return value->type == BL_VALUE_BINARY || bl_field_is_binary(field);
}

/* The most bytes that a value takes in UTF-8. */
uint64_t bl_field_width(const bl_field *field);

typedef struct bl_plan bl_plan;
typedef struct bl_table_diff bl_table_diff;

/* The patterns are for bl_target_format. */
typedef struct bl_dialect {
    const char *name;
    const bl_driver *driver;
    char quote;
    bool has_schemas;
    bool has_constraints;  /* its tables get NOT NULL and defaults */
    bool has_collations;   /* and the source's collations */
    bool has_index_scopes; /* an index's name must be unique only within its table */
    bool ddl_commits;
    bool adds_key_late;   /* a load is faster without the key */
    bool orders_unsigned; /* its order of 64-bit unsigned integers is right */
    bool compares_rows;   /* (a, b) > (x, y) uses an index */
    size_t max_name_size; /* 0 for no limit */
    bool counts_characters;
    const char *const *reserved_columns; /* ends with NULL; may be NULL */

    const char *begin;
    const char *row_id;        /* the hidden column that identifies a row; NULL to use LIMIT 1 */
    const char *empty_table;   /* %T, for a large table */
    const char *create_schema; /* %I */
    const char *table_options;
    const char *state_columns;
    const char *state_upsert; /* follows the VALUES */
    const char *list_tables;  /* gives the schema and the name of each */

    /* The stream's lock, which ends with its session. %U is its number, or that of a session. */
    const char *take_lock;   /* gives 1 if it was free */
    const char *lock_holder; /* gives the session, or NULL or no row */
    const char *own_session;
    const char *end_session;

    /* Returns whether the type compares text as the source does. `collation` may be NULL. */
    bool (*write_type)(const bl_target *target, const bl_field *field, const char *collation,
                       bl_buffer *sql);
    bool (*takes_default)(const bl_target *target, const bl_field *field);
    /* Adapts an index to the target's limits. False if it cannot be built. */
    bool (*fit_index)(const bl_field *const *fields, bool is_key, bl_target_index *index);

    bl_unfit (*write_value)(bl_target *target, const bl_field *field, const bl_value *value,
                            bl_buffer *sql);
    /* For a bulk load in tab-separated lines, which %T and %s of `load` start. May be NULL. */
    bl_unfit (*write_loaded_value)(const bl_field *field, const bl_value *value, bl_buffer *out);
    const char *load;
    /* A condition that only this very value meets. It is not NULL. */
    void (*write_match)(bl_target *target, const bl_field *field, const bl_value *value,
                        bl_buffer *sql);
    /* What follows INSERT's VALUES, so that a row replaces the one with its key. */
    void (*write_upsert)(bl_target *target, const bl_field *fields, size_t count, bl_buffer *sql);

    /* What to SELECT, and how to read that. `value` may point into `own`. */
    void (*write_selected)(bl_target *target, const bl_field *field, bl_buffer *sql);
    bool (*read_value)(const bl_field *field, bl_span cell, bl_buffer *own, bl_value *value);

    /* A query for what inspection.h describes. */
    void (*write_inspection)(bl_target *target, const bl_table_name *name, bl_buffer *sql);

    /* Each adds steps to the plan. */
    void (*rename_table)(bl_plan *plan, const bl_table_name *from, const bl_table_name *to);
    void (*rename_column)(bl_plan *plan, const bl_table_name *table, const bl_target_column *from,
                          const char *to);
    void (*drop_index)(bl_plan *plan, const bl_table_name *table, const char *name);
    bl_status (*alter_table)(bl_plan *plan, const bl_table_diff *diff, bl_error *err);
} bl_dialect;

extern const bl_dialect bl_postgres_dialect;
extern const bl_dialect bl_mysql_dialect;
extern const bl_dialect bl_sqlite_dialect;

#endif
