/* Rows that are read from the target, and rows that are kept for a while. */
#ifndef BL_COPY_ROWS_H
#define BL_COPY_ROWS_H

#include "copy/keyed_list.h"
#include "copy/mapping.h"

/* A zeroed struct is ready. It reads the columns that are marked in `wanted`. */
typedef struct bl_row_reader {
    const bl_mapping *mapping;
    bool *wanted; /* for each field */
    bl_buffer *own;
    size_t field_count;
    bl_value *row; /* a value that cannot be read as its column's type is BL_VALUE_RAW */
    bl_buffer sql;
} bl_row_reader;

/* Clear it even after an error. */
BL_MUST_USE bl_status bl_row_reader_init(bl_row_reader *reader, const bl_mapping *mapping,
                                         bool wants_all, bl_error *err);
void bl_row_reader_clear(bl_row_reader *reader);

/* Starts the SELECT in `sql`. Append any clauses, and then call bl_row_reader_query. */
bl_buffer *bl_row_reader_select(bl_row_reader *reader);
BL_MUST_USE bl_status bl_row_reader_query(bl_row_reader *reader, bl_error *err);

/* Sets `row`, which is valid until the next call on the target. BL_END after the last. */
BL_MUST_USE bl_status bl_row_reader_next(bl_row_reader *reader, bl_error *err);

typedef struct bl_kept_row {
    bl_keyed keyed;
    bl_value *values;
    size_t count;   /* how often it occurs */
    unsigned marks; /* for the caller */
} bl_kept_row;

static inline bl_kept_row *bl_first_row_of(const bl_keyed_list *rows)
{
    return (bl_kept_row *)rows->first;
}

static inline bl_kept_row *bl_row_after(const bl_kept_row *row)
{
    return (bl_kept_row *)row->keyed.next;
}

/* Copies the row into the list, with a count of 1. The key may be empty. NULL if out of memory. */
bl_kept_row *bl_keep_row(bl_keyed_list *rows, const bl_mapping *mapping, bl_span key,
                         const bl_value *row);

#endif
