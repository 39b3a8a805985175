#include "binlog/rows.h"

#include <stdlib.h>

#include "binlog/rows_strings.h"
#include "value/binary_json.h"
#include "value/decimal.h"
#include "value/escape.h"
#include "value/temporal.h"

enum {
    PARTIAL_JSON_OPTION = 1,
    KEPT_CAPACITY = 1 << 18 /* larger value buffers are freed after use */
};

/* A before or after image. Each value has its own buffer, so none moves when another grows. */
typedef struct image {
    bl_value *values;
    bl_buffer *own;
    const uint8_t **starts; /* of each value's bytes, and then the image's end */
    bl_span present;
    size_t present_count;
} image;

struct bl_rows {
    const bl_rows_plan *plan;
    bl_op op;
    bool partial_json;
    bool has_empty_row;
    bool has_large_buffers;
    bool java_style;
    bool keeps_edits;
    bl_reader in;
    size_t left_before; /* in `in`, before the last row */
    image first;
    image second;
    bl_span edited;  /* the row's bitmap of JSON columns that hold edits; it may be empty */
    size_t capacity; /* columns in each image */
    bl_string_decoder strings;
};

static void release_space(bl_rows *rows, size_t kept_capacity)
{
    for (size_t i = 0; i < 2 * rows->capacity; i++) {
        if (rows->first.own[i].capacity > kept_capacity)
            bl_buffer_clear(&rows->first.own[i]);
    }
    if (rows->strings.work.capacity > kept_capacity)
        bl_buffer_clear(&rows->strings.work);
    rows->has_large_buffers = false;
}

static void free_images(bl_rows *rows)
{
    release_space(rows, 0);
    free(rows->first.values);
    free(rows->first.own);
    free((void *)rows->first.starts);
    rows->capacity = 0;
}

static bool make_room(bl_rows *rows, size_t columns)
{
    if (rows->has_large_buffers)
        release_space(rows, KEPT_CAPACITY);
    if (columns <= rows->capacity)
        return true;
    free_images(rows);
    rows->first.values = calloc(2 * columns, sizeof(bl_value));
    rows->first.own = calloc(2 * columns, sizeof(bl_buffer));
    rows->first.starts = (const uint8_t **)calloc(2 * (columns + 1), sizeof *rows->first.starts);
    if (!rows->first.values || !rows->first.own || !rows->first.starts)
        return false;
    rows->second.values = rows->first.values + columns;
    rows->second.own = rows->first.own + columns;
    rows->second.starts = rows->first.starts + columns + 1;
    rows->capacity = columns;
    return true;
}

bl_rows *bl_rows_new(void)
{
    return calloc(1, sizeof(bl_rows));
}

void bl_rows_use_java_json(bl_rows *rows)
{
    rows->java_style = true;
}

void bl_rows_keep_json_edits(bl_rows *rows)
{
    rows->keeps_edits = true;
}

void bl_rows_free(bl_rows *rows)
{
    if (!rows)
        return;
    free_images(rows);
    bl_string_decoder_clear(&rows->strings);
    free(rows);
}

static bool set_present(image *target, bl_span present, size_t columns)
{
    if (present.size < (columns + 7) / 8)
        return false;
    target->present = present;
    size_t count = 0;
    size_t i = 0;
    for (; i + 8 <= columns && present.data[i / 8] == UINT8_MAX; i += 8)
        count += 8;
    for (; i < columns; i++)
        count += bl_span_bit(present, i);
    target->present_count = count;
    return true;
}

