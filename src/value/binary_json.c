#include "value/binary_json.h"

#include <math.h>

#include "value/charset.h"
#include "value/decimal.h"
#include "value/escape.h"
#include "value/java_number.h"
#include "value/number.h"
#include "value/temporal.h"

enum {
    SMALL_OBJECT = 0,
    LARGE_OBJECT = 1,
    SMALL_ARRAY = 2,
    LARGE_ARRAY = 3,
    LITERAL = 4,
    INT16 = 5,
    UINT16 = 6,
    INT32 = 7,
    UINT32 = 8,
    INT64 = 9,
    UINT64 = 10,
    DOUBLE = 11,
    STRING = 12,
    OPAQUE = 15
};

/* The column types that an opaque value is printed as. All others are printed in base64. */
enum {
    OPAQUE_TIMESTAMP = 7,
    OPAQUE_DATE = 10,
    OPAQUE_TIME = 11,
    OPAQUE_DATETIME = 12,
    OPAQUE_VARBINARY = 15,
    OPAQUE_DECIMAL = 246,
    BASE64_LINE_BYTES = 57
};

enum {
    SHORT_STRING = 64,
    /* For a separator, a short key and a number or a short string. */
    ENTRY_ROOM = 16 + 2 * SHORT_STRING * BL_ESCAPE_GROWTH + BL_ESCAPE_SLACK
};

typedef enum print_style {
    AS_SERVER,
    AS_JAVA,
    TYPED
} print_style;

/* Each print_ function takes the end of the text so far, and gives the new end or NULL. */
typedef struct printer {
    bl_buffer *out;
    size_t budget;         /* input budget: stops overlapping offsets from multiplying the output */
    size_t separator_size; /* 2 with a space, 1 without */
    unsigned depth;
    bool too_deep;
    print_style style;
} printer;

static uint8_t *print_container(printer *self, uint8_t *at, uint8_t type, bl_span bytes);

static inline uint8_t *make_room(printer *self, const uint8_t *at, size_t size)
{
    bl_buffer_commit(self->out, at);
    return bl_buffer_reserve(self->out, size);
}

static bool use_budget(printer *self, uint64_t size)
{
    if (size > self->budget)
        return false;
    self->budget -= (size_t)size;
    return true;
}

/* Bytes after a length that is written seven bits at a time. */
static inline bl_span read_counted(bl_reader *in)
{
    uint64_t size = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
        uint8_t byte = bl_reader_u8(in);
        size |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return bl_reader_bytes(in, size);
    }
    return bl_reader_bytes(in, UINT64_MAX);
}

static uint8_t *print_long_string(printer *self, const uint8_t *at, bl_span text)
{
    bl_buffer_commit(self->out, at);
    bl_json_string(self->out, text);
    return bl_buffer_reserve(self->out, ENTRY_ROOM);
}

BL_ALWAYS_INLINE uint8_t *print_string(printer *self, uint8_t *at, const bl_reader *in,
                                       bl_span text)
{
    if (bl_reader_overran(in) || !use_budget(self, text.size))
        return NULL;
    if (text.size > SHORT_STRING)
        return print_long_string(self, at, text);
    return BL_PUT_LITERAL(bl_put_escaped(BL_PUT_LITERAL(at, "\""), text), "\"");
}

static inline uint8_t *put_literal(uint8_t *out, bl_reader *in)
{
    switch (bl_reader_u8(in)) {
    case 0:
        return BL_PUT_LITERAL(out, "null");
    case 1:
        return BL_PUT_LITERAL(out, "true");
    case 2:
        return BL_PUT_LITERAL(out, "false");
    default:
        bl_reader_invalidate(in);
        return out;
    }
}

static inline double read_double(bl_reader *in)
{
    uint64_t bits = bl_reader_u64(in);
    double number;
    memcpy(&number, &bits, sizeof number);
    if (!isfinite(number))
        bl_reader_invalidate(in);
    return isfinite(number) ? number : 0;
}

static uint8_t *put_double(uint8_t *out, double number)
{
    uint8_t *end = bl_put_double(out, number);
    for (; out < end; out++) {
        if (*out == '.' || *out == 'e')
            return end;
    }
    return BL_PUT_LITERAL(end, ".0");
}

