#include "snapshot/progress.h"

#include "os/clock.h"

#define ESTIMATE_ROWS                                        \
    "SELECT SUM(table_rows) FROM information_schema.tables " \
    "WHERE table_schema = {'db'} AND table_name = {'table'}"

static bl_status add_estimate(bl_snapshot_progress *progress, bl_server *server,
                              const bl_snapshot_table *table, bl_error *err)
{
    bl_sql_names names = {.db = table->db, .table = table->name};
    bl_result_row row;
    uint64_t rows = 0;
    bl_status status = bl_server_query_pattern(server, ESTIMATE_ROWS, &names, err);
    if (status == BL_OK)
        status = bl_first_row(server->connection, 1, &row, err);
    if (status == BL_OK && bl_span_to_u64(row.cells[0], &rows))
        progress->expected += rows;
    return status;
}

bl_status bl_snapshot_progress_start(bl_snapshot_progress *progress, bl_snapshot_list *list,
                                     bl_server *server, bl_error *err)
{
    bl_status status = BL_OK;
    for (const bl_snapshot_table *table = list->first; status == BL_OK && table;
         table = table->next)
        status = add_estimate(progress, server, table, err);
    progress->started_ms = progress->reported_ms = bl_clock_ms();
    if (status == BL_OK)
        bl_log(list->context, BL_LOG_INFO,
               "snapshot: %" PRIu64 " table%s to read, with about %" PRIu64 " rows",
               list->pending_count, list->pending_count == 1 ? "" : "s", progress->expected);
    return status;
}

void bl_snapshot_progress_report(bl_snapshot_progress *progress, const bl_snapshot_list *list,
                                 const bl_snapshot_table *table)
{
    if (!bl_progress_is_due(&progress->reported_ms))
        return;
    if (progress->expected < progress->rows)
        progress->expected = progress->rows;
    uint64_t rate = progress->rows * 1000 / (progress->reported_ms - progress->started_ms) + 1;
    uint64_t seconds = (progress->expected - progress->rows) / rate;
    bl_log(list->context, BL_LOG_PROGRESS,
           "snapshot: %" PRIu64 " of about %" PRIu64 " rows, %" PRIu64 " rows/s, %" PRIu64
           ":%02" PRIu64 ":%02" PRIu64 " left; reading %s.%s, then %" PRIu64 " more",
           progress->rows, progress->expected, rate, seconds / 3600, seconds / 60 % 60,
           seconds % 60, table->db, table->name, list->pending_count - 1);
}

void bl_snapshot_progress_finish(const bl_snapshot_progress *progress, const bl_context *context)
{
    uint64_t elapsed = bl_clock_ms() - progress->started_ms;
    bl_log(context, BL_LOG_INFO, "snapshot done: %" PRIu64 " rows in %" PRIu64 ".%" PRIu64 " s",
           progress->rows, elapsed / 1000, elapsed / 100 % 10);
}
