#include "snapshot/select.h"

#include "base/reader.h"
#include "client/sql.h"
#include "snapshot/cell.h"
#include "value/text.h"

static const bl_column_def *key_column(const bl_table *table, size_t part)
{
    return table->columns[table->key[part]].def;
}

bool bl_chunk_has_order(const bl_table *table)
{
    const bl_key_def *key = bl_table_def_row_key(table->def);
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_column_def *column = key_column(table, part);
        if (column->type == BL_SQL_TEXT || column->type == BL_SQL_GEOMETRY ||
            column->type == BL_SQL_SET)
            return false;
    }
    return table->key_count > 0 && key && !key->has_prefix;
}

void bl_chunk_describe_key(const bl_table *table, bl_buffer *out)
{
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_column_def *column = key_column(table, part);
        bl_buffer_printf(out, "%s %s;", column->name, column->type_name);
    }
}

/*
 * Each text key column is selected a second time, in raw form, for the next chunk's condition:
 * UTF-8 may not convert back to the column's character set, and ENUM sorts by number.
 */
size_t bl_chunk_cell_count(const bl_table *table)
{
    size_t count = table->def->column_count;
    for (size_t part = 0; bl_chunk_has_order(table) && part < table->key_count; part++)
        count += bl_column_is_text(key_column(table, part));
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

static void select_columns(const bl_table *table, bl_buffer *sql)
{
    for (size_t slot = 0; slot < table->def->column_count; slot++) {
        bl_buffer_text(sql, slot > 0 ? ", " : "SELECT ");
        if (is_excluded(table, slot))
            bl_buffer_text(sql, "NULL");
        else
            bl_sql_identifier(sql, table->def->columns[slot].name);
    }
    for (size_t part = 0; bl_chunk_has_order(table) && part < table->key_count; part++) {
        const bl_column_def *column = key_column(table, part);
        if (!bl_column_is_text(column))
            continue;
        bl_buffer_text(sql, ", CAST(");
        bl_sql_identifier(sql, column->name);
        bl_buffer_text(sql, bl_column_is_string(column) ? " AS BINARY)" : " AS UNSIGNED)");
    }
}

void bl_chunk_select(const bl_table *table, const char *after, uint64_t limit, bl_buffer *sql)
{
    select_columns(table, sql);
    bl_sql_fill(sql, " FROM {db}.{table}", &(bl_sql_names){.db = table->db, .table = table->name});
    if (!bl_chunk_has_order(table))
        return;
    if (bl_table_def_primary_key(table->def))
        bl_buffer_text(sql, " FORCE INDEX (PRIMARY)");
    if (after)
        bl_buffer_printf(sql, " WHERE %s", after);
    for (size_t part = 0; part < table->key_count; part++) {
        bl_buffer_text(sql, part > 0 ? ", " : " ORDER BY ");
        bl_sql_identifier(sql, key_column(table, part)->name);
    }
    bl_buffer_printf(sql, " LIMIT %" PRIu64, limit);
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

static void put_literal(const bl_column_def *column, bl_span cell, const bl_value *value,
                        bl_buffer *sql)
{
    bl_reader in = bl_reader_over(cell);
    if (bl_column_is_string(column)) {
        /* The comparison uses the column's collation, which takes precedence over a literal's. */
        bl_buffer_printf(sql, "_%s X'",
                         column->charset ? bl_charset_name(column->charset) : "binary");
        bl_buffer_hex(sql, cell);
        bl_buffer_byte(sql, '\'');
    } else if (column->type == BL_SQL_ENUM) {
        bl_buffer_printf(sql, "%" PRIu64, bl_reader_le(&in, cell.size));
    } else if (value->type == BL_VALUE_FLOAT) {
        /* The server compares it as a double, which needs more digits. */
        bl_value_write_text(&(bl_value){.type = BL_VALUE_DOUBLE, .real = value->single}, sql);
    } else if (column->type <= BL_SQL_YEAR) {
        bl_value_write_text(value, sql);
    } else if (column->type <= BL_SQL_TIMESTAMP) {
        put_time_literal(value, sql);
    } else {
        bl_sql_string(sql, cell);
    }
}

/* Spelled out, since servers use no index for (a, b) > (x, y). */
void bl_chunk_condition(const bl_table *table, const bl_span *cells, const bl_value *values,
                        bl_buffer *sql)
{
    for (size_t last = 0; last < table->key_count; last++) {
        size_t own_cell = table->def->column_count;
        bl_buffer_text(sql, last > 0 ? " OR (" : "(");
        for (size_t part = 0; part <= last; part++) {
            const bl_column_def *column = key_column(table, part);
            size_t slot = table->columns[table->key[part]].slot;
            size_t cell = bl_column_is_text(column) ? own_cell++ : slot;
            bl_sql_identifier(sql, column->name);
            bl_buffer_text(sql, part < last ? " = " : " > ");
            put_literal(column, cells[cell], &values[slot], sql);
            bl_buffer_text(sql, part < last ? " AND " : ")");
        }
    }
}
