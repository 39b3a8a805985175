/* Opening the source: at the checkpoint, at --from, or on the server that took over. */
#include <stdio.h>
#include <stdlib.h>

#include "capture/continuity.h"
#include "capture/origin.h"
#include "capture/stream.h"

static bl_status open_source(bl_capture *capture, const bl_source_start *start, bl_error *err)
{
    bl_source *old = capture->feed.source;
    bl_source *source = NULL;
    bl_status status = capture->server
                           ? bl_dump_open(capture->server, start, &source, err)
                           : bl_files_open(capture->context, &capture->context->config->files,
                                           start, &source, err);
    if (status != BL_OK)
        return status;
    source->reconnects = old ? old->reconnects + 1 : 0;
    bl_source_free(old);
    capture->feed.source = source;
    capture->placed = false;
    (void)snprintf(capture->checkpoint.server, sizeof capture->checkpoint.server, "%s",
                   capture->server ? capture->server->facts.identity : "");
    return BL_OK;
}

/* Another server cuts a transaction's rows into other events, so they are counted instead. */
static void carry_transaction(bl_capture *capture)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    bool again = strcmp(checkpoint->carried_gtid, checkpoint->transaction.gtid) == 0;
    if (checkpoint->progress.rows > (again ? checkpoint->carried_rows : 0)) {
        memcpy(checkpoint->carried_gtid, checkpoint->transaction.gtid, BL_GTID_TEXT_SIZE);
        checkpoint->carried_rows = checkpoint->progress.rows;
    }
    bl_capture_leave_transaction(capture);
    bl_gate_reset(&capture->gate);
    bl_feed_drop_payload(&capture->feed);
    capture->run.active = false;
}

static bl_status resume_by_gtids(bl_capture *capture, bl_error *err)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    bl_gtid_set seen = {0};
    bl_status status = bl_checkpoint_seen(checkpoint, &seen, err);
    bl_gtid_set_clear(&checkpoint->skip);
    checkpoint->skip = seen;
    if (status != BL_OK)
        return status;
    if (strcmp(checkpoint->server, capture->server->facts.identity) != 0)
        bl_log(capture->context, BL_LOG_WARNING,
               "failing over from the server %s to %s, which has all that we need; cursors go on "
               "in that server's order",
               checkpoint->server, capture->server->facts.identity);
    carry_transaction(capture);
    memset(&checkpoint->at, 0, sizeof checkpoint->at);
    free(checkpoint->stop_reason);
    checkpoint->stop_reason = NULL;
    checkpoint->skip_stop = false;
    return open_source(capture, &(bl_source_start){.after = &checkpoint->skip}, err);
}

static bl_status resume(bl_capture *capture, bl_error *err)
{
    bool by_gtids = false;
    capture->schema_stands_for_start = capture->server || capture->context->config->schema;
    if (capture->server) {
        bl_status status =
            bl_prove_continuity(capture->server, &capture->checkpoint, &by_gtids, err);
        if (status != BL_OK)
            return status;
    }
    if (by_gtids)
        return resume_by_gtids(capture, err);
    return open_source(capture, &(bl_source_start){.at = capture->checkpoint.at}, err);
}

static bl_status find_origin(bl_capture *capture, bl_origin *origin, bl_error *err)
{
    bl_bound *from = &capture->from;
    if (capture->server) {
        bool needs_gtids = capture->keeps_state || capture->until.kind == BL_BOUND_GTIDS;
        return bl_origin_find(capture->server, from,
                              needs_gtids ? BL_ORIGIN_FOR_STATE : BL_ORIGIN_FOR_CHANGES, origin,
                              err);
    }
    if (from->kind == BL_BOUND_LOG_END)
        return bl_fail(err, BL_USAGE, "from: files have no \"now\"; leave it out to read them all");
    /* Files are always read from the first one on, for the DDL in them. */
    origin->start.at.position = from->position;
    origin->start.lead_in = from->kind == BL_BOUND_POSITION;
    return BL_OK;
}

/* If so, DDL before the start is left alone. If not, it is a source of definitions. */
static bool schema_stands_for_start(const bl_capture *capture)
{
    const bl_bound *from = &capture->from;
    /* A server may skip only some of what came before. */
    if (capture->server && from->kind == BL_BOUND_GTIDS)
        return true;
    /* Definitions that are adopted before a start in the future must still follow DDL. */
    if (capture->server && from->kind == BL_BOUND_TIME && from->position.file[0] == '\0')
        return false;
    return capture->context->config->schema || capture->definitions.history.next_number > 0;
}

static bl_status start_afresh(bl_capture *capture, bl_error *err)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    const bl_config *config = capture->context->config;
    bl_origin origin = {0};
    bl_status status = bl_bound_parse_from(checkpoint->start ? checkpoint->start : config->from,
                                           &capture->from, err);
    if (status == BL_OK)
        status = find_origin(capture, &origin, err);
    checkpoint->executed = origin.executed;
    checkpoint->gtids_known = origin.gtids_known;
    capture->leading_in = origin.start.lead_in || capture->from.kind == BL_BOUND_TIME;

    if (status == BL_OK)
        status = bl_gtid_set_add_all(&checkpoint->skip, &capture->from.gtids, err);
    if (status == BL_OK && capture->from.gtids.domain_count == 0)
        status = bl_gtid_set_add_all(&checkpoint->executed, &capture->from.gtids, err);
    if (status == BL_OK && config->schema)
        status = bl_definitions_load_file(&capture->definitions, config->schema,
                                          &origin.start.at.position, err);
    capture->schema_stands_for_start = schema_stands_for_start(capture);
    free(checkpoint->start);
    checkpoint->start = NULL;
    return status == BL_OK ? open_source(capture, &origin.start, err) : status;
}

/* "end" is a position on one server, so it is asked for anew after a failover. */
static bl_status settle_on_server(bl_capture *capture, bl_error *err)
{
    if (!capture->server->facts.logs_rows)
        bl_log(capture->context, BL_LOG_WARNING,
               "the server's binlog_format is not ROW, so it may log changes without their rows");
    if (capture->until.kind == BL_BOUND_TIME)
        capture->until.position.file[0] = '\0';
    bl_status status = bl_definitions_read_today(&capture->definitions, err);
    /* By that end the definitions are adopted, and so saved with the last checkpoint. */
    if (status == BL_OK && capture->until.kind == BL_BOUND_LOG_END)
        capture->until.position = capture->definitions.today->after;
    return status;
}

bl_status bl_capture_start(bl_capture *capture, bl_error *err)
{
    bool resumes = bl_checkpoint_has_position(&capture->checkpoint);
    if (resumes && capture->context->config->from)
        bl_log(capture->context, BL_LOG_INFO, "there is a checkpoint, so --from does not apply");
    bl_status status = resumes ? resume(capture, err) : start_afresh(capture, err);
    return status == BL_OK && capture->server ? settle_on_server(capture, err) : status;
}

bl_status bl_capture_fail_over(bl_capture *capture, bl_error *err)
{
    if (!capture->placed || capture->leading_in)
        return bl_failure(err);
    bl_status status = bl_server_adopt(capture->server, err);
    if (status != BL_OK)
        return status;
    /* Events that were read ahead are gone, so the position will not do even if ours is back. */
    if (strcmp(capture->checkpoint.server, capture->server->facts.identity) == 0)
        return bl_fail(err, BL_FAILED, "different servers answer at this address by turns");
    status = resume(capture, err);
    return status == BL_OK ? settle_on_server(capture, err) : status;
}
