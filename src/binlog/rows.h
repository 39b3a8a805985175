/* The row images of a rows event, decoded by a plan that is made once for each table. */
#ifndef BL_BINLOG_ROWS_H
#define BL_BINLOG_ROWS_H

#include "base/error.h"
#include "base/reader.h"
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

/* Whether the images of the started event have all columns, and no JSON edits. */
bool bl_rows_are_whole(const bl_rows *rows);

bool bl_rows_done(const bl_rows *rows);

/* One value for each column of the table map, valid until the next call. NULL for no image. */
BL_MUST_USE bl_status bl_rows_next(bl_rows *rows, bl_value **before, bl_value **after,
                                   bl_error *err);

/* Decodes a single value, apart from any event. It is valid until the next call. */
BL_MUST_USE bl_status bl_rows_decode_one(bl_rows *rows, const bl_column_plan *column, bl_reader *in,
                                         bl_value *out, bl_error *err);

/* Takes a value as it is stored, and gives it without its length. */
static inline bl_span bl_column_bytes(const bl_column_plan *column, bl_reader *in)
{
    return bl_reader_bytes(in, column->counted ? bl_reader_le(in, column->size) : column->size);
}

/* Whether an image's bitmap marks one of its `count` values. The caller has checked its size. */
static inline bool bl_has_null(bl_span nulls, size_t count)
{
    for (const uint8_t *at = nulls.data; count > 0; at++, count -= 8) {
        if (count < 8)
            return (*at & ((1U << count) - 1)) != 0;
        if (*at != 0)
            return true;
    }
    return false;
}

/* The images of the rows that are left. */
bl_span bl_rows_unread(const bl_rows *rows);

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