bl_status bl_rows_start(bl_rows *rows, const bl_rows_plan *plan, const bl_rows_event *event,
                        bl_error *err)
{
    size_t columns = plan->column_count;
    bool is_update = event->op == BL_OP_UPDATE;
    rows->in = bl_reader_over(bl_span_of(NULL, 0));
    rows->has_empty_row = false;
    if (event->column_count != columns)
        return bl_fail(err, BL_CORRUPT,
                       "a rows event has %" PRIu64 " columns and its table map %zu",
                       event->column_count, columns);
    if (!make_room(rows, columns))
        return bl_fail_memory(err);
    if (!set_present(&rows->first, event->present, columns) ||
        (is_update && !set_present(&rows->second, event->present_after, columns)))
        return bl_fail(err, BL_CORRUPT, "a rows event ends inside its list of columns");
    bool no_columns =
        rows->first.present_count == 0 && (!is_update || rows->second.present_count == 0);
    if (no_columns && event->images.size > 0)
        return bl_fail(err, BL_CORRUPT, "a rows event has values but no columns");
    /* With a minimal row image, an insert of nothing but defaults takes no bytes. */
    rows->has_empty_row = no_columns && event->op == BL_OP_INSERT;
    rows->plan = plan;
    rows->op = event->op;
    rows->partial_json = event->partial_json;
    rows->in = bl_reader_over(event->images);
    return BL_OK;
}

bool bl_rows_are_whole(const bl_rows *rows)
{
    size_t columns = rows->plan->column_count;
    return rows->first.present_count == columns && !rows->partial_json &&
           (rows->op != BL_OP_UPDATE || rows->second.present_count == columns);
}

bool bl_rows_done(const bl_rows *rows)
{
    return bl_reader_left(&rows->in) == 0 && !rows->has_empty_row;
}

static bl_value_type decode_rare_time(const bl_column_plan *column, bl_reader *in, bl_time *out)
{
    switch (column->decode_as) {
    case BL_READ_TIME:
        bl_time_decode(in, column->scale, out);
        return BL_VALUE_TIME;
    case BL_READ_OLD_TIME:
        bl_old_time_decode(in, column->scale, out);
        return BL_VALUE_TIME;
    case BL_READ_OLD_DATETIME:
        bl_old_datetime_decode(in, column->scale, out);
        return BL_VALUE_DATETIME;
    default:
        bl_old_timestamp_decode(in, column->scale, out);
        return BL_VALUE_TIMESTAMP;
    }
}

static void decode_rare_number(const bl_column_plan *column, bl_reader *in, bl_value *out)
{
    bool is_bit = column->decode_as == BL_READ_BIT;
    uint64_t bits = is_bit ? bl_reader_be(in, column->size) : bl_reader_le(in, column->size);
    out->type = BL_VALUE_UINT;
    out->natural = bits;
    if (column->decode_as == BL_READ_FLOAT) {
        out->type = BL_VALUE_FLOAT;
        memcpy(&out->single, &(uint32_t){(uint32_t)bits}, sizeof out->single);
    } else if (column->decode_as == BL_READ_YEAR) {
        out->natural += bits > 0 ? 1900 : 0;
    } else if (column->decode_as == BL_READ_SHORT_YEAR) {
        out->natural %= 100;
    }
}

static inline bl_status decode_decimal(const bl_column_plan *column, bl_reader *in, bl_buffer *own,
                                       bl_value *out, bl_error *err)
{
    bl_buffer_reset(own);
    uint8_t *room = bl_buffer_reserve(own, BL_DECIMAL_ROOM);
    if (!room)
        return bl_fail_memory(err);
    uint8_t *end = bl_put_decimal(room, in, column->length, column->scale);
    out->type = BL_VALUE_DECIMAL;
    out->bytes = bl_span_of(room, (size_t)(end - room));
    return BL_OK;
}

static inline bl_status decode_labels(const bl_column_plan *column, bl_reader *in, bl_buffer *own,
                                      bl_value *out, bl_error *err)
{
    uint64_t number = bl_reader_le(in, column->size);
    bool is_one_label = column->decode_as == BL_READ_ENUM && number - 1 < column->label_count;
    if (is_one_label && column->labels_are_text) {
        out->type = BL_VALUE_TEXT;
        out->bytes = column->labels[number - 1];
        return BL_OK;
    }
    bl_buffer_reset(own);
    return bl_labels_decode(column, number, own, out, err);
}

