#include "snapshot/view.h"

#include "catalog/server_tables.h"
#include "os/clock.h"
#include "schema/column_type.h"
#include "wire/server_errors.h"

enum {
    MIN_VERSION_TRACKING_ONE_PHASE = 80000,
    ONE_PHASE_COMMIT_MS = 250,
    MAX_TIMES_MISSING = 3
};

/* A key may hold an impossible date, and must be found again by it. */
#define SESSION_SETTINGS                                                                      \
    "SET sql_mode = 'ALLOW_INVALID_DATES', wait_timeout = 86400, net_write_timeout = 86400, " \
    "lock_wait_timeout = 2, innodb_lock_wait_timeout = 2, max_sort_length = 32768, "          \
    "sort_buffer_size = 4194304, sql_buffer_result = 0, "

static const char mysql_settings[] = SESSION_SETTINGS "range_optimizer_max_mem_size = 0";
static const char mariadb_settings[] =
    SESSION_SETTINGS "query_cache_type = 0"
                     " /*M!100304 , system_versioning_asof = DEFAULT, idle_transaction_timeout = 0,"
                     " idle_readonly_transaction_timeout = 0 */";

bool bl_view_is_retryable(const bl_error *err)
{
    return err->server_code == BL_ER_LOCK_WAIT_TIMEOUT || err->server_code == BL_ER_LOCK_DEADLOCK ||
           err->server_code == BL_ER_TABLE_DEF_CHANGED;
}

static void reset_view(bl_view *view)
{
    bl_gtid_set_clear(&view->in_flight);
    bl_table_def_release(view->def);
    view->def = NULL;
    view->visible_at_ms = 0;
    view->sampled = view->exact = view->may_miss_xa = false;
}

void bl_view_drop(bl_view *view)
{
    reset_view(view);
    bl_xa_watch_clear(&view->xa);
    bl_connection_free(view->connection);
    view->connection = NULL;
    view->holds_locks = false;
}

bl_status bl_view_release(bl_view *view, bl_error *err)
{
    if (!view->holds_locks)
        return BL_OK;
    view->holds_locks = false;
    bl_status status = bl_connection_execute(view->connection, "ROLLBACK", err);
    return status == BL_OK ? bl_connection_execute(view->connection, "UNLOCK TABLES", err) : status;
}

void bl_view_on_xa_commit(bl_view *view, const char *xid, bool one_phase)
{
    if (view->server->facts.mariadb)
        bl_xa_watch_add(&view->xa, xid);
    else if (one_phase)
        view->one_phase_ms = bl_clock_ms();
}

static bl_status query_row(bl_connection *connection, const char *sql, size_t least,
                           bl_result_row *row, bl_error *err)
{
    bl_status status = bl_connection_query(connection, sql, err);
    return status == BL_OK ? bl_first_row(connection, least, row, err) : status;
}

