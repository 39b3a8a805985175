/* A cmocka fixture that runs a test inside an empty folder, and small file helpers. */
#ifndef BL_TESTS_SCRATCH_H
#define BL_TESTS_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

static inline int enter_scratch(void **state)
{
    char *folder = strdup("/tmp/binlane-unit-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *at)
{
    (void)file;
    (void)kind;
    (void)at;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* `mode` is that of fopen. */
static inline void put_file(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static inline void assert_file(const char *path, const char *expected)
{
    char text[1024] = {0};
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(fread(text, 1, sizeof text - 1, file) < sizeof text - 1);
    assert_int_equal(fclose(file), 0);
    assert_string_equal(text, expected);
}

#define assert_refused(call, expected, err, words)                   \
    do {                                                             \
        assert_int_equal((call), (expected));                        \
        if (!strstr((err).message, (words)))                         \
            fail_msg("\"%s\" lacks \"%s\"", (err).message, (words)); \
    } while (0)

#endif
