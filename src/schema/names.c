#include "schema/names.h"

#include <stdlib.h>

#include "base/reader.h"
#include "value/utf8.h"

/* Capitals from `first` to `last`, `step` apart, each `shift` below its small letter. */
static const struct {
    int32_t first, last, step, shift;
} capitals[] = {
    {0x00c0, 0x00d6, 1, 32},   {0x00d8, 0x00de, 1, 32}, {0x0100, 0x012e, 2, 1},
    {0x0132, 0x0136, 2, 1},    {0x0139, 0x0147, 2, 1},  {0x014a, 0x0176, 2, 1},
    {0x0178, 0x0178, 1, -121}, {0x0179, 0x017d, 2, 1},  {0x01a0, 0x01a4, 2, 1},
    {0x01af, 0x01af, 1, 1},    {0x01cd, 0x01db, 2, 1},  {0x01de, 0x01ee, 2, 1},
    {0x01f8, 0x021e, 2, 1},    {0x0386, 0x0386, 1, 38}, {0x0388, 0x038a, 1, 37},
    {0x038c, 0x038c, 1, 64},   {0x038e, 0x038f, 1, 63}, {0x0391, 0x03ab, 1, 32},
    {0x0400, 0x040f, 1, 80},   {0x0410, 0x042f, 1, 32}, {0x0460, 0x0480, 2, 1},
    {0x048c, 0x04be, 2, 1},    {0x04d0, 0x04f8, 2, 1},  {0x0531, 0x0556, 1, 48},
    {0x1e00, 0x1e94, 2, 1},    {0x1ea0, 0x1ef8, 2, 1},  {0xff21, 0xff3a, 1, 32},
};

const bl_charset *bl_charset_named(const char *name)
{
    return bl_charset_by_name(bl_span_text(name));
}

int32_t bl_text_next(bl_span *text)
{
    bl_reader in = bl_reader_over(*text);
    size_t size = bl_reader_peek(&in) < 0x80 ? 1 : bl_utf8_character_size(*text);
    int32_t character = bl_reader_u8(&in);
    if (size > 1)
        character &= 0x7f >> size;
    for (size_t i = 1; i < size; i++)
        character = character << 6 | (bl_reader_u8(&in) & 0x3f);
    *text = bl_reader_rest(&in);
    return size > 0 ? character : -1;
}

void bl_text_to_utf8(const bl_charset *charset, bl_span text, bl_buffer *out)
{
    bl_error ignored;
    if (!charset || bl_charset_is_binary(charset))
        charset = bl_charset_named("utf8mb4");
    if (text.size > 0 && bl_charset_to_utf8(charset, text, out, &ignored) != BL_OK)
        out->failed = true;
}

int32_t bl_to_lower(int32_t character)
{
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
    for (size_t i = 0; i < BL_COUNT(capitals); i++) {
        if (character >= capitals[i].first && character <= capitals[i].last &&
            (character - capitals[i].first) % capitals[i].step == 0)
            return character + capitals[i].shift;
    }
    return character;
}

bool bl_name_equal(const char *a, const char *b)
{
    bl_span left = bl_span_text(a);
    bl_span right = bl_span_text(b);
    if (left.size != right.size)
        return false;
    while (left.size > 0 && right.size > 0) {
        if (bl_to_lower(bl_text_next(&left)) != bl_to_lower(bl_text_next(&right)))
            return false;
    }
    return left.size == right.size;
}

void bl_name_fold(char *name)
{
    size_t size = strlen(name);
    bl_span rest = bl_span_of(name, size);
    while (rest.size > 0) {
        uint8_t *at = (uint8_t *)name + (size - rest.size);
        int32_t character = bl_text_next(&rest);
        if (character >= 0)
            bl_put_utf8(at, (uint32_t)bl_to_lower(character));
    }
}

bool bl_replace_name(char **name, const char *text)
{
    char *copy = strdup(text);
    if (!copy)
        return false;
    free(*name);
    *name = copy;
    return true;
}