bl_status bl_open_reading_session(bl_server *server, bl_connection **out, bl_error *err)
{
    bl_status status = bl_server_connect(server, out, err);
    if (status == BL_OK)
        status = bl_connection_execute(
            *out, server->facts.mariadb ? mariadb_settings : mysql_settings, err);
    if (status == BL_OK)
        status = bl_connection_execute(
            *out, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", err);
    return status;
}

static bl_status connect_view(bl_view *view, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_open_reading_session(view->server, &view->connection, err);
    if (status != BL_OK || view->server->facts.mariadb)
        return status;
    status = query_row(view->connection, "SELECT @@global.binlog_order_commits", 1, &row, err);
    view->ordered_commits = status == BL_OK && bl_span_is(row.cells[0], "1");
    return status;
}

bl_status bl_view_set_low(bl_view *view, bl_error *err)
{
    reset_view(view);
    bool first = !view->connection;
    bl_status status = first ? connect_view(view, err) : bl_view_release(view, err);
    if (status == BL_OK)
        status = bl_query_log_end(view->connection, &view->low, err);
    if (first)
        view->one_phase_ms = bl_clock_ms(); /* one may have been logged just before the start */
    return status;
}

/* Parses @@gtid_owned, whose format is UUID:NUMBER#THREAD:NUMBER#THREAD. */
static bl_status parse_owned(bl_span text, bl_gtid_set *set, bl_error *err)
{
    bl_buffer plain = {0};
    bool in_thread = false;
    for (bl_reader in = bl_reader_over(text); bl_reader_left(&in) > 0;) {
        uint8_t character = bl_reader_u8(&in);
        in_thread = character == '#' || (in_thread && bl_is_digit(character));
        if (!in_thread)
            bl_buffer_byte(&plain, character);
    }
    bl_status status = bl_buffer_check(&plain, err);
    if (status == BL_OK)
        status = bl_gtid_set_parse(set, bl_buffer_view(&plain), err);
    bl_buffer_clear(&plain);
    return status;
}

/* A GTID is owned from when its transaction is logged until it is committed. */
static bl_status gtids_committed(bl_view *view, bl_error *err)
{
    bl_result_row row;
    bl_status status = query_row(
        view->connection, "SELECT @@global.gtid_owned, @@global.gtid_executed", 2, &row, err);
    if (status != BL_OK || row.cells[0].size == 0)
        return status;
    if (!view->sampled && parse_owned(row.cells[0], &view->in_flight, err) != BL_OK)
        return bl_failure(err);
    view->sampled = true;
    bl_gtid_set executed = {0};
    status = bl_gtid_set_parse(&executed, row.cells[1], err);
    if (status == BL_OK && !bl_gtid_set_covers(&executed, &view->in_flight))
        status = BL_AGAIN;
    bl_gtid_set_clear(&executed);
    return status;
}

/*
 * Without GTIDs the server gives only a count of uncommitted transactions. With ordered commits
 * they are the last ones in the binlog, so a small enough count puts them all after `low`.
 */
static bl_status anonymous_committed(bl_view *view, uint64_t logged_since, bl_error *err)
{
    bl_result_row row;
    uint64_t in_flight = 0;
    bl_status status =
        query_row(view->connection, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'",
                  2, &row, err);
    if (status != BL_OK)
        return status;
    if (!bl_span_to_u64(row.cells[1], &in_flight))
        return bl_fail(err, BL_BLOCKED,
                       "the server's Ongoing_anonymous_transaction_count is not a number");
    return in_flight <= (view->ordered_commits ? logged_since : 0) ? BL_OK : BL_AGAIN;
}

/*
 * MySQL 5.7 reports XA COMMIT ONE PHASE as done before the engine commits it. An unprivileged
 * account cannot detect that, so wait for a fixed time.
 */
static bool one_phase_commits_visible(bl_view *view)
{
    if (view->server->facts.version >= MIN_VERSION_TRACKING_ONE_PHASE)
        return true;
    if (view->visible_at_ms == 0)
        view->visible_at_ms = view->one_phase_ms + ONE_PHASE_COMMIT_MS;
    return bl_clock_ms() >= view->visible_at_ms;
}

static bl_status start_transaction(bl_view *view, bl_error *err)
{
    view->holds_locks = true;
    return bl_connection_execute(view->connection, BL_START_VIEW, err);
}

static bl_status start_on_mysql(bl_view *view, uint64_t logged_since, bl_error *err)
{
    if (!one_phase_commits_visible(view))
        return BL_AGAIN;
    bl_status status = gtids_committed(view, err);
    if (status == BL_OK && !view->server->facts.gtids)
        status = anonymous_committed(view, logged_since, err);
    return status == BL_OK ? start_transaction(view, err) : status;
}

/* MariaDB reports the exact binlog position of a read view. */
static bl_status start_on_mariadb(bl_view *view, bl_error *err)
{
    if (!view->sampled)
        bl_xa_watch_require_all(&view->xa);
    view->sampled = true;
    bl_result_row row;
    bl_status status = bl_xa_watch_check(&view->xa, view->connection, err);
    if (status == BL_OK)
        status = start_transaction(view, err);
    if (status == BL_OK)
        status = query_row(view->connection, "SHOW STATUS LIKE 'Binlog_snapshot_%'", 2, &row, err);
    if (status != BL_OK)
        return status;
    bool known = bl_span_copy(row.cells[1], view->high.file, sizeof view->high.file);
    if ((status = bl_first_row(view->connection, 2, &row, err)) != BL_OK)
        return status;
    if (!known || !bl_span_to_u64(row.cells[1], &view->high.offset))
        return bl_fail(
            err, BL_BLOCKED,
            "the server's Binlog_snapshot_file or Binlog_snapshot_position is not valid");
    view->exact = view->may_miss_xa = true;
    return bl_position_compare(&view->high, &view->low) >= 0 ? BL_OK : BL_AGAIN;
}

/* MySQL 5.7 says the same of a table whose files are lost. `err` keeps the server's message. */
static bl_status confirm_dropped(bl_view *view, const bl_sql_names *names, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_connection_query_pattern(
        view->connection,
        "SELECT 1 FROM information_schema.tables WHERE table_schema = {'db'} "
        "AND table_name = {'table'} AND table_type <> 'VIEW'",
        names, err);
    if (status == BL_OK)
        status = bl_connection_next_row(view->connection, 1, &row, err);
    if (status != BL_OK)
        return status == BL_END ? BL_OK : status;
    if (++view->missing_count < MAX_TIMES_MISSING)
        return BL_AGAIN;
    return bl_error_advise(err, "The server lists the table, but cannot open it. Repair it, or "
                                "leave it out with --exclude");
}

/* The SELECT takes a metadata lock, which blocks DDL on the table until the view ends. */
static bl_status pin_table(bl_view *view, const bl_sql_names *names, bl_error *err)
{
    bl_table_def_release(view->def);
    view->def = NULL;
    bl_status status = bl_connection_query_pattern(
        view->connection, "SELECT 1 FROM {db}.{table} LIMIT 0", names, err);
    if (status == BL_OK)
        status =
            bl_query_definition(view->connection, &view->server->facts, names, &view->def, err);
    if (bl_is_denied(status, err))
        return bl_error_advise(err, "GRANT SELECT on the table, or leave it out with --exclude");
    if (bl_is_missing(status, err))
        status = confirm_dropped(view, names, err);
    if (status != BL_OK)
        return status;
    view->missing_count = 0;
    view->exact &= view->def != NULL;
    return view->exact ? BL_OK : bl_query_log_end(view->connection, &view->high, err);
}

/* The view's position is fixed before the table is pinned, so DDL may come in between. */
static bl_status open_on_mariadb(bl_view *view, const bl_sql_names *names, bl_error *err)
{
    bl_table_def *earlier = NULL;
    bl_status status =
        bl_query_definition(view->connection, &view->server->facts, names, &earlier, err);
    if (status == BL_OK || status == BL_BLOCKED)
        status = start_on_mariadb(view, err);
    if (status == BL_OK)
        status = pin_table(view, names, err);
    if (status == BL_OK && view->def && !(earlier && bl_table_defs_alike(earlier, view->def)))
        status = BL_AGAIN;
    bl_table_def_release(earlier);
    return status;
}

bl_status bl_view_open(bl_view *view, const bl_sql_names *names, uint64_t logged_since,
                       bl_error *err)
{
    if (view->server->facts.mariadb)
        return open_on_mariadb(view, names, err);
    bl_status status = start_on_mysql(view, logged_since, err);
    return status == BL_OK ? pin_table(view, names, err) : status;
}

/* Without the LOCK TABLES privilege, fall back on shared locks on every row, which is slower. */
static bl_status lock_out_writers(bl_connection *locker, const bl_sql_names *names, bl_error *err)
{
    bl_status status =
        bl_connection_query_pattern(locker, "LOCK TABLES {db}.{table} READ", names, err);
    if (!bl_is_denied(status, err))
        return status;
    bl_result_row row;
    status = bl_connection_execute(locker, "BEGIN", err);
    if (status == BL_OK)
        status = bl_connection_query_pattern(
            locker, "SELECT COUNT(*) FROM {db}.{table} USE INDEX () LOCK IN SHARE MODE", names,
            err);
    return status == BL_OK ? bl_first_row(locker, 1, &row, err) : status;
}

bl_status bl_view_open_locked(bl_view *view, const bl_sql_names *names, bl_error *err)
{
    bl_connection *locker = NULL;
    bl_status status = bl_open_reading_session(view->server, &locker, err);
    if (status == BL_OK)
        status = lock_out_writers(locker, names, err);
    bool locked = status == BL_OK;
    if (locked || bl_is_missing(status, err))
        status = start_transaction(view, err);
    if (status == BL_OK)
        status = pin_table(view, names, err);
    view->exact = locked && view->def;
    bl_connection_free(locker);
    return status;
}

bl_status bl_view_lock_table(bl_view *view, const bl_sql_names *names, bl_error *err)
{
    bl_status status =
        bl_connection_query_pattern(view->connection, "LOCK TABLES {db}.{table} READ", names, err);
    if (bl_is_denied(status, err)) {
        bl_log(view->server->context, BL_LOG_WARNING,
               "%s.%s has neither a key nor transactions, and the account lacks the LOCK TABLES "
               "privilege: a row written during its snapshot may be delivered twice",
               names->db, names->table);
        return BL_OK;
    }
    view->exact = true;
    return status == BL_OK ? bl_query_log_end(view->connection, &view->high, err) : status;
}
