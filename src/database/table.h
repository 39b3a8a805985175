/* A table of the target, as binlane has made it or wants it. */
#ifndef BL_DATABASE_TABLE_H
#define BL_DATABASE_TABLE_H

#include "base/state_json.h"
#include "schema/schema.h"

typedef struct bl_target_column {
    char *source; /* its name in the source */
    char *name;
    char *type;      /* as the target's DDL spells it */
    char *preset;    /* its default as a literal, or NULL */
    char *collation; /* in the source; NULL if it has none, or that is not known */
    char *hiding;    /* how its values are masked or shortened; NULL if they are not */
    bool not_null;
    bool source_not_null;
    bool invisible;
    bool has_collation; /* it compares text as the source does */
} bl_target_column;

/* Whether the source takes its text for equal in any letter case, while the target does not. */
static inline bool bl_target_column_lacks_case_folding(const bl_target_column *column)
{
    return !column->has_collation && column->collation &&
           bl_span_ends_with(bl_span_text(column->collation), "_ci");
}

typedef enum bl_index_kind {
    BL_INDEX_PLAIN,
    BL_INDEX_UNIQUE,
    BL_INDEX_FULLTEXT,
    BL_INDEX_HASH,
    BL_INDEX_LOWER_CASE /* for cascades along text that the source compares in any case */
} bl_index_kind;

typedef struct bl_target_index {
    char *source; /* its name in the source */
    char *name;
    bl_index_kind kind;
    bl_text_list columns;
    bl_text_list suffixes; /* for each column: its prefix length in parentheses, or "" */
} bl_target_index;

typedef struct bl_target_table {
    bl_table_name source;
    bl_table_name name; /* `db` is "" in a target without schemas */
    bl_target_column *columns;
    size_t column_count;
    bl_target_index key; /* it has no columns if there is none */
    bl_target_index *indexes;
    size_t index_count;
    bool lacks_key;  /* it holds only snapshot rows so far, and gets its key later */
    bool is_loading; /* a snapshot has yet to complete it */
    bool is_adopted; /* the user has made it, with the indexes that it should have */
    bool is_dropped; /* in the source, and kept here */
} bl_target_table;

void bl_target_index_clear(bl_target_index *index);
void bl_target_column_clear(bl_target_column *column);

/* It accepts a half-built table. */
void bl_target_table_clear(bl_target_table *table);

/* Appends a zeroed item. NULL if out of memory. */
bl_target_column *bl_target_table_add_column(bl_target_table *table);
bl_target_index *bl_target_table_add_index(bl_target_table *table);

/* By the name in the source, in any letter case. NULL if there is none. */
const bl_target_column *bl_target_table_find_source(const bl_target_table *table, const char *name);

/* The stored form. NULL if out of memory. */
json_t *bl_target_table_encode(const bl_target_table *table);
bool bl_target_table_decode(json_t *record, bl_target_table *table);

#endif
