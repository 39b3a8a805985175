#include "resume/search.h"

#include <stdlib.h>

#include "os/meter.h"
#include "schema/from_event.h"
#include "source/archive.h"
#include "source/plan.h"
#include "transaction/commit_filter.h"

/* Reconnecting at a later offset costs about as much as reading this many bytes. */
enum {
    MIN_SEEK_DISTANCE = 4 << 20
};

static bl_status open_scanner(bl_server *server, const bl_resume_point *at, bl_scanner *scanner,
                              bl_error *err)
{
    bl_source_start start = {.at = *at, .auxiliary = true};
    bl_scanner_clear(scanner);
    return bl_server_log_open(server, &start, &scanner->source, err);
}

static bl_status open_file(bl_server *server, const char *file, bl_scanner *scanner, bl_error *err)
{
    bl_resume_point start = {0};
    bl_position_set(&start.position, file, BL_FIRST_OFFSET);
    return open_scanner(server, &start, scanner, err);
}

bl_status bl_search_is_between_transactions(bl_server *server, const bl_position *position,
                                            bool *between, bl_error *err)
{
    bl_scanner scanner = {0};
    bl_step step = {.role = BL_ROLE_NOTHING};
    int markers = 0;
    bl_status status =
        open_scanner(server, &(bl_resume_point){.position = *position}, &scanner, err);
    /* The first marker means we reached the position. A second means the binlog ends there. */
    while (status == BL_OK && step.role == BL_ROLE_NOTHING && markers < 2) {
        status = bl_scanner_wait(&scanner, &step, err);
        markers += status == BL_OK && bl_event_is_marker(step.event);
    }
    *between = status == BL_OK && (step.role == BL_ROLE_GTID || step.role == BL_ROLE_ROTATE ||
                                   step.role == BL_ROLE_NEW_FILE || step.role == BL_ROLE_NOTHING);
    if (scanner.source && scanner.source->bad_start)
        status = BL_OK;
    bl_scanner_clear(&scanner);
    return status;
}

bl_status bl_search_file_time(bl_server *server, const char *file, uint32_t *time, bl_error *err)
{
    bl_scanner scanner = {0};
    bl_step step;
    bl_status status = open_file(server, file, &scanner, err);
    if (status == BL_OK)
        status = bl_scanner_wait(&scanner, &step, err);
    if (status == BL_OK)
        *time = step.event->timestamp;
    bl_scanner_clear(&scanner);
    return status;
}

enum {
    STEPS_PER_CLOCK = 64
};

typedef struct ddl_search {
    bl_server *server;
    const bl_position *until;
    bl_scanner scanner;
    bl_ddl_observer observer;
    bl_outcome outcome;
    uint64_t transaction_end; /* 0 if the GTID event has no length */
    const bl_position *from;
    bl_meter meter;
    unsigned steps;
    bl_log_files files; /* listed for the first report */
    bool in_transaction;
    bool done;
} ddl_search;

/* No DDL follows a table map within a transaction, so seek past the rest of a large one. */
static bl_status skip_rows(ddl_search *search, const char *file, uint64_t offset, bl_error *err)
{
    bl_scanner_skip_payload(&search->scanner);
    if (search->transaction_end < offset + MIN_SEEK_DISTANCE)
        return BL_OK;
    bl_resume_point next = {0};
    bl_position_set(&next.position, file, search->transaction_end);
    search->done = bl_position_compare(&next.position, search->until) >= 0;
    bl_plan plan = bl_plan_choose(&next, &search->server->facts);
    /* An archived file cannot be entered without reading up to the offset. */
    bool may_be_archived = search->server->context->config->archives.count > 0;
    if (search->done || plan.offset != next.position.offset || may_be_archived)
        return BL_OK;
    return open_scanner(search->server, &next, &search->scanner, err);
}

/* The search has a connection of its own, so the server's is free to list the files. */
static void log_progress(ddl_search *search, const bl_event *event)
{
    if (++search->steps % STEPS_PER_CLOCK != 0 || !bl_meter_is_due(&search->meter))
        return;
    bl_log_files *files = &search->files;
    bl_position at;
    bl_error ignored;
    bl_position_set(&at, event->file, event->end);
    if (!files->ends)
        (void)!bl_server_log_files(search->server, files, &ignored);
    bl_log(search->server->context, BL_LOG_PROGRESS,
           "looking for DDL: at " BL_POSITION_FORMAT " of " BL_POSITION_FORMAT ", %s",
           BL_POSITION_ARGS(at), BL_POSITION_ARGS(*search->until),
           bl_meter_estimate(&search->meter, bl_log_files_size_between(files, search->from, &at),
                             bl_log_files_size_between(files, search->from, search->until)));
}

