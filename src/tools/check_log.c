/* Checks the binlog. Privileges are tested by using them, since SHOW GRANTS can miss roles. */
#include "base/position.h"
#include "catalog/log_filter.h"
#include "source/server_facts.h"
#include "tools/checker.h"
#include "wire/server_errors.h"

enum {
    DUMP_WITHOUT_WAITING = 1
};

static void report_privilege(bl_checker *checker, bool held, const char *name,
                             const char *privilege, const char *purpose)
{
    if (!held)
        bl_buffer_printf(&checker->fix, "GRANT %s ON *.* TO %s", privilege,
                         bl_buffer_terminated(&checker->account));
    bl_checker_report(checker, held ? BL_SEVERITY_OK : BL_SEVERITY_ERROR, name,
                      "the account may%s %s", held ? "" : " not", purpose);
}

/* Uses server id 0, which does not disconnect any other replica. */
static bl_status try_dump(bl_connection *connection, bl_error *err)
{
    bl_dump_request request = {
        .file = "", .offset = BL_FIRST_OFFSET, .flags = DUMP_WITHOUT_WAITING};
    bl_span event;
    bl_status status =
        bl_connection_execute(connection,
                              "SET @master_binlog_checksum = @@global.binlog_checksum,"
                              " @source_binlog_checksum = @@global.binlog_checksum,"
                              " @mariadb_slave_capability = 4",
                              err);
    if (status == BL_OK)
        status = bl_connection_dump(connection, &request, err);
    if (status != BL_OK)
        return status;
    do {
        status = bl_connection_next_event(connection, BL_STOP_CHECK_MS, &event, err);
    } while (status == BL_AGAIN);
    return status == BL_END ? BL_OK : status;
}

static bl_status check_dump(bl_checker *checker, bl_error *err)
{
    bl_connection *connection = NULL;
    bl_status status = bl_connection_open(&checker->context, &connection, err);
    if (status != BL_OK)
        return status;
    status = try_dump(connection, err);
    bl_connection_free(connection);

    /* The server checks the privilege first, so a binlog error means that the account has it. */
    bool log_refused = bl_is_error(status) && err->server_code == BL_ER_FATAL_READING_BINLOG;
    if (status != BL_OK && !log_refused && !bl_is_denied(status, err))
        return status;
    report_privilege(checker, status == BL_OK || log_refused, "replication-slave",
                     "REPLICATION SLAVE", "read the binary log");
    if (log_refused && bl_checker_variable_is(checker, "log_bin", "ON"))
        bl_checker_report(checker, BL_SEVERITY_ERROR, "log-bin", "%s", err->message);
    return BL_OK;
}

typedef struct large_files {
    size_t count;
    char last[BL_FILE_NAME_SIZE];
    char next[BL_FILE_NAME_SIZE]; /* empty while `last` is still being written */
} large_files;

static void add_file(large_files *large, const bl_result_row *row)
{
    uint64_t size = 0;
    if (bl_span_to_u64(row->cells[1], &size) && size > UINT32_MAX) {
        large->count++;
        bl_span_copy(row->cells[0], large->last, sizeof large->last);
        large->next[0] = '\0';
    } else if (large->count > 0 && !large->next[0]) {
        bl_span_copy(row->cells[0], large->next, sizeof large->next);
    }
}

static void report_large_files(bl_checker *checker, const large_files *large)
{
    if (large->count == 0) {
        bl_checker_report(checker, BL_SEVERITY_OK, "large-files", "no log file is over 4 GiB");
        return;
    }
    if (large->next[0]) {
        bl_buffer_text(&checker->fix, "PURGE BINARY LOGS TO ");
        bl_sql_string(&checker->fix, bl_span_text(large->next));
    } else {
        bl_buffer_text(&checker->fix, "FLUSH BINARY LOGS");
    }
    bl_checker_report(checker, BL_SEVERITY_WARNING, "large-files",
                      "log files over 4 GiB: %zu, the latest being %s. binlane reads them, but "
                      "other readers get offsets that wrap. Smaller transactions prevent them. "
                      "Purge a file only once every replica and reader has passed it",
                      large->count, large->last);
}

