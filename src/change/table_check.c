#include "change/table_def.h"

enum {
    MAX_CHARACTER_BYTES = 4
};

bl_sql_type bl_def_plain_type(bl_logged_type type)
{
    static const uint8_t types[UINT8_MAX + 1] = {
        [BL_LOGGED_TINY] = BL_SQL_TINYINT,
        [BL_LOGGED_SHORT] = BL_SQL_SMALLINT,
        [BL_LOGGED_INT24] = BL_SQL_MEDIUMINT,
        [BL_LOGGED_LONG] = BL_SQL_INT,
        [BL_LOGGED_LONGLONG] = BL_SQL_BIGINT,
        [BL_LOGGED_BIT] = BL_SQL_BIT,
        [BL_LOGGED_FLOAT] = BL_SQL_FLOAT,
        [BL_LOGGED_DOUBLE] = BL_SQL_DOUBLE,
        [BL_LOGGED_DECIMAL] = BL_SQL_DECIMAL,
        [BL_LOGGED_YEAR] = BL_SQL_YEAR,
        [BL_LOGGED_DATE] = BL_SQL_DATE,
        [BL_LOGGED_TIME] = BL_SQL_TIME,
        [BL_LOGGED_OLD_TIME] = BL_SQL_TIME,
        [BL_LOGGED_DATETIME] = BL_SQL_DATETIME,
        [BL_LOGGED_OLD_DATETIME] = BL_SQL_DATETIME,
        [BL_LOGGED_TIMESTAMP] = BL_SQL_TIMESTAMP,
        [BL_LOGGED_OLD_TIMESTAMP] = BL_SQL_TIMESTAMP,
        [BL_LOGGED_STRING] = BL_SQL_CHAR,
        [BL_LOGGED_VARCHAR] = BL_SQL_VARCHAR,
        [BL_LOGGED_BLOB] = BL_SQL_TEXT,
        [BL_LOGGED_ENUM] = BL_SQL_ENUM,
        [BL_LOGGED_SET] = BL_SQL_SET,
        [BL_LOGGED_JSON] = BL_SQL_JSON,
        [BL_LOGGED_GEOMETRY] = BL_SQL_GEOMETRY,
        [BL_LOGGED_VECTOR] = BL_SQL_VECTOR,
    };
    return (bl_sql_type)types[(uint8_t)type];
}

static bool is_binary_of(const bl_logged_column *logged, bl_logged_type type)
{
    return logged->type == type && (!logged->charset || bl_charset_is_binary(logged->charset));
}

static bool type_fits(const bl_column_def *column, const bl_logged_column *logged, bool mariadb)
{
    if (column->type == bl_def_plain_type(logged->type))
        return true;
    switch (column->type) {
    case BL_SQL_UUID:
    case BL_SQL_INET6:
        return is_binary_of(logged, BL_LOGGED_STRING) && logged->length == 16;
    case BL_SQL_INET4:
        return is_binary_of(logged, BL_LOGGED_STRING) && logged->length == 4;
    case BL_SQL_VECTOR:
        return mariadb && is_binary_of(logged, BL_LOGGED_VARCHAR);
    case BL_SQL_VARCHAR:
        /* Without strict mode, a VARCHAR that is too long for a row becomes TEXT. */
        return logged->type == BL_LOGGED_BLOB && column->length > UINT16_MAX / MAX_CHARACTER_BYTES;
    default:
        return false;
    }
}

static int64_t declared_or(int64_t stated, int64_t otherwise)
{
    return stated >= 0 ? stated : otherwise;
}

bool bl_charset_may_be_alias(const bl_charset *charset, bool mariadb)
{
    return mariadb && charset &&
           bl_span_starts_with(bl_span_text(bl_charset_name(charset)), "utf8");
}

static bool string_length_fits(const bl_column_def *column, const bl_logged_column *logged,
                               bool mariadb)
{
    const bl_charset *charset = column->charset ? column->charset : logged->charset;
    int64_t length = declared_or(column->length, 1);
    if (bl_charset_may_be_alias(charset, mariadb))
        return length * 3 == logged->length || length * 4 == logged->length;
    for (unsigned width = 1; width <= MAX_CHARACTER_BYTES && length <= UINT16_MAX; width++) {
        if (length * width == logged->length &&
            (!charset || width == bl_charset_max_bytes(charset)))
            return true;
    }
    return false;
}