static inline bl_status decode_string(bl_rows *rows, const bl_column_plan *column, bl_buffer *own,
                                      bl_value *out, bl_error *err)
{
    bl_span bytes = bl_column_bytes(column, &rows->in);
    bool is_plain = column->decode_as == BL_READ_TEXT && !column->compressed && !column->padded;
    if (is_plain && bl_charset_needs_no_conversion(column->charset, bytes)) {
        out->type = BL_VALUE_TEXT;
        out->bytes = bytes;
        return BL_OK;
    }
    bl_buffer_reset(own);
    bl_status status = bl_string_decode(&rows->strings, column, bytes, own, out, err);
    rows->has_large_buffers |= own->capacity > KEPT_CAPACITY;
    return status;
}

static inline bl_status decode_json(bl_rows *rows, const bl_column_plan *column, bl_buffer *own,
                                    bl_value *out, bl_error *err)
{
    bl_span bytes = bl_column_bytes(column, &rows->in);
    bl_buffer_reset(own);
    bl_status status = rows->java_style ? bl_json_print_java_style(bytes, own, err)
                                        : bl_json_print(bytes, own, err);
    out->type = BL_VALUE_JSON;
    out->bytes = bl_buffer_view(own);
    rows->has_large_buffers |= own->capacity > KEPT_CAPACITY;
    return status;
}

static bl_status decode_json_edits(bl_rows *rows, size_t index, bl_error *err)
{
    const bl_value *before = &rows->first.values[index];
    bl_value *out = &rows->second.values[index];
    bl_buffer *own = &rows->second.own[index];
    bl_span edits = bl_column_bytes(&rows->plan->columns[index], &rows->in);
    if (before->type != BL_VALUE_JSON && rows->keeps_edits) {
        *out = (bl_value){.type = BL_VALUE_JSON_DIFF, .bytes = edits};
        return BL_OK;
    }
    bl_status status;
    bl_buffer_reset(own);
    if (before->type == BL_VALUE_JSON) {
        bl_buffer_span(own, before->bytes);
        status = bl_json_diff_apply(edits, own, &rows->strings.work, err);
        if (status == BL_OK && rows->java_style)
            bl_json_restyle_as_java(own, 0);
        out->type = BL_VALUE_JSON;
    } else {
        status = bl_json_diff_print(edits, own, err);
        out->type = BL_VALUE_JSON_DIFF;
    }
    out->bytes = bl_buffer_view(own);
    rows->has_large_buffers |= own->capacity > KEPT_CAPACITY;
    return status;
}

BL_ALWAYS_INLINE bl_status decode_value(bl_rows *rows, const bl_column_plan *column, bl_buffer *own,
                                        bl_value *out, bl_error *err)
{
    bl_reader *in = &rows->in;
    switch (column->decode_as) {
    case BL_READ_SKIP:
        out->type = BL_VALUE_ABSENT;
        bl_column_bytes(column, in);
        return BL_OK;
    case BL_READ_INT:
        out->type = BL_VALUE_INT;
        out->integer = bl_reader_signed(in, column->size);
        return BL_OK;
    case BL_READ_UINT:
        out->type = BL_VALUE_UINT;
        out->natural = bl_reader_le(in, column->size);
        return BL_OK;
    case BL_READ_DOUBLE:
        out->type = BL_VALUE_DOUBLE;
        out->natural = bl_reader_le(in, column->size);
        return BL_OK;
    case BL_READ_BIT:
    case BL_READ_YEAR:
    case BL_READ_SHORT_YEAR:
    case BL_READ_FLOAT:
        decode_rare_number(column, in, out);
        return BL_OK;
    case BL_READ_DECIMAL:
        return decode_decimal(column, in, own, out, err);
    case BL_READ_DATE:
        out->type = BL_VALUE_DATE;
        bl_date_decode(in, &out->time);
        return BL_OK;
    case BL_READ_DATETIME:
        out->type = BL_VALUE_DATETIME;
        bl_datetime_decode(in, column->scale, &out->time);
        return BL_OK;
    case BL_READ_TIMESTAMP:
        out->type = BL_VALUE_TIMESTAMP;
        bl_timestamp_decode(in, column->scale, &out->time);
        return BL_OK;
    case BL_READ_TIME:
    case BL_READ_OLD_TIME:
    case BL_READ_OLD_DATETIME:
    case BL_READ_OLD_TIMESTAMP:
        out->type = decode_rare_time(column, in, &out->time);
        return BL_OK;
    case BL_READ_ENUM:
    case BL_READ_SET:
        return decode_labels(column, in, own, out, err);
    case BL_READ_JSON:
        return decode_json(rows, column, own, out, err);
    default:
        return decode_string(rows, column, own, out, err);
    }
}

