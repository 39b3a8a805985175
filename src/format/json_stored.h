/*
 * Writes rows as JSON straight from their stored bytes. It gives up on a row that is damaged or
 * needs more room, which then takes the usual way through bl_value, to the same text.
 */
#ifndef BL_FORMAT_JSON_STORED_H
#define BL_FORMAT_JSON_STORED_H

#include "change/stored_rows.h"
#include "format/json_row.h"

/* Zero it and set `nest_json`. */
typedef struct bl_stored_json {
    bool nest_json;
    const uint8_t *limit; /* set it for each row, as for bl_put_json_rows */

    bl_op op;
    const bl_rows_plan *plan;
    const bl_json_table *table;
    bl_rows *decoder; /* for the rarer types */
    bl_buffer document;
    bl_buffer marks;
} bl_stored_json;

void bl_stored_json_clear(bl_stored_json *writer);

/* False if the event's rows cannot be written this way, as when a column is masked. */
bool bl_stored_json_start(bl_stored_json *writer, const bl_stored_rows *rows,
                          const bl_json_table *table);

/* Writes BEFORE,"after":AFTER and takes that row off `images`. NULL if it gives up. */
uint8_t *bl_put_stored_json(uint8_t *out, bl_stored_json *writer, bl_span *images);

#endif
