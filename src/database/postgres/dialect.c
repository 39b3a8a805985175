/* PostgreSQL's types, conditions and DDL. */
#include <stdlib.h>

#include "database/postgres/postgres.h"
#include "schema/column_type.h"

/* The first half of binlane's advisory locks: "blan". */
#define LOCK_CLASS "1651269998"

enum {
    MAX_NAME_SIZE = 63,
    MAX_INDEX_WIDTH = 2600,
    MAX_INDEX_COLUMNS = 32
};

static const char *const system_columns[] = {"tableoid", "xmin", "cmin", "xmax",
                                             "cmax",     "ctid", NULL};

static const char *integer_type(const bl_column_def *def)
{
    static const char *const types[][2] = {
        [BL_SQL_TINYINT] = {"smallint", "smallint"},   [BL_SQL_SMALLINT] = {"smallint", "integer"},
        [BL_SQL_MEDIUMINT] = {"integer", "integer"},   [BL_SQL_INT] = {"integer", "bigint"},
        [BL_SQL_BIGINT] = {"bigint", "numeric(20,0)"},
    };
    if (def->type == BL_SQL_BIT)
        return types[BL_SQL_BIGINT][bl_column_length(def) >= 64];
    return types[def->type][def->is_unsigned];
}

/* Spelled as format_type prints them. An interval holds every TIME, and json every document. */
static bool write_type(const bl_target *target, const bl_field *field, const char *collation,
                       bl_buffer *sql)
{
    static const char *const plain[BL_SQL_INET6 + 1] = {
        [BL_SQL_FLOAT] = "real", [BL_SQL_DOUBLE] = "double precision", [BL_SQL_YEAR] = "smallint",
        [BL_SQL_DATE] = "date",  [BL_SQL_TIME] = "interval",           [BL_SQL_JSON] = "json",
        [BL_SQL_UUID] = "uuid",
    };
    (void)target;
    (void)collation;
    const bl_column_def *def = &field->def;
    int length = (int)bl_column_length(def);
    if (def->type <= BL_SQL_BIT)
        bl_buffer_text(sql, integer_type(def));
    else if (def->type == BL_SQL_DECIMAL)
        bl_buffer_printf(sql, "numeric(%d,%d)", length, def->scale > 0 ? def->scale : 0);
    else if (def->type == BL_SQL_DATETIME || def->type == BL_SQL_TIMESTAMP)
        bl_buffer_printf(sql, "timestamp(%d) %s time zone", length,
                         def->type == BL_SQL_TIMESTAMP ? "with" : "without");
    else if (bl_field_is_binary(field))
        bl_buffer_text(sql, "bytea");
    else if ((def->type == BL_SQL_CHAR || def->type == BL_SQL_VARCHAR) && length > 0)
        bl_buffer_printf(sql, "character varying(%d)", length);
    else
        bl_buffer_text(sql, plain[def->type] ? plain[def->type] : "text");
    return false;
}

static bool takes_default(const bl_target *target, const bl_field *field)
{
    (void)target;
    (void)field;
    return true;
}

/* A B-tree refuses a long value, so it gets only the columns that always fit. */
static bool fit_index(const bl_field *const *fields, bool is_key, bl_target_index *index)
{
    size_t count = 0;
    for (uint64_t width = 0; count < index->columns.count && count < MAX_INDEX_COLUMNS; count++) {
        if ((width += bl_field_width(fields[count])) > MAX_INDEX_WIDTH)
            break;
    }
    if (is_key || (count == index->columns.count && index->kind != BL_INDEX_FULLTEXT))
        return true;
    if (index->kind == BL_INDEX_FULLTEXT || index->kind == BL_INDEX_LOWER_CASE)
        return false;
    index->kind = count == 0 ? BL_INDEX_HASH : BL_INDEX_PLAIN;
    while (index->columns.count > count + (count == 0)) {
        free(index->columns.items[--index->columns.count]);
        free(index->suffixes.items[--index->suffixes.count]);
    }
    return true;
}

