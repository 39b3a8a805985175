#include "binlog/rows_strings.h"

#include <libdeflate.h>

#include "base/reader.h"
#include "value/address.h"
#include "value/escape.h"
#include "value/utf8.h"

enum {
    ZLIB_METHOD = 8,
    NO_ZLIB_WRAPPER = 0x08,
    MAX_DEFLATE_RATIO = 1032
};

void bl_string_decoder_clear(bl_string_decoder *decoder)
{
    bl_converter_clear(&decoder->converter);
    bl_buffer_clear(&decoder->work);
    libdeflate_free_decompressor(decoder->inflater);
    decoder->inflater = NULL;
}

static bl_status set_value(bl_value *out, bl_value_type type, bl_span bytes)
{
    out->type = type;
    out->bytes = bytes.data ? bytes : bl_span_text("");
    return BL_OK;
}

static bl_status set_value_from_buffer(bl_value *out, bl_value_type type, const bl_buffer *own,
                                       bl_error *err)
{
    set_value(out, type, bl_buffer_view(own));
    return bl_buffer_check(own, err);
}

/*
 * MariaDB's header byte is 0 for an uncompressed value, or holds the method and the length's size.
 */
static bl_status inflate_column(bl_string_decoder *decoder, const bl_column_plan *column,
                                bl_span *bytes, bl_buffer *own, bl_error *err)
{

    bl_reader in = bl_reader_over(*bytes);
    uint8_t header = (uint8_t)bl_reader_le(&in, 1);
    uint64_t size = bl_reader_be(&in, header & 0x07);
    *bytes = bl_reader_rest(&in);
    if (header == 0)
        return BL_OK;
    if (header >> 4 != ZLIB_METHOD || size > column->length ||
        size / MAX_DEFLATE_RATIO > bytes->size)
        return bl_fail(err, BL_CORRUPT, "a compressed value has an impossible header");
    if (size > BL_MAX_INFLATED_COLUMN)
        return bl_fail(err, BL_BLOCKED, "a compressed value is larger than the limit of 1 GiB");
    if (!decoder->inflater)
        decoder->inflater = libdeflate_alloc_decompressor();
    uint8_t *room = bl_buffer_reserve(own, (size_t)size);
    if (!decoder->inflater || !room)
        return bl_fail_memory(err);
    enum libdeflate_result result =
        (header & NO_ZLIB_WRAPPER ? libdeflate_deflate_decompress : libdeflate_zlib_decompress)(
            decoder->inflater, bytes->data, bytes->size, room, (size_t)size, NULL);
    if (result != LIBDEFLATE_SUCCESS)
        return bl_fail(err, BL_CORRUPT, "a compressed value does not inflate");
    own->size = (size_t)size;
    *bytes = bl_buffer_view(own);
    return BL_OK;
}

static bl_status decode_text(bl_string_decoder *decoder, const bl_column_plan *column,
                             bl_span bytes, bl_buffer *own, bl_value *out, bl_error *err)
{
    if (!bl_charset_needs_no_conversion(column->charset, bytes)) {
        if (own->size > 0) {
            /* Swap buffers: `own` holds the inflated input, and must receive the output. */
            bl_buffer inflated = *own;
            *own = decoder->work;
            decoder->work = inflated;
            bl_buffer_reset(own);
        }
        bl_status status =
            bl_converter_to_utf8(&decoder->converter, column->charset, bytes, own, err);
        if (status != BL_OK)
            return status;
        bytes = bl_buffer_view(own);
    }
    /* A session with PAD_CHAR_TO_FULL_LENGTH logs the padding. */
    while (column->padded && bytes.size > 0 && bytes.data[bytes.size - 1] == ' ')
        bytes.size--;
    return set_value(out, BL_VALUE_TEXT, bytes);
}

/* With a zero byte, ASCII-looking text may be UTF-16 or UTF-32. */
static bl_status decode_ascii(bl_span bytes, bl_value *out, bl_error *err)
{
    if (bl_is_ascii(bytes) && (bytes.size == 0 || !memchr(bytes.data, 0, bytes.size)))
        return set_value(out, BL_VALUE_TEXT, bytes);
    return bl_fail(err, BL_BLOCKED,
                   "the text is not plain ASCII, and its character set is not known. Give the "
                   "table's definition with --schema");
}

