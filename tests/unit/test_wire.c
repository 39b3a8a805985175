#include <stdlib.h>

#include "unit.h"
#include "wire/auth.h"
#include "wire/framer.h"
#include "wire/scramble.h"

#define BYTES(literal) bl_span_of(literal, sizeof(literal) - 1)
#define GREETING(version)                                        \
    "\x0a" version "\0\1\0\0\0"                                  \
    "12345678\0\xff\xff\xff\2\0\xff\xdf\x15\0\0\0\0\0\0\0\0\0\0" \
    "901234567890\0caching_sha2_password\0"

static bl_error err;

/* Feeds from `wire` in pieces of random size until the framer has an answer. */
static bl_status pull(bl_framer *framer, bl_span *wire, size_t largest_piece, uint64_t *seed,
                      bl_span *payload)
{
    bl_status status = BL_OK;
    while ((status = bl_framer_next(framer, payload, &err)) == BL_AGAIN && wire->size > 0) {
        size_t room = 0;
        uint8_t *out = bl_framer_reserve(framer, &room);
        size_t size = 1 + next_random(seed) % largest_piece;
        size = size < room ? size : room;
        size = size < wire->size ? size : wire->size;
        assert_true(out && size > 0);
        memcpy(out, wire->data, size);
        bl_framer_commit(framer, size);
        *wire = bl_span_of(wire->data + size, wire->size - size);
    }
    return status;
}

static void payloads_of_any_size_come_back_whole(void **state)
{
    (void)state;
    static const size_t sizes[] = {0,
                                   1,
                                   BL_PACKET_FULL - 1,
                                   7,
                                   BL_PACKET_FULL,
                                   BL_PACKET_FULL + 1,
                                   0,
                                   BL_FRAMER_CAPACITY,
                                   2 * (size_t)BL_PACKET_FULL,
                                   300};
    uint64_t seed = 1;
    bl_buffer noise = {0};
    while (noise.size < 2 * (size_t)BL_PACKET_FULL + 64) {
        uint64_t number = next_random(&seed);
        bl_buffer_append(&noise, &number, sizeof number);
    }
    bl_framer sender = {0};
    bl_buffer packets = {0};
    for (size_t i = 0; i < BL_COUNT(sizes); i++)
        bl_framer_wrap(&sender, bl_span_of(noise.data + i, sizes[i]), &packets);
    assert_int_equal(sender.sequence, BL_COUNT(sizes) + 4);

    bl_framer framer = {0};
    bl_span wire = bl_buffer_view(&packets);
    bl_span payload;
    for (size_t i = 0; i < BL_COUNT(sizes); i++) {
        assert_ok(pull(&framer, &wire, i % 2 ? 3000000 : 900, &seed, &payload));
        assert_true(bl_span_equal(payload, bl_span_of(noise.data + i, sizes[i])));
    }
    assert_in_range(framer.capacity, 32 << 20, 33 << 20);

    for (int i = 0; i < 300; i++) {
        bl_buffer_reset(&packets);
        bl_framer_wrap(&sender, BYTES("small"), &packets);
        wire = bl_buffer_view(&packets);
        assert_ok(pull(&framer, &wire, 20, &seed, &payload));
        assert_span_equal(payload, "small");
    }
    assert_int_equal(framer.capacity, BL_FRAMER_CAPACITY);
    bl_framer_clear(&framer);
    bl_buffer_clear(&packets);
    bl_buffer_clear(&noise);
}

static bl_status frame(bl_framer framer, bl_span wire)
{
    uint64_t seed = 2;
    bl_span payload;
    bl_status status = pull(&framer, &wire, 1, &seed, &payload);
    bl_framer_clear(&framer);
    return status;
}

static void only_an_error_may_break_the_sequence(void **state)
{
    (void)state;
    assert_ok(frame((bl_framer){.sequence = 5}, BYTES("\1\0\0\5x")));
    assert_int_equal(frame((bl_framer){.sequence = 5}, BYTES("\1\0\0\6x")), BL_FAILED);
    assert_ok(frame((bl_framer){.sequence = 5}, BYTES("\3\0\0\0\xff\xbf\x0f")));
}

static void a_payload_over_the_limit_is_refused(void **state)
{
    (void)state;
    /* As if all but the last few bytes of the limit had been announced. */
    bl_framer framer = {0};
    size_t room = 0;
    memcpy(bl_framer_reserve(&framer, &room), "\6\0\0", 4);
    bl_framer_commit(&framer, 4);
    framer.expected = BL_PAYLOAD_LIMIT - 5;
    assert_int_equal(frame(framer, BYTES("")), BL_BLOCKED);
    assert_non_null(strstr(err.message, "1280 MiB"));
}