static bool size_fits(const bl_column_def *column, const bl_logged_column *logged, bool mariadb)
{
    size_t set_size = (column->label_count + 7) / 8;
    int64_t digits = declared_or(column->length, 0);
    switch (logged->type) {
    case BL_LOGGED_BIT:
        return (digits > 0 ? digits : 1) == logged->length;
    case BL_LOGGED_DECIMAL:
        return (digits > 0 ? digits : 10) == logged->length &&
               declared_or(column->scale, 0) == logged->scale;
    case BL_LOGGED_TIME:
    case BL_LOGGED_DATETIME:
    case BL_LOGGED_TIMESTAMP:
        return digits == logged->scale;
    case BL_LOGGED_OLD_TIME:
    case BL_LOGGED_OLD_DATETIME:
        return digits == 0 || (mariadb && digits <= 6);
    case BL_LOGGED_OLD_TIMESTAMP:
        return !mariadb || digits <= 6; /* MySQL once took a display width here. */
    case BL_LOGGED_STRING:
    case BL_LOGGED_VARCHAR:
        return column->type != bl_def_plain_type(logged->type) ||
               string_length_fits(column, logged, mariadb);
    case BL_LOGGED_ENUM:
        return logged->size == (column->label_count > UINT8_MAX ? 2 : 1);
    case BL_LOGGED_SET:
        return logged->size == (set_size > 4 ? 8 : set_size);
    default:
        return true;
    }
}

/* Names the property that differs, or returns NULL. */
static const char *difference(const bl_column_def *column, const bl_logged_column *logged,
                              bool mariadb, bool has_signedness)
{
    if (!type_fits(column, logged, mariadb))
        return "type";
    bool both_utf8 = bl_charset_may_be_alias(column->charset, mariadb) &&
                     bl_charset_may_be_alias(logged->charset, mariadb);
    if (column->charset && logged->charset && column->charset != logged->charset && !both_utf8)
        return "character set";
    if (!size_fits(column, logged, mariadb))
        return "size";
    bool is_unsigned = column->is_unsigned || column->zerofill;
    if (has_signedness && column->type <= BL_SQL_BIGINT && is_unsigned != logged->is_unsigned)
        return "signedness";
    return NULL;
}

bool bl_def_column_fits(const bl_column_def *column, const bl_logged_column *logged, bool mariadb,
                        bool has_signedness)
{
    return !difference(column, logged, mariadb, has_signedness);
}

#define ALIBABA_KEY "__#alibaba_rds_row_id#__"

/* The name keeps a column added by unlogged DDL from being mistaken for a hidden index column. */
bool bl_def_name_is_hidden(const bl_table_map *map, const bl_logged_column *logged)
{
    if (!map->mariadb)
        return bl_span_starts_with(logged->name, "!hidden!") ||
               bl_span_is(logged->name, ALIBABA_KEY);
    return logged->type == BL_LOGGED_LONGLONG && bl_span_starts_with(logged->name, "DB_ROW_HASH_");
}

static bool may_be_hidden(const bl_table_map *map, const bl_logged_column *logged)
{
    if (map->mariadb && logged->type != BL_LOGGED_LONGLONG)
        return false;
    return !map->has_names || bl_def_name_is_hidden(map, logged);
}

static bl_status check_count(const bl_table_def *def, const bl_table_map *map, bl_error *err)
{
    if (def->partial && map->column_count >= def->column_count)
        return BL_OK;
    bool fits = map->column_count >= def->column_count &&
                map->column_count - def->column_count <= bl_table_def_max_hidden(def);
    for (size_t i = def->column_count; fits && i < map->column_count; i++)
        fits = may_be_hidden(map, &map->columns[i]);
    if (fits)
        return BL_OK;
    bl_error_set(err, BL_BLOCKED, "%s.%s has %zu columns in the binlog and %zu in its definition",
                 map->db, map->table, map->column_count, def->column_count);
    if (!map->mariadb && !bl_table_def_row_key(def) && map->column_count == def->column_count + 1 &&
        map->columns[def->column_count].type == BL_LOGGED_LONGLONG)
        bl_error_advise(err, "Alibaba Cloud's RDS adds the hidden column " ALIBABA_KEY
                             " to a table without a key. There, add a primary key, or set "
                             "binlog_row_metadata=FULL");
    return BL_BLOCKED;
}

bl_status bl_def_check(const bl_table_def *def, const bl_table_map *map, bl_error *err)
{
    bl_status status = check_count(def, map, err);
    for (size_t i = 0; status == BL_OK && i < def->column_count; i++) {
        const bl_column_def *column = &def->columns[i];
        const bl_logged_column *logged = &map->columns[i];
        const char *what = difference(column, logged, map->mariadb, map->has_signedness);
        if (map->has_names && !bl_span_is(logged->name, column->name))
            what = "name";
        if (what && !column->denied)
            status = bl_fail(
                err, BL_BLOCKED,
                "column %zu of %s.%s has a different %s in the binlog than in its definition "
                "(%s %s)",
                i + 1, map->db, map->table, what, column->name,
                column->type_name ? column->type_name : "");
    }
    return status;
}