static bl_status fail_column(const bl_rows *rows, const bl_column_plan *column, bl_error *err)
{
    if (bl_reader_overran(&rows->in))
        bl_error_set(err, BL_CORRUPT, "the value is cut short or out of its type's range");
    if (column->name)
        return bl_error_wrap(err, "column %s", column->name);
    return bl_error_wrap(err, "column %td", column - rows->plan->columns + 1);
}

/*
 * An update leaves most columns unchanged, so reuse the decoded value when the bytes are equal. An
 * encoded value includes its length, so comparing the old value's bytes is enough.
 */
static inline bool reuse_if_unchanged(bl_rows *rows, size_t index)
{
    if (rows->first.values[index].type <= BL_VALUE_UINT)
        return false;
    const uint8_t *start = rows->first.starts[index];
    bl_span before = bl_span_of(start, (size_t)(rows->first.starts[index + 1] - start));
    bl_reader ahead = rows->in;
    if (!bl_span_equal(bl_reader_bytes(&ahead, before.size), before))
        return false;
    bl_reader_skip(&rows->in, before.size);
    rows->second.values[index] = rows->first.values[index];
    return true;
}

/* Which of an image's columns are NULL or not logged. */
typedef struct null_map {
    bool any;
    bl_span present;
    bl_span nulls; /* a bit for each column that is present */
    size_t next_null_bit;
} null_map;

static inline null_map read_null_map(bl_rows *rows, const image *target)
{
    size_t count = rows->plan->column_count;
    bl_span nulls = bl_reader_bytes(&rows->in, (target->present_count + 7) / 8);
    bool any = nulls.size == 0 || target->present_count < count || bl_has_null(nulls, count);
    return (null_map){any, target->present, nulls, 0};
}

/* Call for each column in order. Sets the value and returns true if it is NULL or not logged. */
static inline bool set_if_missing(null_map *row, size_t index, bl_value *out)
{
    if (!row->any)
        return false;
    bool present = bl_span_bit(row->present, index);
    if (present && !bl_span_bit(row->nulls, row->next_null_bit++))
        return false;
    out->type = present ? BL_VALUE_NULL : BL_VALUE_ABSENT;
    return true;
}

static bl_status decode_first_image(bl_rows *rows, bl_error *err)
{
    null_map row = read_null_map(rows, &rows->first);
    if (bl_reader_overran(&rows->in))
        return bl_fail(err, BL_CORRUPT, "a row ends before its first value");
    const bl_column_plan *column = rows->plan->columns;
    size_t count = rows->plan->column_count;
    const uint8_t **starts = rows->first.starts;
    bl_value *value = rows->first.values;
    bl_buffer *own = rows->first.own;
    for (size_t i = 0; i < count; i++, column++, value++, own++) {
        starts[i] = rows->in.at;
        if (set_if_missing(&row, i, value))
            continue;
        if (decode_value(rows, column, own, value, err) != BL_OK || bl_reader_overran(&rows->in))
            return fail_column(rows, column, err);
    }
    starts[count] = rows->in.at;
    return BL_OK;
}

