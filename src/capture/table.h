/* A table as changes show it: a table map joined with the definition in force. */
#ifndef BL_CAPTURE_TABLE_H
#define BL_CAPTURE_TABLE_H

#include "base/context.h"
#include "binlog/rows.h"
#include "binlog/table_map.h"
#include "schema/definition.h"

typedef struct bl_table_column {
    const bl_column_def *def;
    size_t slot;   /* where its value is in a row */
    bool excluded; /* by --exclude-column; bl_table_present makes its values absent */
    bool masked;
} bl_table_column;

typedef struct bl_table {
    unsigned references;
    const char *db;
    const char *name;
    bl_table_def *def;        /* never NULL: made from the table map where nothing else gives it */
    bool anonymous;           /* nothing gave column names, so they are @1, @2, … */
    bl_table_column *columns; /* without those that no SELECT shows */
    size_t column_count;
    size_t *key; /* indexes into `columns`; none for a keyless table */
    size_t key_count;
    size_t slot_count;  /* values in a row */
    bl_rows_plan *plan; /* NULL for a table that was not made from a table map */

    bool hides_values;   /* some column is excluded or masked */
    bool has_history;    /* system-versioned */
    size_t row_end_slot; /* when it has history */

    struct bl_table_counts *counts; /* the pipeline's, once it has looked them up */

    /* What the formatter worked out for this table. */
    void *format_cache;
    void (*free_format_cache)(void *cache);
} bl_table;

/* Whether the map's own metadata leaves nothing to ask a definition for. */
bool bl_table_map_suffices(const bl_table_map *map);

/*
 * `def` may be NULL. When the map contradicts it, a map that names its columns wins; with any other
 * the result is BL_BLOCKED, and the message names the first difference.
 */
BL_MUST_USE bl_status bl_table_bind(const bl_context *context, const bl_table_map *map,
                                    bl_table_def *def, bl_table **out, bl_error *err);

/* For rows that SELECT gives, and for TRUNCATE. Slot i is the definition's column i. */
BL_MUST_USE bl_status bl_table_from_def(const bl_context *context, bl_table_def *def,
                                        bl_table **out, bl_error *err);

/* Among thousands of tables, a row would otherwise wait for each of these blocks in turn. */
static inline void bl_table_prefetch(const bl_table *table)
{
    enum {
        LINE = 64,
        LINES = 5
    };
    __builtin_prefetch(table->counts);
    for (uintptr_t at = 0; at < LINES * LINE; at += LINE) {
        __builtin_prefetch((const void *)((uintptr_t)table->plan + at));
        __builtin_prefetch((const void *)((uintptr_t)table->format_cache + at));
    }
}

bl_table *bl_table_retain(bl_table *table);
void bl_table_release(bl_table *table);

/*
 * Turns a logged row change into the one that a SELECT would see: masks columns and, in a
 * system-versioned table, turns the closing of a row into a delete. False for a history row.
 * `before` or `after` is NULL where the operation has none.
 */
bool bl_table_present(bl_table *table, bl_op *op, bl_value **before, bl_value **after);

#endif
