#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "os/clock.h"
#include "pipeline/sinks.h"
#include "scratch.h"
#include "sink/file/output_state.h"

static bl_error err;
static bl_config config;
static bl_context context = {.config = &config};

static bl_sink *reopen(void)
{
    bl_sink *sink = NULL;
    if (bl_sink_open(&context, &sink, &err) != BL_OK)
        fail_msg("%s", err.message);
    return sink;
}

static bl_sink *open_sink(bl_config options)
{
    config = options;
    return reopen();
}

static bl_status write_text(bl_sink *sink, const char *text)
{
    bl_batch batch = {{0}};
    bl_buffer_text(&batch.bytes, text);
    bl_status status = sink->write(sink, &batch, &err);
    bl_buffer_clear(&batch.bytes);
    return status;
}

static bl_status commit(bl_sink *sink)
{
    bl_journal journal = {0};
    bl_status status = sink->commit(sink, &journal, &err);
    bl_journal_clear(&journal);
    return status;
}

static void deliver(bl_sink *sink, const char *text)
{
    assert_ok(write_text(sink, text));
    assert_ok(commit(sink));
}

/* Leaves the file and the state as a kill would. */
static void abandon(bl_sink *sink)
{
    assert_ok(write_text(sink, "{uncommitted}\n{to"));
    bl_sink_free(sink);
}

static void assert_not_opened(const char *words)
{
    bl_sink *sink = NULL;
    assert_refused(bl_sink_open(&context, &sink, &err), BL_BLOCKED, err, words);
}

static void a_start_takes_back_only_our_own_lines(void **state)
{
    (void)state;
    put_file("out", "w", "theirs");
    abandon(open_sink((bl_config){.to = "out", .state = "state"}));
    bl_sink *sink = reopen();
    deliver(sink, "{1}\n");
    abandon(sink);
    bl_sink_free(reopen());
    assert_file("out", "theirs\n{1}\n");

    put_file("out", "a", "{theirs}\n");
    assert_not_opened("did not write");
    assert_int_equal(truncate("out", 11), 0);
    abandon(reopen());
    put_file("out", "a", "\ntheirs\n");
    assert_not_opened("did not write");
}

static void another_file_is_refused(void **state)
{
    (void)state;
    bl_sink *sink = open_sink((bl_config){.to = "out", .state = "state"});
    deliver(sink, "{1}\n");
    abandon(sink);
    put_file("out", "w", "{2}\n{3}\n");
    assert_not_opened("another file");
    assert_file("out", "{2}\n{3}\n");
    put_file("out", "w", "{1");
    assert_not_opened("shorter");
    assert_int_equal(remove("out"), 0);
    assert_not_opened("missing");
}

static void the_output_can_move_or_change(void **state)
{
    (void)state;
    bl_sink *sink = open_sink((bl_config){.to = "a", .state = "state"});
    deliver(sink, "{1}\n");
    abandon(sink);
    assert_int_equal(rename("a", "b"), 0);
    sink = open_sink((bl_config){.to = "b", .state = "state"});
    deliver(sink, "{2}\n");
    abandon(sink);
    sink = open_sink((bl_config){.to = "c", .state = "state"});
    deliver(sink, "{3}\n");
    bl_sink_free(sink);
    assert_file("b", "{1}\n{2}\n");
    assert_file("c", "{3}\n");
}

static void files_rotate_at_commits(void **state)
{
    (void)state;
    bl_sink *sink = open_sink((bl_config){.to = "o.jsonl", .state = "state", .rotate_size = 8});
    deliver(sink, "{1}\n");
    assert_ok(write_text(sink, "{2}\n"));
    assert_true(sink->wants_commit);
    assert_ok(commit(sink));
    abandon(sink);
    assert_file("o.0000000001.jsonl", "{1}\n{2}\n");

    assert_int_equal(remove("o.0000000001.jsonl"), 0);
    sink = open_sink((bl_config){.to = "o.jsonl", .state = "state", .rotate_time = 20});
    deliver(sink, "{3}\n");
    bl_sleep_ms(30);
    assert_ok(sink->check(sink, &err));
    bl_sink_free(sink);
    assert_file("o.0000000002.jsonl", "{3}\n");
    assert_file("o.jsonl", "");
}

static void mark_as_finished(void)
{
    bl_store *store = NULL;
    bl_output_state mark = {0};
    bl_journal journal = {0};
    assert_ok(bl_sink_open_store(&context, BL_STORE_CHANGE, &store, &err));
    assert_ok(bl_output_state_load(store, &mark, &err));
    mark.phase = BL_FILE_FINISHED;
    bl_output_state_save(&mark, &journal);
    assert_ok(store->commit(store, &journal, false, &err));
    bl_journal_clear(&journal);
    bl_store_free(store);
}

static void a_rotation_survives_a_kill_on_either_side_of_the_renaming(void **state)
{
    (void)state;
    bl_sink *sink = open_sink((bl_config){.to = "o", .state = "state"});
    deliver(sink, "{1}\n");
    bl_sink_free(sink);
    mark_as_finished();

    sink = reopen();
    deliver(sink, "{2}\n");
    bl_sink_free(sink);
    mark_as_finished();
    assert_int_equal(rename("o", "o.0000000002"), 0);

    bl_sink_free(reopen());
    assert_file("o.0000000001", "{1}\n");
    assert_file("o.0000000002", "{2}\n");
    assert_file("o", "");
}

static void a_failed_write_leaves_whole_lines_and_bars_commits(void **state)
{
    (void)state;
    bl_sink *sink = open_sink((bl_config){.to = "out"});
    deliver(sink, "{1}\n");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, before.rlim_max}), 0);
    bl_status status = write_text(sink, "{2}\n");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_refused(status, BL_FAILED, err, "File too large");
    assert_int_equal(commit(sink), BL_FAILED);
    bl_sink_free(sink);
    assert_file("out", "{1}\n");
}

static void a_closed_pipe_stops_without_a_signal(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    bl_sink *sink = open_sink((bl_config){.to = "pipe", .state = "state"});
    deliver(sink, "{1}\n");
    assert_ok(sink->check(sink, &err));
    close(reader);
    assert_int_equal(sink->check(sink, &err), BL_STOPPED);
    assert_int_equal(write_text(sink, "{2}\n"), BL_STOPPED);
    assert_int_equal(commit(sink), BL_STOPPED);
    bl_sink_free(sink);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_start_takes_back_only_our_own_lines),
        scratch_test(another_file_is_refused),
        scratch_test(the_output_can_move_or_change),
        scratch_test(files_rotate_at_commits),
        scratch_test(a_rotation_survives_a_kill_on_either_side_of_the_renaming),
        scratch_test(a_failed_write_leaves_whole_lines_and_bars_commits),
        scratch_test(a_closed_pipe_stops_without_a_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
