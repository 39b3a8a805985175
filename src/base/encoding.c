#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "base/reader.h"

typedef struct signature {
    uint16_t bytes; /* the file's first two, under `mask` */
    uint16_t mask;
    size_t least_size;
    const char *charset;
} signature;

/* Without a byte order mark, UTF-16 shows by the zero byte in its first character. */
static const signature utf16_signatures[] = {
    {0xfffe, 0xffff, 2, "UTF-16"},
    {0xfeff, 0xffff, 2, "UTF-16"},
    {0x0000, 0x00ff, 4, "UTF-16LE"},
    {0x0000, 0xff00, 4, "UTF-16BE"},
};

static const char utf8_mark[] = "\xef\xbb\xbf";
static const char replacement[] = "\xef\xbf\xbd";

/* `out` has room for the result. Returns the number of invalid code units. */
static size_t run_iconv(iconv_t converter, size_t unit_size, bl_span bytes, bl_buffer *out)
{
    size_t invalid = 0;
    for (bl_reader in = bl_reader_over(bytes); bl_reader_left(&in) > 0;) {
        char *to = (char *)out->data + out->size;
        char *from = (char *)in.at;
        size_t room = out->capacity - out->size;
        size_t left = bl_reader_left(&in);
        (void)iconv(converter, &from, &left, &to, &room);
        out->size = out->capacity - room;
        if (left == 0)
            break;
        bl_reader_skip(&in, bl_reader_left(&in) - left + unit_size);
        bl_buffer_text(out, replacement);
        invalid++;
    }
    return invalid;
}

static bl_status convert(const char *from, size_t unit_size, const char *to, bl_span bytes,
                         bl_decoded *out, bl_error *err)
{
    /* No code unit takes more than three bytes in the result. */
    if (!bl_buffer_reserve(&out->storage, 3 * (bytes.size / unit_size + 1)))
        return bl_fail_memory(err);
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return bl_fail_errno(err, BL_FAILED, errno, "iconv cannot convert %s to %s", from, to);
    size_t incomplete = bytes.size % unit_size;
    bytes.size -= incomplete;
    out->invalid = run_iconv(converter, unit_size, bytes, &out->storage) + incomplete;
    out->text = bl_buffer_view(&out->storage);
    iconv_close(converter);
    return BL_OK;
}

/* NULL unless the bytes are UTF-16. */
static const char *utf16_charset(bl_span bytes)
{
    bl_reader in = bl_reader_over(bytes);
    uint64_t start = bl_reader_be(&in, 2);
    for (size_t i = 0; start != 0 && i < BL_COUNT(utf16_signatures); i++) {
        const signature *row = &utf16_signatures[i];
        if ((start & row->mask) == row->bytes && bytes.size >= row->least_size)
            return row->charset;
    }
    return NULL;
}

bl_status bl_decode_file(bl_span bytes, bl_decoded *out, bl_error *err)
{
    const char *charset = utf16_charset(bytes);
    out->text = bytes;
    if (charset && convert(charset, 2, "UTF-8", bytes, out, err) != BL_OK)
        return bl_failure(err);
    bl_reader in = bl_reader_over(out->text);
    while (bl_span_starts_with(bl_span_of(in.at, bl_reader_left(&in)), utf8_mark))
        bl_reader_skip(&in, strlen(utf8_mark));
    out->text = bl_reader_rest(&in);
    return BL_OK;
}

bl_status bl_decode_utf16(bl_span bytes, bl_buffer *out, bl_error *err)
{
    bl_decoded decoded = {0};
    bl_status status = convert("UTF-16BE", 2, "UTF-8", bytes, &decoded, err);
    if (status == BL_OK && decoded.text.data)
        bl_buffer_span(out, decoded.text);
    bl_secret_clear(&decoded.storage);
    return status;
}

bl_status bl_encoding_of(bl_span part, bl_encoding *out, bl_error *err)
{
    size_t non_ascii = 0;
    for (bl_reader in = bl_reader_over(part); bl_reader_left(&in) > 0;)
        non_ascii += bl_reader_u8(&in) >= 0x80;
    /* Only the count matters. With UTF-8 as the target, glibc accepts codes past U+10FFFF. */
    bl_decoded trial = {0};
    bl_status status = non_ascii > 0 ? convert("UTF-8", 1, "UTF-16LE", part, &trial, err) : BL_OK;
    if (trial.invalid == 0)
        *out = BL_ENCODING_UTF8;
    else
        *out = trial.invalid == non_ascii ? BL_ENCODING_LATIN1 : BL_ENCODING_MIXED;
    bl_secret_clear(&trial.storage);
    return status;
}
