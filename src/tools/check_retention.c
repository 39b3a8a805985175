/* Checks how long log files are kept. Managed services purge them by settings of their own. */
#include "tools/checker.h"

enum {
    HOUR_SECONDS = 3600,
    DAY_SECONDS = 24 * HOUR_SECONDS
};

#define RDS_FIX "CALL mysql.rds_set_configuration('binlog retention hours', 168)"

/* Drops the fraction of MariaDB's expire_logs_days; such servers have the seconds variable too. */
static uint64_t whole_number(const bl_checker *checker, const char *name)
{
    bl_span text = bl_span_text(bl_checker_variable(checker, name));
    uint64_t number = 0;
    return bl_span_to_u64(bl_span_split(&text, '.'), &number) ? number : 0;
}

/* `advice` goes with the statement in the checker's `fix`. 0 seconds means at once. */
static void report_short(bl_checker *checker, uint64_t seconds, const char *advice)
{
    if (seconds == 0)
        bl_checker_report(checker, BL_SEVERITY_WARNING, "retention",
                          "log files are purged as soon as no reader is connected to them, so any "
                          "outage can lose changes%s",
                          advice);
    else
        bl_checker_report(checker, BL_SEVERITY_WARNING, "retention",
                          "log files are purged after %" PRIu64
                          " seconds, so a longer outage loses changes%s",
                          seconds, advice);
}

static void report_kept(bl_checker *checker, uint64_t seconds)
{
    bl_checker_report(checker, BL_SEVERITY_OK, "retention",
                      "log files are kept for %" PRIu64 " hours", seconds / HOUR_SECONDS);
}

/* BL_END if the server is not one of Amazon RDS or Aurora. */
static bl_status check_rds(bl_checker *checker, bl_error *err)
{
    bl_result_row row;
    uint64_t hours = 0;
    bl_status status = bl_connection_query(
        checker->connection,
        "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'", err);
    if (status == BL_OK &&
        (status = bl_connection_next_row(checker->connection, 1, &row, err)) == BL_OK)
        bl_span_to_u64(row.cells[0], &hours);
    if (status == BL_BLOCKED && !strstr(bl_checker_variable(checker, "basedir"), "/rdsdbbin"))
        return BL_END;
    if (status == BL_BLOCKED) {
        bl_checker_report(checker, BL_SEVERITY_WARNING, "retention",
                          "the account may not read mysql.rds_configuration, so the retention is "
                          "not known. By default RDS purges log files at once; CALL "
                          "mysql.rds_show_configuration shows the setting");
    } else if (status == BL_OK && hours * HOUR_SECONDS >= DAY_SECONDS) {
        report_kept(checker, hours * HOUR_SECONDS);
    } else if (status == BL_OK || status == BL_END) {
        bl_buffer_text(&checker->fix, RDS_FIX);
        report_short(checker, hours * HOUR_SECONDS,
                     ". RDS ignores the server's variables for this");
    } else {
        return status;
    }
    return BL_OK;
}

static bool is_azure(const bl_checker *checker)
{
    for (const bl_map_entry *variable = bl_map_next(&checker->variables, NULL); variable;
         variable = bl_map_next(&checker->variables, variable)) {
        bl_span name = bl_span_text(variable->key);
        if (bl_span_starts_with(name, "azure_") || bl_span_starts_with(name, "aad_auth"))
            return true;
    }
    return strstr(bl_connection_name(checker->connection), ".database.azure.com") != NULL;
}

static void check_age(bl_checker *checker)
{
    uint64_t seconds = whole_number(checker, "binlog_expire_logs_seconds");
    if (seconds < DAY_SECONDS && is_azure(checker)) {
        report_short(checker, seconds,
                     ". Set the server parameter binlog_expire_logs_seconds to 604800 in Azure");
        return;
    }
    if (seconds == 0)
        seconds = whole_number(checker, "expire_logs_days") * DAY_SECONDS;
    if (seconds == 0 || bl_checker_variable_is(checker, "binlog_expire_logs_auto_purge", "OFF"))
        bl_checker_report(checker, BL_SEVERITY_OK, "retention",
                          "the server purges no log file by age");
    else if (seconds >= DAY_SECONDS)
        report_kept(checker, seconds);
    else
        report_short(checker, seconds,
                     bl_checker_fix_variable(checker, "binlog_expire_logs_seconds", "604800"));
}

/* MariaDB 11.4 and Percona Server have these. The first two are one setting in MariaDB. */
static void check_size(bl_checker *checker)
{
    static const char *const limits[] = {"max_binlog_total_size", "binlog_space_limit",
                                         "max_binlog_files"};
    for (size_t i = 0; i < BL_COUNT(limits); i++) {
        uint64_t limit = whole_number(checker, limits[i]);
        if (limit == 0)
            continue;
        const char *advice = bl_checker_fix_variable(checker, limits[i], "0");
        bl_checker_report(checker, BL_SEVERITY_WARNING, "retention",
                          "%s is %" PRIu64
                          ", so a burst of writes can purge log files of any age%s",
                          limits[i], limit, advice);
        return;
    }
}

bl_status bl_check_retention(bl_checker *checker, bl_error *err)
{
    bl_status status = check_rds(checker, err);
    if (status == BL_END)
        check_age(checker);
    check_size(checker);
    return status == BL_END ? BL_OK : status;
}
