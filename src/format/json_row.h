/* Rows as JSON objects, with each table's names escaped once. */
#ifndef BL_FORMAT_JSON_ROW_H
#define BL_FORMAT_JSON_ROW_H

#include "change/table_cache.h"
#include "format/batch.h"
#include "format/writer.h"

enum {
    BL_JSON_SHORT_NAME = 32 /* a fixed-size copy is faster than a variable one */
};

typedef struct bl_json_member {
    uint32_t slot;
    uint32_t start; /* offset of ,"name": in `text` */
    size_t size;
    bl_span written; /* its value's text in the row written last */
} bl_json_member;

typedef struct bl_json_table {
    bl_span text;
    bl_span names; /* "db":…,"table":… */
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

/* Writes ,"name": from a table's `text`. */
static inline uint8_t *bl_put_json_name(uint8_t *out, const uint8_t *text,
                                        const bl_json_member *member)
{
    size_t size = member->size;
    text += member->start;
    memcpy(out, text, BL_JSON_SHORT_NAME);
    if (__builtin_expect(size > BL_JSON_SHORT_NAME, 0))
        memcpy(out, text, size);
    return out + size;
}

/* Ends an object whose members each began with a comma. The brace takes the first one's place. */
static inline uint8_t *bl_put_json_braces(uint8_t *start, uint8_t *out)
{
    *start = '{';
    return BL_PUT_LITERAL(out == start ? out + 1 : out, "}");
}

/* Room for two rows, except for the bytes of their strings. `table` may be NULL. */
static inline size_t bl_json_fixed_room(const bl_json_table *table)
{
    size_t row = table ? table->text.size + table->member_count * BL_JSON_SCALAR_ROOM : 0;
    return 2 * row + sizeof "null,\"after\":null";
}

/* Room for those bytes in one row, which may be NULL. */
size_t bl_json_text_room(const bl_json_table *table, const bl_value *row);

/*
 * Writes BEFORE,"after":AFTER. The fixed room must follow `limit`; the result is NULL if a string
 * might reach past it. Without a limit, there must be text room for both rows.
 */
uint8_t *bl_put_json_rows(uint8_t *out, const uint8_t *limit, bl_json_table *table,
                          const bl_change *change, bool nest_json);

/* json_giant.c: writes one row, or null for NULL, and flushes the batch as it fills. */
BL_MUST_USE bl_status bl_json_write_giant_row(bl_batch *batch, const bl_json_table *table,
                                              const bl_value *row, bool nest_json, bl_error *err);

#endif