static bl_status search_step(ddl_search *search, bl_error *err)
{
    bl_step step;
    bl_status status = bl_scanner_wait(&search->scanner, &step, err);
    if (status != BL_OK)
        return status;
    const bl_event *event = step.event;
    search->done = bl_position_compare_at(event->file, event->end, search->until) >= 0 &&
                   !bl_payload_has_more(&search->scanner.payload);
    log_progress(search, event);
    if (step.role == BL_ROLE_GTID)
        search->transaction_end = step.gtid->length ? event->start + step.gtid->length : 0;
    if (step.role == BL_ROLE_GTID || step.role == BL_ROLE_BEGIN || step.role == BL_ROLE_COMMIT)
        search->in_transaction = step.gtid ? step.gtid->begins : step.role == BL_ROLE_BEGIN;
    if (step.role == BL_ROLE_TABLE_MAP) {
        search->done = bl_position_compare_at(event->file, event->end, search->until) >= 0;
        return search->done ? BL_OK : skip_rows(search, event->file, event->end, err);
    }
    if (step.role != BL_ROLE_STATEMENT)
        return BL_OK;
    const bl_ddl_observer *observer = &search->observer;
    if (bl_schema_apply_event(observer->schema, event, search->in_transaction, &search->outcome,
                              err) != BL_OK)
        return bl_event_wrap_error(event, err);
    return observer->seen(observer->user, &search->outcome, event, err);
}

bl_status bl_search_ddl(bl_server *server, const bl_search_start *from, const bl_position *until,
                        bl_ddl_observer observer, bl_error *err)
{
    const bl_position *start = &from->at.position;
    if (bl_position_compare(start, until) >= 0)
        return BL_OK;
    ddl_search search = {.server = server,
                         .until = until,
                         .observer = observer,
                         .transaction_end = from->transaction_end,
                         .from = &from->at.position};
    bl_meter_start(&search.meter);
    bl_schema *own = observer.schema ? NULL : bl_schema_new(server->facts.fold_names, NULL, NULL);
    if (!observer.schema && !(search.observer.schema = own))
        return bl_fail_memory(err);
    bl_status status = skip_rows(&search, start->file, start->offset, err);
    if (status == BL_OK && !search.done && !search.scanner.source)
        status = open_scanner(server, &from->at, &search.scanner, err);
    while (status == BL_OK && !search.done)
        status = search_step(&search, err);
    free(search.files.ends);
    bl_scanner_clear(&search.scanner);
    bl_outcome_clear(&search.outcome);
    bl_schema_free(own);
    return status;
}

/* Reads a file up to `end`, which leaves its unresolved XA transactions in `filter->prepared`. */
static bl_status read_prepared(bl_server *server, const bl_position *end, bl_commit_filter *filter,
                               bl_error *err)
{
    bl_status status = open_file(server, end->file, filter->scanner, err);
    while (status == BL_OK || status == BL_AGAIN) {
        bl_step step;
        status = bl_commit_filter_next(filter, BL_STOP_CHECK_MS, &step, err);
        if (status == BL_OK && bl_position_compare_at(step.event->file, step.event->end, end) >= 0)
            break;
    }
    return status;
}

bl_status bl_search_xa_prepare(bl_server *server, const char *xid, const bl_position *commit,
                               bl_prepared *prepared, bl_error *err)
{
    bl_log_files files;
    bl_status status = bl_available_log_files(server, &files, err);
    for (size_t i = files.count; status == BL_OK && i > 0 && !bl_prepared_find(prepared, xid);
         i--) {
        const bl_position *end = &files.ends[i - 1];
        int order = bl_file_compare(end->file, commit->file);
        if (order > 0)
            continue;
        bl_scanner scanner = {0};
        bl_commit_filter filter = {.scanner = &scanner, .wants_only_prepared = true};
        status = read_prepared(server, order == 0 ? commit : end, &filter, err);
        bl_spool *found = status == BL_OK ? bl_prepared_find(&filter.prepared, xid) : NULL;
        if (found) {
            bl_spool_share(found);
            status = bl_prepared_add(prepared, xid, found, err);
        }
        bl_commit_filter_clear(&filter);
        bl_scanner_clear(&scanner);
    }
    free(files.ends);
    return status;
}
