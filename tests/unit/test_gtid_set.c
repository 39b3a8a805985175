#include "unit.h"

#include "binlog/gtid_set.h"

#define A "3e11fa47-71ca-11e1-9e33-c80aa9429562"
#define B "ffffffff-0000-0000-0000-000000000001"

static void assert_prints(const char *text, const char *expected)
{
    bl_gtid_set set = {0};
    bl_gtid_set decoded = {0};
    bl_buffer out = {0};
    bl_error err;
    assert_ok(bl_gtid_set_parse(&set, bl_span_text(text), &err));
    bl_gtid_set_format(&set, &out);
    assert_span_equal(bl_buffer_view(&out), expected);

    bl_buffer_reset(&out);
    bl_gtid_set_encode(&set, &out);
    for (size_t cut = 1; cut <= out.size; cut++) {
        bl_event event = {.type = BL_EVENT_PREVIOUS_GTIDS, .body = bl_span_of(out.data, cut)};
        bl_gtid_set_clear(&decoded);
        assert_int_equal(bl_gtid_set_read_event(&decoded, &event, NULL, &err),
                         cut < out.size ? BL_CORRUPT : BL_OK);
    }
    assert_true(set.domain_count > 0 || bl_gtid_set_covers(&decoded, &set));
    assert_true(bl_gtid_set_covers(&set, &decoded));
    bl_gtid_set_clear(&set);
    bl_gtid_set_clear(&decoded);
    bl_buffer_clear(&out);
}

static void reads_what_servers_print(void **state)
{
    (void)state;
    assert_prints("", "");
    assert_prints(B ":7,\n 3E11FA47-71CA-11E1-9E33-C80AA9429562:4-9:1-3:20", A ":1-9:20," B ":7");
    assert_prints(A ":Tag_b:1:a:2-3,\\n" A ":5", A ":5:a:2-3:tag_b:1");
    assert_prints("2-1-18446744073709551615, 0-1-5,0-2-4", "0-2-4,2-1-18446744073709551615");
}

static void refuses_other_text(void **state)
{
    (void)state;
    static const char *const texts[] = {
        A,
        A ":",
        A ":0",
        A ":5-4",
        A ":1-",
        A ":1:tag",
        A ":9223372036854775807",
        A "0:1",
        "0-1",
        "4294967296-1-1",
        A ":a_tag_of_more_than_32_characters_:1",
    };
    for (size_t i = 0; i < BL_COUNT(texts); i++) {
        bl_gtid_set set = {0};
        bl_error err;
        assert_int_equal(bl_gtid_set_parse(&set, bl_span_text(texts[i]), &err), BL_USAGE);
        bl_gtid_set_clear(&set);
    }
}

static void ranges_agree_with_a_bitmap(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t seed = round;
        uint64_t bits = 0;
        bl_gtid_set set = {0};
        bl_gtid gtid = {.kind = BL_GTID_MYSQL};
        bl_error err;
        for (int i = 0; i < 12; i++) {
            bl_gtid_range range = {.first = 1 + next_random(&seed) % 55};
            range.last = range.first + next_random(&seed) % 6;
            assert_ok(bl_gtid_set_add_range(&set, &gtid.origin, range, &err));
            for (uint64_t number = range.first; number <= range.last; number++)
                bits |= UINT64_C(1) << number;
        }
        for (gtid.number = 1; gtid.number < 64; gtid.number++)
            assert_int_equal(bl_gtid_set_should_skip(&set, &gtid), bits >> gtid.number & 1);
        assert_int_equal(set.origins[0].count, __builtin_popcountll(bits & ~(bits << 1)));
        bl_gtid_set_clear(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_servers_print),
        cmocka_unit_test(refuses_other_text),
        cmocka_unit_test(ranges_agree_with_a_bitmap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
