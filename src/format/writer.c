#include "format/writer.h"

#include <libdeflate.h>

#include "value/text.h"

enum {
    WRAPPER_ROOM = 16
};

/* The fast path. Returns false, and adds nothing, if the name is not ASCII or needs escaping. */
static bool write_plain_name(bl_buffer *out, bl_span name)
{
    uint8_t *room = bl_buffer_reserve(out, name.size + 2);
    if (!room)
        return false;
    for (size_t at = 0; at < name.size; at += 8) {
        size_t size = name.size - at < 8 ? name.size - at : 8;
        uint64_t word = bl_copy_word(room + 1 + at, name.data + at, size);
        if (bl_word_needs_escape(word) || (word & 0x8080808080808080) != 0)
            return false;
    }
    bl_buffer_commit(out, bl_put_quote(bl_put_quote(room) + name.size));
    return true;
}

static void write_repaired(bl_buffer *out, bl_span text)
{
    size_t start = out->size;
    bl_error ignored;
    bl_json_string(out, text);
    if (bl_utf8_repair(out, start, &ignored) != BL_OK)
        out->failed = true;
}

void bl_write_name(bl_buffer *out, const char *text)
{
    if (!text) {
        bl_buffer_text(out, "null");
        return;
    }
    bl_span name = bl_span_text(text);
    if (!write_plain_name(out, name))
        write_repaired(out, name);
}

void bl_write_number(bl_buffer *out, uint64_t number)
{
    uint8_t *room = bl_buffer_reserve(out, BL_NUMBER_ROOM);
    if (room)
        bl_buffer_commit(out, bl_put_u64(room, number));
}

void bl_write_cursor(bl_buffer *out, const bl_change *change)
{
    bl_buffer_text(out, bl_cursor_file(change));
    bl_buffer_byte(out, ':');
    bl_write_number(out, change->cursor_offset);
    bl_buffer_byte(out, ':');
    bl_write_number(out, change->cursor_index);
}

void bl_write_origin(bl_buffer *out, const bl_change *change)
{
    bl_buffer_text(out, change->thread_id != 0 ? ",\"thread\":" : ",\"thread\":null");
    if (change->thread_id != 0)
        bl_write_number(out, change->thread_id);
    if (!bl_op_is_row(change->op) || change->query.size == 0)
        return;
    bl_buffer_text(out, ",\"query\":");
    write_repaired(out, change->query);
}

static bool is_legal_in_topic(uint8_t byte)
{
    return bl_is_letter(byte) || bl_is_digit(byte) || byte == '.' || byte == '_' || byte == '-';
}

static void add_to_topic(bl_buffer *out, const char *text)
{
    for (; *text && out->size < BL_MAX_TOPIC_SIZE; text++) {
        uint8_t byte = (uint8_t)*text;
        bool continues_character = (byte & 0xc0) == 0x80;
        if (!continues_character)
            bl_buffer_byte(out, is_legal_in_topic(byte) ? byte : '_');
    }
}

void bl_set_topic(bl_buffer *out, const char *prefix, const char *first, const char *second)
{
    bl_buffer_reset(out);
    add_to_topic(out, prefix);
    add_to_topic(out, ".");
    add_to_topic(out, first);
    if (second) {
        add_to_topic(out, ".");
        add_to_topic(out, second);
    }
}

static bool is_valid_in_topic(const char *name)
{
    while (*name != '.' && is_legal_in_topic((uint8_t)*name))
        name++;
    return *name == '\0';
}

void bl_set_table_topic(bl_buffer *out, const char *prefix, const char *db, const char *table)
{
    const size_t longest_stem = BL_MAX_TOPIC_SIZE - strlen("-01234567");
    bl_set_topic(out, prefix, db, table);
    if (is_valid_in_topic(db) && is_valid_in_topic(table) && out->size < BL_MAX_TOPIC_SIZE)
        return;
    uint32_t checksum = libdeflate_crc32(0, db, strlen(db) + 1);
    if (out->size > longest_stem)
        out->size = longest_stem;
    bl_buffer_printf(out, "-%08" PRIx32, libdeflate_crc32(checksum, table, strlen(table)));
}

static size_t long_text_room(bl_span text)
{
    size_t room = text.size + BL_ESCAPE_SLACK;
    size_t at = 0;
    /* Blocks of a fixed size, which compilers turn into vector code. */
    for (; text.size - at >= 128; at += 128) {
        uint8_t escapes = 0;
        for (size_t i = 0; i < 128; i++) {
            uint8_t byte = text.data[at + i];
            escapes = (uint8_t)(escapes + ((byte < 0x20) | (byte == '"') | (byte == '\\')));
        }
        room += (size_t)escapes * (BL_ESCAPE_GROWTH - 1);
    }
    return room + bl_escaped_room(text.size - at);
}

size_t bl_json_bytes_room(const bl_value *value)
{
    if (value->type != BL_VALUE_TEXT && value->type != BL_VALUE_JSON)
        return WRAPPER_ROOM + bl_value_text_room(value);
    if (value->bytes.size < BL_MEASURED_FROM)
        return WRAPPER_ROOM + bl_escaped_room(value->bytes.size);
    return WRAPPER_ROOM + long_text_room(value->bytes);
}

/* Escapes control characters, which MySQL 5.7 leaves raw in the JSON that a snapshot reads. */
static uint8_t *put_nested(uint8_t *out, bl_span document)
{
    for (size_t i = 0; i < document.size; i++) {
        if (document.data[i] < 0x20)
            out = bl_put_escaped(out, bl_span_of(document.data + i, 1));
        else
            *out++ = document.data[i];
    }
    return out;
}

uint8_t *bl_put_json_value_slow(uint8_t *out, const bl_value *value)
{
    switch (value->type) {
    case BL_VALUE_ABSENT:
    case BL_VALUE_NULL:
        return BL_PUT_LITERAL(out, "null");
    case BL_VALUE_FLOAT:
        return bl_put_json_float(out, value->single);
    case BL_VALUE_JSON:
        return put_nested(out, value->bytes);
    case BL_VALUE_JSON_DIFF:
        out = bl_put_value_text(BL_PUT_LITERAL(out, "{\"json_diff\":"), value);
        return BL_PUT_LITERAL(out, "}");
    case BL_VALUE_RAW:
        out = bl_put_value_text(BL_PUT_LITERAL(out, "{\"base64\":\""), value);
        return BL_PUT_LITERAL(out, "\"}");
    case BL_VALUE_GEOMETRY:
    case BL_VALUE_VECTOR:
        return bl_put_value_text(out, value);
    default:
        return bl_put_quote(bl_put_value_text(bl_put_quote(out), value));
    }
}

void bl_write_json_value(bl_buffer *out, const bl_value *value, bool nest_json)
{
    uint8_t *room = bl_buffer_reserve(out, bl_json_value_room(value));
    if (room)
        bl_buffer_commit(out, bl_put_json_value(room, value, nest_json));
}
