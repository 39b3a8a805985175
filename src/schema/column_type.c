#include "schema/column_type.h"

#include <math.h>

#include "schema/names.h"
#include "schema/stored.h"

enum {
    DEFAULT_DECIMAL_DIGITS = 10
};

static const struct {
    const char *prefix;
    const char *type_name;
    uint64_t capacity;
} text_sizes[] = {
    {"tiny", "TINYTEXT", UINT8_MAX},
    {"", "TEXT", UINT16_MAX},
    {"medium", "MEDIUMTEXT", 0xffffff},
    {"long", "LONGTEXT", UINT32_MAX},
};

int64_t bl_column_length(const bl_column_def *column)
{
    if (column->type == BL_SQL_DECIMAL)
        return column->length > 0 ? column->length : DEFAULT_DECIMAL_DIGITS;
    if (column->length >= 0)
        return column->length;
    return column->type == BL_SQL_CHAR || column->type == BL_SQL_BIT ? 1 : 0;
}

static size_t text_size_for(uint64_t bytes)
{
    size_t size = 0;
    while (size < 3 && text_sizes[size].capacity < bytes)
        size++;
    return size;
}

/* An index into text_sizes. */
static size_t text_size(const bl_column_def *column)
{
    bl_span name = bl_span_text(column->type_name ? column->type_name : "");
    if (bl_span_starts_with(name, "TINY"))
        return 0;
    if (bl_span_is(name, "LONGTEXT") || bl_span_is(name, "LONGBLOB") || bl_span_is(name, "JSON") ||
        bl_span_is(name, "CLOB"))
        return 3;
    /* LONG and LONG VARCHAR are MEDIUMTEXT, as is a VARCHAR that was too long for a row. */
    if (!bl_span_is(name, "TEXT") && !bl_span_is(name, "BLOB"))
        return 2;
    if (column->length <= 0)
        return 1;
    unsigned width = column->charset ? bl_charset_max_bytes(column->charset) : 1;
    return text_size_for((uint64_t)column->length * width);
}

uint64_t bl_column_text_capacity(const bl_column_def *column)
{
    return text_sizes[text_size(column)].capacity;
}

const char *bl_column_converted_text_name(const bl_column_def *column, const bl_charset *to)
{
    unsigned old_width = column->charset ? bl_charset_max_bytes(column->charset) : 1;
    uint64_t characters = bl_column_text_capacity(column) / old_width;
    return text_sizes[text_size_for(characters * (to ? bl_charset_max_bytes(to) : 4))].type_name;
}

static void write_label(const bl_label *label, bl_buffer *out)
{
    bl_buffer_byte(out, '\'');
    for (size_t i = 0; i < label->size; i++) {
        char character = label->text[i];
        if (character == '\'' || character == '\\' || character == '\0')
            bl_buffer_byte(out, character == '\'' ? '\'' : '\\');
        bl_buffer_byte(out, character ? (uint8_t)character : '0');
    }
    bl_buffer_byte(out, '\'');
}

static void write_labels(const bl_column_def *column, bl_buffer *out)
{
    for (size_t i = 0; i < column->label_count; i++) {
        bl_buffer_byte(out, i == 0 ? '(' : ',');
        write_label(&column->labels[i], out);
    }
    bl_buffer_text(out, column->label_count > 0 ? ")" : "");
}

static void write_shape(const bl_column_def *column, bl_buffer *out)
{
    const char *name = column->type_name ? column->type_name : "GEOMETRY";
    if (strcmp(name, "GEOMCOLLECTION") == 0)
        name = "GEOMETRYCOLLECTION";
    for (; *name; name++)
        bl_buffer_byte(out, (uint8_t)bl_to_lower(*name));
}

static void write_name(const bl_column_def *column, bl_buffer *out)
{
    bool binary = bl_column_is_binary(column);
    if (column->type == BL_SQL_TEXT)
        bl_buffer_printf(out, "%s%s", text_sizes[text_size(column)].prefix,
                         binary ? "blob" : "text");
    else if (column->type == BL_SQL_GEOMETRY)
        write_shape(column, out);
    else if (binary)
        bl_buffer_text(out, column->type == BL_SQL_CHAR ? "binary" : "varbinary");
    else
        bl_buffer_text(out, bl_stored_types[column->type]);
}

/* A display width is left out, as MySQL 8 does, except for the tinyint(1) that means BOOL. */
static bool shows_length(const bl_column_def *column)
{
    switch (column->type) {
    case BL_SQL_TINYINT:
        return column->length == 1;
    case BL_SQL_BIT:
    case BL_SQL_CHAR:
    case BL_SQL_VARCHAR:
        return true;
    case BL_SQL_TIME:
    case BL_SQL_DATETIME:
    case BL_SQL_TIMESTAMP:
    case BL_SQL_VECTOR:
        return column->length > 0;
    default:
        return false;
    }
}

bool bl_column_rejects_real(const bl_column_def *column, double number)
{
    if (column->scale < 0)
        return false;
    double whole_digits = (double)(column->length - column->scale);
    return fabs(number) > pow(10, whole_digits) - pow(10, -(double)column->scale);
}

void bl_column_write_type(const bl_column_def *column, bl_buffer *out)
{
    bool is_real = column->type == BL_SQL_FLOAT || column->type == BL_SQL_DOUBLE;
    write_name(column, out);
    if (column->type == BL_SQL_DECIMAL || (is_real && column->scale >= 0))
        bl_buffer_printf(out, "(%" PRId64 ",%d)", bl_column_length(column),
                         column->scale > 0 ? column->scale : 0);
    else if (shows_length(column))
        bl_buffer_printf(out, "(%" PRId64 ")", bl_column_length(column));
    write_labels(column, out);
    if (column->type <= BL_SQL_DECIMAL && column->type != BL_SQL_BIT) {
        bl_buffer_text(out, column->is_unsigned ? " unsigned" : "");
        bl_buffer_text(out, column->zerofill ? " zerofill" : "");
    }
}

static void write_column(const bl_column_def *column, bl_buffer *out)
{
    bl_column_write_type(column, out);
    bl_buffer_printf(out, "\n%s\n%s\n%s\n%s\n%d%d\n", column->name,
                     column->charset ? bl_charset_name(column->charset) : "",
                     column->default_text ? column->default_text : "",
                     column->comment ? column->comment : "", column->nullable,
                     column->auto_increment);
}

bool bl_table_defs_alike(const bl_table_def *a, const bl_table_def *b)
{
    bl_buffer left = {0};
    bl_buffer right = {0};
    bool alike = a->column_count == b->column_count && a->key_count == b->key_count;
    for (size_t i = 0; alike && i < a->column_count; i++) {
        write_column(&a->columns[i], &left);
        write_column(&b->columns[i], &right);
    }
    alike = alike && bl_span_equal(bl_buffer_view(&left), bl_buffer_view(&right));
    bl_buffer_clear(&left);
    bl_buffer_clear(&right);
    return alike;
}
