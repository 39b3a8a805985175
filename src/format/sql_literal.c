#include "format/sql_literal.h"

#include <stdlib.h>

#include "schema/column_type.h"
#include "schema/names.h"
#include "value/binary_json.h"
#include "value/escape.h"
#include "value/number.h"
#include "value/temporal.h"
#include "value/utf8.h"

enum {
    SCALAR_ROOM = BL_NUMBER_ROOM + 8,
    YEAR_BASE = 1900
};

/* One value, and what is known about it. */
typedef struct source {
    const bl_value *value;
    const bl_column_def *def;
    bool has_odd_labels;
    bool is_stored;
    bl_span stored;
    uint8_t *room;       /* SCALAR_ROOM bytes for its text */
    bl_literal *literal; /* the result, which starts zeroed */
} source;

void bl_literals_clear(bl_literals *literals)
{
    bl_arena_clear(&literals->arena);
    bl_buffer_clear(&literals->json);
    bl_table_cache_clear(&literals->odd_labels);
}

/* Some collation may take labels for equal that differ only in case or accents. */
static bool repeats_label(bl_map *seen, bl_span text, bl_buffer *weights)
{
    bl_buffer_reset(weights);
    while (text.size > 0)
        bl_buffer_le(weights, (uint32_t)bl_general_weight(bl_text_next(&text)), sizeof(int32_t));
    void **slot = weights->failed ? NULL : bl_map_slot(seen, bl_buffer_view(weights));
    if (!slot || *slot)
        return true;
    *slot = seen;
    return false;
}

/* A "?" may stand for another character, and some character sets have two backslashes. */
static bool has_odd_labels(const bl_column_def *def)
{
    bl_map seen = {0};
    bl_buffer weights = {0};
    bool is_odd = false;
    for (size_t i = 0; !is_odd && i < def->label_count; i++) {
        bl_span text = bl_span_of(def->labels[i].text, def->labels[i].size);
        is_odd = text.size == 0 || strcspn(def->labels[i].text, "?\\") < text.size ||
                 !bl_utf8_valid(text) || repeats_label(&seen, text, &weights);
    }
    bl_map_clear(&seen, NULL);
    bl_buffer_clear(&weights);
    return is_odd;
}

static const bool *find_odd_labels(bl_literals *literals, const bl_table *table)
{
    bool *flags = bl_table_cache_get(&literals->odd_labels, table);
    if (flags)
        return flags;
    flags = calloc(table->column_count + 1, sizeof *flags);
    for (size_t i = 0; flags && i < table->column_count; i++)
        flags[i] = has_odd_labels(table->columns[i].def);
    literals->odd_labels.free_value = free;
    return bl_table_cache_put(&literals->odd_labels, table, flags);
}

static void set_literal(const source *from, bl_literal_kind kind, bl_span bytes)
{
    from->literal->kind = kind;
    from->literal->bytes = bytes;
}

static void set_written(const source *from, const uint8_t *end)
{
    set_literal(from, BL_LITERAL_SQL, bl_span_of(from->room, (size_t)(end - from->room)));
}

static uint64_t stored_number(const source *from)
{
    bl_reader in = bl_reader_over(from->stored);
    return bl_reader_le(&in, from->stored.size);
}

/* YEAR(2) shows two digits, but stores the century too. */
static void make_natural(const source *from)
{
    uint64_t number = from->value->natural;
    if (from->def->type == BL_SQL_YEAR && from->is_stored && stored_number(from) > 0)
        number = YEAR_BASE + stored_number(from);
    set_written(from, bl_put_u64(from->room, number));
}

/* Without an exponent it would be a decimal, which has too few digits. */
static void make_real(const source *from, double number)
{
    uint8_t *end = bl_put_double(from->room, number);
    if (!memchr(from->room, 'e', (size_t)(end - from->room)))
        end = BL_PUT_LITERAL(end, "e0");
    set_written(from, end);
    from->literal->needs_lenient = bl_column_rejects_real(from->def, number);
}

/* A TIMESTAMP goes without its zone, as the session's is UTC. */
static void make_time(const source *from)
{
    const bl_value *value = from->value;
    bl_value_type type = value->type == BL_VALUE_TIMESTAMP ? BL_VALUE_DATETIME : value->type;
    uint8_t *end = bl_put_time(BL_PUT_LITERAL(from->room, "'"), type, &value->time);
    set_written(from, BL_PUT_LITERAL(end, "'"));
}

/* An ENUM holds 0, which reads as '', for a value that had no label. */
static void make_label(const source *from)
{
    bl_span text = from->value->bytes;
    bool is_empty = from->def->type == BL_SQL_ENUM && text.size == 0;
    if (from->is_stored && (from->has_odd_labels || is_empty)) {
        set_written(from, bl_put_u64(from->room, stored_number(from)));
        from->literal->kind = BL_LITERAL_LABEL_NUMBER;
    } else {
        set_literal(from, from->value->type == BL_VALUE_TEXT ? BL_LITERAL_TEXT : BL_LITERAL_BYTES,
                    text);
    }
    from->literal->needs_lenient = is_empty && (!from->is_stored || stored_number(from) == 0);
}

/*
 * Whether the UTF-8 text converts to the stored bytes again. latin1 always does. sjis has two
 * backslashes, and converts to the one that is not ASCII's.
 */
static bool converts_back(const source *from)
{
    bl_span text = from->value->bytes;
    const char *charset = bl_charset_name(from->def->charset);
    if (strcmp(charset, "latin1") == 0)
        return true;
    if (text.data != from->stored.data && !bl_span_equal(text, from->stored))
        return false;
    return bl_span_starts_with(bl_span_text(charset), "utf8") ||
           (text.size == from->stored.size && !memchr(text.data, '\\', text.size));
}

