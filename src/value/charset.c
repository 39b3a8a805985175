#include "value/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/reader.h"
#include "value/escape.h"
#include "value/utf8.h"

enum {
    UNKNOWN = '?',
    PIECE_CHARACTERS = 1024
};

/* How bytes make up characters. */
typedef enum scheme {
    SCHEME_UTF8,
    SCHEME_UTF16,
    SCHEME_UTF16LE,
    SCHEME_UTF32,
    SCHEME_SINGLE,
    SCHEME_DOUBLE,
    SCHEME_SHIFT_JIS,
    SCHEME_EUC_JP,
    SCHEME_GB18030
} scheme;

/* Ranges that the servers convert unlike iconv, to consecutive code points or all to UNKNOWN. */
typedef struct exception {
    uint32_t first;
    uint32_t last;
    uint32_t point;
} exception;

struct bl_charset {
    const char *name;
    scheme scheme;
    unsigned max_bytes;
    const uint16_t *points; /* of a single-byte set, from the byte `first_mapped` on */
    unsigned first_mapped;
    const char *iconv_name;
    const exception *exceptions;
    size_t exception_count;
};

typedef struct collation_run {
    uint16_t first;
    uint16_t last;
    uint8_t charset;
} collation_run;

/* The weights of neighbouring characters, each `step` above the last. */
typedef struct weight_run {
    uint16_t first;
    uint16_t last;
    uint16_t weight;
    uint8_t step;
} weight_run;

#include "value/charset_tables.inc"

typedef struct bl_multibyte_cache {
    struct bl_multibyte_cache *next;
    const bl_charset *charset;
    iconv_t handle;
    uint16_t points[0x8000]; /* of two-byte characters; 0 until looked up */
} multibyte_cache;

const bl_charset *bl_charset_by_name(bl_span name)
{
    if (bl_span_is_nocase(name, "utf8"))
        name = bl_span_text("utf8mb3");
    for (size_t i = 0; i < BL_COUNT(charsets); i++) {
        if (bl_span_is_nocase(name, charsets[i].name))
            return &charsets[i];
    }
    return NULL;
}

const bl_charset *bl_charset_by_collation_id(uint32_t id)
{
    /* The generator checks that no id means different sets on the two servers. */
    for (size_t i = 0; i < BL_COUNT(collations) && id >= collations[i].first; i++) {
        if (id <= collations[i].last)
            return &charsets[collations[i].charset];
    }
    return NULL;
}

int32_t bl_general_weight(int32_t character)
{
    for (size_t i = 0; i < BL_COUNT(weights) && character >= weights[i].first; i++) {
        if (character <= weights[i].last)
            return weights[i].weight + weights[i].step * (character - weights[i].first);
    }
    return character;
}

const char *bl_charset_name(const bl_charset *charset)
{
    return charset->name;
}

bool bl_charset_is_binary(const bl_charset *charset)
{
    return charset && charset->scheme == SCHEME_UTF8 && charset->max_bytes == 1;
}

unsigned bl_charset_max_bytes(const bl_charset *charset)
{
    return charset->max_bytes;
}

bool bl_charset_needs_no_conversion(const bl_charset *charset, bl_span text)
{
    if (charset->scheme == SCHEME_UTF8)
        return bl_utf8_valid(text);
    bool extends_ascii = charset->iconv_name || charset->first_mapped > 0;
    return extends_ascii && bl_is_ascii(text);
}

static uint32_t next_utf8_surrogate(bl_reader *in)
{
    bl_reader ahead = *in;
    uint32_t bytes = (uint32_t)bl_reader_be(&ahead, 3);
    if ((bytes & 0xffe0c0) != 0xeda080)
        return 0;
    *in = ahead;
    return 0xd000 | (bytes >> 2 & 0xfc0) | (bytes & 0x3f);
}

