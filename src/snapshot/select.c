#include "snapshot/select.h"

#include "client/sql.h"
#include "snapshot/cell.h"
#include "value/text.h"

static const bl_column_def *key_column(const bl_table *table, size_t part)
{
    return table->columns[table->key[part]].def;
}

static size_t ordered_parts(const bl_chunk_query *query)
{
    return query->order.is_usable ? query->table->key_count : 0;
}

/*
 * Each text key column is selected a second time, in raw form, for the next chunk's condition:
 * UTF-8 may not convert back to the column's character set, and ENUM sorts by number.
 */
size_t bl_chunk_cell_count(const bl_chunk_query *query)
{
    size_t count = query->table->def->column_count;
    for (size_t part = 0; part < ordered_parts(query); part++)
        count += bl_column_is_text(key_column(query->table, part));
    return count;
}

static bool is_excluded(const bl_table *table, size_t slot)
{
    for (size_t i = 0; table->has_globs && i < table->column_count; i++) {
        if (table->columns[i].slot == slot)
            return table->columns[i].rule.excluded;
    }
    return false;
}

static bool is_in_key(const bl_table *table, size_t slot)
{
    for (size_t part = 0; part < table->key_count; part++) {
        if (bl_table_key_slot(table, part) == slot)
            return true;
    }
    return false;
}

static void select_columns(const bl_chunk_query *query, bl_buffer *sql)
{
    const bl_table *table = query->table;
    for (size_t slot = 0; slot < table->def->column_count; slot++) {
        const bl_column_def *column = &table->def->columns[slot];
        bl_buffer_text(sql, slot > 0 ? ", " : "SELECT ");
        if (is_excluded(table, slot) || (query->only_key && !is_in_key(table, slot)))
            bl_buffer_text(sql, "NULL");
        else
            bl_sql_identifier(sql, column->name);
        /* The server prints a FLOAT with six digits, but a product with all of them. */
        if (query->as_text && (column->type == BL_SQL_FLOAT || column->type == BL_SQL_DOUBLE))
            bl_buffer_text(sql, " * 1e0");
    }
    for (size_t part = 0; part < ordered_parts(query); part++) {
        const bl_column_def *column = key_column(table, part);
        if (bl_column_is_text(column))
            bl_sql_fill(sql,
                        bl_column_is_string(column) ? ", CAST({column} AS BINARY)"
                                                    : ", CAST({column} + 0 AS CHAR)",
                        &(bl_sql_names){.column = column->name});
    }
}

bl_span bl_select_override(const bl_config *config, const char *db, const char *table)
{
    for (size_t i = config->snapshot_selects.count; i-- > 0;) {
        bl_span select = bl_span_text(config->snapshot_selects.items[i]);
        bl_span name = bl_span_split(&select, '=');
        if (!bl_span_is_nocase(bl_span_split(&name, '.'), db) || !bl_span_is_nocase(name, table))
            continue;
        select = bl_span_trim(select);
        select.size -= bl_span_ends_with(select, ";");
        return select;
    }
    return bl_span_of(NULL, 0);
}

/* The end of a line closes any comment in the user's SQL. */
static void select_source(const bl_chunk_query *query, bl_buffer *sql)
{
    const bl_table *table = query->table;
    const bl_sql_names names = {.db = table->db, .table = table->name};
    if (query->source.data) {
        bl_buffer_printf(sql, " FROM (%.*s\n)", BL_SPAN_ARGS(query->source));
        bl_sql_fill(sql, " AS {table}", &names);
        return;
    }
    bl_sql_fill(sql, " FROM {db}.{table}", &names);
    if (query->order.is_usable)
        bl_sql_fill(sql, " FORCE INDEX ({column})",
                    &(bl_sql_names){.column = bl_table_def_row_key(table->def)->name});
}

