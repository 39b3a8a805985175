/* Rows as JSON objects, with each table's names escaped once. */
#ifndef BL_FORMAT_JSON_ROW_H
#define BL_FORMAT_JSON_ROW_H

#include "change/table_cache.h"
#include "format/batch.h"

typedef struct bl_json_member {
    size_t slot;
    size_t start; /* offset of ,"name": in `text` */
    size_t size;
    bl_span written; /* its value's text in the row written last */
} bl_json_member;

typedef struct bl_json_table {
    bl_span text;
    bl_span names; /* "db":…,"table":… */
    size_t slot_count;
    size_t member_count;
    bl_json_member members[]; /* one for each of the table's columns */
} bl_json_table;

/* NULL if out of memory. */
bl_json_table *bl_json_table_new(const bl_table *table);

/* Creates the entry on first use. The cache's `free_value` must be free. NULL if out of memory. */
static inline bl_json_table *bl_json_table_of(bl_table_cache *cache, const bl_table *table)
{
    bl_json_table *known = bl_table_cache_get(cache, table);
    return known ? known : bl_table_cache_put(cache, table, bl_json_table_new(table));
}

void bl_json_write_names(bl_buffer *out, const char *db, const char *table);

/* These size and write BEFORE,"after":AFTER. A NULL row is written as null. */
size_t bl_json_rows_room(const bl_json_table *table, const bl_value *before, const bl_value *after);
uint8_t *bl_put_json_rows(uint8_t *out, bl_json_table *table, const bl_value *before,
                          const bl_value *after, bool nest_json);

/* json_giant.c: writes one row, or null for NULL, and flushes the batch as it fills. */
BL_MUST_USE bl_status bl_json_write_giant_row(bl_batch *batch, const bl_json_table *table,
                                              const bl_value *row, bool nest_json, bl_error *err);

#endif
