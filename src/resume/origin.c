#include "resume/origin.h"

#include <stdlib.h>

#include "os/clock.h"
#include "resume/search.h"
#include "resume/server_gtids.h"
#include "source/archive.h"
#include "source/plan.h"

/* Twice the largest max_binlog_size: a few seconds of reading. */
#define MAX_OFFSET_TO_READ_FOR_GTIDS (UINT64_C(1) << 31)

enum {
    GTID_QUERY_ATTEMPTS = 5
};

/* The executed GTID set matches the binlog's end only while no transaction is committing. */
static bl_status read_gtids_at(bl_server *server, const bl_position *end, bl_origin *origin,
                               bl_error *err)
{
    bl_result_row row;
    bl_status status = BL_OK;
    if (!server->facts.mariadb) {
        status = bl_server_query_row(server, "SELECT @@global.gtid_owned", 1, &row, err);
        if (status != BL_OK || row.cells[0].size > 0)
            return status;
    }
    bl_gtid_set executed = {0};
    bl_position after;
    const char *sql =
        server->facts.mariadb ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed";
    status = bl_server_query_gtids(server, sql, &executed, err);
    if (status == BL_OK)
        status = bl_server_log_end(server, &after, err);
    if (status == BL_OK && bl_position_compare(&after, end) == 0) {
        status = bl_gtid_set_add_all(&origin->executed, &executed, err);
        origin->gtids_known = true;
    }
    bl_gtid_set_clear(&executed);
    return status;
}

static bl_status find_now(bl_server *server, bl_position *now, bl_origin *origin, bl_error *err)
{
    bl_status status = BL_OK;
    for (int i = 0; status == BL_OK && i < GTID_QUERY_ATTEMPTS && !origin->gtids_known; i++) {
        status = bl_server_log_end(server, now, err);
        if (!server->facts.gtids)
            break;
        if (status == BL_OK)
            status = read_gtids_at(server, now, origin, err);
    }
    return status;
}

static bl_status validate_position(bl_server *server, const bl_log_files *files,
                                   const bl_bound *from, bl_origin_need need, bl_origin *origin,
                                   bl_error *err)
{
    const bl_position *position = &from->position;
    if (bl_log_files_require(files, position, err) != BL_OK)
        return bl_error_advise(err, "--from earliest starts at the oldest remaining file");
    uint64_t size = bl_log_files_find(files, position->file)->offset;
    if (position->offset + BL_WRAP <= size && size != BL_UNKNOWN_SIZE &&
        position->offset != BL_FIRST_OFFSET)
        bl_log(server->context, BL_LOG_INFO,
               "%s is larger than 4 GiB: if another tool saved this offset, it may be wrapped, and "
               "`binlane locate` lists what it can mean",
               position->file);
    if (position->offset == BL_FIRST_OFFSET || position->offset == size ||
        (need == BL_ORIGIN_FOR_EVENTS && position->offset > BL_FIRST_OFFSET))
        return BL_OK;

    /* A start inside a transaction needs the GTID and table maps that come before it. */
    bl_plan plan = bl_plan_choose(&(bl_resume_point){.position = *position}, &server->facts);
    bool between = false;
    bl_status status = BL_OK;
    bool is_archived = bl_file_compare(position->file, files->ends[files->archived].file) < 0;
    if (!is_archived && plan.offset == position->offset && position->offset > BL_FIRST_OFFSET &&
        from->index == 0)
        status = bl_search_is_between_transactions(server, position, &between, err);
    origin->start.from_file_start = !between;
    return status;
}