BL_ALWAYS_INLINE uint8_t *put_scalar(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case LITERAL:
        return put_literal(out, in);
    case INT16:
        return bl_put_i64(out, (int16_t)bl_reader_u16(in));
    case UINT16:
        return bl_put_u64(out, bl_reader_u16(in));
    case INT32:
        return bl_put_i64(out, (int32_t)bl_reader_u32(in));
    case UINT32:
        return bl_put_u64(out, bl_reader_u32(in));
    case INT64:
        return bl_put_i64(out, (int64_t)bl_reader_u64(in));
    case UINT64:
        return bl_put_u64(out, bl_reader_u64(in));
    case DOUBLE:
        return put_double(out, read_double(in));
    default:
        bl_reader_invalidate(in);
        return out;
    }
}

static uint8_t *put_opaque_decimal(uint8_t *out, bl_reader *in)
{
    unsigned precision = bl_reader_u8(in);
    unsigned scale = bl_reader_u8(in);
    if (bl_decimal_is_possible(precision, scale))
        return bl_put_decimal(out, in, precision, scale);
    bl_reader_invalidate(in);
    return out;
}

static uint8_t *put_opaque_time(uint8_t *out, bl_value_type type, bl_reader *in)
{
    bl_time time;
    bl_packed_time_decode(in, type, &time);
    return BL_PUT_LITERAL(bl_put_time(BL_PUT_LITERAL(out, "\""), type, &time), "\"");
}

static uint8_t *put_opaque_bytes(uint8_t *out, uint8_t type, bl_reader *in)
{
    out = BL_PUT_LITERAL(bl_put_u64(BL_PUT_LITERAL(out, "\"base64:type"), type), ":");
    while (bl_reader_left(in) > BASE64_LINE_BYTES)
        out = BL_PUT_LITERAL(bl_put_base64(out, bl_reader_bytes(in, BASE64_LINE_BYTES)), "\\n");
    return BL_PUT_LITERAL(bl_put_base64(out, bl_reader_rest(in)), "\"");
}

static uint8_t *put_opaque(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case OPAQUE_DECIMAL:
        return put_opaque_decimal(out, in);
    case OPAQUE_DATE:
        return put_opaque_time(out, BL_VALUE_DATE, in);
    case OPAQUE_TIME:
        return put_opaque_time(out, BL_VALUE_TIME, in);
    case OPAQUE_DATETIME:
    case OPAQUE_TIMESTAMP:
        return put_opaque_time(out, BL_VALUE_DATETIME, in);
    default:
        return put_opaque_bytes(out, type, in);
    }
}

static uint8_t *put_opaque_java_style(uint8_t *out, uint8_t type, bl_reader *in)
{
    if (type == OPAQUE_DECIMAL || type == OPAQUE_DATE)
        return put_opaque(out, type, in);
    out = BL_PUT_LITERAL(out, "\"");
    if (type != OPAQUE_TIME && type != OPAQUE_DATETIME && type != OPAQUE_TIMESTAMP)
        return BL_PUT_LITERAL(bl_put_base64(out, bl_reader_rest(in)), "\"");
    bl_value_type kind = type == OPAQUE_TIME ? BL_VALUE_TIME : BL_VALUE_DATETIME;
    bl_time time;
    bl_packed_time_decode(in, kind, &time);
    bl_time_trim_fraction(&time);
    return BL_PUT_LITERAL(bl_put_time(out, kind, &time), "\"");
}

static uint8_t *put_type_mark(uint8_t *out, uint8_t letter)
{
    *out++ = BL_JSON_TYPED;
    *out++ = letter;
    return out;
}

static uint8_t *put_typed_time(uint8_t *out, uint8_t letter, bl_value_type type, bl_reader *in)
{
    bl_time time;
    bl_packed_time_decode(in, type, &time);
    uint8_t *end = bl_put_time(put_type_mark(out, letter), type, &time);
    uint8_t *space = memchr(out, ' ', (size_t)(end - out));
    if (space)
        *space = 'T';
    return end;
}

