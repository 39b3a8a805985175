/* A list of DDL statements, and the pieces that the dialects write them from. */
#ifndef BL_DATABASE_PLAN_H
#define BL_DATABASE_PLAN_H

#include "database/inspection.h"

/* Zero it and set `target`. Like a buffer, it remembers running out of memory. */
struct bl_plan {
    bl_target *target;
    json_t *steps; /* objects with "schema", "name", "sql" and "creates" */
    bool failed;
};

void bl_plan_clear(bl_plan *plan);

static inline bool bl_plan_is_empty(const bl_plan *plan)
{
    return json_array_size(plan->steps) == 0 && !plan->failed;
}

/*
 * A step must change how its table is defined, or else do no harm when it runs twice. The pattern
 * is for bl_target_format.
 */
void bl_plan_add(bl_plan *plan, const bl_table_name *table, const char *pattern, ...);

/* The same from a buffer, which is then cleared. */
void bl_plan_add_text(bl_plan *plan, const bl_table_name *table, bl_buffer *sql);

void bl_plan_create_schema(bl_plan *plan, const bl_table_name *table);
void bl_plan_create_table(bl_plan *plan, const bl_target_table *table);
void bl_plan_create_index(bl_plan *plan, const bl_table_name *table, const bl_target_index *index);

/* A column's definition after its name. */
void bl_write_column_type(const bl_target_column *column, bl_buffer *sql);
void bl_write_key(bl_target *target, const bl_target_index *key, bl_buffer *sql);

/* The columns and the key, without their parentheses. */
void bl_write_table_body(bl_target *target, const bl_target_table *table, bl_buffer *sql);

typedef struct bl_column_diff {
    const bl_target_column *old; /* NULL for a new column */
    char *fill;                  /* for a new column: the literal for the rows, or NULL */
} bl_column_diff;

/* What is left to do once the table and its columns have their new names. */
struct bl_table_diff {
    const bl_target_table *old;
    const bl_target_table *table;
    const bl_inspection *found; /* from before the renames */
    bl_column_diff *columns;    /* for each of the table's */
    bl_target_column *dropped;  /* with their present names; the other pointers are borrowed */
    size_t dropped_count;
    bl_text_list extras; /* the present names of the columns in `found` that are not binlane's */
    bl_text_list extra_types;
    bool keeps_dropped;
    bool drops_key;
    bool adds_key;
    bool is_empty;
    bool converts; /* a column's values may not fit its new type */
};

static inline bool bl_texts_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Fills the new columns that have no default. */
void bl_plan_fill_columns(bl_plan *plan, const bl_table_diff *diff);

/* For a clause of ALTER TABLE: starts the statement, or appends a comma. */
void bl_start_clause(bl_target *target, const bl_table_name *table, bl_buffer *sql);

/* As PostgreSQL and SQLite spell it. */
void bl_plan_rename_column(bl_plan *plan, const bl_table_name *table, const bl_target_column *from,
                           const char *to);
void bl_plan_drop_index(bl_plan *plan, const bl_table_name *table, const char *name);

#endif
