/* The source that follows a server, and reconnects to it. */
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>

#include "binlog/tracker.h"
#include "source/approach.h"
#include "source/backoff.h"
#include "source/dump_error.h"
#include "source/plan.h"
#include "source/source.h"

/* One flag asks MySQL for 64-bit heartbeats and MariaDB for its annotate events. */
enum {
    DUMP_EVERYTHING = 0x02
};
enum {
    FIRST_WITH_WHOLE_HEARTBEATS = 80028,
    DISCARDS_PER_CALL = 256
};

typedef struct dump {
    bl_source source;
    bl_server *server;
    const bl_context *context;
    bool aside;

    bl_connection *connection; /* NULL while it is lost */
    bl_backoff backoff;
    bl_log_format format;
    bl_tracker tracker;
    bl_event event;
    bool described; /* this connection has sent a format description */
    bool proven;    /* and a real event */

    bl_gtid_set after;  /* the start, until a file's name is known */
    bl_approach resume; /* events before it were handed out already, or are not wanted */
    bl_approach goal;   /* events before it are the lead-in */
} dump;

static uint32_t replica_id(const dump *self)
{
    uint32_t id = 0;
    if (self->context->config->server_id != 0 && !self->aside)
        return (uint32_t)self->context->config->server_id;
    /* The upper half stays clear of the small ids that people choose. */
    RAND_bytes((unsigned char *)&id, sizeof id);
    return id | UINT32_C(1) << 31;
}

static bl_status prepare_session(dump *self, bool by_gtids, bl_error *err)
{
    const bl_config *config = self->context->config;
    uint64_t heartbeat_ms = config->heartbeat;
    if (heartbeat_ms > config->read_timeout / 3)
        heartbeat_ms = config->read_timeout / 3 + 1;

    bl_buffer sql = {0};
    bl_buffer_printf(&sql,
                     "SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32', "
                     "@master_heartbeat_period = %" PRIu64 ", @source_heartbeat_period = %" PRIu64
                     ", @mariadb_slave_capability = 4",
                     heartbeat_ms * 1000000, heartbeat_ms * 1000000);
    if (by_gtids && self->server->facts.mariadb) {
        bl_buffer_text(&sql, ", @slave_connect_state = '");
        bl_gtid_set_format(&self->after, &sql);
        bl_buffer_byte(&sql, '\'');
    }
    const char *text = bl_buffer_terminated(&sql);
    bl_status status = bl_buffer_check(&sql, err);
    if (status == BL_OK)
        status = bl_connection_execute(self->connection, text, err);
    bl_buffer_clear(&sql);
    return status;
}

static bool starts_by_gtids(const dump *self)
{
    return self->resume.target.position.file[0] == '\0';
}

static void log_plan(const dump *self, bl_plan plan)
{
    const bl_position *target = &self->resume.target.position;
    if (self->goal.active && target->offset == BL_FIRST_OFFSET)
        bl_plan_log(self->context, (bl_plan){BL_PLAN_FILE_START, BL_FIRST_OFFSET},
                    &self->goal.target.position);
    else
        bl_plan_log(self->context, plan, target);
}

static bl_status request(dump *self, bl_error *err)
{
    const bl_server_facts *facts = &self->server->facts;
    bl_dump_request ask = {.file = self->resume.target.position.file,
                           .offset = BL_FIRST_OFFSET,
                           .replica_id = replica_id(self),
                           .flags = DUMP_EVERYTHING,
                           .by_gtid = !facts->mariadb};
    bl_buffer gtids = {0};
    self->tracker = (bl_tracker){.allows_gaps = starts_by_gtids(self)};
    if (starts_by_gtids(self)) {
        bl_gtid_set_encode(&self->after, &gtids);
    } else {
        bl_plan plan = bl_plan_choose(&self->resume.target, facts);
        ask.offset = plan.offset;
        ask.by_gtid = plan.kind == BL_PLAN_SEEK;
        bl_gtid_set_encode(&(bl_gtid_set){0}, &gtids);
        if (!self->aside)
            log_plan(self, plan);
    }
    ask.gtids = bl_buffer_view(&gtids);
    bl_status status = bl_buffer_check(&gtids, err);
    if (status == BL_OK)
        status = bl_connection_dump(self->connection, &ask, err);
    bl_buffer_clear(&gtids);
    return status;
}

