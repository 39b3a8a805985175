#include "format/sql_row.h"

#include "value/sql_text.h"

bool bl_sql_sets_any(const bl_sql_table *table, const bl_literal *from, const bl_literal *to)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (bl_sql_sets(table, from, to, i))
            return true;
    }
    return false;
}

bool bl_sql_needs_lenient(const bl_sql_table *table, const bl_literal *from, const bl_literal *to)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (to[i].needs_lenient && bl_sql_sets(table, from, to, i))
            return true;
    }
    return false;
}

bool bl_sql_has_key(const bl_sql_table *table, const bl_literal *row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_key && row[i].kind == BL_LITERAL_ABSENT)
            return false;
    }
    return table->has_key;
}

static void write_name(bl_buffer *sql, const char *before, const bl_sql_column *column)
{
    bl_buffer_text(sql, before);
    bl_buffer_span(sql, bl_buffer_view(&column->name));
}

static void write_bytes(bl_buffer *sql, const bl_literal *literal)
{
    if (literal->variable)
        bl_buffer_printf(sql, BL_SQL_VARIABLE "%" PRIu32, literal->variable);
    else
        bl_sql_hex(sql, literal->bytes);
}

static void write_bytes_as_text(bl_buffer *sql, const bl_literal *literal, const char *charset)
{
    bl_buffer_text(sql, "CONVERT(");
    write_bytes(sql, literal);
    bl_buffer_printf(sql, " USING %s)", charset);
}

static void write_json(bl_buffer *sql, const bl_literal *literal)
{
    if (!literal->variable) {
        bl_sql_json(sql, literal->bytes);
        return;
    }
    bl_buffer_text(sql, "CAST(");
    write_bytes_as_text(sql, literal, "utf8mb4");
    bl_buffer_text(sql, " AS JSON)");
}

static bool keeps_charset(const bl_sql_column *column)
{
    return column->def->charset == column->logged->charset;
}

void bl_sql_write_literal(bl_buffer *sql, const bl_sql_column *column, const bl_literal *literal)
{
    bl_literal_kind kind = literal->kind;
    if (kind == BL_LITERAL_SQL || kind == BL_LITERAL_LABEL_NUMBER)
        bl_buffer_span(sql, literal->bytes);
    else if (kind == BL_LITERAL_TEXT && !literal->variable)
        bl_sql_printable_string(sql, literal->bytes);
    else if (kind == BL_LITERAL_TEXT)
        write_bytes_as_text(sql, literal, "utf8mb4");
    else if (kind == BL_LITERAL_STORED_TEXT && !keeps_charset(column))
        write_bytes_as_text(sql, literal, bl_charset_name(column->logged->charset));
    else if (kind == BL_LITERAL_STORED_TEXT || kind == BL_LITERAL_BYTES)
        write_bytes(sql, literal);
    else if (kind == BL_LITERAL_JSON)
        write_json(sql, literal);
    else
        bl_buffer_text(sql, "NULL");
}

/* Drops the comma that a list starts with. */
static void write_rest_of_list(bl_buffer *sql, const bl_buffer *items, bool is_first)
{
    size_t skipped = is_first && items->size > 0 ? strlen(", ") : 0;
    if (items->size > 0)
        bl_buffer_append(sql, items->data + skipped, items->size - skipped);
    bl_buffer_byte(sql, ')');
}

void bl_sql_write_insert(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row)
{
    bool is_first = true;
    bl_buffer_text(sql, "INSERT INTO ");
    bl_buffer_span(sql, bl_buffer_view(&table->name));
    bl_buffer_text(sql, " (");
    for (size_t i = 0; i < table->column_count; i++) {
        if (!bl_sql_sets(table, NULL, row, i))
            continue;
        write_name(sql, is_first ? "" : ", ", &table->columns[i]);
        is_first = false;
    }
    write_rest_of_list(sql, &table->filled_names, is_first);
    bl_buffer_text(sql, " VALUES");
}

void bl_sql_write_values(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row)
{
    bool is_first = true;
    bl_buffer_byte(sql, '(');
    for (size_t i = 0; i < table->column_count; i++) {
        if (!bl_sql_sets(table, NULL, row, i))
            continue;
        if (!is_first)
            bl_buffer_text(sql, ", ");
        bl_sql_write_literal(sql, &table->columns[i], &row[i]);
        is_first = false;
    }
    write_rest_of_list(sql, &table->filled_values, is_first);
}

/* An ENUM or SET would be copied by its text, which two of its values may share. */
static void write_copy(bl_buffer *sql, const bl_sql_column *column, bool of_new_row)
{
    bool has_labels = column->def->label_count > 0;
    bl_buffer_text(sql, has_labels ? "CAST(" : "");
    write_name(sql, of_new_row ? "VALUES(" : "", column);
    bl_buffer_text(sql, of_new_row ? ")" : "");
    bl_buffer_text(sql, has_labels ? " AS UNSIGNED)" : "");
}

static void write_assignment(bl_buffer *sql, const char *before, const bl_sql_column *column,
                             bool from_new_row)
{
    write_name(sql, before, column);
    bl_buffer_text(sql, " = ");
    write_copy(sql, column, from_new_row);
}

/* A column that is assigned itself does not get the current time. */
static void write_kept(bl_buffer *sql, const bl_sql_table *table, const bl_literal *from,
                       const bl_literal *to)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_sql_column *column = &table->columns[i];
        if (column->may_auto_update && !bl_sql_sets(table, from, to, i))
            write_assignment(sql, ", ", column, false);
    }
    bl_buffer_span(sql, bl_buffer_view(&table->kept));
}

