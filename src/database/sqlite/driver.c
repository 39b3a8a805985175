/* Scripts and queries on a file. A script runs while its counts are read. */
#include <stdio.h>
#include <stdlib.h>

#include <sqlite3.h>

#include "database/sqlite/sqlite.h"
#include "os/clock.h"
#include "os/lock_file.h"
#include "value/java_number.h"
#include "value/number.h"

/* In WAL mode, readers see the last commit and never wait. */
static const char write_setup[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 67108864;"
    "PRAGMA foreign_keys = OFF";

typedef struct sqlite {
    sqlite3 *db;
    bl_lock_file lock;
    const char *script; /* what has not run yet */
    sqlite3_stmt *rows;
    bl_buffer cells;
    bl_buffer numbers;
    uint64_t busy_since_ms;
} sqlite;

static bl_status fail(bl_target *target, bl_error *err)
{
    sqlite3 *db = ((sqlite *)target->connection)->db;
    if (bl_stop_requested(&target->link))
        return BL_STOPPED;
    switch (sqlite3_errcode(db)) {
    case SQLITE_CANTOPEN:
        return bl_fail_errno(err, BL_USAGE, sqlite3_system_errno(db), "cannot open %s",
                             target->name);
    case SQLITE_BUSY:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_PROTOCOL:
        return bl_fail(err, BL_FAILED, "%s: %s", target->name, sqlite3_errmsg(db));
    default:
        return bl_fail(err, BL_BLOCKED, "%s", sqlite3_errmsg(db));
    }
}

static int wait_while_busy(void *user, int tries)
{
    bl_target *target = user;
    sqlite *file = target->connection;
    if (tries == 0)
        file->busy_since_ms = bl_clock_ms();
    bl_before_wait(&target->link);
    bl_sleep_ms(1);
    return !bl_stop_requested(&target->link) &&
           bl_clock_ms() - file->busy_since_ms < target->link_config.read_timeout;
}

static void call_real(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    double number = 0;
    if (text && bl_double_parse(bl_span_text(text), &number))
        sqlite3_result_double(call, number);
    else
        sqlite3_result_error(call, "a number is not finite", -1);
}

static void call_lock(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite *file = sqlite3_user_data(call);
    bl_error err;
    if (bl_lock_file_share(&file->lock, sqlite3_db_filename(file->db, "main"), &err) == BL_OK)
        sqlite3_result_int(call, 1);
    else
        sqlite3_result_error(call, err.message, -1);
}

static void call_is_locked(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    const sqlite *file = sqlite3_user_data(call);
    sqlite3_result_int(call, bl_lock_file_is_held(sqlite3_db_filename(file->db, "main")));
}

static int add_functions(sqlite *file)
{
    static const struct {
        const char *name;
        int count;
        int flags;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"binlane_real", 1, SQLITE_DETERMINISTIC, call_real},
        {"binlane_lock", 0, SQLITE_DIRECTONLY, call_lock},
        {"binlane_is_locked", 0, SQLITE_DIRECTONLY, call_is_locked},
    };
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < BL_COUNT(functions); i++)
        code = sqlite3_create_function(file->db, functions[i].name, functions[i].count,
                                       SQLITE_UTF8 | functions[i].flags, file, functions[i].call,
                                       NULL, NULL);
    return code;
}

