/* Builds the SELECT for a snapshot chunk. */
#ifndef BL_SNAPSHOT_SELECT_H
#define BL_SNAPSHOT_SELECT_H

#include "change/change.h"
#include "snapshot/key_order.h"

typedef struct bl_chunk_query {
    const bl_table *table;
    bl_key_order order;    /* unless it is usable, all rows come, in any order */
    const char *condition; /* NULL for all rows */
    uint64_t max_rows;
    uint64_t skipped_rows; /* before those */
    bool only_key;         /* the other columns come as NULL */
    bool as_text;          /* for a plain query, in which the server prints numbers */
    const char *filter;    /* a further condition, or NULL */
    bl_span source;        /* a SELECT to read in place of the table, if its `data` is not NULL */
} bl_chunk_query;

/* The table's SELECT among the config's `snapshot_selects`. Its `data` is NULL if it has none. */
bl_span bl_select_override(const bl_config *config, const char *db, const char *table);

/* Appends the query: every column, extra cells for bl_chunk_condition, and one row too many. */
void bl_chunk_select(const bl_chunk_query *query, bl_buffer *sql);
size_t bl_chunk_cell_count(const bl_chunk_query *query);

/* Appends a condition that selects the rows after this one. */
void bl_chunk_condition(const bl_chunk_query *query, const bl_span *cells, const bl_value *values,
                        bl_buffer *sql);

/*
 * Appends a condition that selects a changed row by its old or its new key. False if a value may
 * not convert back to what the server stores, so that the condition may miss the row.
 */
bool bl_key_condition(const bl_change *change, bool old_key, bl_buffer *sql);

/* The same by those parts of the key that `row` has. It appends nothing if there are none. */
bool bl_key_parts_condition(const bl_table *table, const bl_value *row, bl_buffer *sql);

#endif
