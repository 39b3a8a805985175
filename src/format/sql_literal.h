/* A row's values in a form from which SQL gives them back exactly. */
#ifndef BL_FORMAT_SQL_LITERAL_H
#define BL_FORMAT_SQL_LITERAL_H

#include "base/arena.h"
#include "change/change.h"
#include "change/table_cache.h"

typedef enum bl_literal_kind {
    BL_LITERAL_ABSENT,
    BL_LITERAL_NULL,
    BL_LITERAL_SQL,          /* a number or a quoted time, to be written as it is */
    BL_LITERAL_LABEL_NUMBER, /* of an ENUM or SET whose text would not bring the value back */
    BL_LITERAL_TEXT,         /* UTF-8 */
    BL_LITERAL_STORED_TEXT,  /* in the column's character set, since converting may change it */
    BL_LITERAL_BYTES,
    BL_LITERAL_JSON /* for bl_sql_json */
} bl_literal_kind;

typedef struct bl_literal {
    bl_literal_kind kind;
    bool needs_lenient; /* strict mode rejects it, though a column can hold it */
    uint32_t variable;  /* if not 0, the number of the user variable that holds `bytes` */
    bl_span bytes;
} bl_literal;

static inline bool bl_literal_equal(const bl_literal *a, const bl_literal *b)
{
    return a->kind == b->kind && bl_span_equal(a->bytes, b->bytes);
}

/* A zeroed struct is ready. */
typedef struct bl_literals {
    bl_literal *before; /* one for each of the table's columns; NULL if there is no such image */
    bl_literal *after;
    bl_arena arena;
    bl_buffer json;
    bl_table_cache odd_labels; /* for each table, a flag for each column */
} bl_literals;

void bl_literals_clear(bl_literals *literals);

/*
 * Sets `before` and `after`, which are valid as long as the change is. BL_BLOCKED if the columns
 * have no names, or if a JSON value is known only by its edits.
 */
BL_MUST_USE bl_status bl_literals_make(bl_literals *literals, const bl_change *change,
                                       bl_error *err);

#endif
