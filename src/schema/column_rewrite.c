/*
 * Whether a new definition of a column can change how a value reads in a record. In strict mode a
 * value that does not fit fails the statement, so most narrowing changes nothing.
 */
#include "schema/column_type.h"
#include "schema/names.h"
#include "schema/rewrites.h"

#define CHANGES_TYPE "changes its type"
#define CHANGES_SCALE "changes its number of decimal places"
#define CHANGES_LABELS "changes its labels"
#define NARROWS "becomes narrower, so values that do not fit are changed"

static const char *narrows_unless(bool fits, bool lenient)
{
    return fits || !lenient ? NULL : NARROWS;
}

static bool keeps_sign(const bl_column_def *old, const bl_column_def *column)
{
    return old->is_unsigned || !column->is_unsigned;
}

static const char *integer_rewrite(const bl_column_def *old, const bl_column_def *column,
                                   bool lenient)
{
    bool fits = old->is_unsigned == column->is_unsigned
                    ? column->type >= old->type
                    : old->is_unsigned && column->type > old->type;
    return narrows_unless(fits, lenient);
}

static const char *fixed_point_rewrite(const bl_column_def *old, const bl_column_def *column,
                                       bool lenient)
{
    bool is_decimal = column->type == BL_SQL_DECIMAL;
    if (!is_decimal && column->scale < 0)
        return narrows_unless(keeps_sign(old, column), lenient);
    if (old->scale != column->scale && !(is_decimal && old->scale <= 0 && column->scale <= 0))
        return CHANGES_SCALE;
    bool fits = bl_column_length(column) >= bl_column_length(old) && keeps_sign(old, column);
    return narrows_unless(fits, lenient);
}

static size_t find_label(const bl_column_def *column, const bl_label *label, size_t from)
{
    bl_span text = bl_span_of(label->text, label->size);
    while (from < column->label_count &&
           !bl_span_equal(text, bl_span_of(column->labels[from].text, column->labels[from].size)))
        from++;
    return from;
}

/* A SET's value lists its labels in the column's order, so for a SET the order counts too. */
static bool has_labels_of(const bl_column_def *column, const bl_column_def *other)
{
    size_t next = 0;
    for (size_t i = 0; i < other->label_count; i++) {
        size_t found = find_label(column, &other->labels[i], next);
        if (found == column->label_count && column->type == BL_SQL_ENUM)
            found = find_label(column, &other->labels[i], 0);
        if (found == column->label_count)
            return false;
        next = found + 1;
    }
    return true;
}

/* The server takes a missing label that is a number for an index. */
static bool has_numeric_label(const bl_column_def *column)
{
    for (size_t i = 0; i < column->label_count; i++) {
        if (strspn(column->labels[i].text, "0123456789 +") == column->labels[i].size)
            return true;
    }
    return false;
}

static const char *label_rewrite(const bl_column_def *old, const bl_column_def *column,
                                 bool lenient)
{
    if (has_labels_of(column, old))
        return NULL;
    bool removes_unused = !lenient && has_labels_of(old, column) && !has_numeric_label(old);
    return removes_unused ? NULL : CHANGES_LABELS;
}

static bool holds_every_character(const bl_column_def *old, const bl_column_def *column)
{
    const bl_charset *to = column->charset;
    if (old->charset == to || (to && bl_charset_max_bytes(to) == 4))
        return true;
    if (old->charset == bl_charset_named("ascii"))
        return to == bl_charset_named("latin1") || to == bl_charset_named("utf8mb3");
    return old->charset && bl_charset_max_bytes(old->charset) < 4 &&
           to == bl_charset_named("utf8mb3");
}

static uint64_t most_characters(const bl_column_def *column)
{
    return column->type == BL_SQL_TEXT ? bl_column_text_capacity(column)
                                       : (uint64_t)bl_column_length(column);
}

