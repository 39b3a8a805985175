#include "change/fill.h"

#include "change/description.h"
#include "schema/column_value.h"
#include "schema/names.h"
#include "value/temporal.h"
#include "value/utf8.h"

#define DIGITS "0123456789"
#define ZERO_DATE "0000-00-00"

enum {
    YEAR_DIGITS = 4,
    SHORTEST_TIME = sizeof "00:00:00" - 1
};

/* Digits with at most `scale` of them after a point. Minus zero is not plain. */
static bool is_plain_number(const char *text, size_t scale)
{
    bool negative = text[0] == '-';
    const char *point = text + negative + strspn(text + negative, DIGITS);
    size_t places = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    const char *end = places > 0 ? point + 1 + places : point;
    return point > text + negative && *end == '\0' && places <= scale &&
           (!negative || strpbrk(text, "123456789"));
}

/* Spelled as the server prints it, perhaps without its last zeros. */
static bool is_plain_time(const bl_column_def *def, const char *text)
{
    bl_value value;
    uint8_t printed[BL_TIME_ROOM];
    size_t least = def->type == BL_SQL_TIME ? SHORTEST_TIME : strlen(ZERO_DATE);
    if (strlen(text) < least || !bl_column_parse_time(def, bl_span_text(text), &value) ||
        (def->type == BL_SQL_TIMESTAMP && value.time.year > 0) || value.time.negative)
        return false;
    bl_value_type type = def->type == BL_SQL_TIMESTAMP ? BL_VALUE_DATETIME : value.type;
    uint8_t *end = bl_put_time(printed, type, &value.time);
    return bl_span_starts_with(bl_span_of(printed, (size_t)(end - printed)), text);
}

/* SHOW CREATE TABLE prints ? for some characters. */
static bool is_plain_text(const bl_column_def *def, const char *text)
{
    bl_span span = bl_span_text(text);
    return (bl_is_ascii(span) || def->charset == bl_charset_named("utf8mb4")) &&
           !strchr(text, '?') && !bl_span_ends_with(span, " ");
}

static bool is_label(const bl_column_def *def, const char *text)
{
    for (size_t i = 0; i < def->label_count; i++) {
        const bl_label *label = &def->labels[i];
        if (bl_name_equal(label->text, text))
            return bl_span_is(bl_span_of(label->text, label->size), text) && !label->unsure;
    }
    return def->type == BL_SQL_SET && text[0] == '\0';
}

static bool default_is_plain(const bl_column_def *def)
{
    const char *text = def->default_text;
    bool is_quoted = def->default_kind == BL_DEFAULT_TEXT;
    if (def->type == BL_SQL_BIT)
        return !is_quoted && (def->default_kind != BL_DEFAULT_NUMBER || is_plain_number(text, 0));
    if (!is_quoted && def->default_kind != BL_DEFAULT_NUMBER)
        return false;
    if (def->type <= BL_SQL_BIGINT)
        return is_plain_number(text, 0);
    if (def->type == BL_SQL_FLOAT || def->type == BL_SQL_DOUBLE)
        return is_plain_number(text, def->scale < 0 ? SIZE_MAX : 0);
    if (def->type == BL_SQL_DECIMAL)
        return is_plain_number(text, def->scale > 0 ? (size_t)def->scale : 0);
    if (def->type == BL_SQL_YEAR)
        return is_plain_number(text, 0) && strlen(text) == YEAR_DIGITS &&
               (text[0] != '0' || strcmp(text, "0000") == 0);
    if (def->type <= BL_SQL_TIMESTAMP)
        return is_quoted && is_plain_time(def, text);
    if (def->type <= BL_SQL_TEXT)
        return is_quoted && is_plain_text(def, text);
    return def->type <= BL_SQL_SET && is_quoted && is_label(def, text);
}

/* What a NOT NULL column without a default gets, as a DEFAULT would spell it. */
static const char *implicit_default(const bl_column_def *def)
{
    if (def->type <= BL_SQL_YEAR)
        return def->type == BL_SQL_YEAR ? "0000" : "0";
    if (def->type <= BL_SQL_DATETIME)
        return def->type == BL_SQL_TIME ? "00:00:00" : ZERO_DATE;
    if (def->type == BL_SQL_ENUM)
        return def->label_count > 0 ? def->labels[0].text : NULL;
    return bl_column_is_string(def) || def->type == BL_SQL_SET ? "" : NULL;
}

bool bl_table_column_fill(const bl_table_column *column, bl_buffer *own, bl_value *value)
{
    bl_column_def def = *column->def;
    if (def.generated || def.auto_increment || def.row_start || def.row_end || def.default_has_nul)
        return false;
    if (def.default_kind <= BL_DEFAULT_NULL && def.nullable) {
        *value = (bl_value){.type = BL_VALUE_NULL};
        bl_column_rule_apply_to_default(&column->rule, value, own);
        return true;
    }
    if (def.default_kind <= BL_DEFAULT_NULL) {
        def.default_kind = def.type <= BL_SQL_YEAR ? BL_DEFAULT_NUMBER : BL_DEFAULT_TEXT;
        def.default_text = (char *)implicit_default(&def);
    }
    return def.default_text && default_is_plain(&def) &&
           bl_table_column_default(&(bl_table_column){.def = &def, .rule = column->rule}, own,
                                   value);
}

bool bl_column_fill_is_certain(const bl_column_def *def)
{
    bl_buffer own = {0};
    bl_value value;
    bool is_certain =
        bl_table_column_fill(&(bl_table_column){.def = def, .rule = BL_COLUMN_SHOWN}, &own, &value);
    bl_buffer_clear(&own);
    return is_certain;
}
