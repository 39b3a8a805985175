#include "capture/look_aside.h"

#include <stdlib.h>

#include "capture/follow.h"
#include "capture/gate.h"
#include "client/clock.h"
#include "source/plan.h"

/* A new connection costs about as much as reading this. */
enum {
    WORTH_A_JUMP = 4 << 20
};

static void close_feed(bl_feed *feed)
{
    bl_source_free(feed->source);
    bl_feed_clear(feed);
    memset(feed, 0, sizeof *feed);
}

static bl_status open_feed(bl_server *server, const bl_bookmark *at, bl_feed *feed, bl_error *err)
{
    bl_source_start start = {.at = *at, .aside = true};
    close_feed(feed);
    return bl_dump_open(server, &start, &feed->source, err);
}

static bl_status open_file(bl_server *server, const char *file, bl_feed *feed, bl_error *err)
{
    bl_bookmark start = {0};
    bl_position_set(&start.position, file, BL_FIRST_OFFSET);
    return open_feed(server, &start, feed, err);
}

bl_status bl_look_between_transactions(bl_server *server, const bl_position *position,
                                       bool *between, bl_error *err)
{
    bl_feed feed = {0};
    bl_step step = {.role = BL_ROLE_NOTHING};
    int marks = 0;
    bl_status status = open_feed(server, &(bl_bookmark){.position = *position}, &feed, err);
    /* The first mark is our arrival. A second one says that the log ends here. */
    while (status == BL_OK && step.role == BL_ROLE_NOTHING && marks < 2) {
        status = bl_feed_wait(&feed, &step, err);
        marks += status == BL_OK && bl_event_is_mark(step.event);
    }
    *between = status == BL_OK && (step.role == BL_ROLE_GTID || step.role == BL_ROLE_ROTATE ||
                                   step.role == BL_ROLE_NEW_FILE || step.role == BL_ROLE_NOTHING);
    if (feed.source && feed.source->misplaced)
        status = BL_OK;
    close_feed(&feed);
    return status;
}

bl_status bl_look_file_time(bl_server *server, const char *file, uint32_t *time, bl_error *err)
{
    bl_feed feed = {0};
    bl_step step;
    bl_status status = open_file(server, file, &feed, err);
    if (status == BL_OK)
        status = bl_feed_wait(&feed, &step, err);
    if (status == BL_OK)
        *time = step.event->timestamp;
    close_feed(&feed);
    return status;
}

typedef struct ddl_search {
    bl_server *server;
    const bl_position *until;
    bl_feed feed;
    bl_schema *schema;
    bl_outcome outcome;
    uint64_t transaction_end; /* 0 where the log does not say */
    uint64_t reported_ms;
    bool done;
} ddl_search;

/* No DDL follows a table map within a transaction, so the rest of a long one need not be read. */
static bl_status pass_rows(ddl_search *search, const char *file, uint64_t offset, bl_error *err)
{
    bl_feed_drop_payload(&search->feed);
    if (search->transaction_end < offset + WORTH_A_JUMP)
        return BL_OK;
    bl_bookmark next = {0};
    bl_position_set(&next.position, file, search->transaction_end);
    search->done = bl_position_compare(&next.position, search->until) >= 0;
    bl_plan plan = bl_plan_choose(&next, &search->server->facts);
    if (search->done || plan.offset != next.position.offset)
        return BL_OK;
    return open_feed(search->server, &next, &search->feed, err);
}

static void report(ddl_search *search, const bl_event *event)
{
    if (!bl_progress_is_due(&search->reported_ms))
        return;
    bl_log(search->server->context, BL_LOG_PROGRESS,
           "looking for DDL since the start: at " BL_POSITION_FORMAT " of " BL_POSITION_FORMAT,
           event->file, event->end, BL_POSITION_ARGS(*search->until));
}

static bl_status search_step(ddl_search *search, bl_ddl_seen_fn *seen, void *user, bl_error *err)
{
    bl_step step;
    bl_status status = bl_feed_wait(&search->feed, &step, err);
    if (status != BL_OK)
        return status;
    const bl_event *event = step.event;
    search->done = bl_place_compare(event->file, event->end, search->until) >= 0 &&
                   !bl_payload_has_more(&search->feed.payload);
    report(search, event);
    if (step.role == BL_ROLE_GTID)
        search->transaction_end = step.gtid->length ? event->start + step.gtid->length : 0;
    if (step.role == BL_ROLE_TABLE_MAP) {
        search->done = bl_place_compare(event->file, event->end, search->until) >= 0;
        return search->done ? BL_OK : pass_rows(search, event->file, event->end, err);
    }
    if (step.role != BL_ROLE_STATEMENT)
        return BL_OK;
    if (bl_follow_statement(search->schema, event, false, &search->outcome, err) != BL_OK)
        return bl_event_blame(event, err);
    return seen(user, &search->outcome, event, err);
}

bl_status bl_look_for_ddl(bl_server *server, const bl_search_start *from, const bl_position *until,
                          bl_ddl_seen_fn *seen, void *user, bl_error *err)
{
    const bl_position *start = &from->at.position;
    if (bl_position_compare(start, until) >= 0)
        return BL_OK;
    ddl_search search = {.server = server,
                         .until = until,
                         .transaction_end = from->transaction_end,
                         .reported_ms = bl_clock_ms()};
    if (!(search.schema = bl_schema_new(server->facts.fold_names, NULL, NULL)))
        return bl_fail_memory(err);
    bl_status status = pass_rows(&search, start->file, start->offset, err);
    if (status == BL_OK && !search.done && !search.feed.source)
        status = open_feed(server, &from->at, &search.feed, err);
    while (status == BL_OK && !search.done)
        status = search_step(&search, seen, user, err);
    close_feed(&search.feed);
    bl_outcome_clear(&search.outcome);
    bl_schema_free(search.schema);
    return status;
}

/* Leaves in the gate what was prepared in the file, and not resolved, before `end`. */
static bl_status read_prepared(bl_server *server, const bl_position *end, bl_gate *gate,
                               bl_error *err)
{
    bl_status status = open_file(server, end->file, gate->feed, err);
    while (status == BL_OK || status == BL_AGAIN) {
        bl_step step;
        status = bl_gate_next(gate, BL_STOP_CHECK_MS, &step, err);
        if (status == BL_OK && bl_place_compare(step.event->file, step.event->end, end) >= 0)
            break;
    }
    return status;
}

bl_status bl_look_for_prepared(bl_server *server, const char *xid, const bl_position *commit,
                               bl_prepared *prepared, bl_error *err)
{
    bl_log_files files;
    bl_status status = bl_server_log_files(server, &files, err);
    for (size_t i = files.count; status == BL_OK && i > 0 && !bl_prepared_find(prepared, xid);
         i--) {
        const bl_position *end = &files.ends[i - 1];
        int order = bl_file_compare(end->file, commit->file);
        if (order > 0)
            continue;
        bl_feed feed = {0};
        bl_gate gate = {.feed = &feed};
        status = read_prepared(server, order == 0 ? commit : end, &gate, err);
        bl_spool *found = status == BL_OK ? bl_prepared_find(&gate.prepared, xid) : NULL;
        if (found) {
            bl_spool_share(found);
            status = bl_prepared_add(prepared, xid, found, err);
        }
        bl_gate_clear(&gate);
        close_feed(&feed);
    }
    free(files.ends);
    return status;
}