/* Starts at the last file that was created before the time. */
static bl_status find_time(bl_server *server, const bl_log_files *files, bl_bound *from,
                           bl_origin *origin, bl_error *err)
{
    uint32_t opened = 0;
    size_t index = files->count;
    while (index > 0) {
        bl_status status = bl_search_file_time(server, files->ends[--index].file, &opened, err);
        if (status != BL_OK)
            return status;
        if (opened < from->time_us / 1000000)
            break;
    }
    const char *file = files->ends[index].file;
    uint64_t number = 0;
    char text[BL_TIME_TEXT_SIZE];
    if (opened > from->time_us / 1000000 && bl_file_number(file, &number) && number > 1)
        return bl_fail(err, BL_BLOCKED,
                       "the log of that time was purged: the oldest file, %s, was opened at %s. "
                       "--from earliest starts there",
                       file, bl_format_utc(opened, text));
    bl_position_set(&origin->start.at.position, file, BL_FIRST_OFFSET);
    if (from->time_us <= bl_wall_clock_ns() / 1000)
        from->position = files->ends[files->count - 1];
    return BL_OK;
}

static bl_status find_in_files(bl_server *server, bl_bound *from, bl_origin_need need,
                               bl_origin *origin, bl_error *err)
{
    bl_log_files files;
    bl_status status = bl_available_log_files(server, &files, err);
    if (status == BL_OK && from->kind == BL_BOUND_EARLIEST) {
        bl_position_set(&from->position, files.ends[0].file, BL_FIRST_OFFSET);
    } else if (status == BL_OK && from->kind == BL_BOUND_TIME) {
        status = find_time(server, &files, from, origin, err);
    } else if (status == BL_OK) {
        status = validate_position(server, &files, from, need, origin, err);
    }
    free(files.ends);
    return status;
}

static bl_status check_gtids(bl_server *server, const bl_gtid_set *gtids, bl_error *err)
{
    const bl_server_facts *facts = &server->facts;
    if (facts->mariadb ? gtids->origin_count > 0 : gtids->domain_count > 0)
        return bl_fail(err, BL_USAGE,
                       "from: the server is %s, but the GTIDs are in the other server's format",
                       facts->mariadb ? "MariaDB" : "MySQL");
    if (!facts->gtids)
        return bl_fail(err, BL_BLOCKED,
                       "a start by GTIDs needs gtid_mode=ON. Start --from FILE:POS instead");
    bl_status status = bl_require_unpurged(server, gtids, err);
    return status == BL_BLOCKED
               ? bl_error_advise(err, "--from earliest starts at the oldest remaining file")
               : status;
}

/* Transactions restored from a backup are in gtid_purged, but in no Previous_gtids event. */
static bl_status read_purged(bl_server *server, bl_gtid_set *purged, bl_error *err)
{
    if (!server->facts.gtids || server->facts.mariadb)
        return BL_OK;
    return server->context->config->archives.count > 0
               ? bl_query_unlogged_gtids(server, purged, err)
               : bl_server_query_gtids(server, "SELECT @@global.gtid_purged", purged, err);
}

bl_status bl_origin_find(bl_server *server, bl_bound *from, bl_origin_need need, bl_origin *origin,
                         bl_error *err)
{
    bl_status status = read_purged(server, &origin->executed, err);
    if (status != BL_OK)
        return status;
    if (from->kind == BL_BOUND_GTIDS) {
        origin->start.after = &from->gtids;
        return check_gtids(server, &from->gtids, err);
    }
    if (from->kind == BL_BOUND_NONE || from->kind == BL_BOUND_LOG_END)
        status = find_now(server, &from->position, origin, err);
    else
        status = find_in_files(server, from, need, origin, err);
    if (status != BL_OK || from->kind == BL_BOUND_TIME)
        return status;

    uint64_t offset = from->position.offset;
    from->kind = BL_BOUND_POSITION;
    origin->start.at.position = from->position;
    if (need == BL_ORIGIN_FOR_STATE && server->facts.gtids && !origin->gtids_known &&
        offset > BL_FIRST_OFFSET && offset < MAX_OFFSET_TO_READ_FOR_GTIDS)
        origin->start.from_file_start = true;
    return BL_OK;
}