static bool has_room(const bl_column_def *old, const bl_column_def *column, bool grows_text)
{
    if (column->type != BL_SQL_TEXT)
        return most_characters(column) >= most_characters(old);
    if (grows_text)
        return true;
    bool keeps_bytes =
        old->type == BL_SQL_TEXT &&
        (old->charset == column->charset || (old->charset == bl_charset_named("utf8mb3") &&
                                             column->charset == bl_charset_named("utf8mb4")));
    unsigned width = column->charset ? bl_charset_max_bytes(column->charset) : 4;
    return bl_column_text_capacity(column) >= most_characters(old) * (keeps_bytes ? 1 : width);
}

static const char *string_rewrite(const bl_column_def *old, const bl_column_def *column,
                                  const bl_conversion *conversion)
{
    bool binary = bl_column_is_binary(column);
    if (bl_column_is_binary(old) != binary)
        return CHANGES_TYPE;
    if (column->type == BL_SQL_CHAR && old->type != BL_SQL_CHAR)
        return binary ? "is padded to a fixed length" : "loses trailing spaces";
    if (binary && old->type == BL_SQL_CHAR && column->type == BL_SQL_CHAR &&
        bl_column_length(old) != bl_column_length(column))
        return "is padded to another length";
    if (!holds_every_character(old, column) && conversion->lenient)
        return "gets a character set that lacks some characters";
    /* Even strict mode cuts off trailing spaces, and in some cases more. */
    bool may_cut = conversion->lenient || old->type != BL_SQL_CHAR;
    return narrows_unless(has_room(old, column, conversion->grows_text), may_cut);
}

static const char *type_rewrite(const bl_column_def *old, const bl_column_def *column,
                                const bl_conversion *conversion)
{
    if (old->type <= BL_SQL_BIGINT && column->type <= BL_SQL_BIGINT)
        return integer_rewrite(old, column, conversion->lenient);
    if (bl_column_is_string(old) && bl_column_is_string(column))
        return string_rewrite(old, column, conversion);
    if (old->type != column->type)
        return CHANGES_TYPE;
    int64_t growth = bl_column_length(column) - bl_column_length(old);
    switch (column->type) {
    case BL_SQL_BIT:
        return narrows_unless(growth >= 0, conversion->lenient);
    case BL_SQL_FLOAT:
    case BL_SQL_DOUBLE:
    case BL_SQL_DECIMAL:
        return fixed_point_rewrite(old, column, conversion->lenient);
    case BL_SQL_TIME:
    case BL_SQL_DATETIME:
    case BL_SQL_TIMESTAMP:
        return growth != 0 ? CHANGES_SCALE : NULL;
    case BL_SQL_YEAR:
        return (old->length == 2) != (column->length == 2) ? CHANGES_TYPE : NULL;
    case BL_SQL_ENUM:
    case BL_SQL_SET:
        return label_rewrite(old, column, conversion->lenient);
    case BL_SQL_VECTOR:
        return growth != 0 ? CHANGES_TYPE : NULL;
    default:
        return NULL;
    }
}

/* A definition from an older state has no expression, until a statement states it. */
static bool same_expression(const bl_column_def *old, const bl_column_def *column)
{
    return !column->expression ||
           (old->expression && strcmp(old->expression, column->expression) == 0);
}

const char *bl_column_rewrite(const bl_column_def *old, const bl_column_def *column,
                              const bl_conversion *conversion)
{
    bl_conversion own = *conversion;
    own.lenient |= column->generated; /* a virtual column is converted when it is read */
    if (column->generated && !same_expression(old, column))
        return "gets another expression";
    if (column->auto_increment && !old->auto_increment)
        return "becomes AUTO_INCREMENT, which replaces zero and NULL";
    /* Even in strict mode, NULL becomes the current time in a TIMESTAMP. */
    if (old->nullable && !column->nullable && (own.lenient || column->type == BL_SQL_TIMESTAMP))
        return "becomes NOT NULL, which replaces NULL";
    return type_rewrite(old, column, &own);
}
