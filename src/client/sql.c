#include "client/sql.h"

#include <inttypes.h>

static void fill_placeholder(bl_buffer *sql, bl_span placeholder, const bl_sql_names *names)
{
    bool literal = bl_span_starts_with(placeholder, "'");
    if (literal)
        placeholder = bl_span_of(placeholder.data + 1, placeholder.size - 2);
    if (bl_span_is(placeholder, "number")) {
        bl_buffer_printf(sql, "%" PRIu64, names->number);
        return;
    }
    const char *name = names->column;
    if (!bl_span_is(placeholder, "column"))
        name = bl_span_is(placeholder, "db") ? names->db : names->table;
    if (literal)
        bl_sql_string(sql, bl_span_text(name));
    else
        bl_sql_identifier(sql, name);
}

void bl_sql_fill(bl_buffer *sql, const char *pattern, const bl_sql_names *names)
{
    for (bl_span rest = bl_span_text(pattern); rest.size > 0;) {
        bl_buffer_span(sql, bl_span_split(&rest, '{'));
        if (rest.size > 0)
            fill_placeholder(sql, bl_span_split(&rest, '}'), names);
    }
}

bl_status bl_connection_query_pattern(bl_connection *connection, const char *pattern,
                                      const bl_sql_names *names, bl_error *err)
{
    bl_buffer sql = {0};
    bl_sql_fill(&sql, pattern, names);
    const char *text = bl_buffer_terminated(&sql);
    bl_status status =
        sql.failed ? bl_fail_memory(err) : bl_connection_query(connection, text, err);
    bl_buffer_clear(&sql);
    return status;
}

bl_status bl_first_row(bl_connection *connection, size_t least, bl_result_row *row, bl_error *err)
{
    bl_status status = bl_connection_next_row(connection, least, row, err);
    if (status == BL_END)
        return bl_fail(err, BL_BLOCKED,
                       "the server returned no rows for a query that must have one");
    return status;
}

bl_status bl_connection_has_rows(bl_connection *connection, const char *sql, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_connection_query(connection, sql, err);
    return status == BL_OK ? bl_connection_next_row(connection, 1, &row, err) : status;
}
