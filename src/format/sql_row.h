/* The parts of statements on one row. A row is a literal for each of the table's columns. */
#ifndef BL_FORMAT_SQL_ROW_H
#define BL_FORMAT_SQL_ROW_H

#include "format/sql_literal.h"
#include "format/sql_table.h"

/* The name of a literal's variable is this and its number. */
#define BL_SQL_VARIABLE "@binlane_"

/* Whether going from one row to the other writes the column. `from` may be NULL. */
static inline bool bl_sql_sets(const bl_sql_table *table, const bl_literal *from,
                               const bl_literal *to, size_t column)
{
    return table->columns[column].is_written && to[column].kind != BL_LITERAL_ABSENT &&
           !(from && bl_literal_equal(&from[column], &to[column]));
}

bool bl_sql_sets_any(const bl_sql_table *table, const bl_literal *from, const bl_literal *to);
bool bl_sql_needs_lenient(const bl_sql_table *table, const bl_literal *from, const bl_literal *to);

/* Whether the table has a key, and the row has all of it. */
bool bl_sql_has_key(const bl_sql_table *table, const bl_literal *row);

void bl_sql_write_literal(bl_buffer *sql, const bl_sql_column *column, const bl_literal *literal);

/* INSERT INTO … (…) VALUES */
void bl_sql_write_insert(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row);

/* (…) */
void bl_sql_write_values(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row);

/* ON DUPLICATE KEY UPDATE …, which fails if the row in the way has another key. */
void bl_sql_write_upsert(bl_buffer *sql, const bl_sql_table *table, const bl_literal *from,
                         const bl_literal *to);

/* One that leaves the row in the way as it is. Unlike INSERT IGNORE, it hides no other error. */
void bl_sql_write_if_absent(bl_buffer *sql, const bl_sql_table *table);

/* DELETE FROM … */
void bl_sql_write_delete(bl_buffer *sql, const bl_sql_table *table);

/* UPDATE … SET … */
void bl_sql_write_update(bl_buffer *sql, const bl_sql_table *table, const bl_literal *from,
                         const bl_literal *to);

/* A condition on the key alone, which the row must have. */
void bl_sql_write_key(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row);

/* A condition that holds only if each value that is not absent is just the same. */
void bl_sql_write_match(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row);

#endif