/* If the keys differ, the sum overflows, which is an error in any sql_mode. */
static void write_key_guard(bl_buffer *sql, const bl_sql_table *table, const bl_sql_column *target)
{
    const char *before = "";
    write_name(sql, "", target);
    bl_buffer_text(sql, " = IF(~0 + (");
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_key)
            continue;
        write_name(sql, before, &table->columns[i]);
        bl_buffer_text(sql, " <> ");
        write_copy(sql, &table->columns[i], true);
        before = " OR ";
    }
    bl_buffer_text(sql, "), ");
    write_copy(sql, target, false);
    bl_buffer_text(sql, ", ");
    write_copy(sql, target, false);
    bl_buffer_byte(sql, ')');
}

void bl_sql_write_upsert(bl_buffer *sql, const bl_sql_table *table, const bl_literal *from,
                         const bl_literal *to)
{
    const char *before = " ON DUPLICATE KEY UPDATE ";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_key || !table->columns[i].is_written)
            continue;
        bl_buffer_text(sql, before);
        write_key_guard(sql, table, &table->columns[i]);
        before = ", ";
        break;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (!bl_sql_sets(table, from, to, i))
            continue;
        write_assignment(sql, before, &table->columns[i], true);
        before = ", ";
    }
    write_kept(sql, table, from, to);
}

void bl_sql_write_if_absent(bl_buffer *sql, const bl_sql_table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_written) {
            write_assignment(sql, " ON DUPLICATE KEY UPDATE ", &table->columns[i], false);
            return;
        }
    }
}

void bl_sql_write_delete(bl_buffer *sql, const bl_sql_table *table)
{
    bl_buffer_text(sql, "DELETE FROM ");
    bl_buffer_span(sql, bl_buffer_view(&table->name));
}

void bl_sql_write_update(bl_buffer *sql, const bl_sql_table *table, const bl_literal *from,
                         const bl_literal *to)
{
    const char *before = " SET ";
    bl_buffer_text(sql, "UPDATE ");
    bl_buffer_span(sql, bl_buffer_view(&table->name));
    for (size_t i = 0; i < table->column_count; i++) {
        if (!bl_sql_sets(table, from, to, i))
            continue;
        write_name(sql, before, &table->columns[i]);
        bl_buffer_text(sql, " = ");
        bl_sql_write_literal(sql, &table->columns[i], &to[i]);
        before = ", ";
    }
    write_kept(sql, table, from, to);
}

/* By the column's own rules, so that an index can serve. */
static void write_equal(bl_buffer *sql, const bl_sql_column *column, const bl_literal *literal)
{
    bool is_number = literal->kind == BL_LITERAL_LABEL_NUMBER;
    write_name(sql, is_number ? "CAST(" : "", column);
    if (literal->kind == BL_LITERAL_NULL) {
        bl_buffer_text(sql, " IS NULL");
        return;
    }
    bl_buffer_text(sql, is_number ? " AS UNSIGNED) = " : " = ");
    bl_sql_write_literal(sql, column, literal);
}

/* The character set that the literal's bytes are in, or NULL if the column's bytes are too. */
static const char *other_charset(const bl_sql_column *column, const bl_literal *literal)
{
    const bl_charset *charset = column->def->charset;
    if (literal->kind == BL_LITERAL_STORED_TEXT && !keeps_charset(column))
        return bl_charset_name(column->logged->charset);
    bool is_utf8 = charset && bl_span_starts_with(bl_span_text(bl_charset_name(charset)), "utf8");
    return literal->kind == BL_LITERAL_TEXT && !is_utf8 ? "utf8mb4" : NULL;
}

static void write_same_bytes(bl_buffer *sql, const bl_sql_column *column, const bl_literal *literal)
{
    const char *charset = other_charset(column, literal);
    write_name(sql, charset ? "CAST(CONVERT(" : "CAST(", column);
    if (charset)
        bl_buffer_printf(sql, " USING %s)", charset);
    bl_buffer_text(sql, " AS BINARY) = ");
    if (literal->kind == BL_LITERAL_JSON) {
        bl_buffer_text(sql, "CAST(");
        write_json(sql, literal);
        bl_buffer_text(sql, " AS BINARY)");
    } else if (literal->kind == BL_LITERAL_TEXT && !literal->variable) {
        bl_sql_printable_string(sql, literal->bytes);
    } else {
        write_bytes(sql, literal);
    }
}

/* A collation also takes other text for equal. */
static void write_same(bl_buffer *sql, const bl_sql_column *column, const bl_literal *literal)
{
    if (literal->kind < BL_LITERAL_TEXT || column->def->type >= BL_SQL_UUID ||
        bl_column_is_binary(column->def)) {
        write_equal(sql, column, literal);
        return;
    }
    bool can_use_index = bl_column_is_string(column->def) || column->def->label_count > 0;
    if (column->is_indexed && can_use_index && !literal->variable) {
        write_equal(sql, column, literal);
        bl_buffer_text(sql, " AND ");
    }
    write_same_bytes(sql, column, literal);
}

void bl_sql_write_key(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row)
{
    const char *before = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_key)
            continue;
        bl_buffer_text(sql, before);
        write_equal(sql, &table->columns[i], &row[i]);
        before = " AND ";
    }
}

void bl_sql_write_match(bl_buffer *sql, const bl_sql_table *table, const bl_literal *row)
{
    const char *before = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const bl_sql_column *column = &table->columns[i];
        if (row[i].kind == BL_LITERAL_ABSENT || !(column->is_written || column->is_key))
            continue;
        bl_buffer_text(sql, before);
        write_same(sql, column, &row[i]);
        before = " AND ";
    }
    if (before[0] == '\0')
        bl_buffer_text(sql, "TRUE");
}
