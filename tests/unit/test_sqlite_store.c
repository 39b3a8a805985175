#include <sqlite3.h>

#include "scratch.h"
#include "sink/sqlite_store.h"

static bl_error err;

static bl_store *open_store(bl_store_access access)
{
    bl_store *store = NULL;
    assert_ok(bl_sqlite_store_open("state", access, &store, &err));
    return store;
}

static bl_status list_record(void *user, const char *key, const bl_span *value, bl_error *unused)
{
    (void)unused;
    bl_buffer_printf(user, "%s=%.*s;", key, BL_SPAN_ARGS(*value));
    return BL_OK;
}

static void assert_records(bl_store *store, const char *prefix, const char *expected)
{
    bl_buffer list = {0};
    assert_ok(store->scan(store, prefix, list_record, &list, &err));
    assert_string_equal(bl_buffer_terminated(&list), expected);
    bl_buffer_clear(&list);
}

static void put(bl_store *store, const char *key, const char *value)
{
    bl_journal journal = {0};
    if (value)
        bl_journal_put(&journal, key, bl_span_text(value));
    else
        bl_journal_remove(&journal, key);
    assert_ok(store->commit(store, &journal, value == NULL, &err));
    bl_journal_clear(&journal);
}

static void run_sql(const char *sql)
{
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open("state", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void records_last_and_come_in_key_order(void **state)
{
    (void)state;
    bl_store *store = open_store(BL_STORE_CREATE);
    put(store, "t/\xc3\xa9", "old");
    put(store, "t/\xc3\xa9", "new");
    put(store, "t/B", "");
    put(store, "t/a", "gone");
    put(store, "t0", "x");
    put(store, "s", "y");
    put(store, "t/a", NULL);
    bl_store_free(store);

    store = open_store(BL_STORE_READ);
    assert_records(store, "t/", "t/B=;t/\xc3\xa9=new;");
    assert_records(store, "", "s=y;t/B=;t/\xc3\xa9=new;t0=x;");
    bl_store_free(store);
}

static bl_status fail_reading(bl_large_value *value, uint64_t offset, uint8_t *out, size_t size,
                              bl_error *error)
{
    (void)value;
    memset(out, 0, size);
    return offset == 0 ? BL_OK : bl_fail(error, BL_FAILED, "unreadable");
}

static void release_nothing(bl_large_value *value)
{
    (void)value;
}

static void a_failed_commit_changes_nothing(void **state)
{
    (void)state;
    bl_store *store = open_store(BL_STORE_CREATE);
    bl_large_value large = {1 << 20, fail_reading, release_nothing};
    bl_journal journal = {0};
    bl_journal_put(&journal, "a", bl_span_text("1"));
    bl_journal_put_large(&journal, "b", &large);
    assert_refused(store->commit(store, &journal, false, &err), BL_FAILED, err, "unreadable");
    put(store, "c", "2");
    assert_records(store, "", "c=2;");
    bl_journal_clear(&journal);
    bl_store_free(store);
}

static void the_lock_keeps_out_writers_only(void **state)
{
    (void)state;
    bl_store *store = open_store(BL_STORE_CREATE);
    bl_store *other = NULL;
    put(store, "a", "1");
    assert_int_equal(symlink("state", "alias"), 0);
    assert_refused(bl_sqlite_store_open("alias", BL_STORE_CHANGE, &other, &err), BL_BLOCKED, err,
                   "another process");
    other = open_store(BL_STORE_READ);
    assert_records(other, "", "a=1;");
    bl_store_free(other);
    bl_store_free(store);
    bl_store_free(open_store(BL_STORE_CHANGE));
}

static void assert_not_opened(bl_store_access access, bl_status status, const char *words)
{
    bl_store *store = NULL;
    assert_refused(bl_sqlite_store_open("state", access, &store, &err), status, err, words);
}

static void other_files_are_refused_and_kept(void **state)
{
    (void)state;
    assert_not_opened(BL_STORE_READ, BL_USAGE, "No such file");
    assert_not_opened(BL_STORE_CHANGE, BL_USAGE, "No such file");
    put_file("state", "w", "x");
    assert_not_opened(BL_STORE_CREATE, BL_BLOCKED, "not a binlane state");
    assert_file("state", "x");
    for (int i = 0; i < 100; i++)
        put_file("state", "a", "some notes\n");
    assert_not_opened(BL_STORE_CREATE, BL_BLOCKED, "not a binlane state");
    assert_int_equal(remove("state"), 0);
    run_sql("CREATE TABLE record (key, value)");
    assert_not_opened(BL_STORE_CREATE, BL_BLOCKED, "not a binlane state");
}

static void later_and_damaged_files_are_refused(void **state)
{
    (void)state;
    bl_store_free(open_store(BL_STORE_CREATE));
    run_sql("PRAGMA user_version = 2");
    assert_not_opened(BL_STORE_CREATE, BL_BLOCKED, "later binlane");
    run_sql("PRAGMA user_version = 1");
    assert_int_equal(truncate("state", 5000), 0);
    assert_not_opened(BL_STORE_CREATE, BL_CORRUPT, "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(records_last_and_come_in_key_order),
        scratch_test(a_failed_commit_changes_nothing),
        scratch_test(the_lock_keeps_out_writers_only),
        scratch_test(other_files_are_refused_and_kept),
        scratch_test(later_and_damaged_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