static void write_match(bl_target *target, const bl_field *field, const bl_value *value,
                        bl_buffer *sql)
{
    bl_target_format(target, sql, "%I%s = ", field->name,
                     field->def.type == BL_SQL_JSON ? "::text" : "");
    bl_postgres_write_value(target, field, value, sql);
}

static void write_selected(bl_target *target, const bl_field *field, bl_buffer *sql)
{
    bl_target_format(target, sql, "%I%s", field->name,
                     field->def.type == BL_SQL_FLOAT ? "::float8" : "");
}

static void write_inspection(bl_target *target, const bl_table_name *name, bl_buffer *sql)
{
    bl_target_format(
        target, sql,
        "WITH s AS (SELECT oid FROM pg_namespace WHERE nspname = %L), "
        "t AS (SELECT c.oid, relkind, relpersistence FROM pg_class c, s "
        "      WHERE relnamespace = s.oid AND relname = %L), "
        "a AS (SELECT attname::text, attnum, format_type(atttypid, atttypmod) FROM pg_attribute, t "
        "      WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped) "
        "SELECT 'schema', '', '' FROM s "
        "UNION ALL SELECT 'table', CASE WHEN relkind NOT IN ('r', 'p') THEN 'is not a table' "
        "  WHEN relpersistence <> 'p' THEN 'is unlogged, so a crash empties it' ELSE '' END, '' "
        "  FROM t "
        "UNION ALL SELECT 'column', attname, format_type FROM a "
        "UNION ALL SELECT 'key', attname, conname::text FROM pg_constraint, a, t "
        "  WHERE conrelid = t.oid AND contype = 'p' AND attnum = ANY (conkey) "
        "UNION ALL SELECT CASE WHEN tgisinternal THEN 'reference' ELSE 'trigger' END, "
        "  tgname::text, '' FROM pg_trigger, t WHERE tgrelid = t.oid AND tgenabled IN ('O', 'A')",
        name->db, name->table);
}

/* The old name may be taken in the new schema, and the new name in the old one. */
static void rename_table(bl_plan *plan, const bl_table_name *from, const bl_table_name *to)
{
    bl_table_name moving = *from;
    if (strcmp(from->db, to->db) != 0) {
        moving.table = "_binlane_moving";
        bl_plan_add(plan, from, "ALTER TABLE %T RENAME TO %I", from, moving.table);
        bl_plan_add(plan, from, "ALTER TABLE %T SET SCHEMA %I", &moving, to->db);
        moving.db = to->db;
    }
    bl_plan_add(plan, from, "ALTER TABLE %T RENAME TO %I", &moving, to->table);
}

static void add_clause(bl_target *target, const bl_table_diff *diff, bl_buffer *sql,
                       const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    bl_start_clause(target, &diff->table->name, sql);
    bl_target_vformat(target, sql, pattern, arguments);
    va_end(arguments);
}

/* Without USING, a value that does not fit is an error; a cast would cut it. */
static void retype_column(bl_target *target, const bl_table_diff *diff,
                          const bl_target_column *column, bl_buffer *sql)
{
    add_clause(target, diff, sql, "ALTER %I DROP DEFAULT, ALTER %I TYPE %s", column->name,
               column->name, column->type);
    if (diff->is_empty)
        bl_buffer_text(sql, " USING NULL");
    else if (diff->converts)
        bl_target_format(target, sql, " USING %I::text::%s", column->name, column->type);
}

static void alter_column(bl_target *target, const bl_table_diff *diff, const bl_target_column *old,
                         const bl_target_column *column, bl_buffer *sql)
{
    bool is_retyped = strcmp(old->type, column->type) != 0;
    if (is_retyped)
        retype_column(target, diff, column, sql);
    if (column->preset && (is_retyped || !bl_texts_equal(old->preset, column->preset)))
        add_clause(target, diff, sql, "ALTER %I SET DEFAULT %s", column->name, column->preset);
    else if (old->preset && !column->preset)
        add_clause(target, diff, sql, "ALTER %I DROP DEFAULT", column->name);
    if (old->not_null != column->not_null)
        add_clause(target, diff, sql, "ALTER %I %s NOT NULL", column->name,
                   column->not_null ? "SET" : "DROP");
}

