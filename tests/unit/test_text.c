/* The paths chosen at run time against the portable ones, and both against other libraries. */
#include "unit.h"

#include <jansson.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "value/charset.h"
#include "value/escape.h"
#include "value/simd.h"
#include "value/utf8.h"

enum {
    ROUNDS = 40000,
    MAX_SIZE = 200
};

/* Valid UTF-8 in an allocation of just its size, so that a sanitizer sees any stray read. */
static uint8_t *random_text(uint64_t *seed, size_t *size)
{
    static const uint32_t rare[] = {0,     '\n',  0x1f,   '"',    '\\',   0x7f,    0x80,
                                    0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff};
    uint8_t text[MAX_SIZE + 4];
    uint8_t *end = text;
    /* Half of the texts have no character of three or four bytes. */
    size_t kinds = next_random(seed) % 2 ? BL_COUNT(rare) : 8;
    uint64_t rarity = (uint64_t)1 << next_random(seed) % 8;
    for (uint64_t wanted = 1 + next_random(seed) % MAX_SIZE; end < text + wanted;) {
        uint64_t pick = next_random(seed);
        end = bl_put_utf8(end, pick % rarity ? 'a' : rare[(pick >> 32) % kinds]);
    }
    *size = (size_t)(end - text);
    return memcpy(malloc(*size), text, *size);
}

static void validation_agrees(void **state)
{
    static const uint8_t damage[] = {'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                     0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size;
        uint8_t *text = random_text(&seed, &size);
        assert_true(bl_utf8_valid(bl_span_of(text, size)));
        text[next_random(&seed) % size] = damage[next_random(&seed) % sizeof damage];
        json_t *judged = json_stringn((const char *)text, size);
        assert_int_equal(bl_utf8_valid(bl_span_of(text, size)), judged != NULL);
        assert_int_equal(bl_utf8_valid_portable(bl_span_of(text, size)), judged != NULL);
        json_decref(judged);
        free(text);
    }
}

static void escaping_agrees(void **state)
{
    uint64_t seed = 2;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size;
        uint8_t *text = random_text(&seed, &size);
        uint8_t *chosen = malloc(bl_escaped_room(size));
        uint8_t quoted[MAX_SIZE * 8] = "\"";
        uint8_t *end = bl_put_escaped_portable(quoted + 1, bl_span_of(text, size));
        size_t escaped_size = (size_t)(end - quoted - 1);
        assert_int_equal(bl_put_escaped(chosen, bl_span_of(text, size)) - chosen, escaped_size);
        assert_memory_equal(chosen, quoted + 1, escaped_size);
        *end = '"';
        json_t *read = json_loads((char *)quoted, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        assert_int_equal(json_string_length(read), size);
        assert_memory_equal(json_string_value(read), text, size);
        json_decref(read);
        free(chosen);
        free(text);
    }
}

static void base64_agrees(void **state)
{
    uint64_t seed = 3;
    (void)state;
    for (size_t size = 1; size <= MAX_SIZE; size++) {
        uint8_t *bytes = malloc(size);
        uint8_t *ours = malloc(bl_base64_size(size));
        uint8_t theirs[2 * MAX_SIZE];
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)next_random(&seed);
        int expected = EVP_EncodeBlock(theirs, bytes, (int)size);
        assert_int_equal(bl_put_base64(ours, bl_span_of(bytes, size)) - ours, expected);
        assert_memory_equal(ours, theirs, (size_t)expected);
        assert_int_equal(bl_put_base64_portable(ours, bl_span_of(bytes, size)) - ours, expected);
        assert_memory_equal(ours, theirs, (size_t)expected);
        free(ours);
        free(bytes);
    }
}

static void any_bytes_convert_to_valid_utf8(void **state)
{
    uint64_t seed = 4;
    bl_converter converter = {0};
    bl_buffer out = {0};
    bl_error err;
    size_t sets = 0;
    (void)state;
    for (uint32_t id = 0; id < 330; id++) {
        const bl_charset *charset = bl_charset_by_collation_id(id);
        sets += charset != NULL;
        for (size_t size = 0; charset && size < 64; size++) {
            uint8_t bytes[64];
            for (size_t i = 0; i < size; i++)
                bytes[i] = (uint8_t)next_random(&seed);
            bl_buffer_reset(&out);
            assert_ok(
                bl_converter_to_utf8(&converter, charset, bl_span_of(bytes, size), &out, &err));
            assert_true(bl_utf8_valid_portable(bl_buffer_view(&out)));
        }
    }
    assert_true(sets > 280);
    bl_buffer_clear(&out);
    bl_converter_clear(&converter);
}

static void surrogates_are_joined_or_replaced(void **state)
{
    bl_buffer text = {0};
    bl_error err;
    (void)state;
    bl_buffer_text(&text, "\xed\xa0\xbc\xed\xbc\x8d \xed\xa0\xbc \xff");
    assert_ok(bl_utf8_repair(&text, 0, &err));
    assert_span_equal(bl_buffer_view(&text), "🌍 \xef\xbf\xbd ?");
    bl_buffer_clear(&text);
}

static void a_stray_byte_is_unknown_even_where_iconv_knows_it(void **state)
{
    bl_buffer text = {0};
    bl_error err;
    (void)state;
    assert_ok(bl_charset_to_utf8(bl_charset_by_name(bl_span_text("gbk")), bl_span_text("\x80"),
                                 &text, &err));
    assert_span_equal(bl_buffer_view(&text), "?");
    bl_buffer_clear(&text);
}

static void sets_are_found_by_any_name(void **state)
{
    const bl_charset *utf8mb3 = bl_charset_by_name(bl_span_text("UTF8"));
    (void)state;
    assert_string_equal(bl_charset_name(utf8mb3), "utf8mb3");
    assert_string_equal(bl_charset_name(bl_charset_by_collation_id(2304)), "utf8mb4");
    assert_true(bl_charset_is_binary(bl_charset_by_collation_id(63)));
    assert_null(bl_charset_by_collation_id(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validation_agrees),
        cmocka_unit_test(escaping_agrees),
        cmocka_unit_test(base64_agrees),
        cmocka_unit_test(any_bytes_convert_to_valid_utf8),
        cmocka_unit_test(surrogates_are_joined_or_replaced),
        cmocka_unit_test(a_stray_byte_is_unknown_even_where_iconv_knows_it),
        cmocka_unit_test(sets_are_found_by_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