static bl_status connect_target(bl_target *target, const char *path, bl_store_access access,
                                bl_error *err)
{
    if (*path == '\0')
        return bl_fail(err, BL_USAGE, "sqlite:// needs a path, as in sqlite://copy.db");
    sqlite *file = target->connection = calloc(1, sizeof *file);
    /* The ./ prefix keeps SQLite from treating ":memory:" and "file:x" specially. */
    char *name = file ? sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path) : NULL;
    if (!name)
        return bl_fail_memory(err);
    (void)snprintf(target->name, sizeof target->name, "%s", path);
    int flags = SQLITE_OPEN_READWRITE | (access == BL_STORE_CREATE ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(name, &file->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(name);
    if (code != SQLITE_OK || sqlite3_busy_handler(file->db, wait_while_busy, target) != SQLITE_OK ||
        add_functions(file) != SQLITE_OK ||
        (access != BL_STORE_READ && sqlite3_exec(file->db, write_setup, NULL, NULL, NULL)))
        return fail(target, err);
    /* Otherwise a misspelled name in quotes would be taken for a string. */
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    target->version = (uint32_t)sqlite3_libversion_number();
    target->folds_names = true;
    target->max_script_size = (size_t)sqlite3_limit(file->db, SQLITE_LIMIT_SQL_LENGTH, -1);
    return BL_OK;
}

static void end_rows(sqlite *file)
{
    sqlite3_finalize(file->rows);
    file->rows = NULL;
}

static void close_connection(void *connection)
{
    sqlite *file = connection;
    end_rows(file);
    sqlite3_close(file->db);
    bl_lock_file_release(&file->lock);
    bl_buffer_clear(&file->cells);
    bl_buffer_clear(&file->numbers);
    free(file);
}

static bl_status send_script(bl_target *target, bl_span script, bl_span rows, bl_error *err)
{
    (void)rows;
    (void)err;
    sqlite *file = target->connection;
    end_rows(file);
    /* SQLite has rolled back by itself after some errors. */
    bool is_done = bl_span_is(script, "ROLLBACK") && sqlite3_get_autocommit(file->db);
    file->script = is_done ? "" : (const char *)script.data;
    return BL_OK;
}

static bl_status next_count(bl_target *target, uint64_t *count, bl_error *err)
{
    sqlite *file = target->connection;
    if (sqlite3_prepare_v2(file->db, file->script, -1, &file->rows, &file->script) != SQLITE_OK)
        return fail(target, err);
    if (!file->rows)
        return BL_END;
    bl_status status = sqlite3_step(file->rows) == SQLITE_DONE ? BL_OK : fail(target, err);
    *count = (uint64_t)sqlite3_changes(file->db);
    end_rows(file);
    return status;
}

static bl_status query(bl_target *target, bl_span sql, bl_error *err)
{
    sqlite *file = target->connection;
    end_rows(file);
    return sqlite3_prepare_v2(file->db, (const char *)sql.data, -1, &file->rows, NULL) == SQLITE_OK
               ? BL_OK
               : fail(target, err);
}

/* SQLite itself prints a double with only 15 digits. */
static bl_span read_cell(sqlite3_stmt *row, int column, uint8_t room[BL_NUMBER_ROOM])
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        return bl_span_of(NULL, 0);
    if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
        uint8_t *end = type == SQLITE_FLOAT
                           ? bl_put_double(room, sqlite3_column_double(row, column))
                           : bl_put_i64(room, sqlite3_column_int64(row, column));
        return bl_span_of(room, (size_t)(end - room));
    }
    const void *bytes =
        type == SQLITE_TEXT ? sqlite3_column_text(row, column) : sqlite3_column_blob(row, column);
    return bytes ? bl_span_of(bytes, (size_t)sqlite3_column_bytes(row, column)) : bl_span_text("");
}

static bl_status next_row(bl_target *target, size_t least, const bl_span **cells, bl_error *err)
{
    sqlite *file = target->connection;
    int code = file->rows ? sqlite3_step(file->rows) : SQLITE_DONE;
    if (code != SQLITE_ROW) {
        bl_status status = code == SQLITE_DONE ? BL_END : fail(target, err);
        end_rows(file);
        return status;
    }
    bl_span *out = (bl_span *)bl_buffer_reserve(&file->cells, least * sizeof *out);
    uint8_t *numbers = bl_buffer_reserve(&file->numbers, least * BL_NUMBER_ROOM);
    if (!out || !numbers)
        return bl_fail_memory(err);
    for (size_t i = 0; i < least; i++)
        out[i] = read_cell(file->rows, (int)i, numbers + i * BL_NUMBER_ROOM);
    *cells = out;
    return BL_OK;
}

const bl_driver bl_sqlite_driver = {
    connect_target, close_connection, send_script, next_count, query, next_row,
};
