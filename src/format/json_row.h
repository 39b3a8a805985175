/* Rows as JSON objects, with each table's names escaped once. */
#ifndef BL_FORMAT_JSON_ROW_H
#define BL_FORMAT_JSON_ROW_H

#include "capture/table.h"
#include "format/batch.h"

typedef struct bl_json_member {
    size_t slot;
    size_t start; /* of ,"name": in `text` */
    size_t size;
    bl_span written; /* in the row that was written last */
} bl_json_member;

typedef struct bl_json_table {
    bl_span text;
    bl_span names; /* "db":…,"table":… */
    size_t slot_count;
    size_t member_count;
    bl_json_member members[]; /* one for each of the table's columns */
} bl_json_table;

/* Kept in the table's format cache. NULL without memory. */
bl_json_table *bl_json_table_of(bl_table *table);

void bl_json_write_names(bl_buffer *out, const char *db, const char *table);

/* BEFORE,"after":AFTER. Each is the row's logged columns, or null when it is NULL. */
size_t bl_json_rows_room(const bl_json_table *table, const bl_value *before, const bl_value *after);
uint8_t *bl_put_json_rows(uint8_t *out, bl_json_table *table, const bl_value *before,
                          const bl_value *after, bool nest_json);

/* json_giant.c: one row, or null for NULL, into a batch of lines that can be passed on. */
BL_MUST_USE bl_status bl_json_write_giant_row(bl_batch *batch, const bl_json_table *table,
                                              const bl_value *row, bool nest_json, bl_error *err);

#endif
