/* MySQL's and MariaDB's values, conditions and DDL. */
#include "client/sql.h"
#include "database/mysql/mysql.h"
#include "schema/column_type.h"
#include "snapshot/cell.h"

enum {
    MAX_NAME_LENGTH = 64
};

/* Without an exponent it would be a decimal, which has too few digits. */
static void write_real(bl_target *target, const bl_column_def *def, double number, bl_buffer *sql)
{
    size_t start = sql->size;
    bl_write_plain_value(&(bl_value){.type = BL_VALUE_DOUBLE, .real = number}, sql);
    if (!sql->failed && !memchr(sql->data + start, 'e', sql->size - start))
        bl_buffer_text(sql, "e0");
    target->wants_lenient |= bl_column_rejects_real(def, number);
}

static void write_string(bl_target *target, const bl_field *field, const bl_value *value,
                         bl_buffer *sql)
{
    /* This is also what an ENUM holds for a value that had no label. */
    target->wants_lenient |= field->def.type == BL_SQL_ENUM && value->bytes.size == 0;
    if (bl_value_is_binary(field, value))
        bl_buffer_text(sql, "_binary");
    if (value->type == BL_VALUE_JSON && !target->mariadb && !bl_sql_json_is_plain(value->bytes))
        bl_sql_json(sql, value->bytes);
    else
        bl_sql_string(sql, value->bytes);
}

static bl_unfit write_value(bl_target *target, const bl_field *field, const bl_value *value,
                            bl_buffer *sql)
{
    if (value->type == BL_VALUE_NULL) {
        bl_buffer_text(sql, "NULL");
    } else if (value->type == BL_VALUE_FLOAT || value->type == BL_VALUE_DOUBLE) {
        write_real(target, &field->def, value->type == BL_VALUE_FLOAT ? value->single : value->real,
                   sql);
    } else if (value->type <= BL_VALUE_DECIMAL) {
        bl_write_plain_value(value, sql);
    } else if (value->type <= BL_VALUE_TIMESTAMP) {
        bl_buffer_byte(sql, '\'');
        bl_write_plain_value(value, sql);
        bl_buffer_byte(sql, '\'');
    } else {
        write_string(target, field, value, sql);
    }
    return value->type == BL_VALUE_RAW && !bl_field_is_binary(field) ? BL_UNFIT_BYTES : BL_FITS;
}

/* A collation takes other text for equal too, so it serves only to find the row by an index. */
static void write_match(bl_target *target, const bl_field *field, const bl_value *value,
                        bl_buffer *sql)
{
    bl_sql_type type = field->def.type;
    bool is_text = bl_column_is_text(&field->def);
    if (type == BL_SQL_GEOMETRY || type == BL_SQL_VECTOR) {
        bl_target_format(target, sql, "CAST(%I AS BINARY) = %B", field->name, value->bytes);
        return;
    }
    if (!is_text || field->in_key || (type != BL_SQL_JSON && type != BL_SQL_TEXT)) {
        bl_target_format(target, sql, "%I = ", field->name);
        write_value(target, field, value, sql);
        bl_buffer_text(sql, is_text ? " AND " : "");
    }
    if (is_text)
        bl_target_format(target, sql, "CAST(CONVERT(%I USING utf8mb4) AS BINARY) = %B", field->name,
                         value->bytes);
}

/*
 * ON DUPLICATE KEY would also change a row that collides in another unique key, or by collation.
 * The sum overflows then, which is an error in any sql_mode.
 */
static void write_key_guard(bl_target *target, const bl_field *fields, size_t count, bl_buffer *sql)
{
    const char *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = fields[i].name;
        if (!fields[i].in_key)
            continue;
        bl_target_format(target, sql, first ? " OR " : "%I = IF(~0 + (", name);
        bl_target_format(target, sql,
                         bl_column_is_text(&fields[i].def)
                             ? "CAST(%I AS BINARY) <> CAST(VALUES(%I) AS BINARY)"
                             : "%I <> VALUES(%I)",
                         name, name);
        first = first ? first : name;
    }
    bl_target_format(target, sql, "), %I, %I)", first, first);
}

static void write_upsert(bl_target *target, const bl_field *fields, size_t count, bl_buffer *sql)
{
    bl_buffer_text(sql, " ON DUPLICATE KEY UPDATE ");
    write_key_guard(target, fields, count, sql);
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].in_key)
            bl_target_format(target, sql, ", %I = VALUES(%I)", fields[i].name, fields[i].name);
    }
}

/* The server prints a FLOAT with six digits, but a product with all of them. */
static void write_selected(bl_target *target, const bl_field *field, bl_buffer *sql)
{
    bl_sql_type type = field->def.type;
    bool is_real = type == BL_SQL_FLOAT || type == BL_SQL_DOUBLE;
    bl_target_format(target, sql, "%I%s%s", field->name, is_real ? " * 1e0" : "",
                     type == BL_SQL_BIT ? " | 0" : "");
}

