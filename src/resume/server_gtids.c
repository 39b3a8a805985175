#include "resume/server_gtids.h"

#include <stdlib.h>

#include "source/archive.h"
#include "source/dump.h"

/* gtid_binlog_state has the last GTID of every server in every domain. */
static bl_status mariadb_missing(bl_server *server, const bl_gtid_set *wanted, bl_gtid_set *missing,
                                 bl_error *err)
{
    bl_result_row row;
    bl_status status = bl_gtid_set_add_all(missing, wanted, err);
    if (status == BL_OK)
        status = bl_server_query_row(server, "SELECT @@global.gtid_binlog_state", 1, &row, err);
    for (bl_span rest = status == BL_OK ? row.cells[0] : bl_span_text(""); rest.size > 0;) {
        bl_gtid gtid;
        if (bl_gtid_parse(bl_span_split(&rest, ','), &gtid, err) != BL_OK)
            return bl_failure(err);
        bl_gtid_set_note_reached(missing, &gtid);
    }
    return status;
}

bl_status bl_query_missing_gtids(bl_server *server, const bl_gtid_set *wanted, bl_gtid_set *missing,
                                 bl_error *err)
{
    if (server->facts.mariadb)
        return mariadb_missing(server, wanted, missing, err);
    bl_gtid_set executed = {0};
    bl_status status =
        bl_server_query_gtids(server, "SELECT @@global.gtid_executed", &executed, err);
    if (status == BL_OK)
        status = bl_gtid_set_add_difference(missing, wanted, &executed, err);
    bl_gtid_set_clear(&executed);
    return status;
}

static bl_status query_purged_except(bl_server *server, const bl_gtid_set *except, bl_gtid_set *out,
                                     bl_error *err)
{
    bl_gtid_set purged = {0};
    bl_status status = bl_server_query_gtids(server, "SELECT @@global.gtid_purged", &purged, err);
    if (status == BL_OK)
        status = bl_gtid_set_add_difference(out, &purged, except, err);
    bl_gtid_set_clear(&purged);
    return status;
}

bl_status bl_query_unlogged_gtids(bl_server *server, bl_gtid_set *unlogged, bl_error *err)
{
    bl_log_files files;
    bl_file_head head = {0};
    bl_status status = bl_server_log_files(server, &files, err);
    if (status == BL_OK)
        status = bl_dump_read_head(server, files.ends[0].file, &head, err);
    if (status == BL_OK)
        status = query_purged_except(server, &head.earlier, unlogged, err);
    bl_file_head_clear(&head);
    free(files.ends);
    return status;
}

/* MySQL checks this itself only when it is not given a file name. MariaDB always does. */
bl_status bl_require_unpurged(bl_server *server, const bl_gtid_set *seen, bl_error *err)
{
    if (server->facts.mariadb)
        return BL_OK;
    bl_gtid_set lost = {0};
    bl_position in_archive;
    bl_status status = query_purged_except(server, seen, &lost, err);
    if (status == BL_OK && !bl_gtid_set_empty(&lost))
        status = bl_archive_find_unseen(server, seen, &in_archive, err);
    if (status == BL_END)
        status = bl_fail(err, BL_BLOCKED,
                         "the server has purged transactions that were not delivered: %s. "
                         "--archive DIR reads them from a copy of its files",
                         bl_gtid_set_summary(&lost).text);
    bl_gtid_set_clear(&lost);
    return status;
}
