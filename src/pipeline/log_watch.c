#include "pipeline/log_watch.h"

#include <stdlib.h>

#include "os/clock.h"
#include "resume/search.h"

/* Well below Prometheus's scrape timeout. */
enum {
    TIMEOUT_MS = 2000,
    SECONDS_PER_DAY = 86400
};

void bl_log_watch_clear(bl_log_watch *watch)
{
    bl_server_free(watch->server);
    memset(watch, 0, sizeof *watch);
}

static bl_status connect_watch(bl_log_watch *watch, const bl_config *config, bl_error *err)
{
    bl_config *own = &watch->config;
    *own = *config;
    own->log = NULL;
    own->retry_for = 0;
    own->connect_timeout = own->read_timeout = TIMEOUT_MS;
    watch->context.config = own;
    bl_server *server = NULL;
    bl_status status = bl_server_open(&watch->context, &server, err);
    watch->server = server;
    return status;
}

/* A server has either variable or both; the one in seconds wins. 0 means never purge. */
static bl_status read_retention(bl_server *server, uint64_t *seconds, bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_server_query(server,
                                       "SHOW GLOBAL VARIABLES WHERE variable_name IN "
                                       "('binlog_expire_logs_seconds', 'expire_logs_days')",
                                       err);
    *seconds = 0;
    while (status == BL_OK &&
           (status = bl_connection_next_row(server->connection, 2, &row, err)) == BL_OK) {
        uint64_t number = 0;
        bool in_days = bl_span_is(row.cells[0], "expire_logs_days");
        if (bl_span_to_u64(row.cells[1], &number) && number > 0 && (!in_days || *seconds == 0))
            *seconds = in_days ? number * SECONDS_PER_DAY : number;
    }
    return status == BL_END ? BL_OK : status;
}

/* A binlog file expires by its last write time, which is when the next file was created. */
static bl_status measure_age(bl_log_watch *watch, const char *next_file, int64_t *age,
                             bl_error *err)
{
    bl_status status = BL_OK;
    if (strcmp(watch->timed_file, next_file) != 0)
        status = bl_search_file_time(watch->server, next_file, &watch->opened_at, err);
    bl_span_copy(bl_span_text(next_file), watch->timed_file, sizeof watch->timed_file);
    *age = (int64_t)(bl_wall_clock_ns() / 1000000000) - watch->opened_at;
    return status;
}

static bl_status measure(bl_log_watch *watch, const bl_log_files *files,
                         const bl_position *streamed, const bl_position *committed,
                         bl_log_distance *distance, bl_error *err)
{
    const char *next_file = NULL;
    distance->bytes_behind = bl_log_files_size_after(files, streamed);
    for (size_t i = 0; i < files->count; i++) {
        const bl_position *end = &files->ends[i];
        int order = bl_file_compare(end->file, committed->file);
        distance->older_files += order < 0;
        if (order > 0 && !next_file)
            next_file = end->file;
    }
    uint64_t retention = 0;
    int64_t age = 0;
    bl_status status = read_retention(watch->server, &retention, err);
    if (status == BL_OK && retention > 0 && next_file)
        status = measure_age(watch, next_file, &age, err);
    distance->expires = retention > 0;
    distance->seconds_to_purge = (int64_t)retention - age;
    return status;
}

bl_status bl_log_watch_measure(bl_log_watch *watch, const bl_config *config,
                               const bl_position *streamed, const bl_position *committed,
                               bl_log_distance *distance, bl_error *err)
{
    bl_log_files files = {0};
    bl_status status = watch->server ? BL_OK : connect_watch(watch, config, err);
    if (status == BL_OK)
        status = bl_server_log_files(watch->server, &files, err);
    if (status == BL_OK)
        status = measure(watch, &files, streamed, committed, distance, err);
    free(files.ends);
    if (status != BL_OK)
        bl_log_watch_clear(watch);
    return status;
}
