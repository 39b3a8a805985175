#include "resume/continuity.h"

#include <stdlib.h>

#include "os/clock.h"
#include "resume/server_gtids.h"
#include "resume/spare.h"
#include "source/archive.h"
#include "source/dump.h"

#define NEW_START_ADVICE                                                                         \
    "To accept the gap, choose a new start with `binlane state set`, and read the tables again " \
    "with `binlane state snapshot`"

typedef struct verifier {
    bl_server *server;
    bl_checkpoint *checkpoint;
    bl_gtid_set seen;
    bl_gtid_set lacking; /* those of `seen` that the server does not have */
    bl_gtid_set missing; /* those that it must have and does not */
} verifier;

/* The server must also have a transaction of which only some rows were delivered. */
static bl_status add_interrupted(const bl_checkpoint *checkpoint, bl_gtid_set *needed,
                                 bl_error *err)
{
    const char *gtid =
        checkpoint->progress.rows > 0 ? checkpoint->transaction.gtid : checkpoint->interrupted_gtid;
    return bl_gtid_set_parse(needed, bl_span_text(gtid), err);
}

static bl_status find_missing(verifier *self, bl_error *err)
{
    bl_gtid_set needed = {0};
    bl_gtid_set_clear(&self->lacking);
    bl_gtid_set_clear(&self->missing);
    bl_status status = bl_query_missing_gtids(self->server, &self->seen, &self->lacking, err);
    if (status == BL_OK)
        status = bl_gtid_set_add_all(&needed, &self->seen, err);
    if (status == BL_OK)
        status = bl_spare_leave_out(self->checkpoint, &self->lacking, &needed, err);
    if (status == BL_OK)
        status = add_interrupted(self->checkpoint, &needed, err);
    if (status == BL_OK)
        status = bl_query_missing_gtids(self->server, &needed, &self->missing, err);
    bl_gtid_set_clear(&needed);
    return status;
}

/* BL_OK if the server gets transactions from others, and BL_END if not. */
static bl_status may_catch_up(bl_server *server, bl_error *err)
{
    if (bl_identity_is_galera(server->facts.identity))
        return BL_OK;
    bl_status status = bl_query_is_replica(server->connection, err);
    if (status != BL_END)
        return status;
    return bl_connection_has_rows(server->connection,
                                  "SHOW GLOBAL VARIABLES WHERE variable_name = "
                                  "'group_replication_group_name' AND value <> ''",
                                  err);
}

static bl_status wait_for_missing(verifier *self, bl_error *err)
{
    const bl_context *context = self->server->context;
    uint64_t deadline = bl_clock_ms() + context->config->retry_for;
    bl_status status = may_catch_up(self->server, err);
    if (status == BL_OK)
        bl_log(context, BL_LOG_INFO,
               "the server is a replica that is behind. Waiting, for at most --retry-for, until it "
               "has %s",
               bl_gtid_set_summary(&self->missing).text);
    while (status == BL_OK && !bl_gtid_set_empty(&self->missing) && bl_clock_ms() < deadline) {
        bl_before_wait(context);
        bl_sleep_ms(BL_STOP_CHECK_MS);
        status = bl_stop_requested(context) ? BL_STOPPED : find_missing(self, err);
    }
    return status == BL_END ? BL_OK : status;
}

static bl_status give_up_spare(verifier *self, bl_error *err)
{
    bl_checkpoint *checkpoint = self->checkpoint;
    bl_log(self->server->context, BL_LOG_WARNING,
           "going on although the server lacks %s. Those transactions changed no captured table, "
           "or came before the stream's start",
           bl_gtid_set_summary(&self->lacking).text);
    if (!self->server->facts.mariadb)
        return BL_OK;
    bl_status status = bl_spare_leave_out(checkpoint, &self->lacking, &checkpoint->executed, err);
    for (size_t i = 0; i < self->lacking.domain_count; i++) {
        bl_gtid_set_remove_origin(&checkpoint->skip, &self->lacking.domains[i]);
        bl_gtid_set_remove_origin(&checkpoint->spare, &self->lacking.domains[i]);
    }
    return status;
}

static bl_status require_all_seen(verifier *self, bl_error *err)
{
    bl_status status = find_missing(self, err);
    if (status == BL_OK && !bl_gtid_set_empty(&self->missing))
        status = wait_for_missing(self, err);
    if (status == BL_OK && !bl_gtid_set_empty(&self->missing))
        return bl_fail(err, BL_BLOCKED,
                       "the server lacks transactions that were already delivered (%s%s), so it "
                       "is unrelated, lags behind or was reset",
                       self->server->facts.mariadb ? "up to " : "",
                       bl_gtid_set_summary(&self->missing).text);
    if (status == BL_OK)
        status = bl_require_unpurged(self->server, &self->seen, err);
    return status == BL_OK && !bl_gtid_set_empty(&self->lacking) ? give_up_spare(self, err)
                                                                 : status;
}

static bool has_gtids(const verifier *self)
{
    return self->checkpoint->gtids_known && self->server->facts.gtids;
}