void bl_chunk_select(const bl_chunk_query *query, bl_buffer *sql)
{
    const bl_table *table = query->table;
    select_columns(query, sql);
    select_source(query, sql);
    if (query->condition && query->filter)
        bl_buffer_printf(sql, " WHERE (%s) AND (%s)", query->condition, query->filter);
    else if (query->condition || query->filter)
        bl_buffer_printf(sql, " WHERE %s", query->condition ? query->condition : query->filter);
    for (size_t part = 0; part < ordered_parts(query); part++) {
        bl_buffer_text(sql, part > 0 ? ", " : " ORDER BY ");
        bl_sql_identifier(sql, key_column(table, part)->name);
        bl_buffer_text(sql, bl_key_part_descends(query->order, part) ? " DESC" : "");
    }
    if (query->order.is_usable)
        bl_buffer_printf(sql, " LIMIT %" PRIu64, query->max_rows + 1);
    if (query->skipped_rows > 0)
        bl_buffer_printf(sql, " OFFSET %" PRIu64, query->skipped_rows);
}

static void put_time_literal(const bl_value *value, bl_buffer *sql)
{
    bl_value plain = *value;
    if (plain.type == BL_VALUE_TIMESTAMP)
        plain.type = BL_VALUE_DATETIME;
    bl_buffer_byte(sql, '\'');
    bl_value_write_text(&plain, sql);
    bl_buffer_byte(sql, '\'');
}

/* The comparison uses the column's collation, which takes precedence over a literal's. */
static void put_string_literal(const char *charset, bl_span bytes, bl_buffer *sql)
{
    bl_buffer_printf(sql, "_%s X'", charset);
    bl_buffer_hex(sql, bytes);
    bl_buffer_byte(sql, '\'');
}

/* For any type but text. */
static void put_literal(const bl_column_def *column, const bl_value *value, bl_buffer *sql)
{
    if (value->type == BL_VALUE_BINARY) {
        put_string_literal("binary", value->bytes, sql);
    } else if (value->type == BL_VALUE_FLOAT) {
        /* The server compares it as a double, which needs more digits. */
        bl_value_write_text(&(bl_value){.type = BL_VALUE_DOUBLE, .real = value->single}, sql);
    } else if (column->type <= BL_SQL_YEAR) {
        bl_value_write_text(value, sql);
    } else if (column->type <= BL_SQL_TIMESTAMP) {
        put_time_literal(value, sql);
    } else {
        bl_sql_string(sql, value->bytes);
    }
}

/* The key of the row after which a chunk starts. */
typedef struct last_row {
    const bl_table *table;
    const bl_span *cells;
    const bl_value *values;
} last_row;

/* For a text column: its extra cell. */
static bl_span raw_cell(const last_row *row, size_t part)
{
    size_t cell = row->table->def->column_count;
    for (size_t earlier = 0; earlier < part; earlier++)
        cell += bl_column_is_text(key_column(row->table, earlier));
    return row->cells[cell];
}

static uint64_t enum_number(const last_row *row, size_t part)
{
    uint64_t number = 0;
    bl_span_to_u64(raw_cell(row, part), &number);
    return number;
}

/* Servers use an index on an ENUM only for equality, so the later numbers are listed. */
static void put_enum_test(const bl_column_def *column, uint64_t own, char sign, bl_buffer *sql)
{
    const char *separator = " IN (";
    for (uint64_t number = 0; number <= column->label_count; number++) {
        if (sign == '=' ? number != own : number == own || (number > own) != (sign == '>'))
            continue;
        bl_buffer_printf(sql, "%s%" PRIu64, separator, number);
        separator = ",";
    }
    bl_buffer_text(sql, separator[0] == ',' ? ")" : " IS NULL");
}

static void put_test(const last_row *row, size_t part, char sign, bl_buffer *sql)
{
    const bl_column_def *column = key_column(row->table, part);
    bl_sql_identifier(sql, column->name);
    if (column->type == BL_SQL_ENUM) {
        put_enum_test(column, enum_number(row, part), sign, sql);
        return;
    }
    bl_buffer_printf(sql, " %c ", sign);
    if (bl_column_is_text(column))
        put_string_literal(column->charset ? bl_charset_name(column->charset) : "binary",
                           raw_cell(row, part), sql);
    else
        put_literal(column, &row->values[bl_table_key_slot(row->table, part)], sql);
}