/* MySQL 5.7 and MariaDB take the shortcut to one table only for names that are spelled out. */
static void write_inspection(bl_target *target, const bl_table_name *name, bl_buffer *sql)
{
    static const char *const parts[] = {
        "SELECT _binary'schema', _binary'', _binary'' FROM information_schema.schemata "
        "WHERE schema_name = %L",
        " UNION ALL SELECT 'table', CASE WHEN engine IS NULL THEN 'is not a table' "
        "WHEN engine <> 'InnoDB' THEN 'does not use InnoDB' ELSE '' END, '' "
        "FROM information_schema.tables WHERE table_schema = %L AND table_name = %L",
        " UNION ALL SELECT 'column', column_name, CONCAT(column_type, "
        "IFNULL(CONCAT(' COLLATE ', collation_name), '')) "
        "FROM information_schema.columns WHERE table_schema = %L AND table_name = %L",
        " UNION ALL SELECT 'key', column_name, '' FROM information_schema.statistics "
        "WHERE table_schema = %L AND table_name = %L AND index_name = 'PRIMARY'",
        " UNION ALL SELECT 'trigger', trigger_name, '' FROM information_schema.triggers "
        "WHERE event_object_schema = %L AND event_object_table = %L",
    };
    for (size_t i = 0; i < BL_COUNT(parts); i++)
        bl_target_format(target, sql, parts[i], name->db, name->table);
}

static void rename_table(bl_plan *plan, const bl_table_name *from, const bl_table_name *to)
{
    bl_plan_add(plan, from, "RENAME TABLE %T TO %T", from, to);
}

/* MySQL 5.7 has no RENAME COLUMN. */
static void rename_column(bl_plan *plan, const bl_table_name *table, const bl_target_column *from,
                          const char *to)
{
    bl_buffer sql = {0};
    bl_target_format(plan->target, &sql, "ALTER TABLE %T CHANGE %I %I", table, from->name, to);
    bl_write_column_type(from, &sql);
    bl_plan_add_text(plan, table, &sql);
}

static void drop_index(bl_plan *plan, const bl_table_name *table, const char *name)
{
    bl_plan_add(plan, table, "DROP INDEX %I ON %T", name, table);
}

static bool is_same_column(const bl_target_column *a, const bl_target_column *b)
{
    return strcmp(a->type, b->type) == 0 && bl_texts_equal(a->preset, b->preset) &&
           a->not_null == b->not_null && a->invisible == b->invisible;
}

static void write_dropped(bl_target *target, const bl_table_diff *diff, bl_buffer *sql)
{
    for (size_t i = 0; i < diff->dropped_count; i++) {
        const bl_target_column *column = &diff->dropped[i];
        bl_start_clause(target, &diff->table->name, sql);
        bl_target_format(target, sql, diff->keeps_dropped ? "MODIFY %I %s NULL" : "DROP COLUMN %I",
                         column->name, column->type);
    }
}

static void write_columns(bl_target *target, const bl_table_diff *diff, bl_buffer *sql)
{
    const bl_target_table *table = diff->table;
    const bl_target_column *latest = NULL; /* of the old columns that stay in their place */
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_target_column *old = diff->columns[i].old;
        bool stays = old && (!latest || old > latest);
        latest = stays ? old : latest;
        if (stays && is_same_column(old, &table->columns[i]))
            continue;
        bl_start_clause(target, &table->name, sql);
        bl_target_format(target, sql, "%s COLUMN %I", old ? "MODIFY" : "ADD",
                         table->columns[i].name);
        bl_write_column_type(&table->columns[i], sql);
        if (!stays)
            bl_target_format(target, sql, i == 0 ? " FIRST" : " AFTER %I",
                             table->columns[i - (i > 0)].name);
    }
}

static bl_status alter_table(bl_plan *plan, const bl_table_diff *diff, bl_error *err)
{
    (void)err;
    bl_target *target = plan->target;
    const bl_table_name *name = &diff->table->name;
    bl_buffer sql = {0};
    if (diff->drops_key)
        bl_target_format(target, &sql, "ALTER TABLE %T DROP PRIMARY KEY", name);
    write_dropped(target, diff, &sql);
    write_columns(target, diff, &sql);
    if (diff->adds_key) {
        bl_start_clause(target, name, &sql);
        bl_buffer_text(&sql, "ADD ");
        bl_write_key(target, &diff->table->key, &sql);
    }
    bl_plan_add_text(plan, name, &sql);
    bl_plan_fill_columns(plan, diff);
    return BL_OK;
}

const bl_dialect bl_mysql_dialect = {
    .name = "MySQL",
    .driver = &bl_mysql_driver,
    .quote = '`',
    .has_schemas = true,
    .has_constraints = true,
    .has_collations = true,
    .has_index_scopes = true,
    .ddl_commits = true,
    .orders_unsigned = true,
    .max_name_size = MAX_NAME_LENGTH,
    .counts_characters = true,
    .begin = "BEGIN",
    .empty_table = "TRUNCATE TABLE %T",
    .create_schema = "CREATE DATABASE IF NOT EXISTS %I CHARACTER SET utf8mb4",
    .table_options = " ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4",
    .state_columns = "stream varbinary(255) NOT NULL, name varbinary(2800) NOT NULL, "
                     "value longblob NOT NULL, PRIMARY KEY (stream, name)",
    .state_upsert = "ON DUPLICATE KEY UPDATE value = VALUES(value)",
    .list_tables = "SELECT table_schema, table_name FROM information_schema.tables",
    .take_lock = "SELECT GET_LOCK('binlane/%U', 0)",
    .lock_holder = "SELECT IS_USED_LOCK('binlane/%U')",
    .own_session = "SELECT CONNECTION_ID()",
    .end_session = "KILL %U",
    .write_type = bl_mysql_write_type,
    .takes_default = bl_mysql_takes_default,
    .fit_index = bl_mysql_fit_index,
    .write_value = write_value,
    .write_match = write_match,
    .write_upsert = write_upsert,
    .write_selected = write_selected,
    .read_value = bl_read_plain_value,
    .write_inspection = write_inspection,
    .rename_table = rename_table,
    .rename_column = rename_column,
    .drop_index = drop_index,
    .alter_table = alter_table,
};
