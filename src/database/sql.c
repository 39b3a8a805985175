/* The parts of SQL text that the dialects share. */
#include "database/target.h"
#include "schema/column_type.h"
#include "snapshot/cell.h"
#include "value/text.h"

enum {
    WIDEST_NUMBER = 32,
    WIDEST_ADDRESS = 45,
    WIDEST_CHARACTER = 4
};

uint64_t bl_field_width(const bl_field *field)
{
    const bl_column_def *def = &field->def;
    uint64_t length = (uint64_t)bl_column_length(def);
    if (def->type == BL_SQL_CHAR || def->type == BL_SQL_VARCHAR)
        return bl_column_is_binary(def) ? length : length * WIDEST_CHARACTER;
    if (def->type == BL_SQL_ENUM || def->type == BL_SQL_SET) {
        uint64_t width = 0;
        for (size_t i = 0; i < def->label_count; i++) {
            uint64_t size = def->labels[i].size + 1;
            width = def->type == BL_SQL_SET ? width + size : (size > width ? size : width);
        }
        return width;
    }
    if (def->type >= BL_SQL_UUID)
        return WIDEST_ADDRESS;
    return def->type < BL_SQL_CHAR ? WIDEST_NUMBER : UINT32_MAX;
}

static void write_identifier(const bl_target *target, const char *name, bl_buffer *sql)
{
    uint8_t quote = (uint8_t)target->dialect->quote;
    bl_buffer_byte(sql, quote);
    for (; *name; name++) {
        if ((uint8_t)*name == quote)
            bl_buffer_byte(sql, quote);
        bl_buffer_byte(sql, (uint8_t)*name);
    }
    bl_buffer_byte(sql, quote);
}

static void write_table_name(const bl_target *target, const bl_table_name *name, bl_buffer *sql)
{
    if (target->dialect->has_schemas) {
        write_identifier(target, name->db, sql);
        bl_buffer_byte(sql, '.');
    }
    write_identifier(target, name->table, sql);
}

static void write_literal(bl_target *target, bl_value_type type, bl_span bytes, bl_buffer *sql)
{
    static const bl_field text = {.def.type = BL_SQL_TEXT};
    target->dialect->write_value(target, &text, &(bl_value){.type = type, .bytes = bytes}, sql);
}

void bl_target_vformat(bl_target *target, bl_buffer *sql, const char *pattern, va_list arguments)
{
    for (const char *mark; (mark = strchr(pattern, '%')); pattern = mark + 2) {
        bl_buffer_append(sql, pattern, (size_t)(mark - pattern));
        if (mark[1] == 'I')
            write_identifier(target, va_arg(arguments, const char *), sql);
        else if (mark[1] == 'T')
            write_table_name(target, va_arg(arguments, const bl_table_name *), sql);
        else if (mark[1] == 'L')
            write_literal(target, BL_VALUE_TEXT, bl_span_text(va_arg(arguments, const char *)),
                          sql);
        else if (mark[1] == 'B')
            write_literal(target, BL_VALUE_BINARY, va_arg(arguments, bl_span), sql);
        else if (mark[1] == 'U')
            bl_buffer_printf(sql, "%" PRIu64, va_arg(arguments, uint64_t));
        else
            bl_buffer_text(sql, va_arg(arguments, const char *));
    }
    bl_buffer_text(sql, pattern);
}

void bl_target_format(bl_target *target, bl_buffer *sql, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    bl_target_vformat(target, sql, pattern, arguments);
    va_end(arguments);
}

void bl_target_write_match(bl_target *target, const bl_field *field, const bl_value *value,
                           bl_buffer *sql)
{
    if (value->type == BL_VALUE_NULL)
        bl_target_format(target, sql, "%I IS NULL", field->name);
    else
        target->dialect->write_match(target, field, value, sql);
}

bool bl_write_plain_value(const bl_value *value, bl_buffer *sql)
{
    if (value->type < BL_VALUE_INT || value->type > BL_VALUE_TIMESTAMP)
        return false;
    if (value->type == BL_VALUE_TIMESTAMP)
        bl_value_write_text(&(bl_value){.type = BL_VALUE_DATETIME, .time = value->time}, sql);
    else
        bl_value_write_text(value, sql);
    return true;
}

void bl_write_on_conflict(bl_target *target, const bl_field *fields, size_t count, bl_buffer *sql)
{
    const char *before = " ON CONFLICT (";
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].in_key)
            continue;
        bl_target_format(target, sql, "%s%I", before, fields[i].name);
        before = ", ";
    }
    before = ") DO UPDATE SET ";
    for (size_t i = 0; i < count; i++) {
        if (fields[i].in_key)
            continue;
        bl_target_format(target, sql, "%s%I = excluded.%I", before, fields[i].name, fields[i].name);
        before = ", ";
    }
    if (before[0] == ')')
        bl_buffer_text(sql, ") DO NOTHING");
}

static bool read_integer(const bl_column_def *def, bl_span cell, bl_value *value)
{
    bool is_signed = def->type <= BL_SQL_BIGINT && !def->is_unsigned;
    bool negative = is_signed && bl_span_starts_with(cell, "-");
    *value = (bl_value){.type = is_signed ? BL_VALUE_INT : BL_VALUE_UINT};
    if (!bl_span_to_u64(bl_span_of(cell.data + negative, cell.size - negative), &value->natural))
        return false;
    if (negative)
        value->natural = 0 - value->natural;
    return true;
}

bool bl_read_plain_value(const bl_field *field, bl_span cell, bl_buffer *own, bl_value *value)
{
    (void)own;
    const bl_column_def *def = &field->def;
    if (def->type <= BL_SQL_BIT || def->type == BL_SQL_YEAR)
        return read_integer(def, cell, value);
    return bl_cell_to_value(def, BL_CELL_PRINTED, cell, value);
}
