/* Numbers and times against the C library. */
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "value/number.h"
#include "value/temporal.h"

static const char *print_real(char text[BL_NUMBER_ROOM], double number, bool single)
{
    uint8_t *out = (uint8_t *)text;
    *(single ? bl_put_float(out, (float)number) : bl_put_double(out, number)) = '\0';
    return text;
}

static double read_real(const char *text, bool single)
{
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text)
{
    int count = 0;
    int zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        } else if (*text == '0' && count > 0) {
            zeros++;
        }
    }
    return count;
}

static void check_shortest(double number, bool single)
{
    char ours[BL_NUMBER_ROOM];
    char theirs[BL_NUMBER_ROOM];
    if (!isfinite(number) || number == 0)
        return;
    if (read_real(print_real(ours, number, single), single) != number)
        fail_msg("%s does not read back as %a", ours, number);
    int digits = significant_digits(ours);
    (void)snprintf(theirs, sizeof theirs, "%.*e", digits - 1, number);
    if (read_real(theirs, single) == number && strtold(theirs, NULL) != strtold(ours, NULL))
        fail_msg("%s is nearer than %s", theirs, ours);
    (void)snprintf(theirs, sizeof theirs, "%.*e", digits - 2, number);
    if (digits > 1 && read_real(theirs, single) == number)
        fail_msg("%s is shorter than %s", theirs, ours);
}

static void reals_are_shortest_and_nearest(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_shortest(power, false);
        check_shortest(nextafter(power, 0), false);
        check_shortest(nextafter(power, INFINITY), false);
        if (exponent >= -149 && exponent < 128) {
            check_shortest(power, true);
            check_shortest(nextafterf((float)power, 0), true);
        }
    }
    for (int i = 0; i < 60000; i++) {
        union {
            uint64_t bits;
            double real;
            float single;
        } random = {next_random(&seed)};
        check_shortest(random.real, false);
        check_shortest(random.single, true);
        double typed = (double)(random.bits % 100000) * pow(10, i % 44 - 22);
        check_shortest(typed, false);
        check_shortest((float)typed, true);
        double price = (double)(random.bits >> (12 + i % 50)) / 10000;
        check_shortest(price, false);
        check_shortest(nextafter(price, 0), false);
    }
}

static void reals_are_laid_out_as_the_server_does(void **state)
{
    static const char *const texts[] = {"0",
                                        "-0",
                                        "100",
                                        "100000000000000",
                                        "1e15",
                                        "1.5e15",
                                        "1234567890123456.8",
                                        "1.234567890123456e15",
                                        "0.000000000000001",
                                        "1e-16",
                                        "5e-324",
                                        "-0.0000000000000012345678901234568",
                                        "1.7976931348623157e308",
                                        "1e23",
                                        "NaN",
                                        "-Infinity"};
    char text[BL_NUMBER_ROOM];
    (void)state;
    for (size_t i = 0; i < BL_COUNT(texts); i++)
        assert_string_equal(print_real(text, strtod(texts[i], NULL), false), texts[i]);
}

static void check_integer(uint64_t number)
{
    uint8_t ours[BL_NUMBER_ROOM];
    char theirs[BL_NUMBER_ROOM];
    *bl_put_u64(ours, number) = '\0';
    (void)snprintf(theirs, sizeof theirs, "%" PRIu64, number);
    assert_string_equal((char *)ours, theirs);
    *bl_put_i64(ours, (int64_t)number) = '\0';
    (void)snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)number);
    assert_string_equal((char *)ours, theirs);
}

static void integers_match_printf(void **state)
{
    uint64_t seed = 2;
    (void)state;
    for (unsigned i = 0; i < 64; i++) {
        for (uint64_t below = 0; below < 2; below++) {
            check_integer(((uint64_t)1 << i) - below);
            check_integer(bl_powers_of_ten[i % 20] - below);
        }
        for (int round = 0; round < 200; round++)
            check_integer(next_random(&seed) >> i);
    }
}

static void timestamps_match_gmtime(void **state)
{
    (void)state;
    for (uint64_t seconds = 1; seconds <= UINT32_MAX; seconds += 86399) {
        uint32_t stored = htobe32((uint32_t)seconds);
        bl_reader in = bl_reader_over(bl_span_of(&stored, sizeof stored));
        bl_time time;
        uint8_t ours[BL_TIME_ROOM];
        bl_timestamp_decode(&in, 0, &time);
        *bl_put_time(ours, BL_VALUE_TIMESTAMP, &time) = '\0';

        time_t moment = (time_t)seconds;
        struct tm fields;
        char theirs[BL_TIME_ROOM];
        assert_true(strftime(theirs, sizeof theirs, "%FT%TZ", gmtime_r(&moment, &fields)) > 0);
        assert_string_equal((char *)ours, theirs);
    }
}

static void the_times_of_typed_rows_are_read(void **state)
{
    static const struct {
        bl_value_type type;
        unsigned digits;
        size_t size;
        uint8_t cell[12];
        const char *written; /* NULL when refused */
    } cases[] = {
        {BL_VALUE_DATE, 0, 0, {0}, "0000-00-00"},
        {BL_VALUE_TIME, 2, 12, {1, 0, 0, 0, 0, 0, 0, 0, 0x70, 0x11, 1, 0}, "-00:00:00.07"},
        {BL_VALUE_TIME, 0, 8, {0, 34, 0, 0, 0, 22, 59, 59}, "838:59:59"},
        {BL_VALUE_DATETIME, 1, 4, {0xe5, 7, 2, 31}, "2021-02-31 00:00:00.0"},
        {BL_VALUE_TIMESTAMP, 0, 7, {0xe8, 7, 3, 10, 7, 30, 1}, "2024-03-10T07:30:01Z"},
        {BL_VALUE_DATE, 0, 4, {0xe8, 7, 13, 1}, NULL},
        {BL_VALUE_DATE, 0, 3, {0xe8, 7, 1}, NULL},
        {BL_VALUE_TIME, 0, 8, {0, 34, 0, 0, 0, 23, 0, 0}, NULL},
        {BL_VALUE_TIME, 6, 12, {0, 0, 0, 0, 0, 0, 0, 0, 0x40, 0x42, 0x0f, 0}, NULL},
        {BL_VALUE_DATETIME, 0, 7, {0xe8, 7, 1, 1, 24, 0, 0}, NULL},
    };
    (void)state;
    for (size_t i = 0; i < BL_COUNT(cases); i++) {
        bl_time time;
        uint8_t text[BL_TIME_ROOM];
        bl_reader in = bl_reader_over(bl_span_of(cases[i].cell, cases[i].size));
        bl_sent_time_decode(&in, cases[i].type, cases[i].digits, &time);
        assert_int_equal(bl_reader_overran(&in), cases[i].written == NULL);
        if (cases[i].written) {
            *bl_put_time(text, cases[i].type, &time) = '\0';
            assert_string_equal((char *)text, cases[i].written);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_are_shortest_and_nearest),
        cmocka_unit_test(reals_are_laid_out_as_the_server_does),
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(timestamps_match_gmtime),
        cmocka_unit_test(the_times_of_typed_rows_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
