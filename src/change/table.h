/* A table as it appears in changes: a table map combined with the table's definition. */
#ifndef BL_CHANGE_TABLE_H
#define BL_CHANGE_TABLE_H

#include "base/context.h"
#include "base/pool.h"
#include "binlog/rows.h"
#include "binlog/table_map.h"
#include "change/selection.h"
#include "schema/shapes.h"

/*
 * Creates tables and assigns their ids. Zero it and set `context` and `selection`. Release all its
 * tables before clearing it.
 */
typedef struct bl_table_factory {
    const bl_context *context;
    const bl_selection *selection;
    uint64_t tables_made;
    uint32_t id_count;
    bl_buffer free_ids; /* of uint32_t, with room for all `id_count` */
    bl_map warned;      /* names of columns whose mask has no effect */
    bl_shapes shapes;   /* of the definitions that table maps gave or completed */
    bl_pool parts;      /* each table's `columns`, `key` and `plan`, which repeat as shapes do */
} bl_table_factory;

void bl_table_factory_clear(bl_table_factory *factory);

typedef struct bl_table_column {
    const bl_column_def *def;
    size_t slot; /* index of its value in a row */
    bl_column_rule rule;
} bl_table_column;

/* Immutable, except for its reference count and `types`. */
typedef struct bl_table {
    unsigned references;
    uint32_t id;     /* small, for arrays; it is reused once the table is freed */
    uint64_t serial; /* never reused, and never 0 */
    const char *db;
    const char *name;
    bl_table_def *def; /* never NULL: built from the table map if there is no other source */
    const bl_table_column *columns; /* without the hidden ones, which SELECT does not show */
    size_t column_count;
    const size_t *key; /* indexes into `columns`; none for a keyless table */
    size_t key_count;
    size_t slot_count;        /* values in a row */
    const bl_rows_plan *plan; /* NULL for a table that was not made from a table map */

    bool anonymous;      /* column names are unknown, so they are @1, @2, … */
    bool has_globs;      /* some column has a glob rule */
    bool has_patterns;   /* some column has a pattern rule */
    bool has_history;    /* system-versioned */
    bool is_plain;       /* none of the last three: rows are shown as they are decoded */
    size_t row_end_slot; /* valid if `has_history` */
    bl_table_factory *factory;
    char **types; /* see bl_table_column_type */
} bl_table;

/* Whether the table map has enough metadata to decode rows without a definition. */
bool bl_table_map_suffices(const bl_table_map *map);

/*
 * `def` may be NULL. If the map contradicts it, a map with column names wins. Otherwise the result
 * is BL_BLOCKED, and the message names the first difference.
 */
BL_MUST_USE bl_status bl_table_bind(bl_table_factory *factory, const bl_table_map *map,
                                    bl_table_def *def, const bl_table **out, bl_error *err);

/* For snapshot rows and TRUNCATE, which have no table map. Slot i is column i of `def`. */
BL_MUST_USE bl_status bl_table_from_def(bl_table_factory *factory, bl_table_def *def,
                                        const bl_table **out, bl_error *err);

/* Not thread-safe: only the reading thread may call these. Both accept NULL. */
const bl_table *bl_table_retain(const bl_table *table);
void bl_table_release(const bl_table *table);

static inline size_t bl_table_key_slot(const bl_table *table, size_t part)
{
    return table->columns[table->key[part]].slot;
}

#endif