/* A default fills the rows at no cost. */
static void add_column(bl_target *target, const bl_table_diff *diff, size_t index, bl_buffer *sql,
                       bl_buffer *later)
{
    const bl_target_column *column = &diff->table->columns[index];
    bl_target_column filled = *column;
    filled.preset = diff->is_empty ? column->preset : diff->columns[index].fill;
    add_clause(target, diff, sql, "ADD %I", column->name);
    bl_write_column_type(&filled, sql);
    alter_column(target, diff, &filled, column, later);
}

static bl_status alter_table(bl_plan *plan, const bl_table_diff *diff, bl_error *err)
{
    (void)err;
    bl_target *target = plan->target;
    const bl_target_table *table = diff->table;
    bl_buffer sql = {0};
    bl_buffer later = {0};
    if (diff->drops_key)
        bl_plan_add(plan, &table->name, "ALTER TABLE %T DROP CONSTRAINT %I", &table->name,
                    diff->found->key_name);
    for (size_t i = 0; i < diff->dropped_count; i++)
        add_clause(target, diff, &sql,
                   diff->keeps_dropped ? "ALTER %I DROP NOT NULL, ALTER %I DROP DEFAULT"
                                       : "DROP %I",
                   diff->dropped[i].name, diff->dropped[i].name);
    for (size_t i = 0; i < table->column_count; i++) {
        if (diff->columns[i].old)
            alter_column(target, diff, diff->columns[i].old, &table->columns[i], &sql);
        else
            add_column(target, diff, i, &sql, &later);
    }
    if (diff->adds_key) {
        add_clause(target, diff, &later, "ADD ");
        bl_write_key(target, &table->key, &later);
    }
    bl_plan_add_text(plan, &table->name, &sql);
    bl_plan_add_text(plan, &table->name, &later);
    return BL_OK;
}

const bl_dialect bl_postgres_dialect = {
    .name = "PostgreSQL",
    .driver = &bl_postgres_driver,
    .quote = '"',
    .has_schemas = true,
    .has_constraints = true,
    .adds_key_late = true,
    .orders_unsigned = true,
    .compares_rows = true,
    .max_name_size = MAX_NAME_SIZE,
    .reserved_columns = system_columns,
    .begin = "BEGIN",
    .row_id = "tableoid, ctid",
    .empty_table = "TRUNCATE %T",
    .create_schema = "CREATE SCHEMA IF NOT EXISTS %I",
    .table_options = "",
    .state_columns = "stream text, name text COLLATE \"C\", value bytea NOT NULL, "
                     "PRIMARY KEY (stream, name)",
    .state_upsert = "ON CONFLICT (stream, name) DO UPDATE SET value = excluded.value",
    .list_tables = "SELECT nspname, relname FROM pg_class JOIN pg_namespace n "
                   "ON n.oid = relnamespace WHERE relkind IN ('r', 'p')",
    .take_lock = "SELECT pg_try_advisory_lock(" LOCK_CLASS ", %U)::int",
    .lock_holder = "SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database "
                   "WHERE locktype = 'advisory' AND granted AND datname = current_database() "
                   "AND classid = " LOCK_CLASS " AND objid = %U",
    .own_session = "SELECT pg_backend_pid()",
    .end_session = "SELECT pg_terminate_backend(%U)",
    .write_type = write_type,
    .takes_default = takes_default,
    .fit_index = fit_index,
    .write_value = bl_postgres_write_value,
    .write_loaded_value = bl_postgres_write_copied_value,
    .load = "COPY %T (%s) FROM STDIN",
    .write_match = write_match,
    .write_upsert = bl_write_on_conflict,
    .write_selected = write_selected,
    .read_value = bl_postgres_read_value,
    .write_inspection = write_inspection,
    .rename_table = rename_table,
    .rename_column = bl_plan_rename_column,
    .drop_index = bl_plan_drop_index,
    .alter_table = alter_table,
};