/* There is a bit for each JSON column of the table, logged or not. */
static inline bool is_edited(bl_span edited, const bl_column_plan *column)
{
    return edited.size > 0 && column->decode_as == BL_READ_JSON &&
           bl_span_bit(edited, (size_t)column->json_index);
}

static bl_status decode_second_image(bl_rows *rows, bl_span edited, bl_error *err)
{
    null_map row = read_null_map(rows, &rows->second);
    if (bl_reader_overran(&rows->in))
        return bl_fail(err, BL_CORRUPT, "a row ends before its first value");
    const bl_column_plan *column = rows->plan->columns;
    size_t count = rows->plan->column_count;
    const uint8_t **starts = rows->second.starts;
    bl_value *value = rows->second.values;
    for (size_t i = 0; i < count; i++, column++, value++) {
        starts[i] = rows->in.at;
        if (set_if_missing(&row, i, value))
            continue;
        bl_status status = BL_OK;
        if (is_edited(edited, column))
            status = decode_json_edits(rows, i, err);
        else if (!reuse_if_unchanged(rows, i))
            status = decode_value(rows, column, &rows->second.own[i], value, err);
        if (status != BL_OK || bl_reader_overran(&rows->in))
            return fail_column(rows, column, err);
    }
    starts[count] = rows->in.at;
    return BL_OK;
}

static bl_status decode_after_image(bl_rows *rows, bl_error *err)
{
    uint64_t options = rows->partial_json ? bl_reader_lenenc(&rows->in) : 0;
    if (options > PARTIAL_JSON_OPTION)
        return bl_fail(err, BL_BLOCKED,
                       "a row uses binlog_row_value_options %" PRIu64
                       ", which this release cannot decode",
                       options);
    rows->edited = bl_reader_bytes(&rows->in, options ? (rows->plan->json_count + 7) / 8 : 0);
    return decode_second_image(rows, rows->edited, err);
}

bl_status bl_rows_next(bl_rows *rows, bl_value **before, bl_value **after, bl_error *err)
{
    rows->left_before = bl_reader_left(&rows->in);
    bl_status status = decode_first_image(rows, err);
    rows->has_empty_row = false;
    *before = rows->op == BL_OP_INSERT ? NULL : rows->first.values;
    *after = rows->op == BL_OP_INSERT ? rows->first.values : NULL;
    if (status != BL_OK || rows->op != BL_OP_UPDATE)
        return status;
    *after = rows->second.values;
    return decode_after_image(rows, err);
}

bool bl_rows_stored(const bl_rows *rows, const bl_value *row, size_t slot, bl_span *bytes)
{
    const image *source = row == rows->first.values ? &rows->first : &rows->second;
    const bl_column_plan *column = &rows->plan->columns[slot];
    if (column->compressed || (source == &rows->second && is_edited(rows->edited, column)))
        return false;
    const uint8_t *start = source->starts[slot];
    bl_reader in = bl_reader_over(bl_span_of(start, (size_t)(source->starts[slot + 1] - start)));
    *bytes = bl_column_bytes(column, &in);
    return !bl_reader_overran(&in);
}

bl_status bl_rows_decode_one(bl_rows *rows, const bl_column_plan *column, bl_reader *in,
                             bl_value *out, bl_error *err)
{
    if (!make_room(rows, 1))
        return bl_fail_memory(err);
    rows->in = *in;
    bl_status status = decode_value(rows, column, rows->first.own, out, err);
    *in = rows->in;
    return status;
}

bl_span bl_rows_unread(const bl_rows *rows)
{
    return bl_reader_view(&rows->in);
}

size_t bl_rows_last_size(const bl_rows *rows)
{
    return rows->left_before - bl_reader_left(&rows->in);
}
