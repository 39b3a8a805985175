/* Each binlog of the fuzzer's seeds, cut at every length, gives a first part of its changes. */
#include "unit.h"

#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binlane/binlane.h"
#include "source/log_file.h"

static bl_status read_cursors(const char *path, bl_buffer *cursors)
{
    bl_error err;
    bl_changes *changes = NULL;
    const bl_change *change = NULL;
    bl_config *config = bl_config_new();
    assert_ok(bl_config_set(config, "file", path, &err));
    assert_ok(bl_changes_open(config, &changes, &err));
    bl_status status = BL_OK;
    bl_buffer_reset(cursors);
    while ((status = bl_changes_next(changes, -1, &change, &err)) == BL_OK) {
        char cursor[BL_CURSOR_SIZE];
        /* Without its last event, a file does not say its name. */
        bl_buffer_printf(cursors, "%s\n", strchr(bl_change_cursor(change, cursor), ':'));
    }
    bl_changes_free(changes);
    bl_config_free(config);
    return status;
}

static void cut_everywhere(const char *original)
{
    bl_buffer bytes = {0};
    bl_buffer all = {0};
    bl_buffer some = {0};
    bl_error err;
    char path[32];
    int fd = memfd_create("binlog", 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_ok(bl_whole_file_read(original, 1 << 20, &bytes, &err));
    assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
    assert_int_equal(read_cursors(path, &all), BL_END);
    assert_true(all.size > 0);

    size_t clean_ends = 0;
    for (size_t size = bytes.size; size-- > 0;) {
        assert_int_equal(ftruncate(fd, (off_t)size), 0);
        bl_status status = read_cursors(path, &some);
        assert_true(status == BL_END || status == BL_CORRUPT);
        assert_true(bl_span_starts_with(bl_buffer_view(&all), bl_buffer_terminated(&some)));
        clean_ends += status == BL_END;
    }
    /* Only a cut between transactions can pass for a whole file. */
    assert_in_range(clean_ends, 3, 30);
    close(fd);
    bl_buffer_clear(&bytes);
    bl_buffer_clear(&all);
    bl_buffer_clear(&some);
}

static void cuts_every_seed(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(SEEDS "/events/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        cut_everywhere(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cuts_every_seed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