static uint32_t next_unit(scheme form, bl_reader *in)
{
    if (form == SCHEME_UTF8)
        return next_utf8_surrogate(in);
    return (uint32_t)(form == SCHEME_UTF16 ? bl_reader_be(in, 2) : bl_reader_le(in, 2));
}

static uint32_t next_utf16(scheme form, bl_reader *in)
{
    uint32_t high = next_unit(form, in);
    bl_reader ahead = *in;
    uint32_t low = next_unit(form, &ahead);
    if ((high & 0xfc00) != 0xd800 || (low & 0xfc00) != 0xdc00)
        return bl_reader_overran(in) ? UNKNOWN : high;
    *in = ahead;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static uint32_t next_utf8(bl_reader *in)
{
    static const uint8_t lead_bits[] = {0, 0x7f, 0x1f, 0x0f, 0x07};
    size_t size = bl_utf8_character_size(bl_span_of(in->at, bl_reader_left(in)));
    if (size == 0) {
        uint32_t surrogate = next_utf16(SCHEME_UTF8, in);
        bl_reader_skip(in, surrogate == 0);
        return surrogate == 0 ? UNKNOWN : surrogate;
    }
    uint32_t point = bl_reader_u8(in) & lead_bits[size];
    while (--size > 0)
        point = point << 6 | (bl_reader_u8(in) & 0x3fU);
    return point;
}

static size_t multibyte_size(scheme form, bl_reader in)
{
    uint8_t lead = bl_reader_u8(&in);
    uint8_t second = bl_reader_u8(&in);
    if (lead <= 0x80 || (form == SCHEME_SHIFT_JIS && lead >= 0xa0 && lead <= 0xdf))
        return 1;
    if (form == SCHEME_GB18030 && bl_is_digit(second))
        return bl_reader_left(&in) >= 2 ? 4 : 1;
    if (second < 0x40)
        return 1;
    return form == SCHEME_EUC_JP && lead == 0x8f && bl_reader_left(&in) > 0 ? 3 : 2;
}

/* Beyond the basic plane, GB 18030 encodes the code point as a mixed-radix number. */
static uint32_t gb18030_supplementary(uint32_t code)
{
    uint32_t tens = ((code >> 24) - 0x90) * 10 + ((code >> 16 & 0xff) - '0');
    uint32_t index = (tens * 126 + ((code >> 8 & 0xff) - 0x81)) * 10 + ((code & 0xff) - '0');
    return index <= 0xfffff ? 0x10000 + index : UNKNOWN;
}

static int compare_exception(const void *key, const void *item)
{
    uint32_t code = *(const uint32_t *)key;
    const exception *run = item;
    return (code > run->last) - (code < run->first);
}

static uint32_t look_up(const multibyte_cache *cache, uint32_t code, size_t size)
{
    const bl_charset *charset = cache->charset;
    const exception *run = NULL;
    if (code >= 0x90000000)
        return gb18030_supplementary(code);
    if (charset->exceptions)
        run = bsearch(&code, charset->exceptions, charset->exception_count, sizeof *run,
                      compare_exception);
    if (run)
        return run->point == UNKNOWN ? UNKNOWN : run->point + (code - run->first);

    uint32_t bytes = htobe32(code);
    uint32_t point = 0;
    char *source = (char *)&bytes + (sizeof bytes - size);
    char *target = (char *)&point;
    size_t room = sizeof point;
    if (iconv(cache->handle, &source, &size, &target, &room) == (size_t)-1 || room > 0)
        return UNKNOWN;
    return le32toh(point);
}

static uint32_t next_multibyte(multibyte_cache *cache, bl_reader *in)
{
    size_t size = multibyte_size(cache->charset->scheme, *in);
    uint32_t code = (uint32_t)bl_reader_be(in, size);
    bool is_katakana = cache->charset->scheme == SCHEME_SHIFT_JIS && code >= 0xa1 && code <= 0xdf;
    if (size == 1 && !is_katakana)
        return code < 0x80 ? code : UNKNOWN;
    if (size != 2)
        return look_up(cache, code, size);
    uint16_t *known = &cache->points[code & 0x7fff];
    uint32_t point = *known != 0 ? *known : look_up(cache, code, size);
    if (point <= UINT16_MAX)
        *known = (uint16_t)point;
    return point;
}

static uint32_t next_point(const bl_charset *charset, multibyte_cache *cache, bl_reader *in)
{
    uint32_t code;
    if (cache)
        return next_multibyte(cache, in);
    switch (charset->scheme) {
    case SCHEME_SINGLE:
        code = bl_reader_u8(in);
        return code < charset->first_mapped ? code : charset->points[code - charset->first_mapped];
    case SCHEME_UTF8:
        return next_utf8(in);
    case SCHEME_UTF32:
        code = (uint32_t)bl_reader_be(in, 4);
        return bl_reader_overran(in) || code > 0x10ffff ? UNKNOWN : code;
    default:
        return next_utf16(charset->scheme, in);
    }
}

static bl_status find_cache(bl_converter *converter, const bl_charset *charset,
                            multibyte_cache **out, bl_error *err)
{
    for (*out = converter->caches; *out; *out = (*out)->next) {
        if ((*out)->charset == charset)
            return BL_OK;
    }
    multibyte_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return bl_fail_memory(err);
    cache->handle = iconv_open("UTF-32LE", charset->iconv_name);
    if ((intptr_t)cache->handle == -1) {
        int number = errno;
        free(cache);
        return bl_fail_errno(err, BL_BLOCKED, number,
                             "%s text needs the C library's iconv module for %s; install it",
                             charset->name, charset->iconv_name);
    }
    cache->charset = charset;
    cache->next = converter->caches;
    converter->caches = cache;
    *out = cache;
    return BL_OK;
}

void bl_converter_clear(bl_converter *converter)
{
    while (converter->caches) {
        multibyte_cache *cache = converter->caches;
        converter->caches = cache->next;
        iconv_close(cache->handle);
        free(cache);
    }
}

bl_status bl_converter_to_utf8(bl_converter *converter, const bl_charset *charset, bl_span text,
                               bl_buffer *out, bl_error *err)
{
    multibyte_cache *cache = NULL;
    bl_status status = charset->iconv_name ? find_cache(converter, charset, &cache, err) : BL_OK;
    if (status != BL_OK)
        return status;
    bl_reader in = bl_reader_over(text);
    while (bl_reader_left(&in) > 0) {
        uint8_t *at = bl_buffer_reserve(out, 4 * (size_t)PIECE_CHARACTERS);
        if (!at)
            break;
        for (size_t i = 0; i < PIECE_CHARACTERS && bl_reader_left(&in) > 0; i++)
            at = bl_put_utf8(at, next_point(charset, cache, &in));
        bl_buffer_commit(out, at);
    }
    return bl_buffer_check(out, err);
}

bl_status bl_charset_to_utf8(const bl_charset *charset, bl_span text, bl_buffer *out, bl_error *err)
{
    if (bl_charset_needs_no_conversion(charset, text)) {
        bl_buffer_span(out, text);
        return bl_buffer_check(out, err);
    }
    bl_converter converter = {0};
    bl_status status = bl_converter_to_utf8(&converter, charset, text, out, err);
    bl_converter_clear(&converter);
    return status;
}

bl_status bl_utf8_repair(bl_buffer *text, size_t start, bl_error *err)
{
    if (text->failed || text->size == start)
        return bl_buffer_check(text, err);
    bl_span tail = bl_span_of(text->data + start, text->size - start);
    if (bl_utf8_valid(tail))
        return BL_OK;
    bl_buffer repaired = {0};
    bl_status status =
        bl_charset_to_utf8(bl_charset_by_name(bl_span_text("utf8mb4")), tail, &repaired, err);
    text->size = start;
    bl_buffer_span(text, bl_buffer_view(&repaired));
    bl_buffer_clear(&repaired);
    return status != BL_OK ? status : bl_buffer_check(text, err);
}