static uint8_t *put_opaque_typed(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case OPAQUE_DECIMAL:
        return put_opaque_decimal(put_type_mark(out, BL_JSON_TYPED_DECIMAL), in);
    case OPAQUE_DATE:
        return put_typed_time(out, BL_JSON_TYPED_DATE, BL_VALUE_DATE, in);
    case OPAQUE_TIME:
        return put_typed_time(out, BL_JSON_TYPED_TIME, BL_VALUE_TIME, in);
    case OPAQUE_DATETIME:
    case OPAQUE_TIMESTAMP:
        return put_typed_time(out, BL_JSON_TYPED_DATETIME, BL_VALUE_DATETIME, in);
    case OPAQUE_VARBINARY:
        return bl_put_base64(put_type_mark(out, BL_JSON_TYPED_BYTES), bl_reader_rest(in));
    default:
        return put_opaque_bytes(out, type, in);
    }
}

static uint8_t *print_exact_double(printer *self, uint8_t *at, double number)
{
    at = make_room(self, at, BL_EXACT_DOUBLE_ROOM);
    return at ? bl_put_exact_double(at, number) : NULL;
}

static uint8_t *print_opaque(printer *self, uint8_t *at, bl_span value)
{
    bl_reader in = bl_reader_over(value);
    uint8_t type = bl_reader_u8(&in);
    bl_reader bytes = bl_reader_over(read_counted(&in));
    size_t size = bl_reader_left(&bytes);
    at = make_room(self, at, BL_DECIMAL_ROOM + size + size / 2);
    if (!at || bl_reader_overran(&in) || !use_budget(self, size))
        return NULL;
    if (self->style == AS_JAVA)
        at = put_opaque_java_style(at, type, &bytes);
    else if (self->style == TYPED)
        at = put_opaque_typed(at, type, &bytes);
    else
        at = put_opaque(at, type, &bytes);
    return bl_reader_overran(&bytes) ? NULL : at;
}

static inline uint8_t *put_separator(const printer *self, uint8_t *out, uint8_t separator)
{
    out[0] = separator;
    out[1] = ' ';
    return out + self->separator_size;
}

/* Offsets count from the container's start. */
static inline bl_reader at_offset(bl_span container, uint64_t offset)
{
    bl_reader in = bl_reader_over(container);
    bl_reader_skip(&in, offset);
    return in;
}

static inline uint32_t read_offset(bl_reader *in, size_t width)
{
    return width == 2 ? bl_reader_u16(in) : bl_reader_u32(in);
}