/*
 * Two terms that select no row, but keep the server reading a range of a key that starts with an
 * ENUM. Without a second number it sorts the rows of the last label for every chunk. Without a
 * subquery MySQL 8 overrates the range, and scans the index from its start.
 */
static void put_enum_hints(const last_row *row, bl_buffer *sql)
{
    bl_sql_fill(sql, " OR ({column} = {number} AND ",
                &(bl_sql_names){.column = key_column(row->table, 0)->name,
                                .number = enum_number(row, 0) == 0});
    put_test(row, 1, '<', sql);
    bl_buffer_text(sql, " AND ");
    put_test(row, 1, '>', sql);
    bl_buffer_text(sql, ") OR (SELECT 0 FROM DUAL WHERE 0)");
}

/* Spelled out, since servers use no index for (a, b) > (x, y). */
void bl_chunk_condition(const bl_chunk_query *query, const bl_span *cells, const bl_value *values,
                        bl_buffer *sql)
{
    const last_row row = {query->table, cells, values};
    for (size_t last = 0; last < row.table->key_count; last++) {
        bl_buffer_text(sql, last > 0 ? " OR (" : "(");
        for (size_t part = 0; part < last; part++) {
            put_test(&row, part, '=', sql);
            bl_buffer_text(sql, " AND ");
        }
        put_test(&row, last, bl_key_part_descends(query->order, last) ? '<' : '>', sql);
        bl_buffer_byte(sql, ')');
    }
    if (row.table->key_count > 1 && key_column(row.table, 0)->type == BL_SQL_ENUM)
        put_enum_hints(&row, sql);
}

/* Outside Unicode, two codes may give one character, and "?" may stand for any. */
static bool converts_back(const bl_column_def *column, const bl_value *value)
{
    if (value->type != BL_VALUE_TEXT || !column->charset ||
        bl_span_starts_with(bl_span_text(bl_charset_name(column->charset)), "utf"))
        return true;
    for (size_t i = 0; i < value->bytes.size; i++) {
        if (value->bytes.data[i] >= 0x80 || value->bytes.data[i] == '?')
            return false;
    }
    return true;
}

static void put_equality(const bl_column_def *column, const bl_value *value, bl_buffer *sql)
{
    bl_sql_fill(sql, "{column} = ", &(bl_sql_names){.column = column->name});
    if (bl_column_is_text(column))
        put_string_literal("utf8mb4", value->bytes, sql);
    else
        put_literal(column, value, sql);
}

bool bl_key_parts_condition(const bl_table *table, const bl_value *row, bl_buffer *sql)
{
    bool is_exact = true;
    size_t start = sql->size;
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_value *value = &row[bl_table_key_slot(table, part)];
        if (value->type == BL_VALUE_ABSENT)
            continue;
        if (value->type == BL_VALUE_NULL || value->type > BL_VALUE_BINARY)
            return false;
        is_exact &= converts_back(key_column(table, part), value);
        bl_buffer_text(sql, sql->size > start ? " AND " : "");
        put_equality(key_column(table, part), value, sql);
    }
    return is_exact;
}

bool bl_key_condition(const bl_change *change, bool old_key, bl_buffer *sql)
{
    const bl_table *table = change->table;
    bool is_exact = true;
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_column_def *column = key_column(table, part);
        size_t slot = bl_table_key_slot(table, part);
        const bl_value *value =
            old_key ? &change->unmasked_before[slot] : bl_change_key_value(change, slot);
        if (value->type <= BL_VALUE_NULL || value->type > BL_VALUE_BINARY) {
            bl_buffer_text(sql, part > 0 ? " AND FALSE" : "FALSE");
            return false;
        }
        is_exact &= converts_back(column, value);
        bl_buffer_text(sql, part > 0 ? " AND " : "");
        put_equality(column, value, sql);
    }
    return is_exact;
}
