/* SQLite's types, values and conditions. */
#include <float.h>

#include "database/sqlite/sqlite.h"
#include "schema/column_type.h"
#include "value/decimal.h"

static bool may_exceed_integer(const bl_column_def *def)
{
    return (def->type == BL_SQL_BIGINT && def->is_unsigned) ||
           (def->type == BL_SQL_BIT && bl_column_length(def) >= 64);
}

/* A type's name decides what SQLite converts. BLOB converts nothing, so large numbers stay text. */
static bool write_type(const bl_target *target, const bl_field *field, const char *collation,
                       bl_buffer *sql)
{
    (void)target;
    (void)collation;
    bl_sql_type type = field->def.type;
    if (bl_field_is_binary(field) || may_exceed_integer(&field->def))
        bl_buffer_text(sql, "BLOB");
    else if (type <= BL_SQL_BIT || type == BL_SQL_YEAR)
        bl_buffer_text(sql, "INTEGER");
    else
        bl_buffer_text(sql, type == BL_SQL_FLOAT || type == BL_SQL_DOUBLE ? "REAL" : "TEXT");
    return false;
}

static bool fit_index(const bl_field *const *fields, bool is_key, bl_target_index *index)
{
    (void)fields;
    (void)is_key;
    return index->kind != BL_INDEX_FULLTEXT;
}

static bl_unfit write_number_or_time(const bl_value *value, bl_buffer *sql)
{
    bool is_real = value->type == BL_VALUE_FLOAT || value->type == BL_VALUE_DOUBLE;
    bool is_large = value->type == BL_VALUE_UINT && value->natural > INT64_MAX;
    bool is_quoted = is_large || value->type > BL_VALUE_UINT;
    bl_buffer_text(sql, is_real ? "binlane_real(" : "");
    bl_buffer_text(sql, is_quoted ? "'" : "");
    bl_write_plain_value(value, sql);
    bl_buffer_text(sql, is_quoted ? "'" : "");
    bl_buffer_text(sql, is_real ? ")" : "");
    if (value->type == BL_VALUE_DECIMAL && bl_decimal_significant_digits(value->bytes) > DBL_DIG)
        return BL_UNFIT_DECIMAL;
    return is_large ? BL_UNFIT_INTEGER : BL_FITS;
}

static void write_blob(bl_span bytes, bl_buffer *sql)
{
    bl_buffer_text(sql, "x'");
    bl_buffer_hex(sql, bytes);
    bl_buffer_byte(sql, '\'');
}

static void write_text(bl_span text, bl_buffer *sql)
{
    if (text.size > 0 && memchr(text.data, '\0', text.size)) {
        bl_buffer_text(sql, "CAST(");
        write_blob(text, sql);
        bl_buffer_text(sql, " AS TEXT)");
        return;
    }
    bl_buffer_byte(sql, '\'');
    while (text.size > 0) {
        size_t size = text.size;
        bl_span part = bl_span_split(&text, '\'');
        bl_buffer_span(sql, part);
        bl_buffer_text(sql, part.size < size ? "''" : "");
    }
    bl_buffer_byte(sql, '\'');
}

static bl_unfit write_value(bl_target *target, const bl_field *field, const bl_value *value,
                            bl_buffer *sql)
{
    (void)target;
    if (value->type == BL_VALUE_NULL)
        bl_buffer_text(sql, "NULL");
    else if (value->type <= BL_VALUE_TIMESTAMP)
        return write_number_or_time(value, sql);
    else if (bl_value_is_binary(field, value))
        write_blob(value->bytes, sql);
    else if (value->type == BL_VALUE_RAW)
        return BL_UNFIT_BYTES;
    else
        write_text(value->bytes, sql);
    return BL_FITS;
}

static void write_match(bl_target *target, const bl_field *field, const bl_value *value,
                        bl_buffer *sql)
{
    bl_target_format(target, sql, "%I = ", field->name);
    write_value(target, field, value, sql);
}

static void write_selected(bl_target *target, const bl_field *field, bl_buffer *sql)
{
    bl_target_format(target, sql, "%I", field->name);
}

static void write_inspection(bl_target *target, const bl_table_name *name, bl_buffer *sql)
{
    bl_target_format(target, sql,
                     "SELECT 'schema', '', '' "
                     "UNION ALL SELECT 'table', iif(type = 'table', '', 'is not a table'), '' "
                     "  FROM sqlite_master WHERE type <> 'trigger' AND name = %L COLLATE NOCASE "
                     "UNION ALL SELECT 'column', name, "
                     "  type || ifnull(' DEFAULT (' || dflt_value || ')', '') "
                     "  FROM pragma_table_info(%L) "
                     "UNION ALL SELECT 'key', name, '' FROM pragma_table_info(%L) WHERE pk > 0 "
                     "UNION ALL SELECT 'trigger', name, '' FROM sqlite_master "
                     "  WHERE type = 'trigger' AND tbl_name = %L COLLATE NOCASE",
                     name->table, name->table, name->table, name->table);
}

static void rename_table(bl_plan *plan, const bl_table_name *from, const bl_table_name *to)
{
    bl_plan_add(plan, from, "ALTER TABLE %T RENAME TO %T", from, to);
}

const bl_dialect bl_sqlite_dialect = {
    .name = "SQLite",
    .driver = &bl_sqlite_driver,
    .quote = '"',
    .compares_rows = true,
    .begin = "BEGIN IMMEDIATE",
    .row_id = "_rowid_",
    .empty_table = "DELETE FROM %T",
    .table_options = "",
    .state_columns = "stream TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, "
                     "PRIMARY KEY (stream, name)",
    .state_upsert = "ON CONFLICT (stream, name) DO UPDATE SET value = excluded.value",
    .list_tables = "SELECT '', name FROM sqlite_master WHERE type = 'table'",
    .take_lock = "SELECT binlane_lock()",
    .lock_holder = "SELECT binlane_is_locked()",
    .own_session = "SELECT 1",
    .write_type = write_type,
    .fit_index = fit_index,
    .write_value = write_value,
    .write_match = write_match,
    .write_upsert = bl_write_on_conflict,
    .write_selected = write_selected,
    .read_value = bl_read_plain_value,
    .write_inspection = write_inspection,
    .rename_table = rename_table,
    .rename_column = bl_plan_rename_column,
    .drop_index = bl_plan_drop_index,
    .alter_table = bl_sqlite_alter_table,
};
