/* A table's definition in JDBC's terms, as a schema change shows it. */
#include "debezium/records.h"

static bool is_spelled(const bl_column_def *column, const char *part)
{
    return column->type_name && strstr(column->type_name, part);
}

static bool is_national(const bl_column_def *column)
{
    return column->type_name && column->type_name[0] == 'N' && column->type >= BL_SQL_CHAR;
}

static bool is_binary(const bl_column_def *column)
{
    return column->type <= BL_SQL_TEXT && column->charset && bl_charset_is_binary(column->charset);
}

/* The numbers of java.sql.Types. */
static int jdbc_type(const bl_column_def *column)
{
    static const int types[] = {
        [BL_SQL_TINYINT] = -6,  [BL_SQL_SMALLINT] = 5,     [BL_SQL_MEDIUMINT] = 4,
        [BL_SQL_INT] = 4,       [BL_SQL_BIGINT] = -5,      [BL_SQL_BIT] = -7,
        [BL_SQL_FLOAT] = 6,     [BL_SQL_DOUBLE] = 8,       [BL_SQL_DECIMAL] = 3,
        [BL_SQL_YEAR] = 4,      [BL_SQL_DATE] = 91,        [BL_SQL_TIME] = 92,
        [BL_SQL_DATETIME] = 93, [BL_SQL_TIMESTAMP] = 2014, [BL_SQL_CHAR] = 1,
        [BL_SQL_VARCHAR] = 12,  [BL_SQL_TEXT] = 12,        [BL_SQL_ENUM] = 1,
        [BL_SQL_SET] = 1};
    if (is_spelled(column, "BOOL"))
        return 16;
    if (is_spelled(column, "NUMERIC"))
        return 2;
    if (is_spelled(column, "REAL"))
        return 7;
    if (is_spelled(column, "FLOAT") && !is_spelled(column, "FLOAT8"))
        return 6;
    if (is_national(column))
        return column->type == BL_SQL_CHAR ? -15 : -9;
    if (is_binary(column))
        return column->type == BL_SQL_CHAR ? -2 : column->type == BL_SQL_VARCHAR ? -3 : 2004;
    return column->type < BL_COUNT(types) && !is_spelled(column, "JSON") ? types[column->type]
                                                                         : 1111;
}

static void write_type_name(bl_buffer *out, const bl_column_def *column)
{
    const char *name = is_spelled(column, "SERIAL") ? "BIGINT" : column->type_name;
    bl_buffer_printf(out, "\"%s%s%s\"", name ? name : "", column->is_unsigned ? " UNSIGNED" : "",
                     column->zerofill ? " ZEROFILL" : "");
}

static const char *charset_name(const bl_column_def *column)
{
    if (!column->charset || is_binary(column) || is_spelled(column, "JSON"))
        return NULL;
    return is_national(column) ? "utf8" : bl_charset_name(column->charset);
}

static int64_t length_of(const bl_column_def *column)
{
    if (column->type == BL_SQL_SET)
        return 2 * (int64_t)column->label_count - 1;
    if (is_spelled(column, "BOOL"))
        return -1;
    if (column->length < 0 && column->type == BL_SQL_DECIMAL)
        return 10;
    return column->length < 0 && (column->type == BL_SQL_ENUM || column->type == BL_SQL_BIT)
               ? 1
               : column->length;
}

static void write_count(bl_buffer *out, const char *name, int64_t count)
{
    if (count >= 0)
        bl_buffer_printf(out, ",\"%s\":%" PRId64, name, count);
    else
        bl_buffer_printf(out, ",\"%s\":null", name);
}

static const char *default_expression(const bl_column_def *column)
{
    if (column->default_kind == BL_DEFAULT_NOW)
        return "1970-01-01 00:00:00";
    bool literal =
        column->default_kind >= BL_DEFAULT_TEXT && column->default_kind <= BL_DEFAULT_BITS;
    return literal ? column->default_text : NULL;
}

/* Writes each label as an SQL string literal. */
static void write_labels(bl_buffer *out, const bl_column_def *column)
{
    bl_buffer literal = {0};
    for (size_t i = 0; i < column->label_count; i++) {
        bl_buffer_reset(&literal);
        bl_buffer_byte(&literal, '\'');
        for (const char *at = column->labels[i].text; *at; at++) {
            bl_buffer_append(&literal, at, *at == '\'' || *at == '\\');
            bl_buffer_append(&literal, at, 1);
        }
        bl_buffer_byte(&literal, '\'');
        bl_buffer_byte(out, i == 0 ? '[' : ',');
        bl_write_name(out, bl_buffer_terminated(&literal));
        out->failed |= literal.failed;
    }
    bl_buffer_text(out, column->label_count > 0 ? "]" : "null");
    bl_buffer_clear(&literal);
}

static void write_column(bl_buffer *out, const bl_column_def *column, size_t position, bool mariadb)
{
    const char *automatic =
        column->auto_increment || (column->on_update && !mariadb) ? "true" : "false";
    bl_buffer_text(out, "{\"name\":");
    bl_write_name(out, column->name);
    bl_buffer_printf(out, ",\"jdbcType\":%d,\"nativeType\":null,\"typeName\":", jdbc_type(column));
    write_type_name(out, column);
    bl_buffer_text(out, ",\"typeExpression\":");
    write_type_name(out, column);
    bl_buffer_text(out, ",\"charsetName\":");
    bl_write_name(out, charset_name(column));
    write_count(out, "length", length_of(column));
    write_count(out, "scale",
                column->type == BL_SQL_DECIMAL && column->scale < 0 ? 0 : column->scale);
    bl_buffer_printf(out,
                     ",\"position\":%zu,\"optional\":%s,\"autoIncremented\":%s,\"generated\":%s",
                     position, column->nullable ? "true" : "false", automatic, automatic);
    bl_buffer_text(out, ",\"comment\":null,\"defaultValueExpression\":");
    bl_write_name(out, default_expression(column));
    bl_buffer_text(out, ",\"enumValues\":");
    write_labels(out, column);
    bl_buffer_byte(out, '}');
}

void bl_dbz_write_definition(bl_buffer *out, const bl_table_def *def, bool mariadb)
{
    const bl_key_def *key = bl_table_def_row_key(def);
    bl_buffer_text(out, "{\"defaultCharsetName\":");
    bl_write_name(out, def->charset ? bl_charset_name(def->charset) : NULL);
    bl_buffer_text(out, ",\"primaryKeyColumnNames\":[");
    for (size_t i = 0; key && i < key->column_count; i++) {
        bl_buffer_text(out, i > 0 ? "," : "");
        bl_write_name(out, def->columns[key->columns[i]].name);
    }
    bl_buffer_text(out, "],\"columns\":[");
    size_t position = 0;
    for (size_t i = 0; i < def->column_count; i++) {
        if (def->columns[i].implicit)
            continue;
        bl_buffer_text(out, position > 0 ? "," : "");
        write_column(out, &def->columns[i], ++position, mariadb);
    }
    bl_buffer_text(out, "],\"comment\":null}");
}
