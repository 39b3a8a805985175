/* Rows as JSON objects, with each table's names escaped once. */
#ifndef BL_FORMAT_JSON_ROW_H
#define BL_FORMAT_JSON_ROW_H

#include "base/pool.h"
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
} bl_json_member;

/* One thread's tables. A zeroed struct is empty; it must not move once it is used. */
typedef struct bl_json_tables {
    bl_table_cache cache;
    bl_pool members;   /* with their text. Tables with the same columns share them */
    bl_buffer written; /* a bl_span for each member: its value's text in a before image */
} bl_json_tables;

typedef struct bl_json_table {
    bl_json_tables *owner;
    const bl_json_member *members; /* one for each of the table's columns */
    size_t member_count;
    bl_span text;
    size_t names_size;
    uint8_t names[]; /* "db":…,"table":… */
} bl_json_table;

void bl_json_tables_clear(bl_json_tables *tables);

/* These return NULL if out of memory. The second adds the table on first use. */
const bl_json_table *bl_json_tables_add(bl_json_tables *tables, const bl_table *table);

static inline const bl_json_table *bl_json_table_of(bl_json_tables *tables, const bl_table *table)
{
    const bl_json_table *known = bl_table_cache_get(&tables->cache, table);
    return known ? known : bl_json_tables_add(tables, table);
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
uint8_t *bl_put_json_rows(uint8_t *out, const uint8_t *limit, const bl_json_table *table,
                          const bl_change *change, bool nest_json);

/* json_giant.c: writes one row, or null for NULL, and flushes the batch as it fills. */
BL_MUST_USE bl_status bl_json_write_giant_row(bl_batch *batch, const bl_json_table *table,
                                              const bl_value *row, bool nest_json, bl_error *err);

#endif
