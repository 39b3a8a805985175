#include "debezium/columns.h"

#include "debezium/connect/names.h"

static const bl_kc_schema strings = {
    .type = BL_KC_ARRAY, .optional = true, .items = &bl_kc_plain[BL_KC_STRING][false]};

static const bl_kc_field column_fields[] = {
    BL_KC_REQUIRED(STRING, "name"),
    BL_KC_REQUIRED(INT32, "jdbcType"),
    BL_KC_OPTIONAL(INT32, "nativeType"),
    BL_KC_REQUIRED(STRING, "typeName"),
    BL_KC_OPTIONAL(STRING, "typeExpression"),
    BL_KC_OPTIONAL(STRING, "charsetName"),
    BL_KC_OPTIONAL(INT32, "length"),
    BL_KC_OPTIONAL(INT32, "scale"),
    BL_KC_REQUIRED(INT32, "position"),
    BL_KC_OPTIONAL(BOOLEAN, "optional"),
    BL_KC_OPTIONAL(BOOLEAN, "autoIncremented"),
    BL_KC_OPTIONAL(BOOLEAN, "generated"),
    BL_KC_OPTIONAL(STRING, "comment"),
    BL_KC_OPTIONAL(STRING, "defaultValueExpression"),
    BL_KC_FIELD("enumValues", &strings),
};

static const bl_kc_schema column_schema = {
    BL_KC_STRUCT_OF(column_fields), .name = "io.debezium.connector.schema.Column", .version = 1};
static const bl_kc_schema columns_schema = {.type = BL_KC_ARRAY, .items = &column_schema};

static const bl_kc_field table_fields[] = {
    BL_KC_OPTIONAL(STRING, "defaultCharsetName"),
    BL_KC_FIELD("primaryKeyColumnNames", &strings),
    BL_KC_FIELD("columns", &columns_schema),
    BL_KC_OPTIONAL(STRING, "comment"),
};

const bl_kc_schema bl_dbz_definition_schema = {BL_KC_STRUCT_OF(table_fields), .optional = true,
                                               .name = "io.debezium.connector.schema.Table",
                                               .version = 1};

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

const char *bl_dbz_type_name(const bl_column_def *column, bl_kc_scope *scope)
{
    const char *name = is_spelled(column, "SERIAL") ? "BIGINT" : column->type_name;
    return bl_kc_printf(scope, "%s%s%s", name ? name : "", column->is_unsigned ? " UNSIGNED" : "",
                        column->zerofill ? " ZEROFILL" : "");
}

static const char *charset_name(const bl_column_def *column)
{
    if (!column->charset || is_binary(column) || is_spelled(column, "JSON"))
        return NULL;
    return is_national(column) ? "utf8" : bl_charset_name(column->charset);
}

int64_t bl_dbz_column_length(const bl_column_def *column)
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

int64_t bl_dbz_column_scale(const bl_column_def *column)
{
    return column->type == BL_SQL_DECIMAL && column->scale < 0 ? 0 : column->scale;
}

static bl_kc_value count_or_null(int64_t count)
{
    return count >= 0 ? bl_kc_integer(count) : bl_kc_null;
}

static const char *default_expression(const bl_column_def *column)
{
    if (column->default_kind == BL_DEFAULT_NOW)
        return "1970-01-01 00:00:00";
    bool literal =
        column->default_kind >= BL_DEFAULT_TEXT && column->default_kind <= BL_DEFAULT_BITS;
    return literal ? column->default_text : NULL;
}

/* Each label as an SQL string literal. */
static bl_kc_value labels_of(const bl_column_def *column, bl_kc_scope *scope)
{
    bl_kc_value *labels = bl_kc_take(scope, column->label_count * sizeof *labels);
    for (size_t i = 0; labels && i < column->label_count; i++) {
        bl_buffer *literal = bl_kc_text_start(scope);
        bl_buffer_byte(literal, '\'');
        for (const char *at = column->labels[i].text; *at; at++) {
            bl_buffer_append(literal, at, *at == '\'' || *at == '\\');
            bl_buffer_append(literal, at, 1);
        }
        bl_buffer_byte(literal, '\'');
        labels[i] = bl_kc_valid_bytes(scope, bl_kc_text_end(scope));
    }
    return column->label_count > 0 ? bl_kc_array(labels, column->label_count) : bl_kc_null;
}

static bl_kc_value column_of(const bl_column_def *column, size_t position,
                             bl_dbz_definition_style style, bl_kc_scope *scope)
{
    bl_kc_value automatic =
        bl_kc_integer(column->auto_increment || (column->on_update && !style.mariadb));
    bl_kc_value type_name = bl_kc_valid_text(scope, bl_dbz_type_name(column, scope));
    const bl_kc_value items[BL_COUNT(column_fields)] = {
        bl_kc_valid_text(scope, column->name),
        bl_kc_integer(jdbc_type(column)),
        bl_kc_null,
        type_name,
        type_name,
        bl_kc_text(charset_name(column)),
        count_or_null(bl_dbz_column_length(column)),
        count_or_null(bl_dbz_column_scale(column)),
        bl_kc_integer((int64_t)position),
        bl_kc_integer(column->nullable),
        automatic,
        automatic,
        bl_kc_valid_text(scope, style.has_comments ? column->comment : NULL),
        bl_kc_valid_text(scope, default_expression(column)),
        labels_of(column, scope),
    };
    return bl_kc_struct_copy(scope, items, BL_COUNT(items));
}

static bl_kc_value key_of(const bl_table_def *def, bl_kc_scope *scope)
{
    const bl_key_def *key = bl_table_def_row_key(def);
    size_t count = key ? key->column_count : 0;
    bl_kc_value *names = bl_kc_take(scope, count * sizeof *names);
    for (size_t i = 0; names && i < count; i++)
        names[i] = bl_kc_valid_text(scope, def->columns[key->columns[i]].name);
    return bl_kc_array(names, count);
}

bl_kc_value bl_dbz_definition(const bl_table_def *def, bl_dbz_definition_style style,
                              bl_kc_scope *scope)
{
    bl_kc_value *columns = bl_kc_take(scope, def->column_count * sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; columns && i < def->column_count; i++) {
        if (def->columns[i].implicit)
            continue;
        columns[count] = column_of(&def->columns[i], count + 1, style, scope);
        count++;
    }
    const bl_kc_value items[BL_COUNT(table_fields)] = {
        bl_kc_text(def->charset ? bl_charset_name(def->charset) : NULL), key_of(def, scope),
        bl_kc_array(columns, count),
        bl_kc_valid_text(scope, style.has_comments ? def->comment : NULL)};
    return bl_kc_struct_copy(scope, items, BL_COUNT(items));
}