static bl_status verify_position(verifier *self, bl_resume_way *way, bl_error *err)
{
    const bl_position *position = &self->checkpoint->at.position;
    bl_log_files files;
    bl_status status = bl_available_log_files(self->server, &files, err);
    bool is_purged =
        status == BL_OK && bl_file_compare(position->file, files.ends[files.archived].file) < 0;
    if (status == BL_OK)
        status = bl_log_files_require(&files, position, err);
    free(files.ends);
    bool is_known_server = self->checkpoint->server[0] != '\0';
    if (status == BL_OK && has_gtids(self) && is_known_server && !is_purged)
        return bl_require_unpurged(self->server, &self->seen, err);
    if (status == BL_OK || !is_purged || !has_gtids(self))
        return status;
    *way = BL_RESUME_BY_GTIDS;
    status = require_all_seen(self, err);
    return status == BL_BLOCKED ? bl_error_wrap(err, "its file was purged") : status;
}

static bl_status verify_failover(verifier *self, bl_error *err)
{
    const char *old = self->checkpoint->server;
    const char *identity = self->server->facts.identity;
    bl_status status = BL_BLOCKED;
    if (bl_identity_has_own_gtids(old) || bl_identity_has_own_gtids(identity))
        bl_error_set(err, BL_BLOCKED,
                     "Galera nodes number their transactions differently, unless each has "
                     "wsrep_gtid_mode=ON and a gtid_domain_id apart from wsrep_gtid_domain_id. "
                     "Connect to the earlier node");
    else if (!has_gtids(self) || bl_gtid_set_empty(&self->seen))
        bl_error_set(err, BL_BLOCKED,
                     "binlog positions are valid only on their own server, and there are no GTIDs "
                     "to resume by");
    else
        status = require_all_seen(self, err);
    if (status != BL_BLOCKED)
        return status;
    return bl_error_wrap(err, "it belongs to the server %s, and this is a different server, %s",
                         old, identity);
}

/* BL_END if it has not. A Galera node's identity changes with its name, but its files do not. */
static bl_status has_checkpoint_file(const verifier *self, bl_error *err)
{
    const bl_resume_point *at = &self->checkpoint->at;
    bl_log_files files;
    bl_file_head head = {0};
    bl_status status = bl_server_log_files(self->server, &files, err);
    if (status == BL_OK)
        status = bl_log_files_find(&files, at->position.file)
                     ? bl_dump_read_head(self->server, at->position.file, &head, err)
                     : BL_END;
    if (status == BL_OK &&
        bl_file_fingerprint(head.time, head.server_id) != at->resume_info.file_fingerprint)
        status = BL_END;
    bl_file_head_clear(&head);
    free(files.ends);
    return status;
}

/* BL_OK if the checkpoint's position may be used on this server, and BL_END if not. */
static bl_status is_same_log(const verifier *self, bl_error *err)
{
    const char *old = self->checkpoint->server;
    const char *identity = self->server->facts.identity;
    if (strcmp(old, identity) == 0)
        return BL_OK;
    if (!bl_identities_share_server_id(old, identity))
        return BL_END;
    /* Earlier releases did not store the node. */
    if (!bl_identity_is_galera(old))
        return BL_OK;
    bool shares_gtids = !bl_identity_has_own_gtids(old) && !bl_identity_has_own_gtids(identity);
    return shares_gtids ? BL_END : has_checkpoint_file(self, err);
}

/* Files do not say which server wrote them. GTIDs do, unless the server has the very file. */
static bl_status verify_after_files(verifier *self, bl_resume_way *way, bl_error *err)
{
    bool can_use_gtids = has_gtids(self) && !bl_gtid_set_empty(&self->seen) &&
                         !bl_identity_has_own_gtids(self->server->facts.identity);
    bl_status status = can_use_gtids ? has_checkpoint_file(self, err) : BL_OK;
    if (status == BL_OK)
        return verify_position(self, way, err);
    *way = BL_RESUME_BY_GTIDS;
    return status == BL_END ? require_all_seen(self, err) : status;
}

static bl_status verify(verifier *self, bl_resume_way *way, bl_error *err)
{
    if (self->checkpoint->server[0] == '\0')
        return verify_after_files(self, way, err);
    bl_status status = is_same_log(self, err);
    if (status == BL_OK)
        return verify_position(self, way, err);
    *way = BL_RESUME_BY_FAILOVER;
    return status == BL_END ? verify_failover(self, err) : status;
}

bl_status bl_verify_continuity(bl_server *server, bl_checkpoint *checkpoint, bl_resume_way *way,
                               bl_error *err)
{
    verifier self = {.server = server, .checkpoint = checkpoint};
    *way = BL_RESUME_BY_POSITION;
    bl_status status = bl_checkpoint_seen(checkpoint, &self.seen, err);
    if (status == BL_OK)
        status = verify(&self, way, err);
    bl_gtid_set_clear(&self.seen);
    bl_gtid_set_clear(&self.lacking);
    bl_gtid_set_clear(&self.missing);
    if (status != BL_BLOCKED || err->server_code != 0 || server->replaced)
        return status;
    bl_error_wrap(err, "cannot resume from the checkpoint at " BL_POSITION_FORMAT,
                  BL_POSITION_ARGS(checkpoint->at.position));
    return bl_error_advise(err, NEW_START_ADVICE);
}
