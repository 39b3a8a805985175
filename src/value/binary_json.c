#include "value/binary_json.h"

#include <math.h>

#include "value/charset.h"
#include "value/escape.h"
#include "value/java_number.h"
#include "value/json_opaque.h"
#include "value/number.h"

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

enum {
    /* For a separator, a key and a value that are short, and the closing brackets. */
    ENTRY_ROOM = 256 + BL_JSON_MAX_DEPTH
};

/* All four bytes are written, and `size` of them count. */
typedef struct punctuation {
    char text[4];
    uint32_t size;
} punctuation;

typedef struct print_style {
    bl_json_spelling spelling;
    bool is_escaped; /* the text is to stand inside a JSON string */
    punctuation quote;
    punctuation key_end;
    punctuation comma;
} print_style;

static const print_style as_server = {BL_SPELL_AS_SERVER, false, {"\"", 1}, {"\": ", 3}, {", ", 2}};
static const print_style escaped = {
    BL_SPELL_AS_SERVER, true, {"\\\"", 2}, {"\\\": ", 4}, {", ", 2}};
static const print_style typed = {BL_SPELL_TYPED, false, {"\"", 1}, {"\": ", 3}, {", ", 2}};
static const print_style as_java = {BL_SPELL_AS_JAVA, false, {"\"", 1}, {"\":", 2}, {",", 1}};

/* Each print_ function takes the end of the text so far, and gives the new end or NULL. */
typedef struct printer {
    print_style style;
    bl_buffer *out;
    const uint8_t *limit; /* an entry that starts before it has ENTRY_ROOM */
    size_t budget;        /* input budget: stops overlapping offsets from multiplying the output */
    unsigned depth;
    bool is_ascii; /* if false, the text may be anything */
} printer;

static uint8_t *print_container(printer *self, uint8_t *at, uint8_t type, bl_span bytes);

/* Room for `size` bytes at the buffer's end, and for an entry after them. */
static inline uint8_t *reserve(printer *self, size_t size)
{
    uint8_t *at = bl_buffer_reserve(self->out, size + ENTRY_ROOM);
    if (at)
        self->limit = self->out->data + self->out->capacity - ENTRY_ROOM;
    return at;
}

static uint8_t *make_room(printer *self, const uint8_t *at, size_t size)
{
    bl_buffer_commit(self->out, at);
    return reserve(self, size);
}

static inline uint8_t *put_punctuation(uint8_t *out, const punctuation *mark)
{
    size_t size = mark->size;
    memcpy(out, mark->text, sizeof mark->text);
    return out + size;
}

