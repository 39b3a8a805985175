#include "format/json_stored.h"

#include "value/binary_json.h"
#include "value/decimal.h"

/* Where a column starts in an update's before image, and in the text of that image. */
typedef struct column_mark {
    const uint8_t *stored;
    const uint8_t *written;
} column_mark;

void bl_stored_json_clear(bl_stored_json *writer)
{
    bl_rows_free(writer->decoder);
    bl_buffer_clear(&writer->document);
    bl_buffer_clear(&writer->marks);
}

bool bl_stored_json_start(bl_stored_json *writer, const bl_stored_rows *rows,
                          const bl_json_table *table)
{
    const bl_table *source = rows->change.table;
    size_t count = source->plan->column_count;
    if (!rows->is_whole || !source->is_plain || source->column_count != count)
        return false;
    if (!writer->decoder)
        writer->decoder = bl_rows_new();
    writer->op = rows->event.op;
    writer->plan = source->plan;
    writer->table = table;
    return writer->decoder && bl_buffer_reserve(&writer->marks, (count + 1) * sizeof(column_mark));
}

/* Each put_ function below returns NULL to give up. */

static inline bool has_room(const bl_stored_json *writer, const uint8_t *out, uint64_t size)
{
    return (uintptr_t)out + BL_JSON_GROWTH * size <= (uintptr_t)writer->limit;
}

static inline uint8_t *put_closing_quote(uint8_t *out)
{
    return out ? bl_put_quote(out) : NULL;
}

/* The value that `bytes` starts with, by way of a bl_value. */
static uint8_t *put_decoded(uint8_t *out, bl_stored_json *writer, const bl_column_plan *column,
                            bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    bl_value value;
    bl_error ignored;
    if (bl_rows_decode_one(writer->decoder, column, &in, &value, &ignored) != BL_OK ||
        bl_reader_overran(&in) || value.type == BL_VALUE_ABSENT ||
        (bl_value_has_bytes(&value) && !has_room(writer, out, value.bytes.size)))
        return NULL;
    return bl_put_json_value(out, &value, writer->nest_json);
}

static inline uint8_t *put_document(uint8_t *out, bl_stored_json *writer, bl_span bytes)
{
    bl_buffer *text = &writer->document;
    bl_error ignored;
    bl_buffer_reset(text);
    bl_status status = writer->nest_json ? bl_json_print(bytes, text, &ignored)
                                         : bl_json_print_escaped(bytes, text, &ignored);
    if (status != BL_OK || !has_room(writer, out, text->size))
        return NULL;
    if (writer->nest_json)
        return bl_put_bytes(out, text->data, text->size);
    return bl_put_quote(bl_put_bytes(bl_put_quote(out), text->data, text->size));
}

/* A long decimal needs more room than other numbers. */
static inline uint8_t *put_decimal(uint8_t *out, const bl_stored_json *writer,
                                   const bl_column_plan *column, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    if (!has_room(writer, out, column->size))
        return NULL;
    out = bl_put_decimal(bl_put_quote(out), &in, column->length, column->scale);
    return bl_reader_overran(&in) ? NULL : bl_put_quote(out);
}

static inline uint8_t *put_text(uint8_t *out, const bl_stored_json *writer, bl_span text)
{
    if (!has_room(writer, out, text.size))
        return NULL;
    return bl_put_quote(bl_put_escaped(bl_put_quote(out), text));
}

static inline bool is_ready_text(const bl_column_plan *column, bl_span text)
{
    bool has_padding = column->padded && text.size > 0 && text.data[text.size - 1] == ' ';
    return !column->compressed && !has_padding &&
           bl_charset_needs_no_conversion(column->charset, text);
}

static inline bool take_label(const bl_column_plan *column, bl_reader *in, bl_span *label)
{
    uint64_t index = bl_reader_le(in, column->size) - 1;
    if (index >= column->label_count || !column->labels_are_text)
        return false;
    *label = column->labels[index];
    return true;
}

static inline bool take_finite(bl_reader *in, double *number)
{
    uint64_t bits = bl_reader_u64(in);
    memcpy(number, &bits, sizeof *number);
    return isfinite(*number);
}

/* An overrun stays in the reader, and is found at the image's end. */
BL_ALWAYS_INLINE uint8_t *put_value(uint8_t *out, bl_stored_json *writer,
                                    const bl_column_plan *column, bl_reader *in)
{
    bl_span rest = bl_reader_view(in);
    bl_span text;
    double number;
    switch (column->decode_as) {
    case BL_READ_INT:
        return bl_put_i64(out, bl_reader_signed(in, column->size));
    case BL_READ_UINT:
        return bl_put_u64(out, bl_reader_le(in, column->size));
    case BL_READ_DOUBLE:
        if (take_finite(in, &number))
            return bl_put_double(out, number);
        break;
    case BL_READ_DECIMAL:
        bl_reader_skip(in, column->size);
        return put_decimal(out, writer, column, rest);
    case BL_READ_DATETIME:
        bl_reader_skip(in, column->size);
        return put_closing_quote(bl_put_stored_datetime(bl_put_quote(out), rest, column->scale));
    case BL_READ_TIMESTAMP:
        bl_reader_skip(in, column->size);
        return put_closing_quote(bl_put_stored_timestamp(bl_put_quote(out), rest, column->scale));
    case BL_READ_ENUM:
        if (take_label(column, in, &text))
            return put_text(out, writer, text);
        break;
    case BL_READ_TEXT:
        text = bl_column_bytes(column, in);
        if (is_ready_text(column, text))
            return put_text(out, writer, text);
        break;
    case BL_READ_JSON:
        return put_document(out, writer, bl_column_bytes(column, in));
    default:
        bl_column_bytes(column, in);
    }
    return put_decoded(out, writer, column, rest);
}

