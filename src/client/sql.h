/* Builds SQL statements with safely quoted names and strings. */
#ifndef BL_CLIENT_SQL_H
#define BL_CLIENT_SQL_H

#include "client/connection.h"
#include "value/sql_text.h"

/* Only the fields that the pattern uses need to be set. */
typedef struct bl_sql_names {
    const char *db;
    const char *table;
    const char *column;
    uint64_t number;
} bl_sql_names;

/* Appends the pattern, in which {db} stands for an identifier and {'db'} for a string literal. */
void bl_sql_fill(bl_buffer *sql, const char *pattern, const bl_sql_names *names);

BL_MUST_USE bl_status bl_connection_query_pattern(bl_connection *connection, const char *pattern,
                                                  const bl_sql_names *names, bl_error *err);

/* The next row of a result, with at least `least` cells. It is an error if there is none. */
BL_MUST_USE bl_status bl_first_row(bl_connection *connection, size_t least, bl_result_row *row,
                                   bl_error *err);

/* BL_OK if the query returns a row, and BL_END if not. */
BL_MUST_USE bl_status bl_connection_has_rows(bl_connection *connection, const char *sql,
                                             bl_error *err);

#endif
