#include "capture/capture.h"

#include <stdlib.h>

#include "capture/filter.h"
#include "capture/locate.h"
#include "capture/stream.h"
#include "client/clock.h"

/* A transaction is stamped a moment before it is logged. */
enum {
    TIME_BOUND_GRACE_US = 2000000
};

bl_status bl_capture_check_options(const bl_config *config, bl_error *err)
{
    if (!config->url == (config->files.count == 0))
        return bl_fail(err, BL_USAGE, "give either a server's URL or binlog files");
    if (!config->url && config->snapshot != BL_SNAPSHOT_NONE)
        return bl_fail(err, BL_USAGE, "a snapshot needs a server");
    if (bl_filter_check(config, err) != BL_OK)
        return BL_USAGE;
    bl_bound bound;
    bl_status status = bl_bound_parse_from(config->from, &bound, err);
    bl_bound_clear(&bound);
    if (status == BL_OK)
        status = bl_bound_parse_until(config->until, &bound, err);
    bl_bound_clear(&bound);
    return status;
}

static bl_status set_up(bl_capture *capture, const bl_stored *stored, bl_error *err)
{
    const bl_context *context = capture->context;
    capture->keeps_state = capture->definitions.keeps_history = stored != NULL;
    capture->feed.crossing.context = context;
    capture->gate.feed = &capture->feed;
    capture->gate.find_prepared = bl_capture_find_prepared;
    capture->gate.user = capture;
    if (!(capture->run.rows = bl_rows_new()))
        return bl_fail_memory(err);
    if (context->config->format == BL_FORMAT_DEBEZIUM && !context->config->lossless)
        bl_rows_print_for_debezium(capture->run.rows);

    bl_status status = bl_bound_parse_until(context->config->until, &capture->until, err);
    if (status == BL_OK && context->config->url)
        status = bl_server_open(context, &capture->server, err);
    if (capture->server && capture->server->facts.fold_names)
        bl_context_fold_names(context);
    if (status == BL_OK)
        status = bl_definitions_init(&capture->definitions, context, capture->server, err);
    if (status == BL_OK && stored)
        status = bl_capture_restore(capture, stored, err);
    bool resumed = bl_checkpoint_has_position(&capture->checkpoint) || capture->checkpoint.start;
    if (status == BL_OK)
        status = bl_capture_start(capture, err);
    /* Listed after the start is fixed, so that a table made meanwhile is in one or the other. */
    if (status == BL_OK && capture->server)
        status = bl_snapshot_open(capture->server, stored, resumed, &capture->snapshot, err);
    return status;
}

bl_status bl_capture_open(const bl_context *context, const bl_stored *stored, bl_capture **out,
                          bl_error *err)
{
    bl_capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return bl_fail_memory(err);
    capture->context = context;
    bl_status status = set_up(capture, stored, err);
    if (status != BL_OK) {
        bl_capture_free(capture);
        return status;
    }
    *out = capture;
    return BL_OK;
}

void bl_capture_free(bl_capture *capture)
{
    if (!capture)
        return;
    bl_snapshot_free(capture->snapshot);
    bl_table_release(capture->truncated);
    bl_outcome_clear(&capture->outcome);
    bl_rows_free(capture->run.rows);
    bl_buffer_clear(&capture->run.inflated);
    bl_bound_clear(&capture->from);
    bl_bound_clear(&capture->until);
    bl_checkpoint_clear(&capture->checkpoint);
    bl_map_clear(&capture->warned, NULL);
    bl_layouts_clear(&capture->layouts);
    bl_definitions_clear(&capture->definitions);
    bl_gate_clear(&capture->gate);
    bl_source_free(capture->feed.source);
    bl_feed_clear(&capture->feed);
    bl_server_free(capture->server);
    free(capture);
}

static bool has_started(const bl_capture *capture)
{
    return capture->placed && !capture->leading_in;
}

/* Asked between transactions. */
static bool reached_until(const bl_capture *capture)
{
    const bl_bound *until = &capture->until;
    if (capture->context->config->snapshot == BL_SNAPSHOT_ONLY)
        return true;
    switch (until->kind) {
    case BL_BOUND_LOG_END:
    case BL_BOUND_POSITION:
    case BL_BOUND_TIME:
        return until->position.file[0] != '\0' &&
               bl_position_compare(&capture->checkpoint.at.position, &until->position) >= 0;
    case BL_BOUND_GTIDS:
        return bl_gtid_set_covers(&capture->checkpoint.executed, &until->gtids);
    default:
        return false;
    }
}

/* An idle server sends no later transaction, so once the time is past, its log's end will do. */
static bl_status settle_time_bound(bl_capture *capture, bl_error *err)
{
    bl_bound *until = &capture->until;
    if (until->kind != BL_BOUND_TIME || !capture->server || until->position.file[0] != '\0' ||
        bl_wall_clock_ns() / 1000 <= until->time_us + TIME_BOUND_GRACE_US)
        return BL_AGAIN;
    bl_status status = bl_server_log_end(capture->server, &until->position, err);
    return status == BL_OK ? BL_AGAIN : status;
}