/* The bitmap at an image's start. It is empty if no value is NULL. */
static inline bl_span take_nulls(bl_reader *in, size_t count)
{
    bl_span nulls = bl_reader_bytes(in, (count + 7) / 8);
    return nulls.size > 0 && bl_has_null(nulls, count) ? nulls : bl_span_of(NULL, 0);
}

static inline bool is_null(bl_span nulls, size_t index)
{
    return nulls.size > 0 && bl_span_bit(nulls, index);
}

/* `marks` may be NULL. */
BL_ALWAYS_INLINE uint8_t *put_image(uint8_t *out, bl_stored_json *writer, bl_reader *image,
                                    column_mark *marks)
{
    uint8_t *start = out;
    bl_reader in = *image;
    const bl_json_table *table = writer->table;
    const bl_column_plan *columns = writer->plan->columns;
    size_t count = table->member_count;
    bl_span nulls = take_nulls(&in, count);
    for (size_t i = 0; i < count; i++) {
        if (marks)
            marks[i] = (column_mark){in.at, out};
        out = bl_put_json_name(out, table->text.data, &table->members[i]);
        if (is_null(nulls, i))
            out = BL_PUT_LITERAL(out, "null");
        else if (!(out = put_value(out, writer, &columns[i], &in)))
            return NULL;
    }
    if (marks)
        marks[count] = (column_mark){in.at, out};
    *image = in;
    return bl_reader_overran(&in) ? NULL : bl_put_json_braces(start, out);
}

static uint8_t *put_only_image(uint8_t *out, bl_stored_json *writer, bl_reader *image)
{
    return put_image(out, writer, image, NULL);
}

/* A stored value includes its length, so equal bytes are equal values. */
static inline bool take_if_unchanged(bl_reader *in, const column_mark *from, const column_mark *to)
{
    bl_span before = bl_span_of(from->stored, (size_t)(to->stored - from->stored));
    bl_reader ahead = *in;
    if (!bl_span_equal(bl_reader_bytes(&ahead, before.size), before))
        return false;
    *in = ahead;
    return true;
}

static inline uint8_t *put_again(uint8_t *out, const bl_stored_json *writer,
                                 const column_mark *from, const column_mark *to)
{
    size_t size = (size_t)(to->written - from->written);
    return out + size <= writer->limit ? bl_put_bytes(out, from->written, size) : NULL;
}

/*
 * Copies the text of unchanged columns from the before image, which has the same NULLs. After each
 * changed column, it tries all that are left at once.
 */
static uint8_t *put_changed_image(uint8_t *out, bl_stored_json *writer, bl_reader *image,
                                  const column_mark *marks)
{
    uint8_t *start = out;
    bl_reader in = *image;
    const bl_json_table *table = writer->table;
    const column_mark *end = marks + table->member_count;
    const column_mark *unwritten = marks;
    for (const column_mark *mark = marks; mark < end; mark++) {
        size_t index = (size_t)(mark - marks);
        if (take_if_unchanged(&in, mark, mark + 1))
            continue;
        if (mark > unwritten && !(out = put_again(out, writer, unwritten, mark)))
            return NULL;
        out = bl_put_json_name(out, table->text.data, &table->members[index]);
        if (!(out = put_value(out, writer, &writer->plan->columns[index], &in)))
            return NULL;
        unwritten = mark + 1;
        if (take_if_unchanged(&in, unwritten, end))
            break;
    }
    out = put_again(out, writer, unwritten, end);
    *image = in;
    return !out || bl_reader_overran(&in) ? NULL : bl_put_json_braces(start, out);
}

static uint8_t *put_update(uint8_t *out, bl_stored_json *writer, bl_reader *in)
{
    column_mark *marks = (column_mark *)(void *)writer->marks.data;
    const column_mark nulls = {in->at, NULL};
    if (!(out = put_image(out, writer, in, marks)))
        return NULL;
    out = BL_PUT_LITERAL(out, ",\"after\":");
    if (take_if_unchanged(in, &nulls, marks))
        return put_changed_image(out, writer, in, marks);
    return put_only_image(out, writer, in);
}

uint8_t *bl_put_stored_json(uint8_t *out, bl_stored_json *writer, bl_span *images)
{
    bl_reader in = bl_reader_over(*images);
    if (writer->op == BL_OP_INSERT)
        out = put_only_image(BL_PUT_LITERAL(out, "null,\"after\":"), writer, &in);
    else if (writer->op == BL_OP_UPDATE)
        out = put_update(out, writer, &in);
    else if ((out = put_only_image(out, writer, &in)))
        out = BL_PUT_LITERAL(out, ",\"after\":null");
    if (out)
        *images = bl_reader_view(&in);
    return out;
}