static void aim(dump *self, const bl_bookmark *target)
{
    bl_approach_start(&self->resume, target, self->aside ? NULL : self->context);
    self->resume.active = !starts_by_gtids(self);
}

/* The next connection goes on after the last event that was handed out. */
static void disconnect(dump *self)
{
    bl_connection_free(self->connection);
    self->connection = NULL;
    self->source.connected = false;
    if (self->described && !self->resume.active)
        aim(self, &self->tracker.at);
    self->described = false;
    self->proven = false;
}

static bl_status connect_dump(dump *self, bl_error *err)
{
    /* Until the first format description, events have the checksums that we asked for. */
    self->format = (bl_log_format){.mariadb = self->server->facts.mariadb, .checksums = true};
    bl_status status = bl_server_connect(self->server, &self->connection, err);
    if (status == BL_OK)
        status = prepare_session(self, starts_by_gtids(self), err);
    return status == BL_OK ? request(self, err) : status;
}

/* Only 64-bit heartbeats say how far a server skipped. Without them we skip, not the server. */
static bool server_may_skip(const dump *self)
{
    const bl_server_facts *facts = &self->server->facts;
    return !facts->mariadb && facts->version >= FIRST_WITH_WHOLE_HEARTBEATS;
}

/* `at` is the last place that is certain. */
static bl_status read_again(dump *self, const bl_bookmark *at)
{
    bl_log(self->context, BL_LOG_INFO,
           "this server cannot say how far it skips by GTIDs, so %s is read in full from offset "
           "%" PRIu64 " to keep positions true",
           BL_POSITION_ARGS(at->position));
    aim(self, at);
    disconnect(self);
    return BL_AGAIN;
}

/* Whatever goes wrong before the first real event means that none starts where we asked. */
static bl_status blame_start(dump *self, bl_error *err)
{
    bl_error cause = *err;
    return bl_approach_fail(&self->resume, &self->source, cause.message, err);
}

static bl_status explain_refusal(dump *self, bl_error *err)
{
    bool unreadable = false;
    bool arrived = self->described && !self->resume.active;
    const bl_position *at = arrived ? &self->tracker.at.position : &self->resume.target.position;
    bl_status status = bl_dump_error_explain(self->server, at, &unreadable, err);
    if (unreadable && !self->proven && at->offset > BL_FIRST_OFFSET)
        return bl_approach_fail(&self->resume, &self->source,
                                "the server finds no event there (error 1236)", err);
    return status;
}

static bl_status place_event(dump *self, bl_span bytes, bl_sighting *sighting, bl_error *err)
{
    bl_event *event = &self->event;
    if (bl_event_parse(&self->format, bytes, event, err) == BL_OK &&
        bl_tracker_see(&self->tracker, event, sighting, err) == BL_OK)
        return BL_OK;
    const bl_position *at = &self->tracker.at.position;
    if (self->described && !self->proven && at->offset > BL_FIRST_OFFSET)
        return blame_start(self, err);
    bl_error_wrap(err, "event at " BL_POSITION_FORMAT, BL_POSITION_ARGS(*at));
    return bl_error_advise(err,
                           "Compare with mysqlbinlog there; `binlane state set` moves past it");
}

/* BL_AGAIN while events are being discarded. The one that ends at the target becomes a mark. */
static bl_status approach_resume(dump *self, bool idle, bl_error *err)
{
    bl_event *event = &self->event;
    const bl_bookmark *target = &self->resume.target;
    if (bl_approach_see(&self->resume, &self->source, event, err) != BL_OK)
        return bl_failure(err);
    if (self->resume.active)
        return idle ? bl_approach_fail(&self->resume, &self->source, "the log ends before it", err)
                    : BL_AGAIN;
    if (self->tracker.at.trail.anchor < target->trail.anchor)
        event->trail.anchor = self->tracker.at.trail.anchor = target->trail.anchor;
    if (event->end == target->position.offset)
        bl_event_make_mark(event);
    return BL_OK;
}

