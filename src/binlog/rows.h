/* The row images of a rows event, decoded by a plan that is made once for each table. */
#ifndef BL_BINLOG_ROWS_H
#define BL_BINLOG_ROWS_H

#include "base/error.h"
#include "binlog/rows_plan.h"
#include "binlog/table_map.h"
#include "value/value.h"

/* A parsed rows event, inflated if it was compressed. */
typedef struct bl_rows_event {
    bl_op op;
    bool partial_json; /* after images may hold JSON diffs */
    bool ends_statement;
    bool skips_foreign_keys; /* foreign_key_checks was off, so nothing cascaded */
    uint64_t table_id;
    uint64_t column_count;
    bl_span present;       /* bitmap of the columns in the first image */
    bl_span present_after; /* and in the second, for updates */
    bl_span images;
} bl_rows_event;

/* Keeps its scratch space from row to row, so that steady decoding does not allocate. */
typedef struct bl_rows bl_rows;

bl_rows *bl_rows_new(void);
void bl_rows_free(bl_rows *rows);

/* From now on, JSON values come from bl_json_print_java_style. */
void bl_rows_use_java_json(bl_rows *rows);

/* From now on, a JSON diff holds the logged edits, as bl_json_diff_apply takes them. */
void bl_rows_keep_json_edits(bl_rows *rows);

/* The plan and the event's bytes must outlive the rows. */
BL_MUST_USE bl_status bl_rows_start(bl_rows *rows, const bl_rows_plan *plan,
                                    const bl_rows_event *event, bl_error *err);

bool bl_rows_done(const bl_rows *rows);

/* One value for each column of the table map, valid until the next call. NULL for no image. */
BL_MUST_USE bl_status bl_rows_next(bl_rows *rows, bl_value **before, bl_value **after,
                                   bl_error *err);

/* The bytes that the last row took in the event. */
size_t bl_rows_last_size(const bl_rows *rows);

/*
 * A value as the server stores it, without its length. `row` is an image that bl_rows_next gave
 * last. False for a compressed column, and for a JSON document that was logged as edits.
 */
bool bl_rows_stored(const bl_rows *rows, const bl_value *row, size_t slot, bl_span *bytes);

/* row_count.c: counts rows by their lengths alone, which needs no definition. */
BL_MUST_USE bl_status bl_rows_count(const bl_table_map *map, const bl_rows_event *event,
                                    uint64_t *count, bl_error *err);

#endif