/* The log may have a CHAR's padding, which SELECT does not show. */
static bl_span without_padding(const source *from)
{
    static const uint8_t wide_space[] = {0, 0, 0, ' ', 0};
    const char *charset = bl_charset_name(from->def->charset);
    bl_span space = bl_span_text(" ");
    bl_span text = from->stored;
    if (strcmp(charset, "utf32") == 0)
        space = bl_span_of(wide_space, 4);
    else if (strcmp(charset, "utf16") == 0 || strcmp(charset, "ucs2") == 0)
        space = bl_span_of(wide_space + 2, 2);
    else if (strcmp(charset, "utf16le") == 0)
        space = bl_span_of(wide_space + 3, 2);
    while (text.size >= space.size &&
           bl_span_equal(bl_span_of(text.data + text.size - space.size, space.size), space))
        text.size -= space.size;
    return text;
}

static void make_text(const source *from)
{
    if (from->def->label_count > 0)
        make_label(from);
    else if (from->value->type == BL_VALUE_RAW)
        set_literal(from, BL_LITERAL_BYTES, from->value->bytes);
    else if (!from->is_stored || !from->def->charset || !bl_column_is_string(from->def) ||
             converts_back(from))
        set_literal(from, BL_LITERAL_TEXT, from->value->bytes);
    else
        set_literal(from, BL_LITERAL_STORED_TEXT,
                    from->def->type == BL_SQL_CHAR ? without_padding(from) : from->stored);
}

static void make_literal(const source *from)
{
    const bl_value *value = from->value;
    bl_value_type type = value->type;
    if (type <= BL_VALUE_NULL)
        from->literal->kind = type == BL_VALUE_NULL ? BL_LITERAL_NULL : BL_LITERAL_ABSENT;
    else if (type == BL_VALUE_INT)
        set_written(from, bl_put_i64(from->room, value->integer));
    else if (type == BL_VALUE_UINT)
        make_natural(from);
    else if (type == BL_VALUE_FLOAT || type == BL_VALUE_DOUBLE)
        make_real(from, type == BL_VALUE_FLOAT ? value->single : value->real);
    else if (type == BL_VALUE_DECIMAL)
        set_literal(from, BL_LITERAL_SQL, value->bytes);
    else if (type <= BL_VALUE_TIMESTAMP)
        make_time(from);
    else if (type == BL_VALUE_TEXT || type == BL_VALUE_RAW)
        make_text(from);
    else
        set_literal(from, type == BL_VALUE_JSON ? BL_LITERAL_JSON : BL_LITERAL_BYTES, value->bytes);
}

/* The printed document does not show which of its strings and numbers have an SQL type. */
static bl_status add_json_types(bl_literals *literals, bl_span stored, bl_literal *literal,
                                bl_error *err)
{
    bl_buffer_reset(&literals->json);
    if (bl_json_print_typed(stored, &literals->json, err) != BL_OK)
        return bl_failure(err);
    if (!bl_span_equal(bl_buffer_view(&literals->json), literal->bytes))
        literal->bytes = bl_arena_copy(&literals->arena, bl_buffer_view(&literals->json));
    return literal->bytes.data ? BL_OK : bl_fail_memory(err);
}

static bool needs_stored(const bl_table_column *column, const bl_value *value)
{
    bool may_lose = value->type == BL_VALUE_TEXT || value->type == BL_VALUE_RAW ||
                    value->type == BL_VALUE_JSON ||
                    (value->type == BL_VALUE_UINT && column->def->type == BL_SQL_YEAR);
    return may_lose && !bl_column_rule_has_globs(&column->rule) &&
           !bl_column_rule_has_patterns(&column->rule);
}

static bl_status make_row(bl_literals *literals, const bl_change *change, bool is_after,
                          bl_literal **out, bl_error *err)
{
    const bl_table *table = change->table;
    const bl_value *row = is_after ? change->after : change->before;
    const bl_value *decoded = is_after ? change->unmasked_after : change->unmasked_before;
    size_t count = table->column_count;
    *out = NULL;
    if (!row)
        return BL_OK;
    const bool *odd_labels = find_odd_labels(literals, table);
    bl_literal *made = bl_arena_take(&literals->arena, count * (sizeof *made + SCALAR_ROOM));
    if (!odd_labels || !made)
        return bl_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const bl_table_column *column = &table->columns[i];
        source from = {.value = &row[column->slot],
                       .def = column->def,
                       .has_odd_labels = odd_labels[i],
                       .room = (uint8_t *)(made + count) + i * SCALAR_ROOM,
                       .literal = &made[i]};
        if (from.value->type == BL_VALUE_JSON_DIFF)
            return bl_fail(err, BL_BLOCKED,
                           "only the edits to the JSON column %s are logged, and not its value. "
                           "Set binlog_row_image=FULL",
                           column->def->name);
        from.is_stored = change->rows && needs_stored(column, from.value) &&
                         bl_rows_stored(change->rows, decoded, column->slot, &from.stored);
        made[i] = (bl_literal){0};
        make_literal(&from);
        if (made[i].kind == BL_LITERAL_JSON && from.is_stored &&
            add_json_types(literals, from.stored, &made[i], err) != BL_OK)
            return bl_failure(err);
    }
    *out = made;
    return BL_OK;
}

bl_status bl_literals_make(bl_literals *literals, const bl_change *change, bl_error *err)
{
    if (change->table->anonymous)
        return bl_fail(err, BL_BLOCKED,
                       "SQL needs the names of the columns, which are not in the log. Give the "
                       "table's definition with --schema FILE, from mysqldump --no-data");
    bl_arena_reset(&literals->arena);
    bl_status status = make_row(literals, change, false, &literals->before, err);
    return status == BL_OK ? make_row(literals, change, true, &literals->after, err) : status;
}
