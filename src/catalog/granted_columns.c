/*
 * A definition for an account with privileges on single columns, which SHOW CREATE TABLE refuses.
 * information_schema shows those columns with their positions, and nothing of the others.
 */
#include <stdlib.h>

#include "catalog/server_tables.h"
#include "schema/parser.h"
#include "wire/server_errors.h"

#define OF_TABLE " WHERE table_schema = {'db'} AND table_name = {'table'}"
#define COLUMNS \
    "SELECT ordinal_position, column_name, column_type, character_set_name, is_nullable, "

/* MariaDB gives a default as SQL, and MySQL as a bare value. */
static const char mariadb_columns[] =
    COLUMNS "column_default FROM information_schema.columns" OF_TABLE " ORDER BY 1";
static const char mysql_columns[] =
    COLUMNS "CASE WHEN column_default IS NULL OR extra LIKE '%DEFAULT_GENERATED%' "
            "OR column_default LIKE 'CURRENT_TIMESTAMP%' THEN NULL "
            "WHEN data_type = 'bit' OR (data_type LIKE '%binary' AND column_default LIKE '0x_%') "
            "THEN column_default ELSE QUOTE(column_default) END "
            "FROM information_schema.columns" OF_TABLE " ORDER BY 1";

/* The cells of SHOW INDEX. */
enum {
    NON_UNIQUE = 1,
    KEY_NAME,
    PART_NUMBER,
    COLUMN_NAME,
    PREFIX_LENGTH = 7
};

typedef struct builder {
    bl_connection *connection;
    const bl_sql_names *names;
    bl_buffer sql;
    bl_map granted; /* column names */
    uint64_t column_count;
    size_t key_start; /* of the key being written, in `sql`; 0 if that key is left out */
} builder;

static void append_name(builder *b, bl_span name)
{
    char text[BL_MAX_NAME_SIZE];
    bl_sql_identifier(&b->sql, bl_span_copy(name, text, sizeof text) ? text : "");
}

static void append_clause(builder *b, const char *keywords, bl_span value)
{
    if (value.data)
        bl_buffer_printf(&b->sql, " %s %.*s", keywords, BL_SPAN_ARGS(value));
}

static void add_column(builder *b, const bl_span *cells)
{
    uint64_t position = 0;
    bl_span_to_u64(cells[0], &position);
    for (; b->column_count + 1 < position && position <= BL_MAX_COLUMNS; b->column_count++)
        bl_buffer_printf(&b->sql, "`@%" PRIu64 "` LONGBLOB, ", b->column_count + 1);
    b->column_count++;
    append_name(b, cells[1]);
    append_clause(b, "", cells[2]);
    append_clause(b, "CHARACTER SET", cells[3]);
    bl_buffer_text(&b->sql, bl_span_is(cells[4], "NO") ? " NOT NULL" : " NULL");
    append_clause(b, "DEFAULT", cells[5]);
    bl_buffer_text(&b->sql, ", ");
    void **slot = bl_map_slot(&b->granted, cells[1]);
    if (slot)
        *slot = b;
    b->sql.failed |= !slot;
}

/* `sql` ends in ", " before and after. A key with a column that is not granted is left out. */
static void add_key_part(builder *b, const bl_span *cells)
{
    if (bl_span_is(cells[PART_NUMBER], "1")) {
        b->key_start = b->sql.size;
        bl_buffer_text(&b->sql, bl_span_is(cells[KEY_NAME], "PRIMARY") ? "PRIMARY KEY" : "UNIQUE ");
        append_name(b, cells[KEY_NAME]);
        bl_buffer_text(&b->sql, " (");
    } else if (b->key_start > 0 && !b->sql.failed) {
        b->sql.size -= strlen("), ");
        bl_buffer_text(&b->sql, ", ");
    }
    if (b->key_start == 0)
        return;
    append_name(b, cells[COLUMN_NAME]);
    if (cells[PREFIX_LENGTH].data)
        bl_buffer_printf(&b->sql, "(%.*s)", BL_SPAN_ARGS(cells[PREFIX_LENGTH]));
    bl_buffer_text(&b->sql, "), ");
    if (!bl_span_is(cells[NON_UNIQUE], "0") || !bl_map_get(&b->granted, cells[COLUMN_NAME])) {
        b->sql.size = b->key_start;
        b->key_start = 0;
    }
}

static bl_status add_each(builder *b, const char *pattern, size_t cell_count,
                          void (*add)(builder *, const bl_span *), bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_connection_query_pattern(b->connection, pattern, b->names, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(b->connection, cell_count, &row, err)) == BL_OK)
        add(b, row.cells);
    return status == BL_END ? bl_buffer_check(&b->sql, err) : status;
}

/* BL_END for a view. A system-versioned table has hidden columns, whose place is not known. */
static bl_status add_options(builder *b, const bl_error *denial, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_connection_query_pattern(
        b->connection, "SELECT table_type, engine FROM information_schema.tables" OF_TABLE,
        b->names, err);
    if (status == BL_OK)
        status = bl_connection_next_row(b->connection, 2, &row, err);
    if (status != BL_OK && status != BL_END)
        return status;
    if (status == BL_OK && bl_span_is(row.cells[0], "VIEW"))
        return BL_END;
    if (status == BL_END || !bl_span_is(row.cells[0], "BASE TABLE")) {
        *err = *denial;
        return bl_failure(err);
    }
    b->sql.size -= strlen(", ");
    bl_buffer_text(&b->sql, ")");
    append_clause(b, "ENGINE", row.cells[1]);
    return bl_buffer_check(&b->sql, err);
}

static bl_status mark_denied_columns(builder *b, bl_table_def *def, bl_error *err)
{
    bl_status status = bl_connection_query_pattern(
        b->connection, "SELECT * FROM {db}.{table} LIMIT 0", b->names, err);
    def->cascades = BL_CASCADES_UNKNOWN;
    def->partial = bl_is_denied(status, err);
    status = def->partial ? BL_OK : status;
    for (size_t i = 0; i < def->column_count; i++) {
        def->columns[i].denied = !bl_map_get(&b->granted, bl_span_text(def->columns[i].name));
        def->partial |= def->columns[i].denied;
    }
    return status;
}

bl_status bl_query_granted_definition(bl_connection *connection, const bl_server_facts *facts,
                                      const bl_sql_names *names, bl_table_def **out, bl_error *err)
{
    bl_error denial = *err;
    builder b = {.connection = connection, .names = names};
    bl_sql_fill(&b.sql, "CREATE TABLE {table} (", names);
    bl_status status =
        add_each(&b, facts->mariadb ? mariadb_columns : mysql_columns, 6, add_column, err);
    if (status == BL_OK)
        status = add_each(&b, "SHOW INDEX FROM {db}.{table}", PREFIX_LENGTH + 1, add_key_part, err);
    if (status == BL_OK)
        status = add_options(&b, &denial, err);
    if (status == BL_OK)
        status = bl_parse_definition(facts, names, bl_buffer_view(&b.sql), out, err);
    if (status == BL_OK)
        status = mark_denied_columns(&b, *out, err);
    bl_buffer_clear(&b.sql);
    bl_map_clear(&b.granted, NULL);
    return status == BL_END ? BL_OK : status;
}