/* BL_AGAIN for an event that is not handed out. */
static bl_status take_event(dump *self, bl_span bytes, bl_error *err)
{
    bl_event *event = &self->event;
    bl_sighting sighting = BL_SEEN_NOTHING;
    if (place_event(self, bytes, &sighting, err) != BL_OK)
        return bl_failure(err);
    bool describes = event->type == BL_EVENT_FORMAT_DESCRIPTION;
    if (sighting == BL_SEEN_BLIND_GAP)
        return read_again(self, &self->tracker.at);
    if (!self->described && self->tracker.allows_gaps && !server_may_skip(self)) {
        bl_bookmark file_start = {.position = self->tracker.at.position};
        file_start.position.offset = BL_FIRST_OFFSET;
        return read_again(self, &file_start);
    }
    if (sighting == BL_SEEN_NOTHING && !describes)
        return BL_AGAIN;

    self->described = self->source.connected = true;
    self->proven |= sighting == BL_SEEN_REAL;
    if (sighting != BL_SEEN_REAL)
        bl_event_make_mark(event);
    bl_status status = BL_OK;
    if (self->resume.active)
        status = approach_resume(self, sighting == BL_SEEN_HEARTBEAT, err);
    else
        self->backoff.delay_ms = 0;
    if (status == BL_OK && self->goal.active)
        status = bl_approach_see(&self->goal, &self->source, event, err);
    return status;
}

static bl_status receive(dump *self, int timeout_ms, bl_error *err)
{
    bl_status status = BL_AGAIN;
    for (int i = 0; status == BL_AGAIN && self->connection && i < DISCARDS_PER_CALL; i++) {
        bl_span bytes;
        status = bl_connection_next_event(self->connection, timeout_ms, &bytes, err);
        if (status == BL_END)
            return bl_fail(err, BL_FAILED, "the server ended the stream");
        if (status == BL_BLOCKED)
            return explain_refusal(self, err);
        if (status != BL_OK)
            return status;
        status = take_event(self, bytes, err);
    }
    return status == BL_AGAIN && bl_stop_requested(self->context) ? BL_STOPPED : status;
}

static bl_status reconnect(dump *self, int timeout_ms, bl_error *err)
{
    bl_status status = bl_backoff_wait(&self->backoff, self->context, timeout_ms);
    if (status == BL_OK)
        status = connect_dump(self, err);
    if (status == BL_OK && self->backoff.delay_ms > 0)
        self->source.reconnects++;
    return status;
}

static bl_status dump_next(bl_source *source, int timeout_ms, const bl_event **event, bl_error *err)
{
    dump *self = (dump *)source;
    *event = &self->event;
    bl_status status = self->connection ? BL_OK : reconnect(self, timeout_ms, err);
    if (status == BL_OK)
        status = receive(self, timeout_ms, err);
    if (status != BL_FAILED)
        return status;
    disconnect(self);
    return bl_backoff_fail(&self->backoff, self->context, err) == BL_OK ? BL_AGAIN : BL_FAILED;
}

static void dump_free(bl_source *source)
{
    dump *self = (dump *)source;
    bl_connection_free(self->connection);
    bl_gtid_set_clear(&self->after);
    free(self);
}

bl_status bl_dump_open(bl_server *server, const bl_source_start *start, bl_source **out,
                       bl_error *err)
{
    dump *self = calloc(1, sizeof *self);
    if (!self)
        return bl_fail_memory(err);
    self->source = (bl_source){.next = dump_next, .free = dump_free};
    self->server = server;
    self->context = server->context;
    self->aside = start->aside;

    bl_bookmark first = start->at;
    if (start->after) {
        first = (bl_bookmark){0};
        if (bl_gtid_set_add_all(&self->after, start->after, err) != BL_OK) {
            dump_free(&self->source);
            return bl_failure(err);
        }
        bl_log(self->context, BL_LOG_INFO, "resume plan: let the server find the file by GTIDs");
    } else if (start->lead_in) {
        bl_approach_start(&self->goal, &start->at, self->context);
        first.position.offset = BL_FIRST_OFFSET;
    }
    aim(self, &first);
    *out = &self->source;
    return BL_OK;
}
