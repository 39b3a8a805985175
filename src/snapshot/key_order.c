#include "snapshot/key_order.h"

#include "client/sql.h"
#include "schema/parser.h"

/* The cells of SHOW INDEX. */
enum {
    PART_NUMBER = 3,
    DIRECTION = 5,
    INDEX_TYPE = 10
};

static const bl_column_def *key_column(const bl_table *table, size_t part)
{
    return table->columns[table->key[part]].def;
}

static bool has_comparable_key(const bl_table *table)
{
    for (size_t part = 0; part < table->key_count; part++) {
        bl_sql_type type = key_column(table, part)->type;
        if (type == BL_SQL_TEXT || type == BL_SQL_GEOMETRY || type == BL_SQL_SET)
            return false;
    }
    return table->key_count > 0 && table->key_count <= BL_MAX_KEY_PARTS &&
           !bl_table_def_row_key(table->def)->has_prefix;
}

static bl_status read_directions(bl_connection *connection, const bl_table *table,
                                 bl_key_order *order, bl_error *err)
{
    bl_sql_names names = {table->db, table->name, bl_table_def_row_key(table->def)->name, 0};
    bl_result_row row;
    bl_status status = bl_connection_query_pattern(
        connection, "SHOW INDEX FROM {db}.{table} WHERE Key_name = {'column'}", &names, err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(connection, INDEX_TYPE + 1, &row, err)) == BL_OK) {
        uint64_t number = 0;
        if (bl_span_is(row.cells[DIRECTION], "D") &&
            bl_span_to_u64(row.cells[PART_NUMBER], &number) && number - 1 < BL_MAX_KEY_PARTS)
            order->descending |= UINT64_C(1) << (number - 1);
        order->is_usable &= !bl_span_is(row.cells[INDEX_TYPE], "HASH");
    }
    return status == BL_END ? BL_OK : status;
}

/* MariaDB indexes a CHAR with its padding, but under NO PAD compares it without. */
static bl_status check_collation(bl_connection *connection, const bl_table *table,
                                 const bl_column_def *column, bl_key_order *order, bl_error *err)
{
    if (column->type != BL_SQL_CHAR || bl_column_is_binary(column) ||
        !bl_connection_is_mariadb(connection))
        return BL_OK;
    bl_sql_names names = {table->db, table->name, column->name, 0};
    bl_result_row row;
    bl_status status = bl_connection_query_pattern(
        connection,
        "SHOW FULL COLUMNS FROM {db}.{table} WHERE Field = {'column'} AND Collation LIKE '%nopad%'",
        &names, err);
    if (status == BL_OK)
        status = bl_connection_next_row(connection, 1, &row, err);
    order->is_usable &= status == BL_END;
    return status == BL_END ? BL_OK : status;
}

bl_status bl_key_order_read(bl_connection *connection, const bl_table *table, bl_key_order *order,
                            bl_error *err)
{
    *order = (bl_key_order){.is_usable = has_comparable_key(table)};
    bl_status status = order->is_usable ? read_directions(connection, table, order, err) : BL_OK;
    for (size_t part = 0; status == BL_OK && order->is_usable && part < table->key_count; part++)
        status = check_collation(connection, table, key_column(table, part), order, err);
    return status;
}

void bl_key_order_describe(const bl_table *table, bl_key_order order, bl_buffer *out)
{
    for (size_t part = 0; part < table->key_count; part++) {
        const bl_column_def *column = key_column(table, part);
        bl_buffer_printf(out, "%s %s%s;", column->name, column->type_name,
                         bl_key_part_descends(order, part) ? " DESC" : "");
    }
    bl_buffer_text(out, order.is_usable ? "" : "unordered");
}