BL_ALWAYS_INLINE uint8_t *print_key(printer *self, uint8_t *at, bl_span container, bl_reader *keys,
                                    size_t width)
{
    bl_reader key = at_offset(container, read_offset(keys, width));
    bl_span text = bl_reader_bytes(&key, bl_reader_u16(keys));
    at = print_string(self, at, &key, text);
    return at ? put_separator(self, at, ':') : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by BL_JSON_MAX_DEPTH */
BL_ALWAYS_INLINE uint8_t *print_value(printer *self, uint8_t *at, uint8_t type, bl_reader in)
{
    if (type <= LARGE_ARRAY)
        return print_container(self, at, type, bl_reader_rest(&in));
    if (type == OPAQUE)
        return print_opaque(self, at, bl_reader_rest(&in));
    if (type == STRING)
        return print_string(self, at, &in, read_counted(&in));
    if (type == DOUBLE && self->style == AS_JAVA)
        at = print_exact_double(self, at, read_double(&in));
    else
        at = put_scalar(at, type, &in);
    return bl_reader_overran(&in) ? NULL : at;
}

BL_ALWAYS_INLINE uint8_t *print_entry(printer *self, uint8_t *at, bl_span container,
                                      bl_reader *entries, size_t width)
{
    uint8_t type = bl_reader_u8(entries);
    bl_reader value = bl_reader_over(bl_reader_bytes(entries, width));
    bool inlined = type >= LITERAL && type <= (width == 4 ? UINT32 : UINT16);
    if (!inlined)
        value = at_offset(container, read_offset(&value, width));
    return print_value(self, at, type, value);
}

/* Inlined for each offset width, so that its readers stay in registers. */
BL_ALWAYS_INLINE uint8_t *print_entries(printer *self, uint8_t *at, bl_reader in, bool object,
                                        size_t width)
{
    bl_reader head = in;
    uint64_t count = read_offset(&head, width);
    bl_span container = bl_reader_bytes(&in, read_offset(&head, width));
    bl_reader entries = at_offset(container, 2 * width);
    bl_reader keys = bl_reader_over(bl_reader_bytes(&entries, object ? count * (width + 2) : 0));
    entries = bl_reader_over(bl_reader_bytes(&entries, count * (width + 1)));
    if (container.size < 2 * width || bl_reader_left(&entries) != count * (width + 1) ||
        !use_budget(self, bl_reader_left(&entries)))
        return NULL;
    for (uint64_t i = 0; at && i < count; i++) {
        at = make_room(self, at, ENTRY_ROOM);
        if (at && i > 0)
            at = put_separator(self, at, ',');
        if (at && object)
            at = print_key(self, at, container, &keys, width);
        if (at)
            at = print_entry(self, at, container, &entries, width);
    }
    return at;
}

static uint8_t *print_container(printer *self, uint8_t *at, uint8_t type, bl_span bytes)
{
    bool object = type == SMALL_OBJECT || type == LARGE_OBJECT;
    self->too_deep = ++self->depth > BL_JSON_MAX_DEPTH;
    if (self->too_deep)
        return NULL;
    *at++ = object ? '{' : '[';
    if (type == LARGE_OBJECT || type == LARGE_ARRAY)
        at = print_entries(self, at, bl_reader_over(bytes), object, 4);
    else
        at = print_entries(self, at, bl_reader_over(bytes), object, 2);
    self->depth--;
    at = at ? make_room(self, at, 1) : NULL;
    return at ? bl_put_bytes(at, object ? "}" : "]", 1) : NULL;
}
/* NOLINTEND(misc-no-recursion) */

static bl_status print(bl_span document, print_style style, bl_buffer *out, bl_error *err)
{
    printer self = {.out = out,
                    .budget = document.size,
                    .separator_size = style == AS_JAVA ? 1 : 2,
                    .style = style};
    bl_reader in = bl_reader_over(document);
    size_t start = out->size;
    if (document.size == 0) {
        bl_buffer_text(out, style == AS_JAVA ? "" : "null");
        return bl_buffer_check(out, err);
    }
    uint8_t type = bl_reader_u8(&in);
    uint8_t *end = bl_buffer_reserve(out, ENTRY_ROOM);
    end = end ? print_value(&self, end, type, in) : NULL;
    if (out->failed)
        return bl_fail_memory(err);
    if (self.too_deep)
        return bl_fail(err, BL_BLOCKED, "a JSON document nests deeper than the limit of %d levels",
                       BL_JSON_MAX_DEPTH);
    if (!end)
        return bl_fail(err, BL_CORRUPT, "a JSON document is malformed");
    bl_buffer_commit(out, end);
    return bl_utf8_repair(out, start, err);
}

bl_status bl_json_print(bl_span document, bl_buffer *out, bl_error *err)
{
    return print(document, AS_SERVER, out, err);
}

bl_status bl_json_print_typed(bl_span document, bl_buffer *out, bl_error *err)
{
    return print(document, TYPED, out, err);
}

bl_status bl_json_print_java_style(bl_span document, bl_buffer *out, bl_error *err)
{
    size_t start = out->size;
    bl_status status = print(document, AS_JAVA, out, err);
    if (status != BL_OK || out->size == start)
        return status;
    const uint8_t *escape = memchr(out->data + start, '\\', out->size - start);
    if (escape && memmem(escape, (size_t)(out->data + out->size - escape), "\\u", 2))
        bl_json_restyle_as_java(out, start);
    return BL_OK;
}

void bl_json_restyle_as_java(bl_buffer *text, size_t start)
{
    bool in_string = false;
    size_t kept = start;
    for (size_t at = start; at < text->size; at++) {
        uint8_t byte = text->data[at];
        in_string ^= byte == '"';
        if (byte != ' ' || in_string)
            text->data[kept++] = byte;
        if (byte != '\\' || at + 1 == text->size)
            continue;
        text->data[kept++] = text->data[++at];
        /* Only control characters are escaped by number, so only the last digit can be a letter. */
        if (text->data[at] == 'u' && text->size - at > 4 && text->data[at + 4] >= 'a')
            text->data[at + 4] -= 'a' - 'A';
    }
    text->size = kept;
}