static void greetings_give_the_version_and_nonce(void **state)
{
    (void)state;
    bl_greeting greeting;
    bl_span mysql = BYTES(GREETING("8.4.2-log"));
    assert_ok(bl_packet_read_greeting(mysql, &greeting, &err));
    assert_true(greeting.offers_tls);
    assert_memory_equal(greeting.nonce, "12345678901234567890", BL_NONCE_SIZE);
    assert_ok(bl_packet_read_greeting(BYTES(GREETING("5.5.5-10.11.6-MariaDB")), &greeting, &err));
    assert_int_equal(bl_version_from_text(bl_span_text("5.5.5-10.11.6-MariaDB")), 101106);
    assert_int_equal(bl_version_from_text(bl_span_text("8.4.2-log")), 80402);
    for (mysql.size -= sizeof "caching_sha2_password"; mysql.size-- > 0;)
        assert_int_equal(bl_packet_read_greeting(mysql, &greeting, &err), BL_BLOCKED);
}

static void errors_are_classed_by_what_cures_them(void **state)
{
    (void)state;
    assert_int_equal(bl_packet_read_error(BYTES("\xff\x10\x04Too many"), &err), BL_FAILED);
    assert_int_equal(bl_packet_read_error(BYTES("\xff\x15\x04#28000No"), &err), BL_BLOCKED);
    assert_int_equal(err.server_code, 1045);
    assert_string_equal(err.message, "No (server error 1045)");
}

static void rows_tell_null_from_empty(void **state)
{
    (void)state;
    bl_span cells[4];
    assert_ok(bl_packet_read_row(BYTES("\xfb\0\2hi"), cells, 3, &err));
    assert_true(!cells[0].data && cells[1].data && cells[1].size == 0);
    assert_span_equal(cells[2], "hi");
    assert_int_equal(bl_packet_read_row(BYTES("\xfb\0\2hi"), cells, 2, &err), BL_FAILED);
    assert_int_equal(bl_packet_read_row(BYTES("\xfb\0\2hi"), cells, 4, &err), BL_FAILED);
}

/* With a password of 32 bytes the proof is plain Ed25519: this is test 2 of RFC 8032. */
static void ed25519_signs_as_the_standard_does(void **state)
{
    (void)state;
    bl_buffer seed = {0};
    bl_buffer proof = {0};
    bl_buffer hex = {0};
    assert_true(bl_buffer_unhex(
        &seed, BYTES("4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb")));
    assert_true(bl_scramble_ed25519(bl_buffer_view(&seed), BYTES("\x72"), &proof));
    bl_buffer_hex(&hex, bl_buffer_view(&proof));
    assert_span_equal(bl_buffer_view(&hex),
                      "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
                      "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00");
    bl_buffer_clear(&seed);
    bl_buffer_clear(&proof);
    bl_buffer_clear(&hex);
}

static void assert_answer(bl_credentials credentials, bl_span request, bl_status status,
                          bl_span reply)
{
    bl_greeting greeting;
    bl_auth auth;
    credentials.user = "user";
    credentials.password = BYTES("secret");
    assert_ok(bl_packet_read_greeting(BYTES(GREETING("8.4.2")), &greeting, &err));
    assert_ok(bl_auth_start(&auth, &credentials, &greeting, &err));
    assert_int_equal(bl_auth_step(&auth, request, &err), status);
    assert_true(bl_span_equal(bl_buffer_view(&auth.reply), reply));
    bl_auth_clear(&auth);
}

static void the_bare_password_needs_a_secure_transport(void **state)
{
    (void)state;
    const bl_span requests[] = {BYTES("\xfemysql_clear_password\0"), BYTES("\1\4")};
    for (size_t i = 0; i < BL_COUNT(requests); i++) {
        assert_answer((bl_credentials){.over_tls = true}, requests[i], BL_AGAIN, BYTES("secret\0"));
        assert_answer((bl_credentials){.over_socket = true}, requests[i], BL_AGAIN,
                      BYTES("secret\0"));
        assert_answer((bl_credentials){0}, requests[i], BL_BLOCKED, BYTES(""));
    }
    assert_answer((bl_credentials){.may_fetch_key = true}, requests[1], BL_AGAIN, BYTES("\2"));
    assert_answer((bl_credentials){0}, BYTES("\xfemystery\0"), BL_BLOCKED, BYTES(""));
    assert_non_null(strstr(err.message, "mystery"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(payloads_of_any_size_come_back_whole),
        cmocka_unit_test(only_an_error_may_break_the_sequence),
        cmocka_unit_test(a_payload_over_the_limit_is_refused),
        cmocka_unit_test(greetings_give_the_version_and_nonce),
        cmocka_unit_test(errors_are_classed_by_what_cures_them),
        cmocka_unit_test(rows_tell_null_from_empty),
        cmocka_unit_test(ed25519_signs_as_the_standard_does),
        cmocka_unit_test(the_bare_password_needs_a_secure_transport),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
