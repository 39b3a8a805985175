/* The tables with changes to take back, each followed through the DDL that comes after them. */
#ifndef BL_UNDO_TABLES_H
#define BL_UNDO_TABLES_H

#include "change/table_cache.h"
#include "format/sql_table.h"
#include "schema/schema.h"

typedef struct bl_undo_column {
    bool was_updated;
    bool has_label_numbers; /* some value is restored by its number among the labels */
} bl_undo_column;

/* A table as it was logged between two DDL statements. */
typedef struct bl_undo_table {
    const bl_table *logged;
    uint32_t index;
    uint64_t counts[BL_OP_DELETE + 1];
    bool may_have_cascaded[BL_OP_DELETE + 1];

    bl_table_name name;  /* after the DDL so far */
    char **names;        /* of the columns, likewise; NULL for a dropped one */
    char **shadow_names; /* what an online schema change makes of those; NULL if none has begun */
    char *swapped_name;  /* its own, while such a change has taken it away */
    bool is_dropped;
    bool was_emptied;
    bool has_lost_name; /* another table has the logged name */

    /* These are set once all DDL is known. */
    bl_table_def *def; /* today's; NULL if it is not known */
    bl_sql_table *sql; /* NULL if the table is left out */

    bl_undo_column columns[];
} bl_undo_table;

/* Zero it and set `folds_names`. Clear it before the capture is freed. */
typedef struct bl_undo_tables {
    bool folds_names;
    bl_undo_table **items;
    uint32_t count;
    bl_table_cache by_id;
    bl_map by_name; /* those that no DDL has touched */
} bl_undo_tables;

void bl_undo_tables_clear(bl_undo_tables *tables);

/* The entry for a row of this table. NULL if out of memory. */
bl_undo_table *bl_undo_tables_get(bl_undo_tables *tables, const bl_table *logged);

BL_MUST_USE bl_status bl_undo_tables_follow(bl_undo_tables *tables, const bl_outcome *outcome,
                                            bl_error *err);

/* Today's definition, or else the logged one. */
static inline const bl_table_def *bl_undo_table_def(const bl_undo_table *table)
{
    return table->def ? table->def : table->logged->def;
}

/* A definition that was made from a table map has no secondary keys, and no generated columns. */
static inline bool bl_undo_table_is_known(const bl_undo_table *table)
{
    return bl_undo_table_def(table)->cascades != BL_CASCADES_UNKNOWN;
}

static inline bool bl_undo_table_rolls_back(const bl_undo_table *table)
{
    const char *engine = bl_undo_table_def(table)->engine;
    return !engine ||
           bl_span_index_among("InnoDB|RocksDB|TokuDB|ndbcluster", bl_span_text(engine)) >= 0;
}

#endif