/* The log leaves out a BINARY value's trailing zero bytes. */
static bl_status decode_binary(const bl_column_plan *column, bl_span bytes, bl_buffer *own,
                               bl_value *out, bl_error *err)
{
    if (!column->padded || bytes.size >= column->length)
        return set_value(out, BL_VALUE_BINARY, bytes);
    uint8_t *room = bl_buffer_reserve(own, column->length);
    if (room) {
        memset(bl_put_bytes(room, bytes.data, bytes.size), 0, column->length - bytes.size);
        own->size = column->length;
    }
    return set_value_from_buffer(out, BL_VALUE_BINARY, own, err);
}

static bl_status decode_address(bl_decode_as decode_as, bl_span bytes, bl_buffer *own,
                                bl_value *out, bl_error *err)
{
    uint8_t whole[16] = {0};
    if (bytes.size > (decode_as == BL_READ_INET4 ? 4 : sizeof whole))
        return bl_fail(err, BL_CORRUPT, "the value is too long for its type");
    memcpy(whole, bytes.data, bytes.size);
    uint8_t *room = bl_buffer_reserve(own, BL_ADDRESS_ROOM);
    if (!room)
        return bl_fail_memory(err);
    if (decode_as == BL_READ_UUID)
        bl_buffer_commit(own, bl_put_uuid(room, whole));
    else if (decode_as == BL_READ_INET4)
        bl_buffer_commit(own, bl_put_inet4(room, whole));
    else
        bl_buffer_commit(own, bl_put_inet6(room, whole));
    return set_value_from_buffer(out, BL_VALUE_TEXT, own, err);
}

bl_status bl_string_decode(bl_string_decoder *decoder, const bl_column_plan *column, bl_span bytes,
                           bl_buffer *own, bl_value *out, bl_error *err)
{
    bl_status status =
        column->compressed ? inflate_column(decoder, column, &bytes, own, err) : BL_OK;
    if (status != BL_OK)
        return status;
    switch (column->decode_as) {
    case BL_READ_TEXT:
        return decode_text(decoder, column, bytes, own, out, err);
    case BL_READ_ASCII:
        return decode_ascii(bytes, out, err);
    case BL_READ_RAW:
        return set_value(out, bl_utf8_valid(bytes) ? BL_VALUE_TEXT : BL_VALUE_RAW, bytes);
    case BL_READ_BINARY:
        return decode_binary(column, bytes, own, out, err);
    case BL_READ_GEOMETRY:
        /* A NOT NULL column that was never set holds no bytes at all. */
        if (bytes.size > 0 && bytes.size < 4)
            return bl_fail(err, BL_CORRUPT, "a geometry ends inside its SRID");
        return set_value(out, BL_VALUE_GEOMETRY, bytes);
    case BL_READ_VECTOR:
        if (bytes.size % 4 != 0)
            return bl_fail(err, BL_CORRUPT, "a vector ends inside a number");
        return set_value(out, BL_VALUE_VECTOR, bytes);
    default:
        return decode_address(column->decode_as, bytes, own, out, err);
    }
}

bl_status bl_labels_decode(const bl_column_plan *column, uint64_t number, bl_buffer *own,
                           bl_value *out, bl_error *err)
{
    size_t count = column->label_count;
    bool is_enum = column->decode_as == BL_READ_ENUM;
    if (is_enum ? number > count : count < 64 && number >> count != 0)
        return bl_fail(err, BL_BLOCKED,
                       "the value %" PRIu64 " has no label among the %zu of the definition in use, "
                       "so the row was written under a different definition",
                       number, count);
    bl_span text = is_enum && number > 0 ? column->labels[number - 1] : bl_span_of(NULL, 0);
    for (; !is_enum && number != 0; number &= number - 1) {
        /* Like the servers, this writes no comma after a leading empty label. */
        if (own->size > 0)
            bl_buffer_byte(own, ',');
        bl_buffer_span(own, column->labels[__builtin_ctzll(number)]);
        text = bl_buffer_view(own);
    }
    set_value(out, column->labels_are_text || bl_utf8_valid(text) ? BL_VALUE_TEXT : BL_VALUE_RAW,
              text);
    return bl_buffer_check(own, err);
}