static bl_status check_files(bl_checker *checker, bool *listed, bl_error *err)
{
    large_files large = {0};
    bl_result_row row;
    bl_status status = bl_connection_query(checker->connection, "SHOW BINARY LOGS", err);
    while (status == BL_OK &&
           (status = bl_connection_next_row(checker->connection, 2, &row, err)) == BL_OK)
        add_file(&large, &row);
    bool denied = bl_is_denied(status, err);
    *listed = status == BL_END;
    if (!*listed && !denied &&
        !(bl_is_error(status) && err->server_code == BL_ER_NO_BINARY_LOGGING))
        return status;
    bool renamed = bl_checker_since(checker, UINT32_MAX, 100502);
    report_privilege(checker, !denied, "replication-client",
                     renamed ? "BINLOG MONITOR" : "REPLICATION CLIENT", "list the log's files");
    if (*listed)
        report_large_files(checker, &large);
    return BL_OK;
}

static void report_filters(bl_checker *checker, bl_span only, bl_span ignored)
{
    size_t count = 0;
    for (const bl_map_entry *db = bl_map_next(&checker->dbs, NULL); db;
         db = bl_map_next(&checker->dbs, db)) {
        const char *option =
            bl_log_filter_dropping(only, ignored, db->key, checker->selection.fold_names);
        count += option != NULL;
        if (option)
            bl_checker_report(checker, BL_SEVERITY_ERROR, "binlog-filter", BL_LOG_FILTER_MESSAGE,
                              option, db->key);
    }
    if (count == 0 && (only.size > 0 || ignored.size > 0))
        bl_checker_report(checker, BL_SEVERITY_WARNING, "binlog-filter",
                          "the server filters its log by database, so it leaves out DDL that is "
                          "run after USE of a filtered database, even on a captured table");
    else if (count == 0)
        bl_checker_report(checker, BL_SEVERITY_OK, "binlog-filter", "every database is logged");
}

static bl_status check_filters(bl_checker *checker, bl_error *err)
{
    const char *sql = bl_log_status_sql(bl_connection_is_mariadb(checker->connection),
                                        bl_connection_version(checker->connection));
    bl_result_row row;
    bl_status status = bl_connection_query(checker->connection, sql, err);
    if (status == BL_OK)
        status = bl_connection_next_row(checker->connection, 4, &row, err);
    if (status == BL_OK)
        report_filters(checker, row.cells[2], row.cells[3]);
    return status == BL_END ? BL_OK : status;
}

static bl_status check_replica(bl_checker *checker, bl_error *err)
{
    bool renamed = *bl_checker_variable(checker, "log_replica_updates") != '\0';
    const char *variable = renamed ? "log_replica_updates" : "log_slave_updates";
    if (bl_checker_variable_is(checker, variable, "ON")) {
        bl_checker_report(checker, BL_SEVERITY_OK, "replica-updates",
                          "changes that arrive by replication are logged");
        return BL_OK;
    }
    bl_status status = bl_query_is_replica(checker->connection, err);
    if (status == BL_END)
        bl_checker_report(checker, BL_SEVERITY_OK, "replica-updates",
                          "the server is not a replica");
    if (status != BL_OK)
        return status == BL_END ? BL_OK : status;

    bool persists = bl_checker_since(checker, 80000, UINT32_MAX);
    if (persists)
        bl_buffer_printf(&checker->fix, "SET PERSIST_ONLY %s = ON", variable);
    bl_checker_report(checker, BL_SEVERITY_ERROR, "replica-updates",
                      "the server is a replica and %s is off, so its log lacks its source's "
                      "changes. Turn it on%s, then restart the server",
                      variable, persists ? "" : " in the server's option file");
    return BL_OK;
}

bl_status bl_check_log(bl_checker *checker, bl_error *err)
{
    bool listed = false;
    bl_status status = check_dump(checker, err);
    if (status == BL_OK)
        status = check_files(checker, &listed, err);
    if (status == BL_OK && listed)
        status = check_filters(checker, err);
    if (status == BL_OK && listed)
        status = check_replica(checker, err);
    return status;
}