static inline bool use_budget(printer *self, size_t size)
{
    return !__builtin_sub_overflow(self->budget, size, &self->budget);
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

/* For a style that is escaped: escapes the buffer's text from `start` on once more. */
static uint8_t *escape_printed(printer *self, size_t start)
{
    size_t size = self->out->size - start;
    /* It has no control characters, so it at most doubles. */
    uint8_t *copy = reserve(self, 2 * size + BL_ESCAPE_SLACK);
    if (!copy)
        return NULL;
    uint8_t *text = copy - size;
    size = (size_t)(bl_put_escaped_any(copy, bl_span_of(text, size)) - copy);
    return (uint8_t *)memmove(text, copy, size) + size;
}

static uint8_t *print_any_text(printer *self, uint8_t *at, bl_span text)
{
    self->is_ascii = false;
    if (bl_copy_if_unescaped(at, text))
        return at + text.size;
    bl_buffer_commit(self->out, at);
    size_t start = self->out->size;
    bl_json_escape(self->out, text);
    bool has_escapes = self->out->size - start != text.size;
    return self->style.is_escaped && has_escapes ? escape_printed(self, start) : reserve(self, 0);
}

BL_ALWAYS_INLINE uint8_t *print_string(printer *self, uint8_t *at, bl_span text,
                                       const punctuation *end)
{
    if (!use_budget(self, text.size))
        return NULL;
    at = put_punctuation(at, &self->style.quote);
    if (__builtin_expect(bl_copy_if_plain(at, text), 1))
        return put_punctuation(at + text.size, end);
    at = print_any_text(self, at, text);
    return at ? put_punctuation(at, end) : NULL;
}

/* NULL for an unknown one. */
static inline uint8_t *put_literal(uint8_t *out, uint8_t literal)
{
    if (literal == 2)
        return BL_PUT_LITERAL(out, "false");
    if (literal == 1)
        return BL_PUT_LITERAL(out, "true");
    return literal == 0 ? BL_PUT_LITERAL(out, "null") : NULL;
}

/* A literal or an integer of up to 32 bits. */
__attribute__((noinline)) static uint8_t *put_small(uint8_t *out, uint8_t type, uint32_t bits)
{
    if (type == LITERAL)
        return put_literal(out, (uint8_t)bits);
    int64_t number = type == INT16 ? (int16_t)bits : (int32_t)bits;
    if (type == UINT16 || type == UINT32)
        number = type == UINT16 ? (uint16_t)bits : bits;
    return bl_put_i64(out, number);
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
    for (const uint8_t *at = end; at-- > out;) {
        if (*at == '.' || *at == 'e')
            return end;
    }
    return BL_PUT_LITERAL(end, ".0");
}

BL_ALWAYS_INLINE uint8_t *put_scalar(uint8_t *out, uint8_t type, bl_reader *in)
{
    switch (type) {
    case LITERAL:
        return put_small(out, type, bl_reader_u8(in));
    case INT16:
    case UINT16:
        return put_small(out, type, bl_reader_u16(in));
    case INT32:
    case UINT32:
        return put_small(out, type, bl_reader_u32(in));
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

static uint8_t *print_exact_double(printer *self, uint8_t *at, double number)
{
    at = make_room(self, at, BL_EXACT_DOUBLE_ROOM);
    return at ? bl_put_exact_double(at, number) : NULL;
}

static uint8_t *print_opaque(printer *self, uint8_t *at, bl_reader in)
{
    uint8_t type = bl_reader_u8(&in);
    bl_reader bytes = bl_reader_over(read_counted(&in));
    size_t size = bl_reader_left(&bytes);
    at = make_room(self, at, bl_json_opaque_room(size));
    if (!at || bl_reader_overran(&in) || !use_budget(self, size))
        return NULL;
    size_t start = self->out->size;
    at = bl_put_json_opaque(at, self->style.spelling, type, &bytes);
    if (bl_reader_overran(&bytes))
        return NULL;
    bl_buffer_commit(self->out, at);
    return self->style.is_escaped ? escape_printed(self, start) : at;
}

/* Any value but a container or a string. */
static uint8_t *print_scalar(printer *self, uint8_t *at, uint8_t type, bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    if (type == OPAQUE)
        return print_opaque(self, at, in);
    if (type == DOUBLE && self->style.spelling == BL_SPELL_AS_JAVA)
        at = print_exact_double(self, at, read_double(&in));
    else
        at = put_scalar(at, type, &in);
    return bl_reader_overran(&in) ? NULL : at;
}

static inline uint32_t read_offset(bl_reader *in, size_t width)
{
    return width == 2 ? bl_reader_u16(in) : bl_reader_u32(in);
}

/* Offsets count from the container's start. */
BL_ALWAYS_INLINE uint8_t *print_key(printer *self, uint8_t *at, bl_span container, bl_reader *keys,
                                    size_t width)
{
    bl_span text;
    if (bl_reader_left(keys) < width + 2)
        return NULL;
    uint32_t offset = read_offset(keys, width);
    if (!bl_read_at(container, offset, bl_reader_u16(keys), &text))
        return NULL;
    return print_string(self, at, text, &self->style.key_end);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by BL_JSON_MAX_DEPTH */
BL_ALWAYS_INLINE uint8_t *print_value(printer *self, uint8_t *at, uint8_t type, bl_reader in)
{
    if (type <= LARGE_ARRAY)
        return print_container(self, at, type, bl_reader_rest(&in));
    if (type != STRING)
        return print_scalar(self, at, type, bl_reader_rest(&in));
    bl_span text = read_counted(&in);
    return bl_reader_overran(&in) ? NULL : print_string(self, at, text, &self->style.quote);
}

/* An entry holds a small value itself, and otherwise its offset. */
BL_ALWAYS_INLINE uint8_t *print_entry(printer *self, uint8_t *at, bl_span container,
                                      bl_reader *entries, size_t width)
{
    uint8_t type = bl_reader_u8(entries);
    bl_reader field = bl_reader_over(bl_reader_bytes(entries, width));
    if (type >= LITERAL && type <= (width == 4 ? UINT32 : UINT16))
        return put_small(at, type, read_offset(&field, width));
    bl_reader in = bl_reader_over(container);
    bl_reader_skip(&in, read_offset(&field, width));
    return bl_reader_overran(&in) ? NULL : print_value(self, at, type, in);
}

/* Inlined for each kind of container, so that its readers stay in registers. */
BL_ALWAYS_INLINE uint8_t *print_entries(printer *self, uint8_t *at, bl_span bytes, bool object,
                                        size_t width)
{
    bl_span container;
    bl_reader in = bl_reader_over(bytes);
    uint64_t count = read_offset(&in, width);
    if (!bl_read_at(bytes, 0, read_offset(&in, width), &container))
        return NULL;
    bl_reader keys = bl_reader_over(bl_reader_bytes(&in, object ? count * (width + 2) : 0));
    bl_reader entries = bl_reader_over(bl_reader_bytes(&in, count * (width + 1)));
    if (bl_reader_overran(&in) || bytes.size - bl_reader_left(&in) > container.size ||
        !use_budget(self, bl_reader_left(&entries)))
        return NULL;
    *at++ = object ? '{' : '[';
    while (bl_reader_left(&entries) > width) {
        if (__builtin_expect(at >= self->limit, 0) && !(at = make_room(self, at, 0)))
            return NULL;
        if (object && !(at = print_key(self, at, container, &keys, width)))
            return NULL;
        if (!(at = print_entry(self, at, container, &entries, width)))
            return NULL;
        if (bl_reader_left(&entries) > width)
            at = put_punctuation(at, &self->style.comma);
    }
    *at++ = object ? '}' : ']';
    return at;
}

static uint8_t *print_container(printer *self, uint8_t *at, uint8_t type, bl_span bytes)
{
    if (++self->depth > BL_JSON_MAX_DEPTH)
        return NULL;
    if (type == SMALL_OBJECT)
        at = print_entries(self, at, bytes, true, 2);
    else if (type == SMALL_ARRAY)
        at = print_entries(self, at, bytes, false, 2);
    else
        at = print_entries(self, at, bytes, type == LARGE_OBJECT, 4);
    if (at)
        self->depth--;
    return at;
}
/* NOLINTEND(misc-no-recursion) */

static bl_status fail_document(const printer *self, bl_error *err)
{
    if (self->out->failed)
        return bl_fail_memory(err);
    if (self->depth > BL_JSON_MAX_DEPTH)
        return bl_fail(err, BL_BLOCKED, "a JSON document nests deeper than the limit of %d levels",
                       BL_JSON_MAX_DEPTH);
    return bl_fail(err, BL_CORRUPT, "a JSON document is malformed");
}

BL_ALWAYS_INLINE bl_status print(bl_span document, const print_style *style, bl_buffer *out,
                                 bl_error *err)
{
    printer self = {.style = *style, .out = out, .budget = document.size, .is_ascii = true};
    bl_reader in = bl_reader_over(document);
    size_t start = out->size;
    if (document.size == 0) {
        bl_buffer_text(out, style == &as_java ? "" : "null");
        return bl_buffer_check(out, err);
    }
    uint8_t type = bl_reader_u8(&in);
    uint8_t *end = reserve(&self, 0);
    end = end ? print_value(&self, end, type, in) : NULL;
    if (!end || out->failed)
        return fail_document(&self, err);
    bl_buffer_commit(out, end);
    return self.is_ascii ? BL_OK : bl_utf8_repair(out, start, err);
}

bl_status bl_json_print(bl_span document, bl_buffer *out, bl_error *err)
{
    return print(document, &as_server, out, err);
}

bl_status bl_json_print_escaped(bl_span document, bl_buffer *out, bl_error *err)
{
    return print(document, &escaped, out, err);
}

bl_status bl_json_print_typed(bl_span document, bl_buffer *out, bl_error *err)
{
    return print(document, &typed, out, err);
}

bl_status bl_json_print_java_style(bl_span document, bl_buffer *out, bl_error *err)
{
    size_t start = out->size;
    bl_status status = print(document, &as_java, out, err);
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
