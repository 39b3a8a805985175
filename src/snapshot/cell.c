#include "snapshot/cell.h"

#include "base/reader.h"
#include "schema/column_value.h"
#include "value/java_number.h"
#include "value/temporal.h"

bool bl_column_is_text(const bl_column_def *column)
{
    return (bl_column_is_string(column) && !bl_column_is_binary(column)) ||
           column->type == BL_SQL_JSON || column->type == BL_SQL_ENUM || column->type == BL_SQL_SET;
}

static bool read_integer(const bl_column_def *column, bl_span cell, bl_value *value)
{
    bl_reader in = bl_reader_over(cell);
    if (column->is_unsigned || column->zerofill || column->type == BL_SQL_YEAR)
        *value = (bl_value){.type = BL_VALUE_UINT, .natural = bl_reader_le(&in, cell.size)};
    else
        *value = (bl_value){.type = BL_VALUE_INT, .integer = bl_reader_signed(&in, cell.size)};
    return column->type <= BL_SQL_BIGINT || column->type == BL_SQL_YEAR;
}

static bool read_real(const bl_column_def *column, bl_span cell, bl_value *value)
{
    bl_reader in = bl_reader_over(cell);
    if (cell.size == sizeof(double)) {
        *value = (bl_value){.type = BL_VALUE_DOUBLE, .natural = bl_reader_u64(&in)};
        return column->type == BL_SQL_DOUBLE;
    }
    value->type = BL_VALUE_FLOAT;
    memcpy(&value->single, &(uint32_t){bl_reader_u32(&in)}, sizeof value->single);
    return column->type == BL_SQL_FLOAT;
}

static bool read_time(const bl_column_def *column, bl_value_type type, bl_span cell,
                      bl_value *value)
{
    bl_reader in = bl_reader_over(cell);
    bool has_fraction = column->length > 0 && column->length <= BL_MAX_FRACTION_DIGITS;
    value->type = type;
    bl_sent_time_decode(&in, type, has_fraction ? (unsigned)column->length : 0, &value->time);
    return !bl_reader_overran(&in) && bl_reader_left(&in) == 0;
}

static bool read_date(const bl_column_def *column, bl_span cell, bl_value *value)
{
    if (column->type == BL_SQL_DATE)
        return read_time(column, BL_VALUE_DATE, cell, value);
    if (column->type == BL_SQL_DATETIME)
        return read_time(column, BL_VALUE_DATETIME, cell, value);
    return column->type == BL_SQL_TIMESTAMP && read_time(column, BL_VALUE_TIMESTAMP, cell, value);
}

static bool read_bits(bl_span cell, bl_value *value)
{
    bl_reader in = bl_reader_over(cell);
    *value = (bl_value){.type = BL_VALUE_UINT, .natural = bl_reader_be(&in, cell.size)};
    return !bl_reader_overran(&in);
}

static bool keep_bytes(bl_value_type type, bl_span cell, bl_value *value)
{
    value->type = type;
    value->bytes = cell;
    return true;
}

static bool read_decimal(bl_span cell, bl_value *value)
{
    for (size_t i = 0; i < cell.size; i++) {
        uint8_t byte = cell.data[i];
        if (!bl_is_digit(byte) && byte != '-' && byte != '.')
            return false;
    }
    /* Strip ZEROFILL padding. */
    while (cell.size > 1 && cell.data[0] == '0' && cell.data[1] != '.')
        cell = bl_span_of(cell.data + 1, cell.size - 1);
    return cell.size > 0 && keep_bytes(BL_VALUE_DECIMAL, cell, value);
}

static bool read_bytes(const bl_column_def *column, bl_span cell, bl_value *value)
{
    switch (column->type) {
    case BL_SQL_BIT:
        return read_bits(cell, value);
    case BL_SQL_DECIMAL:
        return read_decimal(cell, value);
    case BL_SQL_JSON:
        return keep_bytes(BL_VALUE_JSON, cell, value);
    case BL_SQL_GEOMETRY:
        return keep_bytes(BL_VALUE_GEOMETRY, cell, value);
    case BL_SQL_VECTOR:
        return cell.size % 4 == 0 && keep_bytes(BL_VALUE_VECTOR, cell, value);
    default:
        return column->type >= BL_SQL_CHAR &&
               keep_bytes(bl_column_is_binary(column) ? BL_VALUE_BINARY : BL_VALUE_TEXT, cell,
                          value);
    }
}

static bool read_printed(const bl_column_def *column, bl_span cell, bl_value *value)
{
    if (column->type <= BL_SQL_BIGINT || column->type == BL_SQL_YEAR) {
        bool valid = bl_column_parse_integer(cell, value);
        bool is_signed = !column->is_unsigned && column->type != BL_SQL_YEAR;
        value->type = is_signed ? BL_VALUE_INT : BL_VALUE_UINT;
        return valid;
    }
    if (column->type == BL_SQL_FLOAT || column->type == BL_SQL_DOUBLE) {
        double real = 0;
        bool valid = bl_double_parse(cell, &real);
        *value = column->type == BL_SQL_FLOAT
                     ? (bl_value){.type = BL_VALUE_FLOAT, .single = (float)real}
                     : (bl_value){.type = BL_VALUE_DOUBLE, .real = real};
        return valid;
    }
    if (column->type >= BL_SQL_DATE && column->type <= BL_SQL_TIMESTAMP)
        return bl_column_parse_time(column, cell, value);
    return read_bytes(column, cell, value);
}

bool bl_cell_to_value(const bl_column_def *column, bl_cell_form form, bl_span cell, bl_value *value)
{
    if (!cell.data)
        return keep_bytes(BL_VALUE_NULL, cell, value);
    switch (form) {
    case BL_CELL_INTEGER:
        return read_integer(column, cell, value);
    case BL_CELL_REAL:
        return read_real(column, cell, value);
    case BL_CELL_DATE:
        return read_date(column, cell, value);
    case BL_CELL_TIME:
        return column->type == BL_SQL_TIME && read_time(column, BL_VALUE_TIME, cell, value);
    case BL_CELL_PRINTED:
        return read_printed(column, cell, value);
    default:
        return read_bytes(column, cell, value);
    }
}
