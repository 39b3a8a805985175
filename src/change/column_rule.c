#include "change/column_rule.h"

void bl_column_rule_apply_globs(const bl_column_rule *rule, bl_value *value)
{
    if (rule->excluded)
        value->type = BL_VALUE_ABSENT;
    else if (rule->masked && value->type != BL_VALUE_ABSENT && value->type != BL_VALUE_NULL)
        *value = (bl_value){.type = BL_VALUE_TEXT, .bytes = bl_span_text("****")};
}

/* Connectors count UTF-16 code units, so a character of four bytes counts twice. */
static size_t size_of_first_units(bl_span text, int64_t units)
{
    size_t size = 0;
    for (; size < text.size; size++) {
        uint8_t byte = text.data[size];
        bool starts_character = (byte & 0xc0) != 0x80;
        if (starts_character)
            units -= byte >= 0xf0 ? 2 : 1;
        if (units < 0)
            break;
    }
    return size;
}

static void truncate_value(bl_value *value, int64_t length)
{
    bool is_binary = value->type == BL_VALUE_BINARY || value->type == BL_VALUE_RAW;
    if (value->type == BL_VALUE_TEXT)
        value->bytes.size = size_of_first_units(value->bytes, length);
    else if (is_binary && value->bytes.size > (size_t)length)
        value->bytes.size = (size_t)length;
}

/* A value that cannot be hashed is left out. */
static void hash_value(const bl_column_rule *rule, bl_value *value, uint8_t *room)
{
    if (value->type == BL_VALUE_NULL)
        return;
    bl_span digits = bl_column_hash(rule->hash, value->bytes, room);
    digits.size = digits.size < rule->hash_length ? digits.size : rule->hash_length;
    *value = (bl_value){.type = digits.data ? BL_VALUE_TEXT : BL_VALUE_ABSENT, .bytes = digits};
}

void bl_column_rule_apply_patterns(const bl_column_rule *rule, bl_value *value,
                                   uint8_t room[BL_COLUMN_HASH_ROOM])
{
    if (rule->omitted || value->type == BL_VALUE_ABSENT)
        value->type = BL_VALUE_ABSENT;
    else if (rule->mask)
        *value = (bl_value){.type = BL_VALUE_TEXT,
                            .bytes = bl_span_of(rule->mask, (size_t)rule->mask_length)};
    else if (rule->hash)
        hash_value(rule, value, room);
    else if (rule->max_length != BL_NO_LENGTH)
        truncate_value(value, rule->max_length);
}

void bl_column_rule_apply_to_default(const bl_column_rule *rule, bl_value *value, bl_buffer *own)
{
    uint8_t room[BL_COLUMN_HASH_ROOM];
    bl_column_rule_apply_patterns(rule, value, room);
    if (value->type != BL_VALUE_TEXT || value->bytes.data != room)
        return;
    own->size = 0;
    bl_buffer_span(own, value->bytes);
    value->bytes = bl_buffer_view(own);
}
