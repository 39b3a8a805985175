#include "catalog/server_labels.h"

#include <stdlib.h>

#include "value/utf8.h"

/* Older servers, and those not in ROW format, would write the temporary table to the binlog. */
enum {
    MIN_VERSION_UNLOGGED_TEMP_TABLES = 80004
};

static const char *const with_variable[] = {
    "BEGIN NOT ATOMIC DECLARE v TYPE OF {db}.{table}.{column}; SET v = {number}; "
    "SET @label = CONVERT(v USING utf8mb4); END",
    "SELECT @label",
    NULL,
};

static const char *const with_temporary_table[] = {
    "DROP TEMPORARY TABLE IF EXISTS {db}.`binlane label`",
    "CREATE TEMPORARY TABLE {db}.`binlane label` SELECT {column} AS v FROM {db}.{table} LIMIT 0",
    "INSERT INTO {db}.`binlane label` (v) VALUES ({number})",
    "SELECT CONVERT(v USING utf8mb4) FROM {db}.`binlane label`",
    NULL,
};

static bl_status confirm(bl_server *server, const bl_sql_names *names, bl_label *label,
                         bl_error *err)
{
    bl_status status = BL_OK;
    const char *const *step = server->facts.mariadb ? with_variable : with_temporary_table;
    for (; status == BL_OK && *step; step++)
        status = bl_server_query_pattern(server, *step, names, err);
    bl_result_row row;
    if (status == BL_OK)
        status = bl_first_row(server->connection, 1, &row, err);
    if (status != BL_OK || row.cells[0].size == 0 || !bl_utf8_valid(row.cells[0]))
        return status;
    char *text = bl_span_dup(row.cells[0]);
    if (!text)
        return bl_fail_memory(err);
    free(label->text);
    *label = (bl_label){.text = text, .size = row.cells[0].size};
    return BL_OK;
}

bl_status bl_confirm_labels(bl_server *server, bl_table_def *def, bl_error *err)
{
    const bl_server_facts *facts = &server->facts;
    if (!facts->mariadb && (facts->version < MIN_VERSION_UNLOGGED_TEMP_TABLES || !facts->logs_rows))
        return BL_OK;
    bl_status status = BL_OK;
    for (size_t i = 0; i < def->column_count; i++) {
        bl_column_def *column = &def->columns[i];
        bool is_set = column->type == BL_SQL_SET;
        for (size_t at = 0; status == BL_OK && at < column->label_count; at++) {
            uint64_t number = is_set ? UINT64_C(1) << (at % 64) : at + 1;
            bl_sql_names names = {def->db, def->name, column->name, number};
            if (column->labels[at].unsure)
                status = confirm(server, &names, &column->labels[at], err);
        }
    }
    /*
     * The account may lack the privileges. The label then stays unsure, and its use logs a warning.
     */
    return status == BL_BLOCKED && !server->replaced ? BL_OK : status;
}
