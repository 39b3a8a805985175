#include "resume/continuity.h"

#include <stdlib.h>

#define NEW_START_ADVICE                                                                         \
    "To accept the gap, choose a new start with `binlane state set`, and read the tables again " \
    "with `binlane state snapshot`"

static bl_status fail_with_sets(const char *problem, const char *server_set_name,
                                const bl_gtid_set *checkpoint_set, const bl_gtid_set *server_set,
                                bl_error *err)
{
    bl_buffer checkpoint_text = {0};
    bl_buffer server_text = {0};
    bl_gtid_set_format(checkpoint_set, &checkpoint_text);
    bl_gtid_set_format(server_set, &server_text);
    bl_error_set(err, BL_BLOCKED,
                 "%s: the checkpoint has the GTIDs \"%.500s\", and %s is \"%.500s\"", problem,
                 bl_buffer_terminated(&checkpoint_text), server_set_name,
                 bl_buffer_terminated(&server_text));
    bl_buffer_clear(&checkpoint_text);
    bl_buffer_clear(&server_text);
    return BL_BLOCKED;
}

/* MySQL checks this itself only when it is not given a file name. MariaDB always does. */
static bl_status require_unpurged(bl_server *server, const bl_gtid_set *seen, bl_error *err)
{
    if (server->facts.mariadb)
        return BL_OK;
    bl_gtid_set purged = {0};
    bl_status status = bl_server_query_gtids(server, "SELECT @@global.gtid_purged", &purged, err);
    if (status == BL_OK && !bl_gtid_set_covers(seen, &purged))
        status = fail_with_sets("the server has purged transactions that were not delivered",
                                "gtid_purged", seen, &purged, err);
    bl_gtid_set_clear(&purged);
    return status;
}

/* gtid_binlog_state has the last GTID of every server in every domain. */
static bl_status mariadb_has_all(bl_server *server, const bl_gtid_set *seen,
                                 bl_gtid_set *server_set, bool *has, bl_error *err)
{
    bl_gtid_set missing = {0};
    bl_result_row row;
    bl_status status = bl_gtid_set_add_all(&missing, seen, err);
    if (status == BL_OK)
        status = bl_server_query_row(server, "SELECT @@global.gtid_binlog_state", 1, &row, err);
    for (bl_span rest = status == BL_OK ? row.cells[0] : bl_span_text(""); rest.size > 0;) {
        bl_gtid gtid;
        if ((status = bl_gtid_parse(bl_span_split(&rest, ','), &gtid, err)) != BL_OK ||
            (status = bl_gtid_set_add(server_set, &gtid, err)) != BL_OK)
            break;
        bl_gtid_set_note_reached(&missing, &gtid);
    }
    *has = bl_gtid_set_empty(&missing);
    bl_gtid_set_clear(&missing);
    return status;
}

static bl_status require_all_seen(bl_server *server, const bl_gtid_set *seen, bl_error *err)
{
    bl_gtid_set server_set = {0};
    bool has = false;
    bl_status status = BL_OK;
    if (server->facts.mariadb) {
        status = mariadb_has_all(server, seen, &server_set, &has, err);
    } else {
        status = bl_server_query_gtids(server, "SELECT @@global.gtid_executed", &server_set, err);
        has = bl_gtid_set_covers(&server_set, seen);
    }
    if (status == BL_OK && !has)
        status = fail_with_sets("the server lacks transactions that were already delivered, so it "
                                "is unrelated, lags behind or was reset",
                                "the server's executed set", seen, &server_set, err);
    bl_gtid_set_clear(&server_set);
    return status;
}

/* Sets `purged` when the position's file is older than the server's oldest. */
static bl_status require_position(bl_server *server, const bl_position *position, bool *purged,
                                  bl_error *err)
{
    bl_log_files files;
    bl_status status = bl_server_log_files(server, &files, err);
    if (status == BL_OK && (status = bl_log_files_require(&files, position, err)) != BL_OK)
        *purged = bl_file_compare(position->file, files.ends[0].file) < 0;
    free(files.ends);
    return status;
}

static bl_status verify(bl_server *server, const bl_checkpoint *checkpoint, const bl_gtid_set *seen,
                        bool *by_gtids, bl_error *err)
{
    const char *identity = server->facts.identity;
    bool has_gtids = checkpoint->gtids_known && server->facts.gtids;
    bool same = strcmp(checkpoint->server, identity) == 0;
    bool purged = false;
    if (same || checkpoint->server[0] == '\0') {
        bl_status status = require_position(server, &checkpoint->at.position, &purged, err);
        if (status == BL_OK && has_gtids && same)
            return require_unpurged(server, seen, err);
        if (!purged || !has_gtids)
            return status;
    } else if (!has_gtids || bl_gtid_set_empty(seen)) {
        return bl_fail(
            err, BL_BLOCKED,
            "it belongs to the server %s, and this is a different server, %s. Binlog positions are "
            "valid only on their own server, and there are no GTIDs to resume by",
            checkpoint->server, identity);
    }
    *by_gtids = true;
    bl_status status = require_all_seen(server, seen, err);
    if (status == BL_OK)
        status = require_unpurged(server, seen, err);
    if (status == BL_BLOCKED && purged)
        return bl_error_wrap(err, "its file was purged");
    if (status == BL_BLOCKED)
        return bl_error_wrap(err, "it belongs to the server %s, and this is a different server, %s",
                             checkpoint->server, identity);
    return status;
}

bl_status bl_verify_continuity(bl_server *server, const bl_checkpoint *checkpoint, bool *by_gtids,
                               bl_error *err)
{
    bl_gtid_set seen = {0};
    *by_gtids = false;
    bl_status status = bl_checkpoint_seen(checkpoint, &seen, err);
    if (status == BL_OK)
        status = verify(server, checkpoint, &seen, by_gtids, err);
    bl_gtid_set_clear(&seen);
    if (status != BL_BLOCKED || err->server_code != 0)
        return status;
    bl_error_wrap(err, "cannot resume from the checkpoint at " BL_POSITION_FORMAT,
                  BL_POSITION_ARGS(checkpoint->at.position));
    return bl_error_advise(err, NEW_START_ADVICE);
}