static bl_status end_of_files(bl_capture *capture, bl_error *err)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    if (!capture->in_transaction || capture->feed.source->still_written)
        return BL_END;
    return bl_fail(err, BL_CORRUPT,
                   "%s is truncated: it ends inside the transaction that starts at offset %" PRIu64
                   ". Read an intact copy, or stop before it with --until",
                   checkpoint->at.position.file, checkpoint->transaction.start);
}

/* BL_END when it is the stream's turn. */
static bl_status take_snapshot_turn(bl_capture *capture, bl_error *err)
{
    bl_stream_place place = {&capture->checkpoint.at.position, capture->transactions};
    /* What comes before the start would be older than the rows. */
    if (capture->leading_in)
        return BL_END;
    return bl_snapshot_next(capture->snapshot, place, &capture->change, err);
}

static bl_status work_until_change(bl_capture *capture, int timeout_ms, bl_error *err)
{
    bl_status status = BL_AGAIN;
    while (status == BL_AGAIN) {
        if (capture->run.active) {
            status = bl_capture_next_row(capture, err);
            continue;
        }
        bool between = !capture->in_transaction && capture->placed;
        if (between && bl_snapshot_busy(capture->snapshot)) {
            if ((status = take_snapshot_turn(capture, err)) != BL_END)
                return status;
        } else if (between && reached_until(capture)) {
            return BL_END;
        }
        bl_step step;
        status = bl_gate_next(&capture->gate, timeout_ms, &step, err);
        if (status == BL_AGAIN)
            return settle_time_bound(capture, err);
        if (status != BL_OK)
            return status == BL_END ? end_of_files(capture, err) : status;
        bool had_started = has_started(capture);
        status = bl_capture_take_step(capture, &step, err);
        /* The caller gets a chance to save the start before any change comes. */
        if (!had_started && has_started(capture))
            return status;
        /* One wait is all that the caller allowed; heartbeats would make it endless. */
        timeout_ms = 0;
    }
    return status;
}

static bl_status recover(bl_capture *capture, bl_error *err)
{
    if (capture->server && capture->server->replaced) {
        if (capture->snapshot)
            bl_snapshot_interrupt(capture->snapshot);
        bl_status status = bl_capture_fail_over(capture, err);
        return status == BL_OK ? BL_AGAIN : status;
    }
    if (!capture->feed.source->misplaced || capture->from.kind != BL_BOUND_POSITION)
        return bl_failure(err);
    /* What was read on the way to a wrong start is no place to resume from. */
    capture->placed = false;
    return bl_locate_advise(capture->context, capture->server, &capture->from.position, err);
}

bl_status bl_capture_next(bl_capture *capture, int timeout_ms, const bl_change **change,
                          bl_error *err)
{
    *change = &capture->change;
    if (capture->owes_change) {
        capture->owes_change = false;
        return BL_OK;
    }
    bl_status status = capture->finished ? BL_END : work_until_change(capture, timeout_ms, err);
    if (status == BL_OK && capture->owes_change)
        *change = &capture->begin;
    capture->finished = status == BL_END;
    return bl_is_error(status) ? recover(capture, err) : status;
}

bool bl_capture_owes_change(const bl_capture *capture)
{
    return capture->owes_change;
}

bool bl_capture_withholds(const bl_capture *capture)
{
    const bl_checkpoint *checkpoint = &capture->checkpoint;
    bool past_4gib =
        checkpoint->at.position.offset >= BL_WRAP || checkpoint->progress.next.offset >= BL_WRAP;
    return !has_started(capture) ||
           (past_4gib && capture->context->config->past_4gib == BL_PAST_4GIB_HOLD);
}

bool bl_capture_can_save(const bl_capture *capture)
{
    return (capture->unsaved || bl_snapshot_unsaved(capture->snapshot)) && !capture->owes_change &&
           !bl_capture_withholds(capture);
}

void bl_capture_save(bl_capture *capture, bl_journal *journal)
{
    bl_checkpoint *checkpoint = &capture->checkpoint;
    bl_buffer_reset(&checkpoint->table_maps);
    if (checkpoint->inside)
        bl_layouts_save(&capture->layouts, &checkpoint->table_maps);
    journal->failed |= checkpoint->table_maps.failed;
    bl_journal_take(journal, &capture->definitions.history.unsaved);
    if (capture->snapshot)
        bl_snapshot_save(capture->snapshot, journal);
    bl_prepared_save(&capture->gate.prepared, journal);
    bl_journal_put_json(journal, BL_CHECKPOINT_KEY, bl_checkpoint_encode(checkpoint));
    capture->unsaved = false;
}

void bl_capture_describe(const bl_capture *capture, bl_capture_report *report)
{
    *report = (bl_capture_report){
        .position = capture->checkpoint.at.position,
        .timestamp = capture->checkpoint.timestamp,
        .connected = capture->feed.source->connected,
        .caught_up = capture->caught_up,
        .reconnects = capture->feed.source->reconnects,
        .files_past_4gib = capture->feed.crossing.count,
    };
    if (capture->snapshot)
        bl_snapshot_describe(capture->snapshot, report);
}
